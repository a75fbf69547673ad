// How large a model to fit, and for how long. Each family fills these in from the size and kind of the data.

import type { Dataset } from "../../datasets/dataset.js";
import type { Sizes } from "../../models/definition.js";
import type { LearningRates, Recipe } from "./learner.js";

export interface Schedule extends Omit<Recipe, "weightDecay"> {
  epochs: number;
  /** Few rows still need this many steps for the shared weights to settle. */
  minSteps: number;
  learningRate: LearningRates;
  /** Weight decay × peak learning rate × steps, which regularises alike however long the fit is. */
  totalDecay: number;
}

export interface Candidate {
  /** For s2, unless the run names an architecture. */
  sizes?: Sizes;
  /** For s2: the deviation of the fields' initial weights. */
  fieldSpread?: number;
  /** It reads every column, in case the selection of columns has missed something. */
  isFallback?: boolean;
  schedule: Schedule;
}

export const NO_REGULARIZATION = { featureDropout: 0, fieldDropout: 0, labelSmoothing: 0, levelSmoothing: 0 };

/** The points along a fit at which the held-out rows are scored. */
export const VALIDATION_POINTS = 6;

/** With this many rows, one held-out share says enough, and trying several candidates costs too much. */
export const MANY_ROWS = 20_000;

/** A fit's length is in passes over the states that the oracle labels first. */
export interface GameRecipe {
  /** The defaults of the options of these names. */
  states: number;
  rounds: number;
  recipe: Recipe;
  first: { passes: number; learningRate: LearningRates };
  round: { passes: number; learningRate: LearningRates };
  /** Longer rounds that follow the usual ones while a game's play falls short of its oracle's. */
  extra?: { rounds: number; share: number; passes: number; learningRate: LearningRates };
  /** The states that a round adds and that calibration takes, as shares of the first ones. */
  roundShare: number;
  calibrationShare: number;
  /** How many times each of a round's states comes up in an epoch. */
  roundRepeats: number;
  /** The share of the usual selection episodes that a model plays. */
  selectionShare: number;
}

export const hasSoftTargets = ({ rows }: Dataset): boolean =>
  rows.filter(({ labels }) => !Array.prototype.includes.call(labels[0].target, 1)).length > rows.length / 2;

/**
 * Early stopping: the schedule that covers the same distance as the given one did by this point. A fit that was
 * simply cut off would still be jumping about, and its thresholds would not carry over from the folds.
 */
export function shortened(candidate: Candidate, point: number): Candidate {
  const { schedule } = candidate;
  const share = 1 - (1 - point / VALIDATION_POINTS) ** 2;
  const [epochs, minSteps] = [share * schedule.epochs, share * schedule.minSteps];
  return { ...candidate, schedule: { ...schedule, epochs, minSteps } };
}
