// The one threshold over which answers are right often enough. Lists of answers are sorted, the most confident first.

import { mean, rateInterval, standardDeviation, tally, Z_95, Z_ONE_SIDED_95 } from "../../base/statistics.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import { NEVER } from "../../models/policy.js";
import type { RiskCurve } from "./risk-curve.js";

/** An assured threshold is preferred while it answers this share of what an estimated one would. */
const ASSURED_SHARE = 0.9;
/** Added to the mistakes that the risk curve expects, so that a handful of sure rows cannot carry a high target. */
const SPARE_MISTAKES = 0.3;
/** The share of rows with a label never seen that get a confident answer all the same. */
const UNSEEN_ANSWERED = 0.25;
const MAX_LAG = 1000;
const QUOTA = { labels: 20, rows: 30, weight: 0.7 };

/** A threshold at the observed rate would break its promise half the time, so the low end of a 95% interval must reach it. */
export const assures = (hits: number, trials: number, target: number, z = Z_95): boolean =>
  rateInterval(hits, trials, z)[0] >= target;

/** Whether the mistakes, and one standard error more, are within the target. */
export const agrees = (mistakes: number, trials: number, target: number): boolean =>
  mistakes + Math.sqrt(mistakes) <= (1 - target) * trials;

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

function labelCounts(answers: readonly ScoredAnswer[]): Map<number | string, number> {
  const counts = new Map<number | string, number>();
  for (const { label } of answers) tally(counts, label);
  return counts;
}

/** The chance that a new row has a label that none of these has: the share of labels seen once (Good–Turing). */
function unseenShare(answers: readonly ScoredAnswer[]): number {
  return [...labelCounts(answers).values()].filter((count) => count === 1).length / answers.length;
}

/** How many of the leading answers meet the target on weaker evidence than an assurance takes. */
function estimatedCount(answers: readonly ScoredAnswer[], curve: RiskCurve, target: number): number {
  const risks = curve.meanRiskBounds(answers);
  const { weight } = curve;
  const allowed = 1 - target - UNSEEN_ANSWERED * unseenShare(answers);
  return longestRun(answers, (hits, count) => {
    // The curve may have the wrong shape. So the mistakes have to agree with it, and few enough of them need no curve.
    const byCurve =
      risks[count - 1] + SPARE_MISTAKES / (weight * count) <= allowed &&
      agrees(weight * (count - hits), weight * count, target);
    return byCurve || assures(weight * hits, weight * count, target, Z_ONE_SIDED_95);
  });
}

export function accuracyThreshold(
  answers: readonly ScoredAnswer[],
  curve: RiskCurve,
  target: number,
): { threshold: number; assured: boolean } {
  const assured = longestRun(answers, (hits, count) => assures(curve.weight * hits, curve.weight * count, target));
  const estimated = assured < ASSURED_SHARE * answers.length ? estimatedCount(answers, curve, target) : 0;
  const count = assured < ASSURED_SHARE * estimated ? estimated : assured;
  if (count === 0) return { threshold: NEVER, assured: false };
  // Where even the least sure row may be answered, so may a new one that is somewhat less sure still.
  const lowest = answers[count - 1].certainty * (count === answers.length ? target : 1);
  return { threshold: justUnder(lowest), assured: count === assured };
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

/**
 * The same for rows that were gathered as a few of each label. Real traffic has another mix of labels, so their mean error is less
 * sure to hold there.
 */
export function quotaWeight(answers: readonly ScoredAnswer[]): number {
  const counts = [...labelCounts(answers).values()];
  const typical = mean(counts);
  // Labels of one frequency would still differ by the root of their count in a random sample.
  const isQuota =
    counts.length >= QUOTA.labels && typical <= QUOTA.rows && standardDeviation(counts) ** 2 < typical / 4;
  return isQuota ? QUOTA.weight : 1;
}
