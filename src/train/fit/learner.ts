// One step of data-parallel training. Every thread builds the same Learner over one memory, and plays its own part.

import type { Random } from "../../base/random.js";
import { argmax, range } from "../../base/statistics.js";
import type { Pointer } from "../../kernels/kernels.js";
import type { Layout, Machine } from "../../kernels/machine.js";
import type { Parameter } from "../../nn/parameters.js";
import { ILLEGAL, type PackedExamples, type Words } from "./examples.js";

export interface Recipe {
  /** The examples in one step, over all threads. */
  batch: number;
  weightDecay: number;
  /** The share of a text's features or tokens that each step leaves out. */
  featureDropout: number;
  /** The same for the rows of fields. */
  fieldDropout: number;
  /** The share of each target that is spread over all options. */
  labelSmoothing: number;
  /** For a score: how much of each level's share its neighbours get too. */
  levelSmoothing: number;
  /** For s2: fits the blocks' matrices with Muon, which gets as far as AdamW in a fraction of the steps. */
  muon?: boolean;
  /** For s2: how much each exit's loss counts beside the next one's. */
  exitWeightRatio?: number;
  /** For s1, which learns one of an example's labels at a time: how often each question has its turn. */
  turns?: number[];
}

export interface LearnerPlan extends Recipe {
  family: "s1" | "s2";
  threads: number;
  /** The examples that one thread takes in a step. */
  batch: number;
  optionStarts: number[];
}

export interface LearningRates {
  /** For AdamW. */
  dense: number;
  /** For the rest: Muon on s1's matrices, and plain gradient descent on s2's text rows, which AdamW would overfit. */
  other: number;
}

export interface Learner {
  readonly plan: LearnerPlan;
  readonly layout: Layout;
  readonly barrier: Pointer;
  readonly parameters: readonly Parameter[];
  /** What a fit needs beside the weights to go on where it stopped. Only a family with long fits lists it. */
  readonly optimizerState?: readonly Pick<Parameter, "value" | "size">[];
  /** Called once the weights are in place. */
  begin?(machine: Machine): void;
  /** Sets this thread's gradients for its part of a step's examples, and returns its part of the mean loss. */
  backward(machine: Machine, thread: number, examples: PackedExamples, step: Int32Array, random: Random): number;
  /** Once every thread has its gradients: sums them, always in thread order, and updates this thread's share of the weights. */
  update(machine: Machine, thread: number, learningRates: LearningRates, step: number): void;
  /** At each exit, a row of all questions' options for each example. With no dropout, and no thread at work. */
  predictLogits(machine: Machine, examples: PackedExamples, rows: Int32Array): Float32Array[];
}

/** Deals out jobs, the largest first, each to the thread that has least to do. */
export function partitionByCost<Job>(jobs: readonly Job[], threads: number, cost: (job: Job) => number): Job[][] {
  const hands = range(threads).map((): Job[] => []);
  const spare = hands.map(() => 0);
  for (const job of jobs.toSorted((first, second) => cost(second) - cost(first))) {
    const thread = argmax(spare);
    hands[thread].push(job);
    spare[thread] -= cost(job);
  }
  return hands;
}

/** Writes the smoothed target of the packed label at `word` to `f32` from `first` on. */
export function unpackTarget(
  f32: Float32Array,
  first: number,
  { i32: words, f32: floats }: Words,
  word: number,
  options: number,
  labelSmoothing: number,
  spill: number,
): void {
  const end = word + 3 + 2 * words[word + 2];
  for (let option = 0; option < options; option++) f32[first + option] = labelSmoothing / options;
  for (let pair = word + 3; pair < end; pair += 2) {
    if (floats[pair + 1] === ILLEGAL) continue;
    const option = words[pair];
    const below = option > 0 ? spill : 0;
    const above = option < options - 1 ? spill : 0;
    const share = ((1 - labelSmoothing) * floats[pair + 1]) / (1 + below + above);
    f32[first + option] += share;
    if (below > 0) f32[first + option - 1] += below * share;
    if (above > 0) f32[first + option + 1] += above * share;
  }
}

/** Far enough under any logit that an option has no share of the loss, and no gradient. */
export const MASKED_LOGIT = -1e4;

/** Takes the label's illegal options out of the logits from `first` on. `order` lists the option at each position. */
export function maskIllegal(
  f32: Float32Array,
  first: number,
  { i32: words, f32: floats }: Words,
  word: number,
  order?: readonly number[],
): void {
  for (let pair = word + 3; pair < word + 3 + 2 * words[word + 2]; pair += 2)
    if (floats[pair + 1] === ILLEGAL) f32[first + (order ? order.indexOf(words[pair]) : words[pair])] = MASKED_LOGIT;
}
