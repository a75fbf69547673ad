// The saved progress of a long run. A run repeats exactly, so it resumes by doing the same again, with each slow
// result that the checkpoint already holds taken from there.
import { InputError } from "../../base/errors.js";
import { damaged, readGguf } from "../../gguf/read.js";
import { writeGguf } from "../../gguf/write.js";
import { formatVersionOf, jsonAt, OWN_KEYS } from "../../models/file-checks.js";
import { decodeTensor } from "../../models/tensors.js";

export interface CheckpointOptions {
  /** For s1: called now and then with the run's progress, which takes the place of any that it was given before. */
  onCheckpoint?: (bytes: Uint8Array) => void | Promise<void>;
  /** The least seconds between two such calls. The default is 20. */
  checkpointEvery?: number;
  /** Such progress, of a run with the same data and options. The result is the file that it would have given. */
  resume?: Uint8Array;
  /** Called once that progress is found to be of this run. */
  onResume?: () => void;
}

const ARCHITECTURE = "skycmd-checkpoint";
const FORMAT_VERSION = 1;
const [RUN_KEY, RESULTS_KEY] = ["skycmd.run", "skycmd.results"];
const DEFAULT_SECONDS = 20;

/** Two FNV-1a hashes. They tell runs apart, and are no defence against forgery. */
function fingerprint(parts: readonly unknown[]): string {
  const hashes = Int32Array.of(0x811c9dc5, 0x1234567);
  for (const part of parts) {
    const words = ArrayBuffer.isView(part)
      ? new Int32Array(part.buffer, part.byteOffset, part.byteLength >> 2)
      : new TextEncoder().encode(JSON.stringify(part));
    for (let index = 0; index < words.length; index++) {
      hashes[0] = Math.imul(hashes[0] ^ words[index], 0x01000193);
      hashes[1] = Math.imul(hashes[1] ^ (words[index] >>> 16) ^ (hashes[0] >>> 13), 0x01000193);
    }
  }
  return hashes.join();
}

/** The progress that was given cannot be used. */
export class CheckpointError extends InputError {}

export class Checkpoint {
  readonly #arrays = new Map<string, Float32Array>();
  #results: Record<string, unknown> = {};
  #run: unknown;
  #savedAt = performance.now();

  constructor(private readonly options: CheckpointOptions) {
    if (options.resume === undefined) return;
    try {
      const { metadata, readTensors } = readGguf(options.resume);
      if (metadata.get("general.architecture") !== ARCHITECTURE) throw damaged("it holds no progress");
      formatVersionOf(metadata);
      this.#run = String(metadata.get(RUN_KEY));
      this.#results = { ...(jsonAt(metadata, RESULTS_KEY) as object) };
      const tensors = readTensors();
      for (const [name, { data }] of tensors) {
        this.#arrays.set(name, decodeTensor(tensors, name, new Float32Array(data.byteLength >> 2)));
      }
    } catch (cause) {
      throw cause instanceof InputError ? new CheckpointError("the saved progress cannot be read.", { cause }) : cause;
    }
  }

  /** Takes all that the run's result depends on. */
  claim(parts: readonly unknown[]): void {
    const run = fingerprint(parts);
    if (this.#run !== undefined && this.#run !== run) {
      throw new CheckpointError("the saved progress is of a run with other data, settings, threads or skycmd version.");
    }
    if (this.#run !== undefined) this.options.onResume?.();
    this.#run = run;
  }

  /** The result must survive JSON. */
  async remember<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    this.#results[key] ??= await work();
    return this.#results[key] as Result;
  }

  number(key: string): number {
    return Number(this.#results[key] ?? 0);
  }

  array(key: string, length: number): Float32Array | undefined {
    const found = this.#arrays.get(key);
    if (found && found.length !== length) throw new CheckpointError("the saved progress does not fit this run.");
    return found;
  }

  set(key: string, value: number | Float32Array | undefined): void {
    if (typeof value === "number") this.#results[key] = value;
    else if (value) this.#arrays.set(key, value);
    else this.#arrays.delete(key);
  }

  get isDue(): boolean {
    const { onCheckpoint, checkpointEvery = DEFAULT_SECONDS } = this.options;
    return onCheckpoint !== undefined && performance.now() - this.#savedAt >= 1000 * checkpointEvery;
  }

  async save(): Promise<void> {
    const metadata = {
      "general.architecture": ARCHITECTURE,
      [OWN_KEYS.version]: { type: "u32", value: FORMAT_VERSION } as const,
      [RUN_KEY]: String(this.#run),
      [RESULTS_KEY]: JSON.stringify(this.#results),
    };
    const tensors = [...this.#arrays].map(([name, values]) => ({
      name,
      shape: [values.length],
      precision: "f32" as const,
      values,
    }));
    await this.options.onCheckpoint?.(writeGguf(metadata, tensors));
    this.#savedAt = performance.now();
  }
}
