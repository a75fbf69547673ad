// How large a model to fit, and for how long. Everything here follows from the size and kind of the data.
import { clamp } from "../base/statistics.js";
import type { Sizes } from "../models/s2/network.js";
import type { Dataset } from "./dataset.js";
import type { Recipe } from "./fitter.js";
import type { Rates } from "./learner.js";
import { sizesOf } from "./starting-point.js";

export interface Schedule extends Omit<Recipe, "weightDecay"> {
  epochs: number;
  /** Few rows still need this many steps for the shared weights to settle. */
  leastSteps: number;
  peak: Rates;
  /** Weight decay × peak rate × steps, which regularises alike however long the fit is. */
  totalDecay: number;
}

export interface Candidate {
  sizes: Sizes;
  schedule: Schedule;
}

/** The places along a fit at which the held-out rows are scored. */
export const CHECKPOINTS = 6;

/** With this many rows, one held-out share says enough, and trying several candidates costs too much. */
export const MANY_ROWS = 20_000;

function textCandidate({ questions }: Dataset, rows: number): Candidate {
  const options = questions.reduce((count, question) => count + question.options.length, 0);
  const scale = rows < 2 * MANY_ROWS ? 1 : 4;
  return {
    // Blocks make a bag of words overfit sooner, and gain nothing on it.
    sizes: { width: options <= 12 ? 32 : 64, hidden: 128, blocks: 0 },
    schedule: {
      batch: 32 * scale,
      epochs: clamp(14 * (MANY_ROWS / rows) ** 0.5, 2, 14),
      leastSteps: clamp(16 * options, 600, 2500),
      peak: { dense: 0.004, sparse: 5 * scale },
      totalDecay: 0.1,
      featureDropout: 0.65,
      fieldDropout: 0,
      labelSmoothing: 0.05,
      levelSmoothing: 0.15,
    },
  };
}

/** Fields either follow a rule, which wants a sharp fit, or are noisy, which wants a smooth one. */
const SHARP = { blocks: 2, totalDecay: 1, fieldDropout: 0 };
const SMOOTH = { blocks: 1, totalDecay: 20, fieldDropout: 0.2 };

function fieldCandidate(rows: number, samples: number, { blocks, totalDecay, fieldDropout }: typeof SHARP): Candidate {
  const batch = clamp(2 ** Math.round(Math.log2(rows / 64)), 32, 256);
  const peak = { dense: batch < 256 ? 0.003 : 0.006, sparse: 0 };
  const smoothing = { featureDropout: 0, labelSmoothing: 0, levelSmoothing: 0 };
  return {
    sizes: { ...sizesOf(), blocks },
    schedule: { batch, epochs: samples / rows, leastSteps: 600, peak, totalDecay, fieldDropout, ...smoothing },
  };
}

/** `rows` counts the training rows, and `distinct` those that are not copies. */
export function candidatesFor(dataset: Dataset, rows: number, distinct: number): Candidate[] {
  const { fields, texts } = dataset.inputs;
  const perDistinct = ({ sizes, schedule }: Candidate): Candidate => ({
    sizes,
    schedule: { ...schedule, epochs: (schedule.epochs * distinct) / rows },
  });
  if (texts.length > 0) {
    const linear = perDistinct(textCandidate(dataset, distinct));
    if (fields.length === 0) return [linear];
    const peak = { dense: 0.003, sparse: linear.schedule.peak.sparse };
    return [
      linear,
      { sizes: sizesOf(), schedule: { ...linear.schedule, epochs: 2 * linear.schedule.epochs, peak, totalDecay: 3 } },
    ];
  }
  // Soft targets come from a teacher and carry no noise, so a long fit only helps.
  const isSoft =
    dataset.rows.filter(({ labels }) => !Array.prototype.includes.call(labels[0].target, 1)).length >
    dataset.rows.length / 2;
  if (isSoft) return [fieldCandidate(rows, Math.min(80 * rows, 3e6 + rows), SHARP)];
  const samples = Math.min(50 * rows, 2e5 + 10 * rows, 1e6 + 2 * rows);
  const sharp = fieldCandidate(rows, samples, SHARP);
  return rows < MANY_ROWS ? [fieldCandidate(rows, samples, SMOOTH), sharp] : [sharp];
}

/**
 * Early stopping: the schedule that covers the same distance as the given one did by this checkpoint. A fit that was
 * simply cut off would still be jumping about, and its thresholds would not carry over from the folds.
 */
export function shortened({ sizes, schedule }: Candidate, checkpoint: number): Candidate {
  const share = 1 - (1 - checkpoint / CHECKPOINTS) ** 2;
  return { sizes, schedule: { ...schedule, epochs: share * schedule.epochs, leastSteps: share * schedule.leastSteps } };
}
