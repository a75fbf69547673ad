import { InputError, listNames, show } from "../../base/errors.js";
import { HashIndex } from "../../base/hash-index.js";
import { nameKey } from "../../base/names.js";
import { dateFields, dateValues } from "../../inputs/date-fields.js";
import {
  fieldRowStarts,
  type Inputs,
  inputNames,
  PLAIN_TEXT,
  stateNames,
  type TextInput,
} from "../../inputs/inputs.js";
import { boostOf, fieldSalt, forEachFeature, hasLetters, splitWords } from "../../inputs/text-features.js";
import { entriesOf, isObject } from "../../schema/json.js";
import { asNumber, type FieldValue, forEachField, isGap, splitPieces, type WalkOptions } from "../../schema/state.js";

interface Slot {
  name: string;
  index: number;
  text: TextInput | undefined;
  salt: number;
  firstRow: number;
  knots: Float64Array;
  categoryRows: Map<string, number>;
  /** The last state that named this input, and the last where the model knew its value. */
  namedIn: number;
  knownIn: number;
}

const SPACE = 32;
const MINUS = 45;
const ZERO = 48;
const NOT_FINITE = /^[+-]?(nan|inf|infinity|[\d.]+e\+?\d+)$/i;

/** Packs a key of up to four ASCII characters into a small integer. Any other key ends up as −1. */
const extendCode = (code: number, unit: number): number =>
  code < 0 || code >> 21 || unit > 127 ? -1 : (code << 7) | unit;

const isEmpty = (state: unknown): boolean =>
  typeof state === "string" ? state.trim() === "" : isObject(state) && entriesOf(state).length === 0;

/** Turns a state into features: pairs of a table row and a weight. */
export class Featurizer {
  /** The features of the last state. */
  count = 0;
  /** Its fields and words. */
  tokens = 0;
  /** Its texts that have words, by input. */
  readonly texts = new Map<string, string>();

  readonly #slots: Slot[];
  readonly #byName: Map<string, Slot>;
  readonly #byCode: Map<number, Slot>;
  readonly #dates: Map<string, string[]>;
  readonly #plainText: Slot | undefined;
  readonly #vocabulary: HashIndex;
  readonly #firstTextRow: number;
  /** How often each feature of the vocabulary has come up in the text being read. */
  readonly #repeats: Int32Array;
  readonly #rows: Int32Array;
  readonly #weights: Float32Array;
  #state = 0;
  #named = 0;
  #garbled = false;
  #strangeTexts = 0;
  #unknownSquares = 0;

