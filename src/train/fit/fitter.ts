import { InputError } from "../../base/errors.js";
import type { Pool } from "../../base/pool.js";
import { createRandom, type Random, shuffle } from "../../base/random.js";
import { clamp, range, sum } from "../../base/statistics.js";
import { bestBuild, createMemory, floatsAt, type Machine, startMachine } from "../../kernels/machine.js";
import type { Weights } from "../../models/tensors.js";
import type { Parameter } from "../../nn/parameters.js";
import type { Family, InitialModel } from "../family.js";
import type { FitCheckpoint } from "./checkpoint.js";
import type { PackedExamples } from "./examples.js";
import type { Learner, LearningRates, Recipe } from "./learner.js";
import { stepsTask } from "./steps-task.js";

export interface FitOptions {
  steps: number;
  learningRate: LearningRates;
  signal?: AbortSignal;
  /** Called now and then, always after each `pauseEvery` steps, and at the end. Steps done before a resume have no loss. */
  onPause?: (stepsDone: number, loss: number | null) => void;
  pauseEvery?: number;
  saveTo?: FitCheckpoint;
}

const WARM_UP_SHARE = 0.03;

/** Climbs to the peak learning rate, then falls in a straight line to 0. */
export const rateShare = (progress: number, warmUp = WARM_UP_SHARE): number =>
  Math.min(progress / warmUp, (1 - progress) / (1 - warmUp));

/** Holds a model's weights and its optimiser's state from one fit to the next. */
export class Fitter {
  /** The examples seen so far, repeats included. */
  samples = 0;
  #steps = 0;
  #previousKey: string | undefined;
  readonly #random: Random;

  private constructor(
    private readonly pool: Pool,
    private readonly family: Family,
    private readonly learner: Learner,
    private readonly memory: WebAssembly.Memory,
    private readonly machine: Machine,
    private readonly seed: number,
  ) {
    this.#random = createRandom(seed, 1);
  }

  static async start(
    pool: Pool,
    family: Family,
    { definition, weights }: Pick<InitialModel, "definition" | "weights">,
    recipe: Recipe,
    seed: number,
  ): Promise<Fitter> {
    const threads = clamp(Math.floor(recipe.batch / family.minThreadBatch), 1, pool.threads);
    const batch = Math.ceil(recipe.batch / threads);
    const learner = family.createLearner(family.plan(definition, { ...recipe, batch }, threads));
    const memory = createMemory(learner.layout, pool.sharesMemory);
    const machine = await startMachine(memory);
    for (const { name, value, size } of learner.parameters) {
      floatsAt(machine, value, size).set(weights.get(name) as Float32Array);
    }
    learner.begin?.(machine);
    return new Fitter(pool, family, learner, memory, machine, seed);
  }

  /** A copy of the weights as they are now. */
  weights(): Weights {
    const { parameters } = this.learner;
    return new Map(parameters.map(({ name, value, size }) => [name, floatsAt(this.machine, value, size).slice()]));
  }

  /** At each exit, the logits of these examples: a row of `columns` for each. */
  logits(examples: PackedExamples, rows: Int32Array): Float32Array[] {
    return this.learner.predictLogits(this.machine, examples, rows);
  }

  async #runSteps(examples: PackedExamples, order: Int32Array, learningRates: LearningRates[]): Promise<number> {
    const { memory, seed, learner } = this;
    const run = { examples, order, learningRates, stepsBefore: this.#steps, seed };
    const job = { ...run, plan: learner.plan, memory, build: bestBuild() };
    const losses = await Promise.all(
      range(job.plan.threads).map((thread) => this.pool.run(thread, stepsTask, { ...job, thread })),
    );
    if (Number.isFinite(sum(losses))) return sum(losses);
    throw new InputError(
      `training diverged after ${this.samples} examples. Try another seed, or smaller weights on the records.`,
    );
  }

  /** Fits the examples that `rows` lists. */
  async fit(
    examples: PackedExamples,
    rows: ArrayLike<number>,
    { steps, learningRate, signal, onPause, pauseEvery = steps, saveTo }: FitOptions,
  ): Promise<void> {
    const { plan, parameters, optimizerState = [] } = this.learner;
    const batch = plan.threads * plan.batch;
    const epoch = Int32Array.from(rows);
    let next = epoch.length;
    const draw = (): number => {
      if (next === epoch.length) {
        shuffle(this.#random, epoch);
        next = 0;
      }
      return epoch[next++];
    };
    const view = ({ value, size }: Pick<Parameter, "value" | "size">) => floatsAt(this.machine, value, size);
    const regions = { weights: parameters.map(view), optimizer: optimizerState.map(view) };
    const doneBefore = saveTo?.checkpoint.restore(saveTo.key, regions) ?? 0;
    for (let done = 0; done < steps; ) {
      signal?.throwIfAborted();
      const count = Math.min(
        Math.ceil(this.family.examplesPerRun / batch),
        steps - done,
        pauseEvery - (done % pauseEvery),
      );
      const learningRates = range(count).map((step) => {
        const share = rateShare((done + step + 0.5) / steps);
        return { dense: share * learningRate.dense, other: share * learningRate.other };
      });
      const order = new Int32Array(count * batch).map(draw);
      const loss = done < doneBefore ? null : await this.#runSteps(examples, order, learningRates);
      done += count;
      this.#steps += count;
      this.samples += count * batch;
      onPause?.(done, loss);
      if (loss !== null) await saveTo?.checkpoint.record(saveTo.key, regions, done, done === steps, this.#previousKey);
    }
    this.#previousKey = saveTo?.key;
  }
}
