// The saved progress of a long run. A run repeats exactly, so it resumes by doing the same again, with each slow
// result that the checkpoint already holds taken from there.

import { concat } from "../../base/collections.js";
import { InputError } from "../../base/errors.js";
import { sum } from "../../base/statistics.js";
import type { Precision } from "../../gguf/precision.js";
import { damaged, readGguf } from "../../gguf/read.js";
import { writeGguf } from "../../gguf/write.js";
import { formatVersionOf, jsonAt, OWN_KEYS } from "../../models/file-checks.js";
import { decodeTensor } from "../../models/tensors.js";

export interface CheckpointOptions {
  /** For s1 and `fineTune`: called now and then with the run's progress, which takes the place of any that it was given before. */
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

/** Views of the memory that a fit works in. */
type FitRegions = Record<"weights" | "optimizer", Float32Array[]>;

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

  array(key: string, length: number): Float32Array | undefined {
    const found = this.#arrays.get(key);
    if (found && found.length !== length) throw new CheckpointError("the saved progress does not fit this run.");
    return found;
  }

  set(key: string, values: Float32Array | undefined): void {
    if (values) this.#arrays.set(key, values);
    else this.#arrays.delete(key);
  }

  /** Copies whatever was saved of a fit into its regions, and returns the steps that had been done. */
  restore(key: string, regions: FitRegions): number {
    for (const [name, parts] of Object.entries(regions)) {
      let saved = this.array(`${key} ${name}`, sum(parts.map(({ length }) => length)));
      if (!saved) continue;
      for (const part of parts) {
        part.set(saved.subarray(0, part.length));
        saved = saved.subarray(part.length);
      }
    }
    return Number(this.#results[`${key} steps`] ?? 0);
  }

  /** Saves a fit if that is due. Its last state is always kept, for the next save. */
  async record(key: string, regions: FitRegions, steps: number, isLast: boolean, previousKey?: string): Promise<void> {
    const { onCheckpoint, checkpointEvery = DEFAULT_SECONDS } = this.options;
    const isDue = onCheckpoint && performance.now() - this.#savedAt >= 1000 * checkpointEvery;
    if (!isDue && !isLast) return;
    for (const [name, parts] of Object.entries(regions))
      this.#arrays.set(`${key} ${name}`, concat(Float32Array, parts));
    this.#results[`${key} steps`] = steps;
    // Of an earlier fit, only the weights are wanted again.
    this.#arrays.delete(`${previousKey} optimizer`);
    if (isDue) await this.#save();
  }

  async #save(): Promise<void> {
    const metadata = {
      "general.architecture": ARCHITECTURE,
      [OWN_KEYS.version]: { type: "u32", value: FORMAT_VERSION } as const,
      [RUN_KEY]: String(this.#run),
      [RESULTS_KEY]: JSON.stringify(this.#results),
    };
    const precision: Precision = "f32";
    const tensors = [...this.#arrays].map(([name, values]) => ({ name, shape: [values.length], precision, values }));
    await this.options.onCheckpoint?.(writeGguf(metadata, tensors));
    this.#savedAt = performance.now();
  }
}

/** Where a fit keeps its progress. Each fit of a run has its own key. */
export interface FitCheckpoint {
  checkpoint: Checkpoint;
  key: string;
}
