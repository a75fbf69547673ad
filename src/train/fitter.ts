import { InputError } from "../base/errors.js";
import type { Pool } from "../base/pool.js";
import { createRandom, type Random, shuffle } from "../base/random.js";
import { range, sum } from "../base/statistics.js";
import { bestBuild, createMemory, floatsAt, type Machine, startMachine } from "../kernels/machine.js";
import { type Definition, networkShape, optionStarts, type Weights } from "../models/s2/definition.js";
import { fieldRowStarts, mostFeatures } from "../models/s2/inputs.js";
import type { PackedExamples } from "./examples.js";
import { zScores } from "./initial-weights.js";
import { Learner, type LearnerPlan, type Rates } from "./learner.js";
import { stepsTask } from "./steps-task.js";

export interface Recipe
  extends Pick<LearnerPlan, "weightDecay" | "featureDropout" | "fieldDropout" | "labelSmoothing" | "levelSmoothing"> {
  /** The examples in one step, over all lanes. */
  batch: number;
}

export interface FitOptions {
  steps: number;
  peak: Rates;
  signal?: AbortSignal;
  /** Called now and then, always after each `pauseEvery` steps, and at the end. */
  onPause?: (stepsDone: number, loss: number) => void;
  pauseEvery?: number;
}

/** With fewer examples than this in a step, a lane spends more time waiting than it saves. */
const LEAST_LANE_BATCH = 32;
/** Between runs of steps the calling thread reports progress and can be stopped. */
const EXAMPLES_A_RUN = 32_768;
const WARM_UP_SHARE = 0.03;

/** Climbs to the peak, then falls in a straight line to 0. */
const rateShare = (progress: number): number =>
  Math.min(progress / WARM_UP_SHARE, (1 - progress) / (1 - WARM_UP_SHARE));

const lanesFor = (pool: Pool, batch: number): number =>
  Math.max(1, Math.min(pool.lanes, Math.floor(batch / LEAST_LANE_BATCH)));

/** Holds a model's weights and its optimiser's state from one fit to the next. */
export class Fitter {
  /** The examples seen so far, repeats included. */
  samples = 0;
  #steps = 0;
  readonly #random: Random;

  private constructor(
    private readonly pool: Pool,
    private readonly learner: Learner,
    private readonly memory: WebAssembly.Memory,
    private readonly machine: Machine,
    private readonly seed: number,
  ) {
    this.#random = createRandom(seed, 1);
  }

  static async start(
    pool: Pool,
    definition: Definition,
    weights: Weights,
    recipe: Recipe,
    seed: number,
  ): Promise<Fitter> {
    const lanes = lanesFor(pool, recipe.batch);
    const batch = Math.ceil(recipe.batch / lanes);
    const rowStarts = fieldRowStarts(definition.inputs);
    const learner = new Learner({
      ...recipe,
      lanes,
      batch,
      shape: networkShape(definition, batch * mostFeatures(definition.inputs)),
      fields: definition.inputs.fields.map(({ knots, categories }, field) => ({
        firstRow: rowStarts[field],
        zScores: zScores(knots),
        categories: categories.length,
      })),
      optionStarts: optionStarts(definition.questions),
      ordered: definition.questions.map(({ type }) => type === "score"),
    });
    const memory = createMemory(learner.layout, pool.sharesMemory);
    const machine = await startMachine(memory);
    for (const { name, value, size } of learner.networks[0].workspace.parameters) {
      floatsAt(machine, value, size).set(weights.get(name) as Float32Array);
    }
    for (const ramps of learner.ramps) ramps.begin(machine);
    return new Fitter(pool, learner, memory, machine, seed);
  }

  /** A copy of the weights as they are now. */
  weights(): Weights {
    const { parameters } = this.learner.networks[0].workspace;
    return new Map(parameters.map(({ name, value, size }) => [name, floatsAt(this.machine, value, size).slice()]));
  }

  /** At each exit, the logits of these examples: a row of `columns` for each. */
  logits(examples: PackedExamples, rows: Int32Array): Float32Array[] {
    return this.learner.findLogits(this.machine, examples, rows);
  }

  /** Fits the examples that `rows` lists. */
  async fit(
    examples: PackedExamples,
    rows: ArrayLike<number>,
    { steps, peak, signal, onPause, pauseEvery = steps }: FitOptions,
  ): Promise<void> {
    const { plan } = this.learner;
    const batch = plan.lanes * plan.batch;
    const epoch = Int32Array.from(rows);
    let next = epoch.length;
    const draw = (): number => {
      if (next === epoch.length) {
        shuffle(this.#random, epoch);
        next = 0;
      }
      return epoch[next++];
    };
    for (let done = 0; done < steps; ) {
      signal?.throwIfAborted();
      const count = Math.min(Math.ceil(EXAMPLES_A_RUN / batch), steps - done, pauseEvery - (done % pauseEvery));
      const rates = range(count).map((step) => {
        const share = rateShare((done + step + 0.5) / steps);
        return { dense: share * peak.dense, sparse: share * peak.sparse };
      });
      const order = new Int32Array(count * batch).map(draw);
      const job = {
        plan,
        memory: this.memory,
        build: bestBuild(),
        examples,
        order,
        rates,
        stepsBefore: this.#steps,
        seed: this.seed,
      };
      const losses = await Promise.all(
        range(plan.lanes).map((lane) => this.pool.run(lane, stepsTask, { ...job, lane })),
      );
      if (!Number.isFinite(sum(losses))) {
        throw new InputError(
          `training diverged after ${this.samples} examples. Try another seed, or smaller weights on the records.`,
        );
      }
      done += count;
      this.#steps += count;
      this.samples += count * batch;
      onPause?.(done, sum(losses));
    }
  }
}
