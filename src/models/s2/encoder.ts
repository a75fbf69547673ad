import { InputError, listNames, show } from "../../base/errors.js";
import { asNumber, type FieldValue, forEachField, splitPieces } from "../../schema/state.js";
import { HashIndex } from "./hash-index.js";
import { categoryKey, fieldRowStarts, type Inputs, inputNames, PLAIN_TEXT } from "./inputs.js";
import { fieldSalt, forEachFeature, splitWords } from "./text-features.js";

interface Slot {
  name: string;
  index: number;
  /** Set for a text, and only for a text. */
  salt: number | undefined;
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

/** Turns a state into features: pairs of a table row and a weight. */
export class Encoder {
  /** The features of the last state. */
  count = 0;
  /** Its fields and words. */
  tokens = 0;
  /** Whether it held something other than a number in a field that has only ever held numbers. */
  unreadable = false;

  readonly #slots: Slot[];
  readonly #byName: Map<string, Slot>;
  readonly #byCode: Map<number, Slot>;
  readonly #plainText: Slot | undefined;
  readonly #vocabulary: HashIndex;
  readonly #firstTextRow: number;
  /** How often each feature of the vocabulary has come up in the text being read. */
  readonly #repeats: Int32Array;
  readonly #rows: Int32Array;
  readonly #weights: Float32Array;
  #state = 0;
  #named = 0;

  /** Features go to `output`, which needs room for twice `mostFeatures(inputs)` values. */
  constructor(
    readonly inputs: Inputs,
    output: Int32Array,
  ) {
    const { fields, texts, vocabulary } = inputs;
    const starts = fieldRowStarts(inputs);
    this.#slots = inputNames(inputs).map((name, index) => {
      const { knots = [], categories = [] } = fields[index] ?? {};
      const firstRow = starts[index] ?? 0;
      const categoryRows = new Map(categories.map((category, place) => [category, firstRow + knots.length + place]));
      const salt = index < fields.length ? undefined : fieldSalt(name);
      return { name, index, salt, firstRow, knots: Float64Array.from(knots), categoryRows, namedIn: 0, knownIn: 0 };
    });
    this.#byName = new Map(this.#slots.map((slot) => [slot.name, slot]));
    const codeOf = (name: string): number => [...name].reduce((code, unit) => extendCode(code, unit.charCodeAt(0)), 0);
    this.#byCode = new Map(this.#slots.map((slot) => [codeOf(slot.name), slot]));
    const plain = texts.length === 1 ? texts[0] : texts.find((name) => name === PLAIN_TEXT);
    this.#plainText = plain === undefined ? undefined : this.#byName.get(plain);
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

  encode(state: unknown): void {
    this.#state++;
    this.#named = 0;
    this.count = 0;
    this.tokens = 0;
    this.unreadable = false;
    if (typeof state === "object" && !(state instanceof Number)) {
      forEachField(state, this.#readField, this.#readGap);
    } else {
      const text = String(state);
      if (this.#plainText && !this.#holdsPairs(text)) this.#read(this.#plainText, text);
      else if (this.inputs.pairs) this.#readPairs(text);
    }
    if (this.#named === 0) throw this.#misfit("the state has none of the model's inputs");
  }

  #misfit(fault: string): InputError {
    const form = this.inputs.pairs ? `an object, or a text of "key value" pairs,` : "an object";
    return new InputError(`${fault}. Give ${form} with some of: ${listNames(inputNames(this.inputs), 40)}.`);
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
      if (slot) this.#read(slot, isWhole ? sign * whole : text.slice(start, at));
      keyStart = -1;
    }
    if (keyStart >= 0) throw this.#misfit(`the state's key ${show(text.slice(keyStart).trim())} has no value`);
  }

  readonly #readField = (path: string, value: FieldValue): void => {
    const slot = this.#byName.get(path);
    if (slot) this.#read(slot, value);
  };

  readonly #readGap = (path: string): void => {
    if (this.#byName.has(path)) this.#named++;
  };

  #read(slot: Slot, value: FieldValue): void {
    if (slot.namedIn === this.#state) throw new InputError(`the state gives ${show(slot.name)} twice. Keep one.`);
    slot.namedIn = this.#state;
    this.#named++;
    const before = this.count;
    if (slot.salt !== undefined) this.#readText(String(value), slot.salt);
    else {
      this.tokens++;
      const number = asNumber(value);
      if (number !== undefined && slot.knots.length > 0) this.#readNumber(slot, number);
      else this.#readCategory(slot, String(number ?? value));
    }
    if (this.count > before) slot.knownIn = this.#state;
  }

  #add(row: number, weight: number): void {
    // Only hashes that collide between two texts could fill the output.
    if (2 * this.count === this.#rows.length) return;
    this.#rows[2 * this.count] = row;
    this.#weights[2 * this.count + 1] = weight;
    this.count++;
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
    const row = slot.categoryRows.get(value) ?? slot.categoryRows.get(categoryKey(value));
    if (row !== undefined) this.#add(row, 1);
    else if (slot.knots.length > 0 && NOT_FINITE.test(value)) {
      throw new InputError(`the state's field ${show(slot.name)} is ${value}. Give a finite number, or leave it out.`);
    } else if (slot.categoryRows.size === 0 && value.trim() !== "") this.unreadable = true;
  }

  #readText(text: string, salt: number): void {
    const words = splitWords(text);
    this.tokens += words.length;
    const first = this.count;
    forEachFeature(words, salt, this.#countFeature);
    let squares = 0;
    for (let feature = first; feature < this.count; feature++) {
      const entry = this.#rows[2 * feature] - this.#firstTextRow;
      const repeats = this.#repeats[entry];
      const weight = this.inputs.vocabulary.weights[entry] * (repeats === 1 ? 1 : 1 + Math.log(repeats));
      this.#repeats[entry] = 0;
      this.#weights[2 * feature + 1] = weight;
      squares += weight * weight;
    }
    const scale = 1 / Math.sqrt(squares);
    for (let feature = first; feature < this.count; feature++) this.#weights[2 * feature + 1] *= scale;
  }

  readonly #countFeature = (hash: number): void => {
    const entry = this.#vocabulary.find(hash);
    if (entry < 0) return;
    const before = this.count;
    if (this.#repeats[entry] === 0) this.#add(this.#firstTextRow + entry, 0);
    if (this.#repeats[entry] > 0 || this.count > before) this.#repeats[entry]++;
  };
}
