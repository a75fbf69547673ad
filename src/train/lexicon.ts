// The estimator of models/lexicon.ts: it counts the words of each fit's rows, by label.

import { getOrCreate } from "../base/collections.js";
import { HashIndex } from "../base/hash-index.js";
import { argmax } from "../base/statistics.js";
import type { Dataset, Label } from "../datasets/dataset.js";
import { type Inputs, NO_INPUTS } from "../inputs/inputs.js";
import { negatedWords } from "../inputs/negation.js";
import { fitRarities, type Rarities } from "../inputs/similarity.js";
import { hashWord, pairHash } from "../inputs/text-features.js";
import { optionStarts } from "../models/catalog.js";
import type { Lexicon } from "../models/definition.js";
import { Featurizer } from "../models/featurizer.js";
import { ANY_LABEL, ANY_WORD, negatedIn } from "../models/lexicon.js";
import type { Estimator } from "./estimator.js";
import { allFits, type Splits, trainingRows } from "./supervised/splits.js";
import { topicalityFitter } from "./topicality.js";

/** As with the vocabulary, the file shows no word that only one of many rows had. */
const MIN_ROWS_TO_PRUNE = 500;
const MAX_ROWS = 100_000;
/** With more rows, the lexicon alone tells other subjects well enough, and training is spared a pass. */
const MAX_TOPICAL_ROWS = 3000;

/** A row's different words, as hashes, and those of them that are negated. */
interface RowWords {
  all: number[];
  negated: number[];
}

export function rowWords(texts: readonly (readonly string[])[]): RowWords {
  const [all, negated] = [new Set<number>(), new Set<number>()];
  for (const words of texts) {
    const isNegated = negatedWords(words);
    for (let index = 0; index < words.length; index++) {
      all.add(hashWord(words[index]));
      if (isNegated?.[index]) negated.add(hashWord(words[index]));
    }
  }
  return { all: [...all], negated: [...negated] };
}

/** Counts hashes, in the order in which they first came. */
class Counter {
  readonly index = new HashIndex();
  readonly counts: number[] = [];

  add(hash: number, amount = 1): void {
    const entry = this.index.add(hash);
    this.counts[entry] = (this.counts[entry] ?? 0) + amount;
  }

  of(hash: number): number {
    return this.counts[this.index.find(hash)] ?? 0;
  }
}

/** A row's `labels` are indices among all questions' options. */
export function countWords(rows: readonly { words: RowWords; labels: readonly number[] }[]): Lexicon {
  const [own, paired] = [new Counter(), new Counter()];
  for (const { words } of rows) for (const word of words.all) own.add(word);
  const minCount = rows.length < MIN_ROWS_TO_PRUNE ? 1 : 2;
  const addAll = (words: readonly number[], key: number): void => {
    for (const word of words) if (own.of(word) >= minCount) paired.add(pairHash(word, key));
    if (words.length > 0) paired.add(pairHash(ANY_WORD, key), words.length);
  };
  for (const { words, labels } of rows) {
    addAll(words.all, ANY_LABEL);
    for (const label of labels) {
      addAll(words.all, label);
      addAll(words.negated, negatedIn(label));
    }
  }
  return { hashes: paired.index.hashes(), counts: Float32Array.from(paired.counts) };
}

export function withLexicon(inner: Estimator, dataset: Dataset, splits: Splits): Estimator {
  const fits = allFits(splits);
  const starts = optionStarts(dataset.questions);
  // A tag's false rests on no words, and would only repeat the counts of all labels.
  const isCounted = ({ question, target, weight }: Label): boolean =>
    weight > 0 && (dataset.questions[question].labels?.tag === undefined || argmax(target) === 1);
  const readerFor = (inputs: Inputs) => {
    const featurizer = new Featurizer({ ...inputs, vocabulary: NO_INPUTS.vocabulary });
    const known: Parameters<typeof countWords>[0][number][] = [];
    return (row: number) => {
      const { state, labels } = dataset.rows[row];
      known[row] ??= {
        words: rowWords(featurizer.tryRead(state) ? featurizer.texts.map(({ words }) => words) : []),
        labels: labels.filter(isCounted).map(({ question, target }) => starts[question] + argmax(target)),
      };
      return known[row];
    };
  };
  const readers = new Map<string, ReturnType<typeof readerFor>>();
  const topical = new Map<Inputs, ReturnType<typeof topicalityFitter>>();
  let rarities: Rarities | undefined;
  return async (fit) => {
    const model = await inner(fit);
    const { inputs } = model.definition;
    if (inputs.texts.length === 0) return model;
    const read = getOrCreate(readers, JSON.stringify(inputs.texts.map(({ name }) => name)), () => readerFor(inputs));
    const { rows } = fits[fit];
    const fitted = Array.from(rows).filter((_, index) => index % Math.ceil(rows.length / MAX_ROWS) === 0);
    const definition = { ...model.definition, lexicon: countWords(fitted.map(read)) };
    if (dataset.questions.some(({ open }) => open)) {
      rarities ??= fitRarities(Array.from(trainingRows(splits), (row) => read(row).words.all));
      definition.inputs = { ...inputs, rarities: inputs.rarities ?? rarities };
    }
    if (dataset.rows.length <= MAX_TOPICAL_ROWS && splits.folds.length > 1 && !inputs.comparisons) {
      const topicality = getOrCreate(topical, inputs, () => topicalityFitter(inputs, dataset, splits))(fit);
      definition.inputs = { ...definition.inputs, vocabulary: { ...inputs.vocabulary, topicality } };
    }
    return { ...model, definition };
  };
}
