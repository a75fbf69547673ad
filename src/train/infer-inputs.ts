// Works out from the training states what a model should read, and how.
import { getOrCreate } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { range, tally } from "../base/statistics.js";
import { categoryKey, type FieldInput, type Inputs, PLAIN_TEXT } from "../models/s2/inputs.js";
import { asNumber, type FieldValue, forEachField, type State, splitPieces } from "../schema/state.js";
import { VocabularyBuilder } from "./vocabulary.js";

/** Enough for each value of a small range of integers to have a knot of its own. */
const MOST_KNOTS = 32;
const CONTINUOUS_KNOTS = 17;
const MOST_CATEGORIES = 256;
const MOST_INPUTS = 4096;
const MOST_TEXTS = 256;

/**
 * Whether one source's strings are `key value` pairs. Short sentences can pass for pairs, so it takes more than the
 * shape: either every string has the same keys, or the keys are common and some value is a number.
 */
export function arePairs(texts: readonly string[]): boolean {
  const keyCounts = new Map<string, number>();
  let pairs = 0;
  let numbers = 0;
  for (const text of texts) {
    const pieces = splitPieces(text);
    if (pieces.length === 0 || pieces.length % 2 === 1) return false;
    for (let at = 0; at < pieces.length; at += 2) {
      if (tally(keyCounts, pieces[at]) === 1 && !/^[\p{L}_]/u.test(pieces[at])) return false;
      if (pieces.indexOf(pieces[at]) % 2 === 0 && pieces.indexOf(pieces[at]) < at) return false;
      if (numbers === 0 && asNumber(pieces[at + 1]) !== undefined) numbers++;
    }
    pairs += pieces.length / 2;
    if (keyCounts.size > MOST_INPUTS) return false;
  }
  const coverage = pairs / (keyCounts.size * texts.length);
  return coverage === 1 || (coverage >= 0.25 && numbers > 0 && pairs >= 8 * keyCounts.size);
}

/** The values that one field has had. */
class Column {
  readonly numbers: number[] = [];
  /** Counted only until it is plain that they are too many for categories. */
  readonly categories = new Map<string, number>();
  strings = 0;
  words = 0;
  characters = 0;

  add(value: FieldValue): void {
    const number = asNumber(value);
    if (number !== undefined) this.numbers.push(number);
    else if (typeof value === "string" && value.trim() !== "") {
      if (this.categories.size <= MOST_CATEGORIES) tally(this.categories, categoryKey(value));
      this.strings++;
      this.characters += value.length;
      this.words += value.includes(" ") ? splitPieces(value).length : 1;
    }
  }

  get isText(): boolean {
    const { categories, strings, words, characters } = this;
    if (categories.size > MOST_CATEGORIES) return strings > this.numbers.length;
    const readsLikeText = words >= 2.5 * strings || characters >= 20 * strings;
    return readsLikeText && categories.size > Math.min(12, strings / 4);
  }

  knots(): number[] {
    const sorted = Float64Array.from(this.numbers).sort();
    const distinct = [...new Set(sorted)];
    if (distinct.length <= MOST_KNOTS) return distinct;
    const count = distinct.every(Number.isInteger) && distinct.length <= 4 * MOST_KNOTS ? MOST_KNOTS : CONTINUOUS_KNOTS;
    // Quantiles alone would spend most knots on one common value, so every other knot goes by the distinct values.
    const knots = range(count).map((knot) => {
      const values = knot % 2 === 0 ? distinct : sorted;
      return values[Math.round(((values.length - 1) * knot) / (count - 1))];
    });
    return [...new Set(Float64Array.from(knots).sort())];
  }
}

/** `known` holds the inputs of a model that training goes on from. Each keeps its kind. */
export function inferInputs(sources: readonly (readonly State[])[], known?: Inputs): Inputs {
  const sourcesArePairs = sources.map((states) => {
    const texts = states.filter((state) => typeof state === "string");
    return texts.length > 0 && arePairs(texts);
  });
  const plainText = known?.texts.length === 1 ? known.texts[0] : PLAIN_TEXT;
  const textNames = new Set(known?.texts);
  const forEachValue = (visit: (name: string, value: FieldValue) => void): void => {
    sources.forEach((states, source) => {
      for (const state of states) {
        if (typeof state !== "string") forEachField(state, visit);
        else if (sourcesArePairs[source]) {
          const pieces = splitPieces(state);
          for (let at = 0; at < pieces.length; at += 2) visit(pieces[at], pieces[at + 1]);
        } else {
          textNames.add(plainText);
          visit(plainText, state);
        }
      }
    });
  };

  const columns = new Map<string, Column>();
  forEachValue((name, value) => {
    getOrCreate(columns, name, () => new Column()).add(value);
    if (columns.size > MOST_INPUTS) {
      throw new InputError(
        `the states have over ${MOST_INPUTS} different fields, such as ${show(name)}. Keep data in values, not in names.`,
      );
    }
  });
  const knownFields = new Set(known?.fields.map(({ name }) => name));
  const fields: FieldInput[] = [];
  for (const [name, column] of columns) {
    // A pair's value is one piece, so it is never a text.
    if (column.isText && !knownFields.has(name) && !sourcesArePairs.every(Boolean)) textNames.add(name);
    if (!textNames.has(name)) fields.push({ name, knots: column.knots(), categories: [...column.categories.keys()] });
  }
  if (textNames.size > MOST_TEXTS)
    throw new InputError(`the states have over ${MOST_TEXTS} text fields. Join some of them.`);
  if (columns.size === 0) throw new InputError("the states are empty, so there is nothing to learn from.");

  const vocabulary = new VocabularyBuilder();
  if (textNames.size > 0) forEachValue((name, value) => textNames.has(name) && vocabulary.add(name, String(value)));
  return { fields, texts: [...textNames], pairs: sourcesArePairs.includes(true), vocabulary: vocabulary.build() };
}
