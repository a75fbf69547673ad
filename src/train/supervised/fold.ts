import { callingThread, type Pool, type Task } from "../../base/pool.js";
import { optionStarts } from "../../models/catalog.js";
import type { ModelDefinition } from "../../models/definition.js";
import type { Weights } from "../../models/tensors.js";
import { wholePanels } from "../../nn/linear.js";
import { loadFamily } from "../families.js";
import type { Family } from "../family.js";
import type { PackedExamples } from "../fit/examples.js";
import type { FitCheckpoint } from "../fit/fit-saver.js";
import { Fitter } from "../fit/fitter.js";
import { type Schedule, VALIDATION_POINTS } from "../fit/recipes.js";

/** One fit on some of the examples. */
export interface FoldJob {
  family: Family["name"];
  definition: ModelDefinition;
  weights: Weights;
  schedule: Schedule;
  seed: number;
  examples: PackedExamples;
  rows: Int32Array;
  /** The examples to predict at the end. At the validation points before, one in `pointStride` of them. */
  heldOut: Int32Array;
  pointStride: number;
}

/** Logits by validation point and then by exit, with a row for each example that is predicted there. */
export type FoldLogits = Float32Array[][];

export interface FoldWatch {
  signal?: AbortSignal;
  saveTo?: FitCheckpoint;
  onProgress?: (fraction: number) => void;
}

export async function fitFold(
  pool: Pool,
  job: FoldJob,
  watch: FoldWatch = {},
): Promise<{ fitter: Fitter; logits: FoldLogits }> {
  const { family, definition, schedule, seed, examples, rows, heldOut, pointStride } = job;
  const pauseEvery = Math.ceil(
    Math.max(schedule.minSteps, (schedule.epochs * rows.length) / schedule.batch) / VALIDATION_POINTS,
  );
  const weightDecay = schedule.totalDecay / (schedule.learningRate.dense * pauseEvery * VALIDATION_POINTS);
  const fitter = await Fitter.start(pool, await loadFamily(family), job, { ...schedule, weightDecay }, seed);
  const logits: FoldLogits = [];
  const sampled = heldOut.filter((_, slot) => slot % pointStride === 0);
  // A slow family has one exit.
  const remembered = ({ checkpoint, key }: FitCheckpoint, predicted: Int32Array): Float32Array[] => {
    const name = `${key} logits ${logits.length}`;
    const columns = wholePanels(optionStarts(definition.questions)[definition.questions.length]);
    const found = checkpoint.array(name, predicted.length * columns) ?? fitter.logits(examples, predicted)[0];
    checkpoint.set(name, found);
    return [found];
  };
  const onPause = (done: number): void => {
    watch.onProgress?.(done / (pauseEvery * VALIDATION_POINTS));
    if (done % pauseEvery !== 0) return;
    const predicted = done < pauseEvery * VALIDATION_POINTS ? sampled : heldOut;
    logits.push(watch.saveTo ? remembered(watch.saveTo, predicted) : fitter.logits(examples, predicted));
  };
  await fitter.fit(examples, rows, {
    steps: pauseEvery * VALIDATION_POINTS,
    learningRate: schedule.learningRate,
    signal: watch.signal,
    onPause,
    pauseEvery,
    saveTo: watch.saveTo,
  });
  watch.saveTo?.checkpoint.set(`${watch.saveTo.key} optimizer`, undefined);
  return { fitter, logits };
}

/** Folds are independent, so each takes one thread and needs no barrier. */
export const foldTask: Task<FoldJob, FoldLogits> = {
  name: "fold",
  run: async (job) => (await fitFold(callingThread, job)).logits,
};

/** What is kept of a final fit. */
export interface Fitted {
  weights: Weights;
  samples: number;
}

export const fittedBy = (fitter: Fitter): Fitted => ({ weights: fitter.weights(), samples: fitter.samples });

/** A final fit that is too small to share out. */
export const loneFitTask: Task<FoldJob, Fitted> = {
  name: "lone fit",
  run: async (job) => fittedBy((await fitFold(callingThread, job)).fitter),
};
