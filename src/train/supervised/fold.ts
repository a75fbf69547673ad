import { callingThread, type Pool, type Task } from "../../base/pool.js";
import type { ModelDefinition } from "../../models/model.js";
import { optionStarts } from "../../models/s2/definition.js";
import type { Weights } from "../../models/tensors.js";
import { wholePanels } from "../../nn/linear.js";
import { FAMILIES } from "../families.js";
import type { Family } from "../family.js";
import type { PackedExamples } from "../fit/examples.js";
import { type Entry, Fitter } from "../fit/fitter.js";
import { CHECKPOINTS, type Schedule } from "../fit/recipes.js";

/** One fit on some of the examples. */
export interface FoldJob {
  family: Family["name"];
  definition: ModelDefinition;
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
  entry?: Entry;
  onProgress?: (fraction: number) => void;
}

export async function fitFold(
  pool: Pool,
  job: FoldJob,
  watch: FoldWatch = {},
): Promise<{ fitter: Fitter; logits: FoldLogits }> {
  const { family, definition, schedule, seed, examples, rows, heldOut } = job;
  const pauseEvery = Math.ceil(
    Math.max(schedule.leastSteps, (schedule.epochs * rows.length) / schedule.batch) / CHECKPOINTS,
  );
  const weightDecay = schedule.totalDecay / (schedule.peak.dense * pauseEvery * CHECKPOINTS);
  const fitter = await Fitter.start(pool, FAMILIES[family], job, { ...schedule, weightDecay }, seed);
  const logits: FoldLogits = [];
  // A slow family has one exit.
  const remembered = ({ journal, key }: Entry): Float32Array[] => {
    const name = `${key} logits ${logits.length}`;
    const columns = wholePanels(optionStarts(definition.questions)[definition.questions.length]);
    const found = journal.array(name, heldOut.length * columns) ?? fitter.logits(examples, heldOut)[0];
    journal.set(name, found);
    return [found];
  };
  const onPause = (done: number): void => {
    watch.onProgress?.(done / (pauseEvery * CHECKPOINTS));
    if (done % pauseEvery === 0) logits.push(watch.entry ? remembered(watch.entry) : fitter.logits(examples, heldOut));
  };
  await fitter.fit(examples, rows, {
    steps: pauseEvery * CHECKPOINTS,
    peak: schedule.peak,
    signal: watch.signal,
    onPause,
    pauseEvery,
    entry: watch.entry,
  });
  watch.entry?.journal.set(`${watch.entry.key} optimizer`, undefined);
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
