// The one threshold over which answers are right often enough. Lists of answers are sorted, the most confident first.

import { mean, rateInterval, sum, Z_95 } from "../../base/statistics.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import { NEVER } from "../../models/policy.js";
import type { RiskCurve } from "./risk-curve.js";

/** An assured threshold is preferred while it answers this share of what an estimated one would. */
const ASSURED_SHARE = 0.93;
/** Added to the mistakes that the risk curve expects, so that a handful of sure rows cannot carry a high target. */
const SPARE_MISTAKES = 0.45;
/** The weight of the risk curve against the count of mistakes. More is steadier and answers more, but is slower to see a curve of the wrong shape. */
const CURVE_MISTAKES = 12;
const MARGIN: Margin = { z: 2, share: 0 };
/** The share of rows with a label never seen that needs no margin, and the share of the others that are answered all the same. */
const UNSEEN = { usual: 0.025, answered: 0.25 };
/** With up to this many small labels, or rows of them, none of it is given up. */
const FULL_MARGIN = { labels: 6, rows: 50 };
/** Models go on improving quickly up to about this many rows for each label. */
export const ROWS_PER_LABEL = 50;
const MAX_LAG = 1000;

/** A threshold at the observed rate would break its promise half the time, so the low end of a 95% interval must reach it. */
export const assures = (hits: number, trials: number, target: number): boolean =>
  rateInterval(hits, trials, Z_95)[0] >= target;

/**
 * How much riskier some answers are than the curve expects, with a margin of `z` standard errors. The curve counts as `prior`
 * mistakes beside the observed ones (a gamma-Poisson estimate), so one mistake more or less moves it little.
 */
export const excessRisk = (mistakes: number, expected: number, prior: number, z = 0): number =>
  (mistakes + prior + z * Math.sqrt(mistakes + prior)) / (expected + prior);

/** The fewest rows, all of them right, that can assure a target. */
export const rowsNeeded = (target: number): number => Math.ceil((Z_95 ** 2 * target) / (1 - target));

/** Rounded away from the row, and a little more, so that it stays on its side after the weights are rounded. */
export const justUnder = (certainty: number): number => Math.max(0, Math.floor(1e4 * certainty - 1) / 1e4);
export const justOver = (certainty: number): number => Math.ceil(1e4 * certainty + 0.5) / 1e4;

export const answeredUnder = (answers: readonly ScoredAnswer[], thresholds: readonly number[]): ScoredAnswer[] =>
  answers.filter(({ answer, certainty }) => certainty >= thresholds[answer]);

export const mistakesIn = (answers: readonly ScoredAnswer[]): number =>
  answers.reduce((mistakes, { correct }) => mistakes + Number(!correct), 0);

/** The greatest count of leading answers for which `holds` is true. It is called for every count, in order. */
export function longestRun(answers: readonly ScoredAnswer[], holds: (hits: number, count: number) => boolean): number {
  let longest = 0;
  let hits = 0;
  answers.forEach(({ correct, certainty }, index) => {
    hits += Number(correct);
    // Rows of equal certainty pass or fail together.
    if (holds(hits, index + 1) && answers[index + 1]?.certainty !== certainty) longest = index + 1;
  });
  return longest;
}

/** What an estimated threshold keeps in hand: standard errors of its mistakes, and a share of its answers. */
export interface Margin {
  z: number;
  share: number;
}

/**
 * The margin for a model that is then fitted again on more rows, with these counts of its labels. Where many are small, it gains
 * so much from those rows that it needs little other margin. Where many have one row, as many new rows have a label that it
 * never saw (Good–Turing).
 */
export function marginAfterRefit(counts: readonly number[]): Margin {
  const small = counts.filter((count) => count < ROWS_PER_LABEL);
  const unseen = counts.filter((count) => count === 1).length / sum(counts);
  return {
    z: MARGIN.z * Math.min(1, Math.max(FULL_MARGIN.labels / small.length, FULL_MARGIN.rows / sum(small))),
    share: UNSEEN.answered * Math.max(0, unseen - UNSEEN.usual),
  };
}

/** How many of the leading answers meet the target on weaker evidence than an assurance takes. */
function estimatedCount(answers: readonly ScoredAnswer[], curve: RiskCurve, target: number, margin = MARGIN): number {
  const { weight } = curve;
  let expected = 0;
  return longestRun(answers, (hits, count) => {
    expected += weight * curve.riskAt(answers[count - 1].certainty);
    const mistakes = expected * excessRisk(weight * (count - hits), expected, CURVE_MISTAKES, margin.z);
    return mistakes + SPARE_MISTAKES <= (1 - target - margin.share) * weight * count;
  });
}

export function accuracyThreshold(
  answers: readonly ScoredAnswer[],
  curve: RiskCurve,
  target: number,
  margin?: Margin,
): number {
  const assured = longestRun(answers, (hits, count) => assures(curve.weight * hits, curve.weight * count, target));
  const estimated = assured < ASSURED_SHARE * answers.length ? estimatedCount(answers, curve, target, margin) : 0;
  const count = assured < ASSURED_SHARE * estimated ? estimated : assured;
  if (count === 0) return NEVER;
  // Where even the least sure row may be answered, so may a new one that is somewhat less sure still.
  return justUnder(answers[count - 1].certainty * (count === answers.length ? target : 1));
}

/**
 * What each of these answers, in the order of their time, is worth as evidence: 1 over the design effect. Mistakes that come
 * in spells say less than as many that come apart.
 */
export function evidenceWeight(inTimeOrder: readonly ScoredAnswer[]): number {
  const accuracy = mean(inTimeOrder.map(({ correct }) => Number(correct)));
  const residuals = inTimeOrder.map(({ correct }) => Number(correct) - accuracy);
  const covariance = (lag: number): number => {
    let total = 0;
    for (let index = lag; index < residuals.length; index++) total += residuals[index] * residuals[index - lag];
    return total;
  };
  const variance = covariance(0);
  let effect = 1;
  for (let lag = 1; lag < MAX_LAG; lag++) {
    const correlation = covariance(lag) / variance;
    if (!(correlation > 2 / Math.sqrt(residuals.length))) break;
    effect += 2 * correlation;
  }
  return 1 / effect;
}