  /** Features go to `output`, which needs room for twice `maxFeatures(inputs)` values. */
  constructor(
    readonly inputs: Inputs,
    output: Int32Array,
  ) {
    const { fields, texts, vocabulary } = inputs;
    const starts = fieldRowStarts(inputs);
    this.#slots = inputNames(inputs).map((name, index) => {
      const { knots = [], categories = [] } = fields[index] ?? {};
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
        namedIn: 0,
        knownIn: 0,
      };
    });
    this.#byName = new Map(this.#slots.map((slot) => [slot.name, slot]));
    const codeOf = (name: string): number => [...name].reduce((code, unit) => extendCode(code, unit.charCodeAt(0)), 0);
    this.#byCode = new Map(this.#slots.map((slot) => [codeOf(slot.name), slot]));
    this.#plainText = this.#slots.find(({ name, text }) => text && (texts.length === 1 || name === PLAIN_TEXT));
    this.#dates = new Map(inputs.dates.map((name) => [name, dateFields(name)]));
    this.#vocabulary = new HashIndex(vocabulary.hashes.length);
    for (const hash of vocabulary.hashes) this.#vocabulary.add(hash);
    this.#firstTextRow = starts[fields.length];
    this.#repeats = new Int32Array(vocabulary.hashes.length);
    this.#rows = output;
    this.#weights = new Float32Array(output.buffer, output.byteOffset, output.length);
  }

  /** Whether the last state gave this input a value that the model knows. */
  knows(input: number): boolean {
    return this.#slots[input].knownIn === this.#state;
  }

  /** Whether the last state is unlike those of training: a word where numbers belong, or texts that are all strange. */
  get unfamiliar(): boolean {
    return this.#garbled || (this.#strangeTexts > 0 && this.#strangeTexts === this.texts.size);
  }

  /** The last state's weight for each table row. */
  features(): Map<number, number> {
    return new Map(
      Array.from({ length: this.count }, (_, feature) => [this.#rows[2 * feature], this.#weights[2 * feature + 1]]),
    );
  }

  /** The table row of a text feature, or −1. */
  rowOf(hash: number): number {
    const entry = this.#vocabulary.find(hash);
    return entry < 0 ? -1 : this.#firstTextRow + entry;
  }

  read(state: unknown): void {
    this.#state++;
    this.#named = 0;
    this.count = 0;
    this.tokens = 0;
    this.#garbled = false;
    if (this.texts.size > 0) this.texts.clear();
    this.#strangeTexts = 0;
    if (typeof state === "object" && !(state instanceof Number)) {
      forEachField(state, this.#readField, this.#walk);
    } else {
      const text = String(state);
      if (this.#plainText && !this.#holdsPairs(text)) this.#readValue(this.#plainText, text);
      else if (this.inputs.pairs) this.#readPairs(text);
    }
    // A state with nothing in it is no mistake in the caller's code, and abstains.
    if (this.#named === 0 && !isEmpty(state)) throw this.#misfit("the state has none of the model's inputs");
  }

  #misfit(fault: string): InputError {
    const form = this.inputs.pairs ? `an object, or a text of "key value" pairs,` : "an object";
    return new InputError(`${fault}. Give ${form} with some of: ${listNames(stateNames(this.inputs), 40)}.`);
  }

  #holdsPairs(text: string): boolean {
    if (!this.inputs.pairs) return false;
    const pieces = splitPieces(text);
    const isField = (name: string): boolean => (this.#byName.get(name)?.index ?? Infinity) < this.inputs.fields.length;
    return pieces.length > 0 && pieces.length % 2 === 0 && pieces.every((piece, at) => at % 2 === 1 || isField(piece));
  }

  /** One walk over the characters, with no string made for a short key or a whole number: this runs on every frame. */
  #readPairs(text: string): void {
    let slot: Slot | undefined;
    let keyStart = -1;
    for (let at = 0; at < text.length; at++) {
      let unit = text.charCodeAt(at);
      if (unit <= SPACE) continue;
      const start = at;
      if (keyStart < 0) {
        let code = 0;
        for (; unit > SPACE; unit = ++at < text.length ? text.charCodeAt(at) : 0) code = extendCode(code, unit);
        slot = code < 0 ? this.#byName.get(text.slice(start, at)) : this.#byCode.get(code);
        keyStart = start;
        continue;
      }
      const sign = unit === MINUS ? -1 : 1;
      let whole = 0;
      for (; unit > SPACE; unit = ++at < text.length ? text.charCodeAt(at) : 0) {
        if (unit >= ZERO && unit <= ZERO + 9) whole = 10 * whole + unit - ZERO;
        else if (at > start || sign > 0) whole = Number.NaN;
      }
      const isWhole = whole < 1e15 && (sign > 0 || at - start > 1);
      if (slot) this.#readValue(slot, isWhole ? sign * whole : text.slice(start, at));
      keyStart = -1;
    }
    if (keyStart >= 0) throw this.#misfit(`the state's key ${show(text.slice(keyStart).trim())} has no value`);
  }

  readonly #readField = (path: string, value: FieldValue): void => {
    const slot = this.#byName.get(path);
    const parts = this.#dates.get(path);
    if (slot) this.#readValue(slot, value);
    else if (parts) {
      this.#named++;
      const values = dateValues(value);
      if (!values && !isGap(String(value))) {
        throw new InputError(
          `the state's field ${show(path)} is ${show(value)}. Write a date as 2024-01-31, or 2024-01-31T09:30.`,
        );
      }
      for (const [part, partValue] of values?.entries() ?? []) this.#readField(parts[part], partValue);
    }
  };

  readonly #walk: WalkOptions = {
    onGap: (path) => {
      if (this.#byName.has(path) || this.#dates.has(path)) this.#named++;
    },
    joins: (path) => this.#byName.has(path),
  };

  #readValue(slot: Slot, value: FieldValue): void {
    if (slot.namedIn === this.#state) throw new InputError(`the state gives ${show(slot.name)} twice. Keep one.`);
    slot.namedIn = this.#state;
    this.#named++;
    const before = this.count;
    if (slot.text) this.#readText(String(value), slot, slot.text);
    else {
      this.tokens++;
      const number = asNumber(value);
      if (number !== undefined && slot.knots.length > 0) this.#readNumber(slot, number);
      else this.#readCategory(slot, String(number ?? value));
    }
    if (this.count > before) slot.knownIn = this.#state;
  }

  #add(row: number, weight: number): boolean {
    // Only hashes that collide between two texts could fill the output.
    if (2 * this.count === this.#rows.length) return false;
    this.#rows[2 * this.count] = row;
    this.#weights[2 * this.count + 1] = weight;
    this.count++;
    return true;
  }

  /** A mix of the two rows around the value. Beyond the range of training, it counts as the nearest end. */
  #readNumber({ knots, firstRow }: Slot, value: number): void {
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
    const row = slot.categoryRows.get(value) ?? slot.categoryRows.get(nameKey(value));
    if (row !== undefined) this.#add(row, 1);
    else if (slot.knots.length > 0 && NOT_FINITE.test(value)) {
      throw new InputError(`the state's field ${show(slot.name)} is ${value}. Give a finite number, or leave it out.`);
    } else if (slot.categoryRows.size === 0 && !isGap(value)) this.#garbled = true;
  }

  #readText(text: string, slot: Slot, { familiar_from, letterless }: TextInput): void {
    const { weights, unknownWeight } = this.inputs.vocabulary;
    const words = splitWords(text);
    const first = this.count;
    this.#unknownSquares = 0;
    forEachFeature(words, slot.salt, this.#countFeature);
    let squares = 0;
    for (let feature = first; feature < this.count; feature++) {
      const entry = this.#rows[2 * feature] - this.#firstTextRow;
      const repeats = this.#repeats[entry];
      const weight = weights[entry] * (repeats === 1 ? 1 : 1 + Math.log(repeats));
      this.#repeats[entry] = 0;
      this.#weights[2 * feature + 1] = weight;
      squares += weight * weight;
    }
    const allSquares = squares + this.#unknownSquares * unknownWeight ** 2;
    const scale = 1 / Math.sqrt(allSquares);
    for (let feature = first; feature < this.count; feature++) this.#weights[2 * feature + 1] *= scale;
    if (words.length === 0) return;
    this.tokens += words.length;
    this.texts.set(slot.name, text);
    if (squares / allSquares < familiar_from || !(letterless || hasLetters(text))) this.#strangeTexts++;
  }

  readonly #countFeature = (hash: number): void => {
    const entry = this.#vocabulary.find(hash);
    if (entry < 0) this.#unknownSquares += boostOf(hash) ** 2;
    else if (this.#repeats[entry] > 0) this.#repeats[entry]++;
    else if (this.#add(this.#firstTextRow + entry, 0)) this.#repeats[entry] = 1;
  };
}
