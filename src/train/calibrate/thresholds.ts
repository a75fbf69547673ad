// Thresholds that keep a promise on new rows. One set at the observed error rate would break it half the time, so each
// rests on the low end of a 95% interval.
import { rateInterval } from "../../base/statistics.js";
import { areSoft, type ScoredAnswer } from "../../eval/scored-answer.js";

/** No probability reaches it. */
export const NEVER = 2;

const HIGH_TARGET = 0.8;

/** What a question's answers have to achieve. */
export interface Goal {
  /** The share of the given answers that must be right. */
  accuracy?: number;
  /** By option: the share of its rows that must be answered with it or abstained on. */
  recalls: Map<number, number>;
}

const assures = (hits: number, trials: number, target: number): boolean =>
  trials > 0 && rateInterval(hits, trials)[0] >= target;

/** The fewest rows, all of them right, that can assure a target. */
export const rowsNeeded = (target: number): number => Math.ceil((1.959964 ** 2 * target) / (1 - target));

/** Rounded down, and a little more, so that the same row passes again after the weights are rounded. */
const justUnder = (probability: number): number => Math.max(0, Math.floor(1e4 * probability - 1) / 1e4);

function accuracyThreshold(mostConfidentFirst: readonly ScoredAnswer[], target: number): number {
  let threshold = NEVER;
  let hits = 0;
  mostConfidentFirst.forEach(({ correct, probability }, index) => {
    hits += Number(correct);
    // Rows of equal probability pass or fail together.
    if (mostConfidentFirst[index + 1]?.probability !== probability && assures(hits, index + 1, target))
      threshold = justUnder(probability);
  });
  // Where even the least sure row may be answered, so may a new one that is somewhat less sure still.
  const lowest = mostConfidentFirst.at(-1)?.probability ?? 1;
  return threshold <= lowest ? Math.min(threshold, justUnder(target * lowest)) : threshold;
}

/** The threshold for every other option under which enough of `option`'s rows are abstained on. */
function recallThreshold(mostConfidentFirst: readonly ScoredAnswer[], option: number, target: number): number {
  const rows = mostConfidentFirst.filter(({ label }) => label === option);
  if (!assures(rows.length, rows.length, target)) return NEVER;
  const misses = rows.filter(({ answer }) => answer !== option);
  const firstTooMany = misses.find((_, index) => !assures(rows.length - index - 1, rows.length, target));
  return firstTooMany ? Math.min(NEVER, Math.ceil(1e4 * firstTooMany.probability + 0.5) / 1e4) : 0;
}

/** For each option, the probability under which an answer that picks it abstains. */
export function findThresholds(
  mostConfidentFirst: readonly ScoredAnswer[],
  options: number,
  { accuracy, recalls }: Goal,
): number[] {
  // Easy rows may leave room in the average for answers that are more likely wrong than right. Nobody wants those.
  const floor = accuracy && accuracy >= HIGH_TARGET && !areSoft(mostConfidentFirst) ? 0.5 : 0;
  const forAccuracy = accuracy ? Math.max(floor, accuracyThreshold(mostConfidentFirst, accuracy)) : 0;
  const forRecalls = [...recalls].map(([option, target]) => ({
    option,
    threshold: recallThreshold(mostConfidentFirst, option, target),
  }));
  return Array.from({ length: options }, (_, option) =>
    Math.max(forAccuracy, ...forRecalls.filter((recall) => recall.option !== option).map(({ threshold }) => threshold)),
  );
}
