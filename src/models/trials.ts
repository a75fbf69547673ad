// Whether an answer hangs on a doubtful value: the state is scored again with known values in its place.
import { createRandom, uniformInt } from "../base/random.js";
import { argmax, range } from "../base/statistics.js";
import type { FieldInput } from "../inputs/inputs.js";
import type { DoubtfulField, Substitution } from "./scores.js";

/** The question's probabilities, had the state had these values. */
type Retry = (substitutions: readonly Substitution[]) => Float64Array;

export const MAX_VALUES = 32;
export const JOINT_TRIALS = 48;
const MAX_SUSPECTS = 12;

/** Categories are in the order of their counts. A word among numbers is no value to try in place of a number. */
export const valueCount = ({ knots, categories }: FieldInput): number =>
  knots.length || Math.min(MAX_VALUES, categories.length);

/**
 * For fields with these counts of known values: the value of each in each trial. One field takes every value. Several
 * take all their first, all their last, and fixed random draws.
 */
export function trialsOf(counts: readonly number[]): number[][] {
  if (counts.length === 1) return range(counts[0]).map((value) => [value]);
  const random = createRandom(0);
  return range(JOINT_TRIALS).map((trial) =>
    counts.map((count) => (trial < 2 ? trial * (count - 1) : uniformInt(random, 0, count - 1))),
  );
}

const tryAll = (doubts: readonly DoubtfulField[], retry: Retry): Float64Array[] =>
  trialsOf(doubts.map(({ values }) => values)).map((values) =>
    retry(doubts.map(({ field }, index) => [field, values[index]])),
  );

/** The mean probabilities of the trials, and the options that they pick. */
export function tryKnownValues(
  doubts: readonly DoubtfulField[],
  retry: Retry,
): { mean: Float64Array; answers: Set<number> } {
  const trials = tryAll(doubts, retry);
  const mean = new Float64Array(trials[0].length);
  for (const tried of trials)
    for (let option = 0; option < mean.length; option++) mean[option] += tried[option] / trials.length;
  return { mean, answers: new Set(trials.map(argmax)) };
}

/** The doubtful field that moves an option's probability most. */
export function mostTelling(doubts: readonly DoubtfulField[], retry: Retry, option: number): DoubtfulField {
  if (doubts.length === 1) return doubts[0];
  const swing = (doubt: DoubtfulField): number => {
    const shares = tryAll([doubt], retry).map((tried) => tried[option]);
    return Math.max(...shares) - Math.min(...shares);
  };
  return doubts[argmax(doubts.slice(0, MAX_SUSPECTS).map(swing))];
}
