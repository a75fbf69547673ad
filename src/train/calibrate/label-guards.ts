// What keeps one label from paying for a good average. Lists of answers are sorted, the most confident first.

import { groupBy } from "../../base/collections.js";
import { rateInterval, sum } from "../../base/statistics.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import { NEVER } from "../../models/policy.js";
import { answeredUnder, assures, justOver, justUnder, longestRun, mistakesIn } from "./accuracy.js";
import type { RiskCurve } from "./risk-curve.js";

/** The weight of the question's risk curve against an option's own record, in mistakes. */
const PRIOR_MISTAKES = 2;
/** The share of a label's rows that may get another answer. */
const MAX_MISSED = 0.25;
/** Among three or more labels, one with fewer rows is as likely a slip of the pen, and moves no threshold. */
const MIN_LABEL_ROWS = 5;
/** Guarding one label may cost as many answers as this many average labels have rows. With up to 8, that is all. */
const MAX_LABEL_COST = 8;

/** The threshold, from `min` up, over which one option's own answers are right in the target's share. */
export function precisionThreshold(
  own: readonly ScoredAnswer[],
  curve: RiskCurve,
  min: number,
  target: number,
): number {
  if (min > 1) return NEVER;
  const answered = own.filter(({ certainty }) => certainty >= min);
  if (mistakesIn(answered) + PRIOR_MISTAKES <= (1 - target) * answered.length) return min;

  // How much riskier this option is than the curve says, shrunk towards 1 (a gamma-Poisson estimate).
  const excess = (mistakes: number, expected: number): number =>
    (mistakes + PRIOR_MISTAKES) / (expected + PRIOR_MISTAKES);
  const risks = own.map(({ certainty }) => curve.riskAt(certainty));
  let expected = 0;
  const count = longestRun(answered, (hits, rows) => {
    expected += risks[rows - 1];
    // Shrinking must not explain away mistakes that are plainly there.
    const mistakes = Math.max(expected * excess(rows - hits, expected), rows - hits - PRIOR_MISTAKES);
    return mistakes <= (1 - target) * rows;
  });
  if (count > 0) return count === answered.length ? min : Math.max(min, justUnder(answered[count - 1].certainty));
  // No held-out answer was good enough, but a surer one may be.
  const surer = curve.probabilityAt((1 - target) / excess(mistakesIn(own), sum(risks)));
  return surer === undefined ? NEVER : Math.max(min, justOver(Math.max(surer, answered[0]?.certainty ?? 0)));
}

/** Of one label's rows, the mistakes that have to abstain so that it is not given away. */
function excessMisses(rows: readonly ScoredAnswer[]): ScoredAnswer[] {
  // A margin of one standard error, except that a lone miss among a few rows is let be.
  const isAllowed = (count: number): boolean =>
    (count === 1 ? 1 / rows.length : rateInterval(count, rows.length, 1)[1]) <= MAX_MISSED;
  return rows.filter(({ correct }) => !correct).filter((_, index) => !isAllowed(index + 1));
}

/** Raises the thresholds of just those options that take too many rows of another label, unless it is `exempt`. */
export function guardLabels(
  answers: readonly ScoredAnswer[],
  thresholds: readonly number[],
  exempt: ReadonlySet<number | string>,
): number[] {
  const options = thresholds.length;
  const answered = answeredUnder(answers, thresholds);
  let guarded = [...thresholds];
  for (const [label, rows] of groupBy(answers, (row) => row.label)) {
    if (exempt.has(label) || (options > 2 && rows.length < MIN_LABEL_ROWS)) continue;
    const misses = answeredUnder(excessMisses(rows), thresholds);
    if (misses.length === 0) continue;
    const needed = new Array<number>(options).fill(0);
    for (const { answer, certainty } of misses) needed[answer] = Math.max(needed[answer], justOver(certainty));
    const lost = answered.length - answeredUnder(answered, needed).length;
    if (lost > (MAX_LABEL_COST * answers.length) / options) continue;
    guarded = guarded.map((threshold, option) => Math.max(threshold, needed[option]));
  }
  return guarded;
}

/** The threshold for every other option that assures a recall for `option`. */
export function recallThreshold(answers: readonly ScoredAnswer[], option: number, target: number): number {
  const rows = answers.filter(({ label }) => label === option);
  if (rows.length === 0 || !assures(rows.length, rows.length, target)) return NEVER;
  const misses = rows.filter(({ answer }) => answer !== option);
  const firstTooMany = misses.find((_, index) => !assures(rows.length - index - 1, rows.length, target));
  return firstTooMany ? justOver(firstTooMany.certainty) : 0;
}
