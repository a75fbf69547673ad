import { callingThread, type Pool, type Task } from "../base/pool.js";
import type { Definition, Weights } from "../models/s2/definition.js";
import type { PackedExamples } from "./examples.js";
import { Fitter } from "./fitter.js";
import { CHECKPOINTS, type Schedule } from "./recipes.js";

/** One fit on some of the examples. */
export interface FoldJob {
  definition: Definition;
  weights: Weights;
  schedule: Schedule;
  seed: number;
  examples: PackedExamples;
  rows: Int32Array;
  /** The examples to predict at each checkpoint. */
  heldOut: Int32Array;
}

/** Logits by checkpoint and then by exit, with a row for each held-out example. */
export type FoldLogits = Float32Array[][];

export interface FoldWatch {
  signal?: AbortSignal;
  onProgress?: (fraction: number) => void;
}

export async function fitFold(
  pool: Pool,
  job: FoldJob,
  watch: FoldWatch = {},
): Promise<{ fitter: Fitter; logits: FoldLogits }> {
  const { definition, weights, schedule, seed, examples, rows, heldOut } = job;
  const pauseEvery = Math.ceil(
    Math.max(schedule.leastSteps, (schedule.epochs * rows.length) / schedule.batch) / CHECKPOINTS,
  );
  const weightDecay = schedule.totalDecay / (schedule.peak.dense * pauseEvery * CHECKPOINTS);
  const fitter = await Fitter.start(pool, definition, weights, { ...schedule, weightDecay }, seed);
  const logits: FoldLogits = [];
  const onPause = (done: number): void => {
    watch.onProgress?.(done / (pauseEvery * CHECKPOINTS));
    if (done % pauseEvery === 0) logits.push(fitter.logits(examples, heldOut));
  };
  await fitter.fit(examples, rows, {
    steps: pauseEvery * CHECKPOINTS,
    peak: schedule.peak,
    signal: watch.signal,
    onPause,
    pauseEvery,
  });
  return { fitter, logits };
}

/** Folds are independent, so each takes one thread and needs no barrier. */
export const foldTask: Task<FoldJob, FoldLogits> = {
  name: "fold",
  run: async (job) => (await fitFold(callingThread, job)).logits,
};
