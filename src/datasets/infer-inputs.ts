// Works out from the training states what a model should read, and how.
import { getOrCreate, ranked } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { tally } from "../base/statistics.js";
import { hideCategory, isReadable } from "../inputs/categories.js";
import { dateFields, dateValues } from "../inputs/date-fields.js";
import { type FieldInput, type Inputs, kindsOf, ownerOf, PLAIN_TEXT } from "../inputs/inputs.js";
import { StringCounts } from "../inputs/kinds.js";
import { truthOf } from "../inputs/labels.js";
import { InputReader } from "../inputs/reader.js";
import type { ValueFormat } from "../inputs/values.js";
import { asNumber, type FieldValue, type State, splitPieces } from "../schema/state.js";
import { findLists, inferFormats, MAX_INPUTS } from "./infer-formats.js";
import { chooseKnots } from "./knots.js";
import { VocabularyBuilder } from "./vocabulary.js";

/** A NaN that got a row of its own would pass for a value, and end in a move. */
const NO_CATEGORY = /^\s*([+-]?(nan|infinity)\s*)?$/i;
const MAX_CATEGORIES = 4096;
const MANY_VALUES = 1000;
/** Where this share of the rows has a category of its own, as many new rows will (Good–Turing). */
const OFTEN_NEW = { share: 0.02, rows: 3 };
const MAX_TEXTS = 256;

export interface InferOptions {
  /** The inputs of the model that training goes on from. They keep their kinds. */
  known?: Inputs;
  /** What a table has shown of its columns. Other inputs are judged by their values. */
  formats?: readonly ValueFormat[];
  /** A simulator's states are written one way and are nobody's secret, and each item of a list is a field. */
  simulated?: boolean;
  /** The inputs whose categories and numbers the file may hold as they are. */
  revealed?: readonly string[];
}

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
    if (keyCounts.size > MAX_INPUTS) return false;
  }
  const coverage = pairs / (keyCounts.size * texts.length);
  return coverage === 1 || (coverage >= 0.25 && numbers > 0 && pairs >= 8 * keyCounts.size);
}

/** The values that one field has had. */
class FieldValues {
  readonly numbers: number[] = [];
  readonly strings = new StringCounts();

  constructor(private readonly numbersAreNames = false) {}

  add(given: FieldValue): void {
    const number = asNumber(given);
    if (number !== undefined && !this.numbersAreNames) this.numbers.push(number);
    else if (!NO_CATEGORY.test(String(given))) this.strings.add(String(number ?? given));
  }

  get isText(): boolean {
    return this.strings.isText && this.strings.total > this.numbers.length;
  }

  /** Single words that come again and again, such as the squares of a board, however many there are. */
  get isCodes(): boolean {
    const { counts, total, written } = this.strings;
    return (
      counts.size <= Math.min(MAX_CATEGORIES, total / 4) && ![...written.values()].some((code) => code.includes(" "))
    );
  }

  toField(name: string, isRevealed: boolean, old: readonly string[]): FieldInput {
    const { counts, total, written } = this.strings;
    // Among many rows, a category that came up once would only learn that row's label.
    const keys = ranked(counts)
      .slice(0, MAX_CATEGORIES)
      .filter((key) => total < MANY_VALUES || counts.get(key) !== 1);
    const stored = (key: string): string => {
      if (old.includes(hideCategory(key))) return hideCategory(key);
      const isPlain = isRevealed || truthOf(key) !== undefined || old.includes(key);
      return isPlain || isReadable(name, counts.size, written.get(key) ?? key, counts.get(key) as number)
        ? key
        : hideCategory(key);
    };
    const lone = [...counts.values()].filter((count) => count === 1).length;
    const isOpen = this.numbers.length === 0 && lone >= Math.max(OFTEN_NEW.rows, OFTEN_NEW.share * total);
    const knots = chooseKnots(this.numbers, isRevealed);
    return { name, knots, categories: [...new Set(keys.map(stored))], ...(isOpen && { open: true }) };
  }
}

