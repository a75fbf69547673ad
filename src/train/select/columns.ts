// A sample of a dataset's columns and labels, in the form that the tests of association read.

import { getOrCreate, groupBy } from "../../base/collections.js";
import { quantile, range, sum } from "../../base/statistics.js";
import type { Example } from "../../datasets/dataset.js";
import { VocabularyBuilder } from "../../datasets/vocabulary.js";
import { cleanText } from "../../inputs/clean-text.js";
import {
  type FieldInput,
  fieldRowStarts,
  type Inputs,
  maxFeatures,
  NO_INPUTS,
  ownerNames,
  ownerOf,
  withOnly,
} from "../../inputs/inputs.js";
import { splitWords } from "../../inputs/text-features.js";
import type { LearnedQuestion } from "../../models/catalog.js";
import { Featurizer } from "../../models/featurizer.js";
import type { State } from "../../schema/state.js";
import { viewsOf } from "../fit/examples.js";
import { zScores } from "../s2/initial-weights.js";
import { valueVisitor } from "../supervised/columns.js";
import type { Targets } from "./additive-model.js";
import type { Bags, Binning } from "./association.js";

/** What a state gives under one name. A date or a list is several inputs, which stay or go together. */
export interface BinnedColumn {
  name: string;
  isRequired: boolean;
  /** Each is tested alone. */
  binnings: Binning[];
  trends: Float32Array[];
  bags?: Bags;
  /** Those that the additive model fits. */
  terms: Binning[];
  /** Those with few enough groups to be tested in pairs. */
  coarse: Binning[];
}

/** More options than this share their targets. */
const MAX_TARGETS = 16;
const MAX_COARSE_GROUPS = 12;
const MIN_ROWS_FOR_QUARTILES = 1000;
const MAX_WORDS = 64;
/** A text is tested in pairs by whether it has each of its commonest words. */
const COMMON_WORDS = 8;

/** The inputs of these columns alone. */
export function keepColumns(inputs: Inputs, columns: readonly string[], examples: readonly Example[]): Inputs {
  const kept = withOnly(inputs, (name) => columns.includes(ownerOf(inputs, name)));
  if (kept.texts.length === inputs.texts.length || kept.texts.length === 0) return kept;
  const states = examples.map(({ state }) => state);
  return withVocabularyOf(kept, states);
}

/** The same inputs, with the vocabulary that these states give them. */
export function withVocabularyOf(inputs: Inputs, states: readonly State[]): Inputs {
  const texts = inputs.texts.map(({ name }) => name);
  const builder = new VocabularyBuilder(inputs.texts);
  const read = valueVisitor(inputs, (name, value) => texts.includes(name) && builder.add(name, String(value)));
  for (const state of states) read(state);
  return { ...inputs, ...builder.build(texts) };
}

/** For each field and example, its place among the field's table rows, from 1: between two for a number, 0 for a gap. */
function readPositions(inputs: Inputs, examples: readonly Example[]): Float32Array[] {
  const positions = inputs.fields.map(() => new Float32Array(examples.length));
  if (positions.length === 0) return positions;
  const starts = fieldRowStarts(inputs);
  const fieldOf = inputs.fields.flatMap((_, field) => range(starts[field + 1] - starts[field]).fill(field));
  const { i32: rows, f32: weights } = viewsOf(new Int32Array(2 * maxFeatures(inputs)));
  const featurizer = new Featurizer({ ...inputs, texts: [], vocabulary: NO_INPUTS.vocabulary }, rows);
  for (const [example, { state }] of examples.entries()) {
    featurizer.read(state);
    for (let at = 0; at < 2 * featurizer.count; at += 2) {
      const field = fieldOf[rows[at]];
      positions[field][example] += weights[at + 1] * (1 + rows[at] - starts[field]);
    }
  }
  return positions;
}

function binBy(positions: Float32Array, count: number, binOf: (position: number) => number): Binning {
  const bins = new Uint16Array(positions.length);
  for (let row = 0; row < bins.length; row++) bins[row] = Math.min(count - 1, binOf(positions[row]));
  return { bins, count };
}

/** Groups of about equal size, and one more for the rows that hold no number. */
function quantileBins(positions: Float32Array, sorted: Float32Array, groups: number): Binning {
  const top = sorted[sorted.length - 1];
  const belowTop = sorted.findLast((position) => position < top) ?? top;
  const cuts = range(groups - 1).map((cut) => Math.min(belowTop, quantile(sorted, (cut + 1) / groups)));
  return binBy(positions, groups + 1, (position) => {
    if (position === 0 || position > top) return 0;
    let bin = 1;
    while (bin < groups && position > cuts[bin - 1]) bin++;
    return bin;
  });
}

