import { callingThread, type Pool, type Task } from "../../base/pool.js";
import { optionStarts } from "../../models/catalog.js";
import type { ModelDefinition } from "../../models/definition.js";
import type { Weights } from "../../models/tensors.js";
import { wholePanels } from "../../nn/linear.js";
import { loadFamily } from "../families.js";
import type { Family } from "../family.js";
import type { FitCheckpoint } from "../fit/checkpoint.js";
import type { PackedExamples } from "../fit/examples.js";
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
  /** The examples to predict at each validation point. */
  heldOut: Int32Array;
}

/** By validation point: the last exit's logits, with a row for each held-out example. */
export type FoldLogits = Float32Array[];

export interface Fitted {
  logits: FoldLogits;
  weights: Weights;
  samples: number;
}

export interface FoldWatch {
  signal?: AbortSignal;
  saveTo?: FitCheckpoint;
  onProgress?: (fraction: number) => void;
}

export async function fitFold(pool: Pool, job: FoldJob, watch: FoldWatch = {}): Promise<Fitted> {
  const { family, definition, schedule, seed, examples, rows, heldOut } = job;
  const pauseEvery = Math.ceil(
    Math.max(schedule.minSteps, (schedule.epochs * rows.length) / schedule.batch) / VALIDATION_POINTS,
  );
  const weightDecay = schedule.totalDecay / (schedule.learningRate.dense * pauseEvery * VALIDATION_POINTS);
  const fitter = await Fitter.start(pool, await loadFamily(family), job, { ...schedule, weightDecay }, seed);
  const logits: FoldLogits = [];
  const predict = (): Float32Array => fitter.logits(examples, heldOut).at(-1) as Float32Array;
  const remembered = ({ checkpoint, key }: FitCheckpoint): Float32Array => {
    const name = `${key} logits ${logits.length}`;
    const columns = wholePanels(optionStarts(definition.questions)[definition.questions.length]);
    const found = checkpoint.array(name, heldOut.length * columns) ?? predict();
    checkpoint.set(name, found);
    return found;
  };
  const onPause = (done: number): void => {
    watch.onProgress?.(done / (pauseEvery * VALIDATION_POINTS));
    if (done % pauseEvery === 0) logits.push(watch.saveTo ? remembered(watch.saveTo) : predict());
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
  return { logits, weights: fitter.weights(), samples: fitter.samples };
}

/** Fits are independent, so each takes one thread and needs no barrier. */
export const foldTask: Task<FoldJob, Fitted> = { name: "fold", run: (job) => fitFold(callingThread, job) };
