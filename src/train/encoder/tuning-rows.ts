// Which rows an encoder is tuned on, which judge it, and in what batches it gets them.
import { groupBy } from "../../base/collections.js";
import { type Random, shuffle } from "../../base/random.js";
import { argmax, clamp, range, sum } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { type Splits, shrinkFold } from "../supervised/splits.js";
import type { TuningExample } from "./tuner.js";

/** Tuning is too slow for folds, so one part is held out. A larger one costs accuracy, and a smaller one coverage. */
const HELD_OUT = { share: 1 / 6, rows: 600, most: 4000 };
/** With fewer labels, tuning could not spare some. */
const MANY_LABELS = 8;

const BATCH = 32;
/** Two cores pass about 100,000 tokens a minute through `english`. Large tables get one epoch, up to `most`. */
const TOKENS = { usual: 700_000, most: 3_000_000 };
const EPOCHS = { usual: 3, most: 8 };
const MIN_STEPS = 600;
/** In an epoch, the commonest label has at most this many rows for each of the others'. */
const MAX_MAJORITY = 4;

/**
 * Splits in which no row that judges the model is one of the `tuned`. An encoder tells the labels that it was tuned on from each
 * other far better than from new ones, so where there are many, it is not tuned on those that stand for new ones.
 */
export function tuningSplits(dataset: Dataset, given: Splits, seed: number): { splits: Splits; tuned: number[] } {
  const { rows, questions } = dataset;
  const fold = shrinkFold(dataset, given, clamp(HELD_OUT.share * rows.length, HELD_OUT.rows, HELD_OUT.most), seed);
  const spared = given.leftOut?.find(({ strangers }) =>
    strangers.some(({ question }) => questions[question].open || questions[question].options.length >= MANY_LABELS),
  );
  const allowed = spared && new Set(spared.rows);
  const tuned = Array.from(fold.rows).filter((row) => allowed?.has(row) ?? true);
  const isSpared = (question: number) => spared?.strangers.some((own) => own.question === question);
  const leftOut = given.leftOut?.map((fit) =>
    fit === spared ? fit : { ...fit, strangers: fit.strangers.filter(({ question }) => !isSpared(question)) },
  );
  const seen = new Set(tuned);
  return { splits: withoutStrangers({ ...given, folds: [fold], leftOut }, (row) => seen.has(row)), tuned };
}

/** The fits that lack some labels, with none of the rows that an encoder `hasSeen` among their strangers. */
export function withoutStrangers(splits: Splits, hasSeen: (row: number) => boolean): Splits {
  const leftOut = splits.leftOut?.map((fit) => ({
    ...fit,
    strangers: fit.strangers.map((own) => ({ ...own, strangers: own.strangers.filter((row) => !hasSeen(row)) })),
  }));
  return { ...splits, leftOut: leftOut?.filter(({ strangers }) => strangers.length > 0) };
}

/** As many of the rows as one run can afford, drawn at random. */
export function affordable(rows: readonly number[], tokensOf: (row: number) => number, random: Random): number[] {
  let tokens = 0;
  return shuffle(random, [...rows]).filter((row) => {
    tokens += tokensOf(row);
    return tokens <= TOKENS.most;
  });
}

/** The examples of each step, by their indices. The commonest label's rows take turns. */
export function planBatches(
  examples: readonly TuningExample[],
  questions: number,
  random: Random,
  minSteps = MIN_STEPS,
): number[][] {
  const labelOf = (index: number): number => (questions > 1 ? index : argmax(examples[index].targets));
  const [common, ...others] = [...groupBy(shuffle(random, range(examples.length)), labelOf).values()].sort(
    (first, second) => second.length - first.length,
  );
  const rest = others.flat();
  const taken = Math.min(common.length, MAX_MAJORITY * rest.length || common.length);
  const epoch = (index: number): number[] =>
    shuffle(random, [...rest, ...range(taken).map((turn) => common[(index * taken + turn) % common.length])]);
  const tokens = sum(epoch(0).map((index) => examples[index].ids.length));
  const wanted = clamp((minSteps * BATCH) / (taken + rest.length), EPOCHS.usual, EPOCHS.most);
  const epochs = clamp(TOKENS.usual / tokens, 1, wanted);
  const order = range(Math.ceil(epochs)).flatMap(epoch);
  return range(Math.ceil((epochs * (taken + rest.length)) / BATCH)).map((step) =>
    order.slice(step * BATCH, (step + 1) * BATCH),
  );
}
