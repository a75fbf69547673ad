// What keeps one label from paying for a good average. Lists of answers are sorted, the most confident first.

import { groupBy } from "../../base/collections.js";
import { rateInterval, sum } from "../../base/statistics.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import { NEVER } from "../../models/policy.js";
import { answeredUnder, assures, excessRisk, justOver, justUnder, longestRun, mistakesIn } from "./accuracy.js";
import type { RiskCurve } from "./risk-curve.js";

/** The weight of the question's risk curve against an option's own record, in mistakes. */
const PRIOR_MISTAKES = 2;
/** The share of a label's rows that may get another answer. */
const MAX_MISSED = 0.25;
/** Among three or more labels, one with fewer rows is as likely a slip of the pen, and moves no threshold. */
const MIN_LABEL_ROWS = 5;
export const FEW_LABELS = 8;

/** The threshold, from `min` up, over which one option's own answers are right in the target's share. */
export function precisionThreshold(
  own: readonly ScoredAnswer[],
  curve: RiskCurve,
  min: number,
  target: number,
  options: number,
): number {
  if (min > 1) return NEVER;
  const answered = own.filter(({ certainty }) => certainty >= min);
  // Among many options some look bad by chance, so there the doubt is in an option's favour.
  const doubt = options > FEW_LABELS ? -PRIOR_MISTAKES : PRIOR_MISTAKES;
  if (mistakesIn(answered) + doubt <= (1 - target) * answered.length) return min;

  const risks = own.map(({ certainty }) => curve.riskAt(certainty));
  let expected = 0;
  const count = longestRun(answered, (hits, rows) => {
    expected += risks[rows - 1];
    // Shrinking must not explain away mistakes that are plainly there.
    const mistakes = Math.max(
      expected * excessRisk(rows - hits, expected, PRIOR_MISTAKES),
      rows - hits - PRIOR_MISTAKES,
    );
    return mistakes <= (1 - target) * rows;
  });
  if (count > 0) return count === answered.length ? min : Math.max(min, justUnder(answered[count - 1].certainty));
  // No held-out answer was good enough, but a surer one may be.
  const surer = curve.probabilityAt((1 - target) / excessRisk(mistakesIn(own), sum(risks), PRIOR_MISTAKES));
  return surer === undefined ? NEVER : Math.max(min, justOver(Math.max(surer, answered[0]?.certainty ?? 0)));
}

/** Of one label's rows, the mistakes that have to abstain so that it is not given away. */
function excessMisses(rows: readonly ScoredAnswer[]): ScoredAnswer[] {
  // A margin of one standard error, except that a lone miss among a few rows is let be.
  const isAllowed = (count: number): boolean =>
    (count === 1 ? 1 / rows.length : rateInterval(count, rows.length, 1)[1]) <= MAX_MISSED;
  return rows.filter(({ correct }) => !correct).filter((_, index) => !isAllowed(index + 1));
}

/** Raises the thresholds of just those options that take too many rows of a label that is not `exempt`, the cheapest first. */
export function guardLabels(
  answers: readonly ScoredAnswer[],
  thresholds: readonly number[],
  exempt: ReadonlySet<number | string>,
): number[] {
  const options = thresholds.length;
  const answered = answeredUnder(answers, thresholds);
  const byAnswer = groupBy(answered, ({ answer }) => answer);
  const guarded = [...thresholds];
  const costOf = (misses: readonly ScoredAnswer[]): number =>
    sum(
      misses.map(
        (miss) =>
          answeredUnder(byAnswer.get(miss.answer) ?? [], guarded).filter((row) => row.certainty <= miss.certainty)
            .length,
      ),
    );
  const guards = Array.from(
    groupBy(answers, (row) => row.label),
    ([label, rows]) => {
      if (exempt.has(label) || (options > 2 && rows.length < MIN_LABEL_ROWS)) return { misses: [], cost: 0 };
      // Each option has to rise over the surest row that it takes.
      const taken = groupBy(answeredUnder(excessMisses(rows), thresholds), ({ answer }) => answer);
      const misses = Array.from(taken.values(), ([surest]) => surest);
      return { misses, cost: costOf(misses) };
    },
  );
  // A few labels are guarded at any cost. Many may together cost the answers of a few.
  let budget = (FEW_LABELS * answered.length) / options;
  for (const { misses } of guards.sort((first, second) => first.cost - second.cost)) {
    const cost = costOf(misses);
    if (cost > budget) continue;
    budget -= cost;
    for (const { answer, certainty } of misses) guarded[answer] = Math.max(guarded[answer], justOver(certainty));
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
