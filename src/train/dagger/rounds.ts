// The rounds of a run on games, and how a slow oracle's labels are shared out among them.
import { poolFor } from "../../arena/evaluate.js";
import { timeOracle } from "../../arena/oracle-pace.js";
import { range, sum } from "../../base/statistics.js";
import type { LearningRates } from "../fit/learner.js";
import type { GameRecipe } from "../fit/recipes.js";
import type { Run } from "../run.js";
import type { Environment } from "./episode-source.js";

export interface Round {
  /** The states to label for each game. */
  states: number;
  /** The length of the fit, in passes over as many states as the first round has. */
  passes: number;
  learningRate: LearningRates;
  /** Whether it is only for the games whose play still falls short. */
  isExtra: boolean;
}

/** The first learns from the oracle's play, and the others from the model's. A given `count` allows no extra ones. */
export function planRounds(plan: GameRecipe, states: number, count: number | undefined): Round[] {
  const { first, round, roundShare, extra } = plan;
  const usual = { ...round, states: Math.ceil(states * roundShare), isExtra: false };
  const rounds = [{ ...first, states, isExtra: false }, ...range(count ?? plan.rounds).map(() => usual)];
  if (!extra || count !== undefined) return rounds;
  const { passes, learningRate, share } = extra;
  return [
    ...rounds,
    ...range(extra.rounds).map(() => ({ passes, learningRate, states: Math.ceil(states * share), isExtra: true })),
  ];
}

/** The share of every round's states, and of calibration's, that this many labels pay for. */
export const budgetShareOf = (maxLabels: number, rounds: readonly Round[], calibrationStates: number): number =>
  Math.min(1, maxLabels / (sum(rounds.map(({ states }) => states)) + calibrationStates));

/** How long each thread may spend in an oracle. */
const ORACLE_SECONDS = 14;
/** About how often a run with no limit calls an oracle. */
const USUAL_CALLS = 200_000;
const MIN_LABELS = 1000;

/** The limit for an oracle that is too slow to go without. It doubles in steps, so that like machines mostly agree. */
export function affordableLabels({ pool, seed }: Run, { ref, game, samplingOptions }: Environment): number {
  const calls = (ORACLE_SECONDS * poolFor(pool, [ref]).threads) / timeOracle(game, { seed, options: samplingOptions });
  if (calls >= USUAL_CALLS) return Number.POSITIVE_INFINITY;
  return MIN_LABELS * 2 ** Math.max(0, Math.round(Math.log2(calls / MIN_LABELS)));
}
