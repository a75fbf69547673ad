// Works out from the training states what a model should read, and how.
import { getOrCreate, ranked } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { range, tally } from "../base/statistics.js";
import { dateFields, dateValues } from "../inputs/date-fields.js";
import { type FieldInput, type Inputs, PLAIN_TEXT } from "../inputs/inputs.js";
import { StringCounts } from "../inputs/kinds.js";
import { asNumber, type FieldValue, forEachField, type InputKind, type State, splitPieces } from "../schema/state.js";
import { VocabularyBuilder } from "./vocabulary.js";

/** Enough for each value of a small range of integers to have a knot of its own. */
const MAX_KNOTS = 32;
const CONTINUOUS_KNOTS = 17;
/** A NaN that got a row of its own would pass for a value, and end in a move. */
const NO_CATEGORY = /^\s*([+-]?(nan|infinity)\s*)?$/i;
const MAX_CATEGORIES = 4096;
const MANY_VALUES = 1000;
const MAX_INPUTS = 4096;
const MAX_TEXTS = 256;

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
class Column {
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

  /** Among many rows, a category that came up once would only learn that row's label. */
  commonCategories(): string[] {
    const { counts, total } = this.strings;
    return ranked(counts)
      .slice(0, MAX_CATEGORIES)
      .filter((category) => total < MANY_VALUES || counts.get(category) !== 1);
  }

  knots(): number[] {
    const sorted = Float64Array.from(this.numbers).sort();
    const distinct = [...new Set(sorted)];
    if (distinct.length <= MAX_KNOTS) return distinct;
    const count = distinct.every(Number.isInteger) && distinct.length <= 4 * MAX_KNOTS ? MAX_KNOTS : CONTINUOUS_KNOTS;
    // Quantiles alone would spend most knots on one common value, so every other knot goes by the distinct values.
    const knots = range(count).map((knot) => {
      const values = knot % 2 === 0 ? distinct : sorted;
      return values[Math.round(((values.length - 1) * knot) / (count - 1))];
    });
    return [...new Set(Float64Array.from(knots).sort())];
  }
}

/** The kinds of a model's inputs. A field may hold numbers and categories, and is called by the first. */
export function kindsOf(inputs: Inputs | undefined): Map<string, InputKind> {
  const { fields = [], texts = [], dates = [] } = inputs ?? {};
  return new Map<string, InputKind>([
    ...fields.map(({ name, knots }) => [name, knots.length > 0 ? "number" : "category"] as const),
    ...texts.map(({ name }) => [name, "text"] as const),
    ...dates.map((name) => [name, "date"] as const),
  ]);
}

/** `sources` holds the states of each source apart. An input that is in `kinds` is taken for that, and any other judged by its values. */
export function inferInputs(
  sources: readonly (readonly State[])[],
  kinds: ReadonlyMap<string, InputKind> = new Map(),
): Inputs {
  const sourcesArePairs = sources.map((states) => {
    const texts = states.filter((state) => typeof state === "string");
    return texts.length > 0 && arePairs(texts);
  });
  const ofKind = (wanted: InputKind): string[] => [...kinds].flatMap(([name, kind]) => (kind === wanted ? [name] : []));
  const textNames = new Set(ofKind("text"));
  const plainText = textNames.size === 1 ? ofKind("text")[0] : PLAIN_TEXT;
  const walk = { joins: (path: string) => kinds.has(path) };
  const forEachValue = (visit: (name: string, value: FieldValue) => void): void => {
    sources.forEach((states, source) => {
      for (const state of states) {
        if (typeof state !== "string") forEachField(state, visit, walk);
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

  const columns = new Map(
    ofKind("date")
      .flatMap(dateFields)
      .map((name) => [name, new Column()]),
  );
  const add = (name: string, value: FieldValue): void => {
    if (textNames.has(name)) return;
    getOrCreate(columns, name, () => new Column(kinds.get(name) === "category")).add(value);
    if (columns.size > MAX_INPUTS) {
      throw new InputError(
        `the states have over ${MAX_INPUTS} different fields, such as ${show(name)}. Keep data in values, not in names.`,
      );
    }
  };
  forEachValue((name, value) => {
    if (kinds.get(name) !== "date") add(name, value);
    else for (const [part, partValue] of dateValues(value)?.entries() ?? []) add(dateFields(name)[part], partValue);
  });
  const fields: FieldInput[] = [];
  for (const [name, column] of columns) {
    // A pair's value is one piece, so it is never a text.
    if (!kinds.has(name) && column.isText && !sourcesArePairs.every(Boolean)) textNames.add(name);
    if (!textNames.has(name)) fields.push({ name, knots: column.knots(), categories: column.commonCategories() });
  }
  if (textNames.size > MAX_TEXTS)
    throw new InputError(`the states have over ${MAX_TEXTS} text fields. Join some of them.`);
  if (fields.length + textNames.size === 0)
    throw new InputError("the states are empty, so there is nothing to learn from.");

  const builder = new VocabularyBuilder();
  if (textNames.size > 0) forEachValue((name, value) => textNames.has(name) && builder.add(name, String(value)));
  return { fields, dates: ofKind("date"), pairs: sourcesArePairs.includes(true), ...builder.build([...textNames]) };
}
