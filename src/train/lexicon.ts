// The estimator of models/lexicon.ts: it counts the words of each fit's rows, by label.
import { HashIndex } from "../base/hash-index.js";
import { argmax } from "../base/statistics.js";
import type { Dataset } from "../datasets/dataset.js";
import { type Inputs, NO_INPUTS } from "../inputs/inputs.js";
import { hashWord, pairHash } from "../inputs/text-features.js";
import { optionStarts } from "../models/catalog.js";
import type { Lexicon } from "../models/definition.js";
import { Featurizer } from "../models/featurizer.js";
import { ANY_LABEL } from "../models/lexicon.js";
import type { Estimator } from "./estimator.js";
import { allFits, type Splits } from "./supervised/splits.js";

/** As with the vocabulary, the file shows no word that only one of many rows had. */
const MIN_ROWS_TO_PRUNE = 500;
const MAX_ROWS = 100_000;

const hashesOf = (words: readonly string[]): number[] => [...new Set(words.map(hashWord))];

/** Counts hashes, in the order in which they first came. */
class Counter {
  readonly index = new HashIndex();
  readonly counts: number[] = [];

  add(hash: number): void {
    const entry = this.index.add(hash);
    this.counts[entry] = (this.counts[entry] ?? 0) + 1;
  }

  of(hash: number): number {
    return this.counts[this.index.find(hash)] ?? 0;
  }
}

function count({ rows, questions }: Dataset, fitted: readonly number[], wordsOf: (row: number) => number[]): Lexicon {
  const [own, paired] = [new Counter(), new Counter()];
  for (const row of fitted) for (const word of wordsOf(row)) own.add(word);
  const minCount = fitted.length < MIN_ROWS_TO_PRUNE ? 1 : 2;
  const starts = optionStarts(questions);
  for (const row of fitted) {
    const keys = [ANY_LABEL, ...rows[row].labels.map(({ question, target }) => starts[question] + argmax(target))];
    for (const word of wordsOf(row))
      if (own.of(word) >= minCount) for (const key of keys) paired.add(pairHash(word, key));
  }
  return { hashes: paired.index.hashes(), counts: Float32Array.from(paired.counts) };
}

export function withLexicon(inner: Estimator, dataset: Dataset, splits: Splits): Estimator {
  const fits = allFits(splits);
  const readers = new Map<string, (row: number) => number[]>();
  const readerFor = (inputs: Inputs): ((row: number) => number[]) => {
    const featurizer = new Featurizer({ ...inputs, vocabulary: NO_INPUTS.vocabulary });
    const known: number[][] = [];
    return (row) =>
      (known[row] ??= featurizer.tryRead(dataset.rows[row].state) ? hashesOf(featurizer.words.flat()) : []);
  };
  return async (fit) => {
    const model = await inner(fit);
    const { inputs } = model.definition;
    if (inputs.texts.length === 0) return model;
    const key = JSON.stringify(inputs.texts.map(({ name }) => name));
    if (!readers.has(key)) readers.set(key, readerFor(inputs));
    const { rows } = fits[fit];
    const fitted = Array.from(rows).filter((_, index) => index % Math.ceil(rows.length / MAX_ROWS) === 0);
    const lexicon = count(dataset, fitted, readers.get(key) as (row: number) => number[]);
    return { ...model, definition: { ...model.definition, lexicon } };
  };
}
