// What every training run has: its options, its threads and its result.

import { InputError, wholeNumber } from "../base/errors.js";
import { platform } from "../base/platform.js";
import { callingThread, type Pool } from "../base/pool.js";
import { version } from "../base/version.js";
import type { CompareOptions, DatasetContext, Example } from "../datasets/dataset.js";
import { checkPrecision, type Precision } from "../gguf/precision.js";
import type { Inputs } from "../inputs/inputs.js";
import { bestBuild } from "../kernels/machine.js";
import type { LearnedQuestion } from "../models/catalog.js";
import type { Sizes } from "../models/definition.js";
import { Engine } from "../models/engine.js";
import { type ModelFile, readModelFile } from "../models/open.js";
import { locateModel, type ModelSource, readModel, type ShapeCheck } from "../models/source.js";
import type { Json } from "../schema/json.js";
import { familyOf, loadFamily } from "./families.js";
import type { Family, InitialModel } from "./family.js";
import { Checkpoint, type CheckpointOptions, type FitCheckpoint } from "./fit/checkpoint.js";
import type { ExampleStore } from "./fit/examples.js";
import { stepsTask } from "./fit/steps-task.js";

export interface Progress {
  /** What is being done, in a few words. */
  stage: string;
  /** Of the whole run, from 0 to 1. */
  fraction: number;
  /** A result worth keeping on the screen, such as a round's scores. */
  note?: string;
  /** Of this stage, if it is a long one whose pace is known. */
  secondsLeft?: number;
}

export interface TrainOptions extends CheckpointOptions {
  /** Stored in the file, and given in responses. The default is the architecture's name, or `s2`. */
  name?: string;
  /** `s2-` or `s1-`, then `pico`, `nano` or `micro`. The default is `s2-nano` for games, and an s2 that follows the data for the rest. */
  arch?: string;
  /** A model to go on from. It sets the architecture. */
  from?: ModelSource | Engine;
  /** The default is 1. One seed, thread count and kernel build always give one file. */
  seed?: number;
  /** In Node the default is one for each core, up to 8. A browser uses the calling thread. */
  threads?: number;
  /** The default is `f16`, or `q8_0` for a large vocabulary. */
  precision?: Precision;
  /** The inputs whose categories and numbers the file may hold as they are, and `info()` list. */
  reveal?: readonly string[];
  /** Each choice takes options that it never saw, by their names and descriptions. A log whose options differ needs no telling. */
  open?: boolean;
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
}

export interface Trained<Summary> {
  /** The GGUF file. */
  bytes: Uint8Array;
  engine: Engine;
  summary: Summary;
}

const archOf = ({ arch }: TrainOptions): string | undefined =>
  arch === undefined ? undefined : String(arch).toLowerCase();

/** A model that is too large to train is refused by its sizes alone. */
async function readStartingFile(from: ModelSource | Engine, threads: number): Promise<ModelFile> {
  const checkShape: ShapeCheck = async (shape) => (await import("./s1/learner.js")).checkTrainable(shape, threads);
  const source = from instanceof Engine ? from.runtime.bytes : from;
  try {
    const file = await readModelFile(await readModel(source, checkShape));
    if (file.family === "s1") await checkShape(file.definition.shape);
    return file;
  } catch (error) {
    throw locateModel(source, error);
  }
}

export class Run implements DatasetContext {
  readonly seed: number;
  readonly precision: Precision | undefined;
  readonly signal: AbortSignal | undefined;
  readonly warnings: string[] = [];
  #arch: string | undefined;
  #name: string | undefined;
  readonly #checkpoint: Checkpoint | undefined;
  /** The model to go on from, even if the run then starts afresh. */
  readonly startingFile: ModelFile | undefined;
  /** The part of the progress bar that earlier work has taken. */
  #progressFrom = 0;
  #reported = 0;
  #fits = 0;
  readonly #began = performance.now();

