// How large a model to fit, and for how long. Everything here follows from the size and kind of the data.

import { clamp } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import type { ModelFile } from "../../models/open.js";
import {
  type Candidate,
  type GameRecipe,
  hasSoftTargets,
  MANY_ROWS,
  NO_REGULARIZATION,
  type Schedule,
} from "../fit/recipes.js";
import { NANO } from "./initialize.js";

const FEW_OPTIONS = 12;
/** From this many texts, a lone question of many options reaches the same held-out loss sooner by larger steps. Tags do not. */
const PLENTY_OF_TEXTS = 5000;

type Pace = Pick<Schedule, "batch" | "epochs" | "minSteps" | "learningRate">;

function textPace(rows: number, options: number, isPlain: boolean): Pace {
  const epochs = clamp(14 * (MANY_ROWS / rows) ** 0.5, 2, 14);
  const minSteps = clamp(16 * options, 600, 2500);
  if (rows >= 2 * MANY_ROWS) return { batch: 128, epochs, minSteps, learningRate: { dense: 0.004, other: 20 } };
  if (rows < PLENTY_OF_TEXTS || options <= FEW_OPTIONS || !isPlain)
    return { batch: 32, epochs, minSteps, learningRate: { dense: 0.004, other: 5 } };
  return { batch: 64, epochs: Math.min(8, epochs), minSteps: minSteps / 2, learningRate: { dense: 0.008, other: 17 } };
}

function textCandidate({ questions, inputs }: Dataset, rows: number): Candidate {
  const options = questions.reduce((count, question) => count + question.options.length, 0);
  return {
    // Blocks make a bag of words overfit sooner, and gain nothing on it.
    sizes: { width: options <= FEW_OPTIONS ? 32 : 64, hidden: 128, blocks: 0 },
    schedule: {
      ...textPace(rows, options, questions.length === 1 && inputs.fields.length === 0),
      totalDecay: 0.1,
      featureDropout: 0.65,
      fieldDropout: 0,
      labelSmoothing: 0.05,
      levelSmoothing: 0.15,
    },
  };
}

const batchFor = (rows: number): number => clamp(2 ** Math.round(Math.log2(rows / 40)), 32, 256);

/** For labels that are noisy: a short fit, held back by decay and dropout. */
function smoothCandidate(rows: number): Candidate {
  return {
    sizes: { width: 32, hidden: 64, blocks: 1 },
    schedule: {
      ...NO_REGULARIZATION,
      batch: Math.min(64, batchFor(rows)),
      epochs: 8,
      minSteps: 500,
      learningRate: { dense: 0.01, other: 0 },
      totalDecay: 12,
      fieldDropout: 0.2,
    },
  };
}

/** For labels that follow a rule. Smoothed labels let it fit the rows closely without growing too sure of new ones. */
function sharpCandidate(rows: number): Candidate {
  return {
    sizes: { width: 32, hidden: 128, blocks: 1 },
    fieldSpread: 1,
    schedule: {
      ...NO_REGULARIZATION,
      batch: batchFor(rows),
      epochs: 25,
      minSteps: 300,
      learningRate: { dense: 0.02, other: 0 },
      totalDecay: 1,
      labelSmoothing: 0.1,
      muon: true,
      exitWeightRatio: 0.1,
    },
  };
}

/** A larger network at a low rate, for many rows, for a teacher's targets, and for weights that are worth keeping. */
function longCandidate(rows: number, samples: number): Candidate {
  const batch = clamp(2 ** Math.round(Math.log2(rows / 64)), 32, 256);
  const learningRate = { dense: batch < 256 ? 0.003 : 0.006, other: 0 };
  return {
    sizes: NANO,
    schedule: { ...NO_REGULARIZATION, batch, epochs: samples / rows, minSteps: 600, learningRate, totalDecay: 1 },
  };
}

export function candidates(dataset: Dataset, rows: number, distinct: number, from?: ModelFile): Candidate[] {
  const { fields, texts } = dataset.inputs;
  if (texts.length > 0) {
    const linear = textCandidate(dataset, distinct);
    linear.schedule.epochs = (linear.schedule.epochs * distinct) / rows;
    if (fields.length === 0) return [linear];
    const learningRate = { dense: 0.003, other: linear.schedule.learningRate.other };
    const schedule = { ...linear.schedule, epochs: 2 * linear.schedule.epochs, learningRate, totalDecay: 3 };
    return [linear, { sizes: NANO, schedule }];
  }
  // Soft targets come from a teacher and carry no noise, so a long fit only helps.
  if (hasSoftTargets(dataset)) return [longCandidate(rows, Math.min(80 * rows, 3e6 + rows))];
  const long = longCandidate(rows, Math.min(50 * rows, 2e5 + 10 * rows, 1e6 + 2 * rows));
  if (rows >= MANY_ROWS) return [long];
  if (from) return [{ ...long, schedule: { ...long.schedule, totalDecay: 20, fieldDropout: 0.2 } }, long];
  return [sharpCandidate(rows), smoothCandidate(rows)];
}

const ROUND_FIT = { passes: 5, learningRate: { dense: 0.003, other: 1.5 } };

export const gameRecipe = (from: ModelFile | undefined): GameRecipe => ({
  states: 24_000,
  rounds: 2,
  recipe: { ...NO_REGULARIZATION, batch: 256, weightDecay: 0.01, featureDropout: 0.1 },
  first: from ? ROUND_FIT : { passes: 7, learningRate: { dense: 0.006, other: 3 } },
  round: ROUND_FIT,
  extra: { rounds: 3, share: 0.75, passes: 20, learningRate: ROUND_FIT.learningRate },
  roundShare: 1 / 3,
  roundRepeats: 1,
  calibrationShare: 0.25,
  selectionShare: 1,
});