/** `sources` holds the states of each source apart. */
export function inferInputs(sources: readonly (readonly State[])[], options: InferOptions = {}): Inputs {
  const { known, simulated = false, formats: given = [], revealed = [] } = options;
  const sourcesArePairs = sources.map((states) => {
    const texts = states.filter((state) => typeof state === "string");
    return texts.length > 0 && arePairs(texts);
  });
  const declaredLists = given.flatMap(({ name, kind }) => (kind === "list" ? name : []));
  // A table has described all its columns but the parts of its lists.
  const undescribed = simulated || (given.length > 0 && declaredLists.length === 0) ? [] : sources.flat();
  const lists = findLists(undescribed, known, declaredLists);
  const described = given.filter(({ kind }) => kind !== "list");
  const formats = [...described, ...inferFormats(undescribed, lists, described, known)];
  const kinds = new Map([...kindsOf(known), ...formats.map(({ name, kind }) => [name, kind] as const)]);
  const ofKind = (wanted: string): string[] => [...kinds].flatMap(([name, kind]) => (kind === wanted ? [name] : []));
  const [dates, textNames] = [ofKind("date"), new Set(ofKind("text"))];
  const plainText = textNames.size === 1 ? ofKind("text")[0] : PLAIN_TEXT;
  const forEachValue = (visit: (name: string, value: FieldValue) => void): void => {
    const reader = new InputReader({ formats, dates, lists }, kinds.keys(), (name, value) => {
      if (value !== undefined && typeof value !== "object") visit(name, value);
    });
    sources.forEach((states, source) => {
      for (const state of states) {
        if (typeof state !== "string") reader.read(state);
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

  const columns = new Map(dates.flatMap(dateFields).map((name) => [name, new FieldValues()]));
  const add = (name: string, value: FieldValue): void => {
    if (textNames.has(name)) return;
    getOrCreate(columns, name, () => new FieldValues(kinds.get(name) === "category")).add(value);
    if (columns.size > MAX_INPUTS) {
      throw new InputError(
        `the states have over ${MAX_INPUTS} different fields, such as ${show(name)}. Keep data in values, not in names.`,
      );
    }
  };
  const timed = new Set(formats.flatMap(({ name, has_time }) => (has_time ? name : [])));
  const isAllText = given.length > 0 && given.every(({ kind }) => kind === "text");
  if (!isAllText) {
    forEachValue((name, value) => {
      if (kinds.get(name) !== "date") return add(name, value);
      for (const [part, own] of dateValues(String(value), timed.has(name)).entries()) add(dateFields(name)[part], own);
    });
  }
  const fields: FieldInput[] = [];
  for (const [name, column] of columns) {
    // A pair's value is one piece, so it is never a text.
    if (!kinds.has(name) && column.isText && !(simulated && column.isCodes) && !sourcesArePairs.every(Boolean))
      textNames.add(name);
    if (textNames.has(name)) continue;
    const owner = ownerOf({ dates, lists }, name);
    const isRevealed =
      simulated || name.endsWith(":weekday") || revealed.some((other) => nameKey(other) === nameKey(owner));
    const field = column.toField(name, isRevealed, known?.fields.find((old) => old.name === name)?.categories ?? []);
    // These grow with a list's length, and any length will do.
    fields.push(owner !== name && /^:(count|sum)\b/.test(name.slice(owner.length)) ? { ...field, open: true } : field);
  }
  if (textNames.size > MAX_TEXTS)
    throw new InputError(`the states have over ${MAX_TEXTS} text fields. Join some of them.`);
  if (fields.length + textNames.size === 0)
    throw new InputError("the states are empty, so there is nothing to learn from.");

  const builder = new VocabularyBuilder(known?.texts);
  if (textNames.size > 0) forEachValue((name, value) => textNames.has(name) && builder.add(name, String(value)));
  return { fields, dates, lists, formats, pairs: sourcesArePairs.includes(true), ...builder.build([...textNames]) };
}