  private constructor(
    readonly options: TrainOptions & CompareOptions,
    readonly pool: Pool,
    public from: ModelFile | undefined,
    readonly family: Family,
  ) {
    this.seed = wholeNumber("the seed", options.seed ?? 1, 0);
    this.precision = options.precision && checkPrecision(options.precision);
    this.signal = options.signal;
    this.startingFile = from;
    this.#arch = archOf(options);
    this.#name = options.name;
    if (pool.warning) this.warnings.push(pool.warning);
    this.#checkpoint = this.family.isSlow ? new Checkpoint(options) : undefined;
    if (from && this.#arch && !this.family.isArch(from, this.#arch)) {
      throw new InputError(`the model to go on from is no ${options.arch}. Leave out one of the two.`);
    }
  }

  /** Does `work`, and then ends the threads, however it went. */
  static async perform<Result>(
    options: TrainOptions & CompareOptions,
    work: (run: Run) => Promise<Result>,
  ): Promise<Result> {
    const { from, threads, signal } = options;
    signal?.throwIfAborted();
    const pool = platform.openPool?.(threads) ?? callingThread;
    try {
      pool.warm?.(stepsTask);
      const file = from === undefined ? undefined : await readStartingFile(from, pool.threads);
      const arch = archOf(options);
      const family = await (arch === undefined ? loadFamily(file?.family ?? "s2") : familyOf(arch));
      return await work(new Run(options, pool, file, family));
    } finally {
      await pool.close();
    }
  }

  /** Drops the model to go on from, and keeps its architecture and name. False if no new model can have that architecture. */
  startAfresh(): boolean {
    const { from, family } = this;
    if (!from) return true;
    this.#arch = family.architectures.find((arch) => family.isArch(from, arch));
    this.#name ??= from.definition.name;
    this.from = undefined;
    return this.#arch !== undefined || family.name === "s2";
  }

  get revealed(): readonly string[] | undefined {
    return this.options.reveal;
  }

  get compare(): CompareOptions["compare"] {
    return this.options.compare;
  }

  get isOpen(): boolean {
    return this.options.open === true;
  }

  get knownInputs(): Inputs | undefined {
    return this.from?.definition.inputs;
  }

  get readsEveryField(): boolean {
    return this.family.name === "s1";
  }

  get seconds(): number {
    return (performance.now() - this.#began) / 1000;
  }

  report(stage: string, fraction: number, more?: Pick<Progress, "note" | "secondsLeft">): void {
    this.#reported = Math.max(this.#reported, this.#progressFrom + (1 - this.#progressFrom) * fraction);
    this.options.onProgress?.({ stage, fraction: this.#reported, ...more });
  }

  /** Later fractions are of what this one leaves of the bar. */
  advance(fraction: number): void {
    this.#progressFrom += (1 - this.#progressFrom) * fraction;
  }

  begin(
    inputs: Inputs,
    questions: LearnedQuestion[],
    examples: readonly Example[],
    suggested?: Sizes,
    fieldSpread?: number,
  ): InitialModel {
    const { from, seed } = this;
    const given = { name: this.#name, arch: this.#arch, from, seed };
    const start = this.family.begin({ ...given, inputs, questions, examples, suggested, fieldSpread });
    this.warnings.push(...start.warnings);
    return start;
  }

  /** Ties saved progress to this run. `plan` is whatever else its fits depend on. */
  claimProgress({ definition, weights }: InitialModel, store: ExampleStore, plan: unknown): void {
    this.#checkpoint?.claim([this.settings(), plan, definition.questions, store.contents(), ...weights.values()]);
  }

  /** Where the run's next fit keeps its progress, if it is slow enough to. */
  nextCheckpoint(): FitCheckpoint | undefined {
    return this.#checkpoint && { checkpoint: this.#checkpoint, key: `fit ${this.#fits++}` };
  }

  /** What it takes to make the same file again. No time or path goes in, since those would change the file. */
  settings(): Record<string, Json> {
    const settings = { skycmd: version, seed: this.seed, threads: this.pool.threads, kernels: bestBuild() };
    return this.from ? { ...settings, from: this.from.definition.name } : settings;
  }
}
