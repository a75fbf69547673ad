// An encoder's vectors, for callers that cannot wait and for those that must not hold the thread.
import type { Waiter } from "../../base/pool.js";
import type { Encoder } from "../../encoders/encoder.js";

/** Vectors wait here between `prepare` and the answer. Bounded, because callers choose the texts. */
const MAX_PREPARED = 2048;

/** A text's tokens, which unlike the text are few. */
export const keyOf = (ids: readonly number[]): string => ids.join();

export class Vectors {
  readonly #prepared = new Map<string, Float32Array>();
  /** While `prepare` tries its work: the texts that had no vector. */
  #wanted: Map<string, number[]> | undefined;

  /** `known` are those that training has already, and it keeps any more that it needs there. */
  constructor(
    readonly encoder: Encoder,
    private readonly known?: Map<string, Float32Array>,
  ) {}

  of(ids: number[]): Float32Array {
    const key = keyOf(ids);
    const vector = this.known?.get(key) ?? this.#prepared.get(key);
    if (vector) return vector;
    if (!this.#wanted) {
      const [encoded] = this.encoder.network.encode([ids]);
      this.known?.set(key, encoded);
      return encoded;
    }
    this.#wanted.set(key, ids);
    return new Float32Array(this.encoder.width);
  }

  /** Tries `work` with blank vectors to learn which it needs, and encodes those. Its last run has no blanks. */
  prepare(work: () => void, waiter?: Waiter, rounds = 3): Promise<void> | undefined {
    const wanted = new Map<string, number[]>();
    this.#wanted = wanted;
    try {
      work();
    } finally {
      this.#wanted = undefined;
    }
    if (wanted.size === 0) return undefined;
    return this.encoder.queue.encode([...wanted.values()], waiter).then((vectors) => {
      // Older vectors make room before these are kept, however many these are.
      for (const key of this.#prepared.keys()) {
        if (this.#prepared.size + wanted.size <= MAX_PREPARED) break;
        this.#prepared.delete(key);
      }
      for (const [index, key] of [...wanted.keys()].entries()) this.#prepared.set(key, vectors[index]);
      // A request that was let in is finished.
      return rounds > 1 ? this.prepare(work, { signal: waiter?.signal }, rounds - 1) : work();
    });
  }
}
