import { clamp } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import type { ModelFile } from "../../models/open.js";
import type { LearningRates } from "../fit/learner.js";
import { type Candidate, type GameRecipe, hasSoftTargets, NO_REGULARIZATION } from "../fit/recipes.js";

const BATCH = 32;
const PEAK: LearningRates = { dense: 0.004, other: 0.01 };

/** A model from elsewhere has small weights and much to lose. One of ours only has to settle again. */
function peakFor(from: ModelFile | undefined, share = 1): LearningRates {
  const scale = share * (!from ? 1 : from.definition.questions.length > 0 ? 0.5 : 0.1);
  return { dense: scale * PEAK.dense, other: scale * PEAK.other };
}

export function candidates(dataset: Dataset, rows: number, distinct: number, from: ModelFile | undefined): Candidate[] {
  const isSoft = hasSoftTargets(dataset);
  const isText = dataset.inputs.texts.length > 0 && dataset.inputs.fields.length === 0;
  const labels = dataset.rows.reduce((count, row) => count + row.labels.length, 0) / dataset.rows.length;
  const passes = isSoft ? 12 : 8;
  const prompts = distinct * labels;
  // It takes some thousands of prompts to learn how options are read, however few the rows.
  const samples = clamp(passes * prompts, Math.min(8000, 100 * prompts), 1e5 + 2 * prompts);
  const schedule = {
    batch: BATCH,
    epochs: samples / rows,
    minSteps: 0,
    learningRate: peakFor(from),
    totalDecay: 0.5,
    featureDropout: isText ? 0.15 : 0,
    fieldDropout: 0,
    labelSmoothing: isSoft ? 0 : 0.05,
    levelSmoothing: isSoft ? 0 : 0.1,
  };
  return [{ schedule }];
}

export const gameRecipe = (from: ModelFile | undefined): GameRecipe => ({
  states: 60_000,
  rounds: 3,
  recipe: { batch: BATCH, weightDecay: 0.01, ...NO_REGULARIZATION },
  first: { passes: 2, learningRate: peakFor(from) },
  round: { passes: 0.4, learningRate: peakFor(from, 0.4) },
  // The model's own play costs several passes through the network for each state kept, so it is little but counts more.
  roundShare: 0.03,
  roundRepeats: 8,
  calibrationShare: 0.02,
  selectionShare: 0.1,
});
