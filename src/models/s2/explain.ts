// Why a model answered as it did. The state is a sum, so each word or field can be taken out of it in turn.

import { getOrCreate } from "../../base/collections.js";
import { argmax, tally } from "../../base/statistics.js";
import { comparisonOf, fieldRowStarts, ownerOf } from "../../inputs/inputs.js";
import { fieldSalt, forEachFeature, forEachPiece } from "../../inputs/text-features.js";
import type { Attribution } from "../../schema/answer.js";
import { logOdds } from "../attribution.js";
import { rescore } from "../decide.js";
import type { Featurizer } from "../featurizer.js";
import type { BoundQuestion, Scores } from "../scores.js";

/** Of one text. Each costs a pass through the network. */
const MAX_WORDS = 1024;

/** A network that has just read a state. */
interface Explainable {
  featurizer: Featurizer;
  withoutRows<Result>(rows: ReadonlyMap<number, number>, work: () => Result): Result;
}

/** A word or field, as the weight of each table row that it adds. */
interface Part extends Omit<Attribution, "effect"> {
  rows: Map<number, number>;
}

/** A field is measured against the mean of its rows: taking it out altogether would make a state that never occurs. */
function fieldParts(
  { featurizer: { inputs, comparisons } }: Explainable,
  features: ReadonlyMap<number, number>,
): Part[] {
  const starts = fieldRowStarts(inputs);
  const parts = new Map<string, Part>();
  inputs.fields.forEach(({ name }, field) => {
    const rows = Array.from({ length: starts[field + 1] - starts[field] }, (_, row) => starts[field] + row);
    if (!rows.some((row) => features.has(row))) return;
    const input = ownerOf(inputs, name) || name;
    const pair = comparisonOf(inputs, name);
    const part = getOrCreate(parts, input, () => ({
      input,
      ...(pair && comparisons?.describe(pair)),
      rows: new Map(),
    }));
    for (const row of rows) part.rows.set(row, (features.get(row) ?? 0) - 1 / rows.length);
  });
  return [...parts.values()];
}

/** A feature that several words have is shared out among them, and a pair goes half to each of its words. */
function wordParts({ featurizer }: Explainable, features: ReadonlyMap<number, number>): Part[] {
  return featurizer.texts.flatMap(({ name: input, words }) => {
    const salt = fieldSalt(input);
    const seen = new Map<string, { repeats: number; weight: number }>();
    const totals = new Map<number, number>();
    const countWord = (word: string, hash: number): void => {
      getOrCreate(seen, word, () => ({ repeats: 0, weight: features.get(featurizer.rowOf(hash)) ?? 0 })).repeats++;
    };
    forEachFeature(words, salt, () => {}, countWord);
    // Of a long text, only the words that weigh most in it are tried.
    const heaviest = [...seen].sort((first, second) => second[1].weight - first[1].weight).slice(0, MAX_WORDS);
    const parts = new Map(heaviest.map(([word]) => [word, { input, word, rows: new Map<number, number>() }]));
    const count = (hash: number, owners: string[], repeats: number): void => {
      const row = featurizer.rowOf(hash);
      if (row < 0) return;
      tally(totals, row, repeats);
      for (const word of owners) {
        const part = parts.get(word);
        if (part) tally(part.rows, row, repeats / owners.length);
      }
    };
    forEachFeature(
      words,
      salt,
      (hash, first, last) => count(hash, [words[first], words[last]], 1),
      () => {},
    );
    for (const [word, { repeats }] of seen) forEachPiece(word, 0, salt, (hash) => count(hash, [word], repeats));
    for (const { rows } of parts.values()) {
      for (const [row, share] of rows) rows.set(row, ((features.get(row) ?? 0) * share) / (totals.get(row) as number));
    }
    return [...parts.values()].filter(({ rows }) => rows.size > 0);
  });
}

/** What drove each of the answers about the state that the network has just read. */
export function explainAnswers(network: Explainable, scores: Scores, bound: readonly BoundQuestion[]): Attribution[][] {
  const features = network.featurizer.features();
  const measure = (): number[] =>
    bound.map((question) => logOdds(rescore(scores, question), argmax(question.probabilities)));
  const whole = measure();
  const attributions = bound.map((): Attribution[] => []);
  for (const { rows, ...part } of [...fieldParts(network, features), ...wordParts(network, features)]) {
    const without = network.withoutRows(rows, measure);
    for (const [index, list] of attributions.entries()) list.push({ ...part, effect: whole[index] - without[index] });
  }
  return attributions.map((list, index) => (bound[index].applies ? list : []));
}
