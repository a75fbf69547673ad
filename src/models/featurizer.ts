import { InputError, listNames, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { hideCategory } from "../inputs/categories.js";
import { cleanText } from "../inputs/clean-text.js";
import type { Comparisons } from "../inputs/comparisons.js";
import { dateFields, dateValues } from "../inputs/date-fields.js";
import { FieldNames, nearMissDetail } from "../inputs/field-names.js";
import {
  type FieldInput,
  fieldRowStarts,
  type Inputs,
  inputNames,
  maxFeatures,
  PLAIN_TEXT,
  sourcesOf,
  stateNames,
  type TextInput,
} from "../inputs/inputs.js";
import { InputReader } from "../inputs/reader.js";
import { TextBag, type WordRows } from "../inputs/text-bag.js";
import { fieldSalt, hasLetters, splitWords } from "../inputs/text-features.js";
import type { Reading } from "../inputs/values.js";
import type { AbstainReason } from "../schema/answer.js";
import { entriesOf, isObject } from "../schema/json.js";
import { asNumber, type FieldValue, isGap, splitPieces, Unreadable } from "../schema/state.js";
import { KeyValueParser } from "./key-values.js";

/** A value that is unlike those of training. */
export interface Doubt {
  code: AbstainReason["code"];
  /** Its index among the fields and then the texts. */
  input: number;
  detail?: string;
  /** The number that is out of range. */
  value?: number;
}

/** A state with other texts in place of its own. */
export class Reworded {
  constructor(
    readonly state: unknown,
    readonly textOf: (input: number, own: string) => string,
  ) {}
}

/** A text of a state, as it was given and as words. */
export interface ReadText {
  name: string;
  /** Its index among the fields and then the texts. */
  input: number;
  given: string;
  words: string[];
  hashes: number[];
  isLetterless: boolean;
  familiarity: number;
}

interface Slot {
  name: string;
  index: number;
  text: TextInput | undefined;
  salt: number;
  firstRow: number;
  knots: Float64Array;
  categoryRows: Map<string, number>;
  isOpen: boolean;
  /** A number beyond these is far outside training. */
  min: number;
  max: number;
  /** The last state that named this input, the last that gave it a value, and the last where the model knew the value. */
  namedIn: number;
  givenIn: number;
  knownIn: number;
}

const NO_TEXTS: readonly ReadText[] = [];
const NOT_FINITE = /^[+-]?(nan|inf|infinity|[\d.]+e\+?\d+)$/i;

/** How far past the ends of training a number may lie, as a share of the range, and how many times nearer to 0. */
const MARGIN = { share: 0.25, ratio: 4 };

/** A number beyond these is out of range. */
export function usualRange({ knots, range, open }: FieldInput): [min: number, max: number] {
  if (open || knots.length < 2) return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const [min, max] = range ?? [knots[0], knots[knots.length - 1]];
  const margin = MARGIN.share * max - MARGIN.share * min;
  // A wide range would hide another sign, or dollars in place of cents.
  return [
    min >= 0 ? Math.max(min - margin, min / MARGIN.ratio) : min - margin,
    max <= 0 ? Math.min(max + margin, max / MARGIN.ratio) : max + margin,
  ];
}

const isEmpty = (state: unknown): boolean =>
  typeof state === "string" ? state.trim() === "" : isObject(state) && entriesOf(state).length === 0;

/** Turns a state into features: pairs of a table row and a weight. */
export class Featurizer {
  /** The features of the last state. */
  count = 0;
  /** Its fields and words. */
  tokens = 0;
  /** Its texts that have words. */
  texts = NO_TEXTS;
  /** Where it is set, each input's last text is kept with its features, for states that differ only by one item. */
  keptTexts: Map<number, { text: ReadText; features: Int32Array }> | undefined;
  /** Whether a word may come out as its one row among the `wordRows`, in place of its pieces. */
  sumsWords = true;
  readonly doubts: Doubt[] = [];
  /** The last number that each field was given. */
  readonly numbers: Float64Array;

  readonly #slots: Slot[];
  readonly #byName: Map<string, Slot>;
  readonly #keyValues: KeyValueParser<Slot>;
  readonly #dates: Map<string, { parts: string[]; hasTime?: boolean }>;
  readonly #reader: InputReader;
  #names: FieldNames | undefined;
  /** Whether the last state had a field that resembles an input, without being one. */
  #isMisspelt = false;
  readonly #plainText: Slot | undefined;
  readonly #textBag: TextBag;
  readonly #rows: Int32Array;
  readonly #weights: Float32Array;
  #reworded: Reworded | undefined;
  #state = 0;
  #named = 0;
  #strangeTexts = 0;
  #topicality = 0;

  /** Features go to `output`, which needs room for twice `maxFeatures(inputs)` values. */
  constructor(
    readonly inputs: Inputs,
    output: Int32Array = new Int32Array(2 * maxFeatures(inputs)),
    wordRows?: WordRows,
  ) {
    const { fields, texts, vocabulary } = inputs;
    const starts = fieldRowStarts(inputs);
    this.numbers = new Float64Array(fields.length);
    this.#slots = inputNames(inputs).map((name, index) => {
      const field = fields[index] ?? { name, knots: [], categories: [] };
      const { knots, categories } = field;
      const [min, max] = usualRange(field);
      const firstRow = starts[index] ?? 0;
      const categoryRows = new Map(
        categories.map((category, categoryIndex) => [category, firstRow + knots.length + categoryIndex]),
      );
      const text = texts[index - fields.length];
      return {
        name,
        index,
        text,
        salt: fieldSalt(name),
        firstRow,
        knots: Float64Array.from(knots),
        categoryRows,
        isOpen: Boolean(field.open),
        min,
        max,
        namedIn: 0,
        givenIn: 0,
        knownIn: 0,
      };
    });
    this.#byName = new Map(this.#slots.map((slot) => [slot.name, slot]));
    this.#keyValues = new KeyValueParser(this.#byName, this.#readValue, this.#readUnknown);
    this.#plainText = this.#slots.find(
      ({ name, text }) => text && !inputs.comparisons && (texts.length === 1 || name === PLAIN_TEXT),
    );
    const hasTime = (date: string) => inputs.formats.find(({ name }) => name === date)?.has_time;
    this.#dates = new Map(inputs.dates.map((name) => [name, { parts: dateFields(name), hasTime: hasTime(name) }]));
    this.#reader = InputReader.of(inputs, this.#readField);
    this.#rows = output;
    this.#weights = new Float32Array(output.buffer, output.byteOffset, output.length);
    this.#textBag = new TextBag(vocabulary, starts[fields.length], this.#rows, this.#weights, wordRows);
  }

  /** It holds the compared values of the last state. */
  get comparisons(): Comparisons | undefined {
    return this.#reader.comparisons;
  }

  /** Whether the last state gave this input a value that the model knows. */
  knows(input: number): boolean {
    return this.#slots[input].knownIn === this.#state;
  }

  /** Whether it gave this input any value. */
  isGiven(input: number): boolean {
    return this.#slots[input].givenIn === this.#state;
  }

  /** Whether the last state has texts, and too little of any is known, as with another script. */
  get isGibberish(): boolean {
    return this.texts.length > 0 && this.#strangeTexts === this.texts.length;
  }

  /** The mean of its texts' topicality, where the vocabulary has scores for that. */
  get topicality(): number {
    return this.#topicality / this.texts.length;
  }

  /** The last state's weight for each table row. */
  features(): Map<number, number> {
    return new Map(
      Array.from({ length: this.count }, (_, feature) => [this.#rows[2 * feature], this.#weights[2 * feature + 1]]),
    );
  }

  /** Calls `visit` with each of the last state's features whose row is from `first` up to `end`. */
  forEachRow(first: number, end: number, visit: (row: number, weight: number) => void): void {
    for (let feature = 0; feature < this.count; feature++) {
      const row = this.#rows[2 * feature];
      if (row >= first && row < end) visit(row, this.#weights[2 * feature + 1]);
    }
  }

  /** The table row of a text feature, or −1. */
  rowOf(hash: number): number {
    return this.#textBag.rowOf(hash);
  }

  get names(): FieldNames {
    this.#names ??= new FieldNames(this.inputs);
    return this.#names;
  }

  read(given: unknown): void {
    this.#reworded = given instanceof Reworded ? given : undefined;
    const state = this.#reworded ? this.#reworded.state : given;
    this.#readAsNamed(state);
    if (this.#isMisspelt) {
      const { state: matched, misses } = this.names.match(state);
      if (matched !== state) this.#readAsNamed(matched);
      for (const [input, field] of misses) this.#readField(input, new Unreadable(field, nearMissDetail(field)));
    }
    // A state with nothing in it is no mistake in the caller's code, and abstains.
    if (this.#named === 0 && !isEmpty(state)) throw this.#misfit("the state has none of the model's inputs");
  }

  #readAsNamed(state: unknown): void {
    this.#state++;
    this.#isMisspelt = false;
    this.#named = 0;
    this.count = 0;
    this.tokens = 0;
    if (this.doubts.length > 0) this.doubts.length = 0;
    this.texts = NO_TEXTS;
    this.#strangeTexts = 0;
    this.#topicality = 0;
    if (typeof state === "object" && !(state instanceof Number)) {
      this.#reader.read(state);
    } else if (this.inputs.lists.length > 0 && !this.#plainText && stateNames(this.inputs).length === 1) {
      this.#reader.read(new Map([[this.inputs.lists[0].name, state]]));
    } else {
      const text = String(state);
      if (this.#plainText && !this.#holdsPairs(text)) this.#readValue(this.#plainText, text);
      else if (this.inputs.pairs) this.#readPairs(text);
    }
  }

  /** Returns false in place of an error about the state. */
  tryRead(state: unknown): boolean {
    try {
      this.read(state);
      return true;
    } catch (error) {
      if (error instanceof InputError) return false;
      throw error;
    }
  }

  #misfit(fault: string): InputError {
    const form = this.inputs.pairs ? `an object, or a text of "key value" pairs,` : "an object";
    if (this.inputs.lists.some(({ name }) => name === ""))
      return new InputError(`${fault}. Give a list, with items like those that the model was trained on.`);
    return new InputError(`${fault}. Give ${form} with some of: ${listNames(stateNames(this.inputs), 40)}.`);
  }

  #holdsPairs(text: string): boolean {
    if (!this.inputs.pairs) return false;
    const pieces = splitPieces(text);
    const isField = (name: string): boolean => (this.#byName.get(name)?.index ?? Infinity) < this.inputs.fields.length;
    return pieces.length > 0 && pieces.length % 2 === 0 && pieces.every((piece, at) => at % 2 === 1 || isField(piece));
  }

  #readPairs(text: string): void {
    const key = this.#keyValues.parse(text);
    if (key !== undefined) throw this.#misfit(`the state's key ${show(key)} has no value`);
  }

  readonly #readUnknown = (name: string): void => {
    this.#isMisspelt ||= this.names.resembled(name).length > 0;
  };

  readonly #readField = (path: string, value: Reading): void => {
    const slot = this.#byName.get(path);
    const date = this.#dates.size > 0 ? this.#dates.get(path) : undefined;
    if (slot && value !== undefined && !(value instanceof Unreadable)) this.#readValue(slot, value);
    else if (slot || date || this.comparisons?.columns.has(path)) this.#named++;
    else if (this.inputs.lists.some(({ name }) => name === path)) this.#named++;
    else this.#readUnknown(path);
    if (value instanceof Unreadable) {
      const first = slot ?? this.#slots.find(({ name }) => sourcesOf(this.inputs, name).includes(path));
      if (!first) return;
      first.givenIn = this.#state;
      this.doubts.push({ code: "unreadable_value", input: first.index, detail: value.detail });
    } else if (date && value !== undefined) {
      for (const [part, partValue] of dateValues(String(value), date.hasTime).entries())
        this.#readField(date.parts[part], partValue);
    }
  };

  readonly #readValue = (slot: Slot, value: FieldValue): void => {
    if (slot.namedIn === this.#state) throw new InputError(`the state gives ${show(slot.name)} twice. Keep one.`);
    slot.namedIn = this.#state;
    this.#named++;
    const before = this.count;
    if (slot.text) this.#readText(this.#reworded?.textOf(slot.index, String(value)) ?? String(value), slot, slot.text);
    else {
      this.tokens++;
      const number = asNumber(value);
      if (number !== undefined && slot.knots.length > 0) this.#readNumber(slot, number);
      else this.#readCategory(slot, String(number ?? value));
    }
    if (this.count > before) {
      slot.knownIn = this.#state;
      slot.givenIn = this.#state;
    }
  };

  #add(row: number, weight: number): void {
    // Only hashes that collide between two texts could fill the output.
    if (2 * this.count === this.#rows.length) return;
    this.#rows[2 * this.count] = row;
    this.#weights[2 * this.count + 1] = weight;
    this.count++;
  }

  /** A mix of the two rows around the value. Beyond the range of training, it counts as the nearest end. */
  #readNumber({ knots, firstRow, min, max, index }: Slot, value: number): void {
    this.numbers[index] = value;
    if (value < min || value > max) this.doubts.push({ code: "out_of_range", input: index, value });
    let below = 0;
    for (let above = knots.length; above - below > 1; ) {
      const middle = (below + above) >> 1;
      if (knots[middle] <= value) below = middle;
      else above = middle;
    }
    const between = below + 1 < knots.length && value > knots[below];
    // Halving first keeps the differences of huge values finite.
    const share = between ? (value / 2 - knots[below] / 2) / (knots[below + 1] / 2 - knots[below] / 2) || 0 : 0;
    this.#add(firstRow + below, 1 - share);
    if (between) this.#add(firstRow + below + 1, share);
  }

  #readCategory(slot: Slot, value: string): void {
    const { categoryRows: rows, knots, index: input } = slot;
    const row = rows.get(value) ?? rows.get(nameKey(value)) ?? rows.get(hideCategory(nameKey(value)));
    if (row !== undefined) this.#add(row, 1);
    else if (knots.length > 0 && NOT_FINITE.test(value)) {
      throw new InputError(`the state's field ${show(slot.name)} is ${value}. Give a finite number, or leave it out.`);
    } else if (!isGap(value)) {
      slot.givenIn = this.#state;
      if (knots.length > 0 && rows.size === 0)
        this.doubts.push({ code: "unreadable_value", input, detail: "it is no number" });
      else if (!slot.isOpen) this.doubts.push({ code: "unknown_category", input });
    }
  }

  #writeText(given: string, { name, index: input, salt }: Slot, isCleaned?: boolean): ReadText {
    const [first, kept] = [this.count, this.keptTexts?.get(input)];
    if (kept?.text.given === given && 2 * first + kept.features.length <= this.#rows.length) {
      this.#rows.set(kept.features, 2 * first);
      this.count += kept.features.length / 2;
      return kept.text;
    }
    const cleaned = isCleaned ? cleanText(given) : given;
    const words = splitWords(cleaned);
    this.count = this.#textBag.write(words, salt, first, this.sumsWords);
    const { familiarity, hashes } = this.#textBag;
    const text = { name, input, given, words, hashes, isLetterless: !hasLetters(cleaned), familiarity };
    this.keptTexts?.set(input, { text, features: this.#rows.slice(2 * first, 2 * this.count) });
    return text;
  }

  #readText(given: string, slot: Slot, { familiar_from, letterless, cleaned }: TextInput): void {
    const text = this.#writeText(given, slot, cleaned);
    if (text.words.length === 0) return;
    this.tokens += text.words.length;
    if (this.texts === NO_TEXTS) this.texts = [text];
    else (this.texts as ReadText[]).push(text);
    slot.givenIn = this.#state;
    if (text.familiarity < familiar_from || (text.isLetterless && !letterless)) this.#strangeTexts++;
    this.#topicality += this.#textBag.topicality;
  }
}
