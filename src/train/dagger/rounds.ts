// The rounds of a run on games, and how a slow oracle's labels are shared out among them.

import { poolFor } from "../../arena/evaluate.js";
import { timeOracle } from "../../arena/oracle-pace.js";
import { wholeNumber } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { option } from "../../base/option-names.js";
import { range, sum } from "../../base/statistics.js";
import { checkMaxLabels } from "../../games/rules.js";
import type { LearningRates } from "../fit/learner.js";
import type { GameRecipe } from "../fit/recipes.js";
import type { Run } from "../run.js";
import type { GameEpisodes } from "./game-episodes.js";

export interface PlanOptions {
  /** The states that the oracle labels for each game before the first fit. */
  states?: number;
  /** The number of DAgger rounds. The default is 2, and up to 3 longer ones while play falls short of the oracle's. */
  rounds?: number;
  /** The most calls of each game's oracle. By default only a slow one is limited, to what it gives in about 15 s. */
  maxLabels?: number;
}

export interface Plan {
  schedule: GameRecipe;
  /** The states of the first round, for each game. */
  states: number;
  rounds: Round[];
  calibrationStates: number;
  /** Scales how long a model plays. */
  playShare: number;
}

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
function planRounds(plan: GameRecipe, states: number, count: number | undefined): Round[] {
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

/** A run with fewer states than usual also plays less, down to this share. */
const MIN_PLAY_SHARE = 0.1;

export function planRun(run: Run, given: PlanOptions): Plan {
  const schedule = run.family.gameRecipe(run.from);
  const states = wholeNumber("the number of states", given.states ?? schedule.states, 100, 1e7);
  if (given.rounds !== undefined) wholeNumber("the number of rounds", given.rounds, 0, 100);
  return {
    schedule,
    states,
    rounds: planRounds(schedule, states, given.rounds),
    calibrationStates: Math.ceil(states * schedule.calibrationShare),
    playShare: Math.min(schedule.selectionShare, Math.max(MIN_PLAY_SHARE, states / schedule.states)),
  };
}

/** The shares of the progress bar at which the rounds begin and end. */
const [ROUNDS_START, ROUNDS_END] = [0.0625, 0.875];

const STAGES = {
  "labelling the oracle's play": 0,
  calibrating: ROUNDS_END,
  "tuning the early exit": 0.92,
  "playing fresh episodes": 0.96,
  done: 1,
};

/** Most runs need no extra round, so these get less of the bar. */
const EXTRA_CHANCE = 0.1;

export const reportStage = (run: Run, stage: keyof typeof STAGES, note?: string): void =>
  run.report(stage, STAGES[stage], { note });

/** `share` of the round is done. */
export function reportRound(run: Run, { rounds }: Plan, round: number, share: number, note?: string): void {
  const efforts = rounds.map(({ passes, isExtra }) => (isExtra ? passes * EXTRA_CHANCE : passes));
  const done = (sum(efforts.slice(0, round)) + share * efforts[round]) / sum(efforts);
  const of = rounds[round].isExtra ? "" : ` of ${rounds.filter(({ isExtra }) => !isExtra).length - 1}`;
  const stage = round === 0 ? "fitting" : `DAgger round ${round}${of}`;
  run.report(stage, ROUNDS_START + (ROUNDS_END - ROUNDS_START) * done, { note });
}

/** How long each thread may spend in an oracle. */
const ORACLE_SECONDS = 14;
/** About how often a run with no limit calls an oracle. */
const USUAL_CALLS = 200_000;
const MIN_LABELS = 1000;

/** The limit for an oracle that is too slow to go without. It doubles in steps, so that like machines mostly agree. */
function affordableLabels(labelsPerSecond: number): number {
  const calls = ORACLE_SECONDS * labelsPerSecond;
  if (calls >= USUAL_CALLS) return Number.POSITIVE_INFINITY;
  return MIN_LABELS * 2 ** Math.max(0, Math.round(Math.log2(calls / MIN_LABELS)));
}

/** Sets each game's `budgetShare`, and returns the limits by game. Timing an oracle is the one step that differs between machines. */
export function budgetLabels(run: Run, source: GameEpisodes, plan: Plan, given: PlanOptions): Record<string, number> {
  const wanted = sum(plan.rounds.map(({ states }) => states)) + plan.calibrationStates;
  const limits: [name: string, limit: number][] = [];
  for (const environment of source.environments) {
    const { ref, game, samplingOptions: options } = environment;
    const stated = given.maxLabels ?? game.sampling?.maxLabels;
    // A slow family's run is long anyway, and has to come out the same when it resumes.
    const isTimed = stated === undefined && given.states === undefined && !run.family.isSlow;
    const limit = isTimed
      ? affordableLabels(poolFor(run.pool, [ref]).threads / timeOracle(game, { seed: run.seed, options }))
      : checkMaxLabels("the most labels", stated ?? Infinity);
    if (limit === Infinity) continue;
    environment.budgetShare = Math.min(1, limit / wanted);
    limits.push([game.name, limit]);
    const note = `The oracle of ${game.name} is slow, so it gives at most ${count(limit)} labels. Set ${option("maxLabels")} for more, or to repeat this run exactly.`;
    if (isTimed) reportStage(run, "labelling the oracle's play", note);
  }
  return Object.fromEntries(limits);
}