function addField(column: BinnedColumn, { knots, categories }: FieldInput, positions: Float32Array): void {
  const count = 1 + knots.length + categories.length;
  if (count <= 2 && !positions.includes(0)) return;
  const values = binBy(positions, count, Math.round);
  column.binnings.push(values);
  if (knots.length > 2) {
    const scores = zScores(knots);
    const trend = positions.map((position) => {
      const below = Math.floor(position);
      const [low = 0, high = low] = [scores[below - 1], scores[below]];
      return position === 0 ? 0 : low + (position - below) * (high - low);
    });
    column.trends.push(trend);
  }
  if (knots.length <= 5) {
    column.terms.push(values);
    // Categories are in the order of their counts, so the rare ones share the last group.
    column.coarse.push(count <= MAX_COARSE_GROUPS ? values : binBy(positions, MAX_COARSE_GROUPS, Math.round));
    return;
  }
  const sorted = positions.filter((position) => position > 0 && position <= knots.length + 0.01).sort();
  const quartiles = quantileBins(positions, sorted, 4);
  column.binnings.push(quartiles);
  column.terms.push(quartiles);
  column.coarse.push(positions.length < MIN_ROWS_FOR_QUARTILES ? quantileBins(positions, sorted, 2) : quartiles);
}

function addText(column: BinnedColumn, inputs: Inputs, texts: readonly string[], examples: readonly Example[]): void {
  const numbers = new Map<string, number>();
  const counts: number[] = [];
  const own = new Set<number>();
  const read = valueVisitor(inputs, (name, value) => {
    if (!texts.includes(name)) return;
    for (const word of splitWords(cleanText(String(value))).slice(0, MAX_WORDS))
      own.add(getOrCreate(numbers, word, () => counts.push(0) - 1));
  });
  const words = examples.map(({ state }) => {
    own.clear();
    read(state);
    for (const word of own) counts[word]++;
    return [...own];
  });
  column.bags = { words, count: counts.length };
  const balance = (word: number): number => Math.min(counts[word], examples.length - counts[word]);
  const common = [...counts.keys()].sort((first, second) => balance(second) - balance(first)).slice(0, COMMON_WORDS);
  for (const word of common)
    column.coarse.push({ bins: Uint16Array.from(words, (own) => Number(own.includes(word))), count: 2 });
}

export function binColumns(inputs: Inputs, examples: readonly Example[], required: readonly string[]): BinnedColumn[] {
  const positions = readPositions(inputs, examples);
  const fieldsOf = groupBy([...inputs.fields.keys()], (field) => ownerOf(inputs, inputs.fields[field].name));
  const textsOf = groupBy(inputs.texts, ({ name }) => ownerOf(inputs, name));
  return ownerNames(inputs).map((name) => {
    const column = { name, isRequired: required.includes(name), binnings: [], trends: [], terms: [], coarse: [] };
    for (const field of fieldsOf.get(name) ?? []) addField(column, inputs.fields[field], positions[field]);
    const texts = textsOf.get(name)?.map((text) => text.name);
    if (texts) addText(column, inputs, texts, examples);
    return column;
  });
}

/** Two options need one target. A score's targets say whether it is above each level, so that their order counts. */
export const targetCount = ({ type, options }: LearnedQuestion): number =>
  type === "score" || options.length === 2 ? options.length - 1 : Math.min(options.length, MAX_TARGETS);

export function readTargets(questions: readonly LearnedQuestion[], examples: readonly Example[]): Targets {
  const counts = questions.map(targetCount);
  const starts = counts.map((_, question) => sum(counts.slice(0, question)));
  const count = sum(counts);
  const values = new Float32Array(examples.length * count).fill(Number.NaN);
  for (const [row, { labels }] of examples.entries()) {
    for (const { question, target } of labels) {
      const first = row * count + starts[question];
      const isOrdered = questions[question].type === "score" || target.length === 2;
      values.fill(0, first, first + counts[question]);
      for (let option = 0; option < target.length; option++) {
        if (!isOrdered) values[first + (option % MAX_TARGETS)] += target[option];
        else for (let level = 0; level < option; level++) values[first + level] += target[option];
      }
    }
  }
  return { values, count };
}
