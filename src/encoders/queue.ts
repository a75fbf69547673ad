// Texts that wait for an encoder, which runs on the callers' thread and so pauses often.
import { BusyError } from "../base/errors.js";
import { nextTurn, type Waiter } from "../base/pool.js";
import { sum } from "../base/statistics.js";
import { type EncoderNetwork, inBatches } from "./network.js";

interface Waiting {
  ids: number[];
  signal: Waiter["signal"];
  resolve(vector: Float32Array): void;
  reject(error: unknown): void;
}

/** In each of the two lines. That is 128 texts of 256 tokens or 2,000 usual ones, and some seconds of work. */
export const MAX_WAITING_TOKENS = 32_768;
/** A request of up to this many tokens waits in the line of short ones. */
const SHORT_TOKENS = 64;
/** How long a pass runs before others get a turn. */
const SLICE_MS = 1;

const tokensIn = (texts: readonly number[][]): number => sum(texts.map(({ length }) => length));
const isGivenUp = ({ signal }: Waiting): boolean => signal?.aborted === true;
const giveUp = ({ signal, reject }: Waiting): void => reject(signal?.reason);

/** Short and long requests wait in two lines, which get equal shares of the encoder. So neither holds up the other. */
export class EncoderQueue {
  readonly #lines: Waiting[][] = [[], []];
  #isRunning = false;

  constructor(private readonly network: EncoderNetwork) {}

  /** A vector for each text of one request. */
  async encode(texts: readonly number[][], { signal, isRefusable }: Waiter = {}): Promise<Float32Array[]> {
    const line = Number(tokensIn(texts) > SHORT_TOKENS);
    if (isRefusable && sum(this.#waitingIn(line).map(({ ids }) => ids.length)) >= MAX_WAITING_TOKENS)
      throw new BusyError(`${MAX_WAITING_TOKENS} tokens are waiting for the encoder, which is the limit. Try again.`);
    const vectors = texts.map(
      (ids) => new Promise<Float32Array>((resolve, reject) => this.#lines[line].push({ ids, signal, resolve, reject })),
    );
    if (!this.#isRunning) void this.#drain();
    return Promise.all(vectors);
  }

  #waitingIn(line: number): Waiting[] {
    this.#lines[line].filter(isGivenUp).forEach(giveUp);
    this.#lines[line] = this.#lines[line].filter((waiting) => !isGivenUp(waiting));
    return this.#lines[line];
  }

  async #drain(): Promise<void> {
    this.#isRunning = true;
    // The tokens that the long line has had more than the short one.
    for (let lead = 0; ; ) {
      await nextTurn();
      const [short, long] = [this.#waitingIn(0), this.#waitingIn(1)];
      const line = short.length > 0 && (lead >= 0 || long.length === 0) ? short : long;
      if (line.length === 0) break;
      const [batch] = inBatches(line.slice(0, 32).map(({ ids }) => ids));
      lead = line === long ? Math.min(lead, 0) + tokensIn(batch) : Math.max(lead, 0) - tokensIn(batch);
      await this.#run(batch, line.splice(0, batch.length));
    }
    this.#isRunning = false;
  }

  async #run(batch: number[][], taken: Waiting[]): Promise<void> {
    try {
      const pass = this.network.forward(batch, true);
      let step = pass.next();
      for (let since = performance.now(); !step.done; step = pass.next()) {
        if (performance.now() - since < SLICE_MS) continue;
        await nextTurn();
        if (taken.every(isGivenUp)) return taken.forEach(giveUp);
        since = performance.now();
      }
      for (const [index, vector] of step.value.entries()) taken[index].resolve(vector);
    } catch (error) {
      for (const { reject } of taken) reject(error);
    }
  }
}
