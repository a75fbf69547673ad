// A text's words as weighted rows of the embedding table.
import { HashIndex } from "../base/hash-index.js";
import type { Vocabulary } from "./inputs.js";
import { boostOf, forEachFeature, forEachPiece } from "./text-features.js";
import { END, FIRST, NUMBER, WordRecords } from "./word-records.js";

const damp = (repeats: number): number => 1 + Math.log(repeats);
const MAX_DAMPED = 32;
const DAMPED = Float64Array.from({ length: MAX_DAMPED }, (_, repeats) => damp(repeats));

/** The room that a text may take in the output when its words are summed. A longer one repeats too much to gain by that. */
export const MAX_SUMMED_FEATURES = 4096;
const MAX_BASE = 2 ** 29;

/** Returns the count before. */
function countUp(counts: Int32Array, entry: number, base: number): number {
  const over = (counts[entry] - base) | 0;
  const before = over & ~(over >> 31);
  counts[entry] = (base + before + 1) | 0;
  return before;
}

/**
 * Spare rows of the table, one for each word, to hold the weighted sum of its own row and its pieces'. A text is then a third as many
 * rows: those of its words and pairs, and a correction for each feature that repeats, since repeats are damped.
 */
export interface WordRows {
  first: number;
  add(target: number, row: number, weight: number): void;
}

export class TextBag {
  /** Of the last text: the share of its squared weights that the vocabulary has, and its mean topicality. */
  familiarity = 0;
  topicality = 0;
  /** The `hashWord` of each of its words, halved to be a small integer. */
  hashes: number[] = [];

  readonly #index: HashIndex;
  readonly #records: WordRecords;
  /** For each feature of the vocabulary, `#base` plus its repeats in this text. To raise the base clears them all. */
  readonly #repeats: Int32Array;
  #base = 0;
  /** The features of this text, or with summed words those that repeat. */
  readonly #listed: Int32Array;
  #listedCount = 0;
  /** 1 while words are summed, which is also how often a feature has been seen when it is listed. */
  #summed = 0;
  #count = 0;
  #squares = 0;
  #unknownSquares = 0;

  /** `rows` and `weights` are two views of the output, which holds pairs of a row and a weight. */
  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly firstRow: number,
    private readonly rows: Int32Array,
    private readonly weights: Float32Array,
    private readonly wordRows?: WordRows,
  ) {
    const { hashes, weights: own } = vocabulary;
    this.#index = new HashIndex(hashes.length);
    for (const hash of hashes) this.#index.add(hash);
    this.#records = new WordRecords(vocabulary, this.#index, (word, entry) =>
      wordRows?.add(wordRows.first + word, firstRow + entry, own[entry]),
    );
    this.#repeats = new Int32Array(hashes.length);
    this.#listed = new Int32Array(hashes.length + 1);
  }

  /** The table row of a feature, or −1. */
  rowOf(hash: number): number {
    const entry = this.#index.find(hash);
    return entry < 0 ? -1 : this.firstRow + entry;
  }

  /** Writes the words' features after the `first` that the output has. Returns how many it has then. */
  write(words: readonly string[], salt: number, first: number, maySum: boolean): number {
    const { rows, weights, firstRow, vocabulary } = this;
    // A word has at most 4 features for each character and 9 more, and every second one may need a correction.
    let room = maySum && this.wordRows && !vocabulary.topicality ? MAX_SUMMED_FEATURES : -1;
    for (let index = 0; index < words.length && room >= 0; index++) room -= 6 * words[index].length + 14;
    this.#summed = room >= 0 ? 1 : 0;
    this.#base = (this.#base + MAX_SUMMED_FEATURES) % MAX_BASE;
    if (this.#base === 0) this.#repeats.fill(0);
    this.#count = first;
    this.#listedCount = 0;
    this.#squares = 0;
    this.#unknownSquares = 0;
    this.hashes = [];
    // Training also reads texts for their words alone.
    if (this.#index.size === 0 && !this.wordRows) this.#unknownSquares = words.length;
    else forEachFeature(words, salt, this.#countFeature, this.#countPieces, this.#summed === 1);
    const squares = this.#writeListed();
    const end = this.#count;
    const allSquares = squares + this.#unknownSquares * vocabulary.unknownWeight ** 2;
    const scale = 1 / Math.sqrt(allSquares);
    for (let feature = first; feature < end; feature++) weights[2 * feature + 1] *= scale;
    this.familiarity = squares / allSquares;
    const { topicality } = vocabulary;
    this.topicality = 0;
    for (let feature = first; topicality && feature < end; feature++)
      this.topicality += weights[2 * feature + 1] ** 2 * topicality[rows[2 * feature] - firstRow];
    return end;
  }

  #emit(row: number, weight: number): void {
    // Only hashes that collide between two texts could fill the output.
    if (2 * this.#count === this.rows.length) return;
    this.rows[2 * this.#count] = row;
    this.weights[2 * this.#count++ + 1] = weight;
  }

  /** Returns the summed squares of the weights of all the text's features. */
  #writeListed(): number {
    let squares = this.#squares;
    for (let index = 0; index < this.#listedCount; index++) {
      const entry = this.#listed[index];
      const repeats = this.#repeats[entry] - this.#base;
      const own = this.vocabulary.weights[entry];
      const weight = own * (repeats < MAX_DAMPED ? DAMPED[repeats] : damp(repeats));
      const written = own * repeats * this.#summed;
      this.#repeats[entry] = 0;
      this.#emit(this.firstRow + entry, weight - written);
      squares += weight * weight - own * written;
    }
    return squares;
  }

  readonly #countFeature = (hash: number): void => {
    const entry = this.#index.find(hash);
    if (entry < 0) {
      this.#unknownSquares += boostOf(hash) ** 2;
      return;
    }
    if (countUp(this.#repeats, entry, this.#base) === this.#summed) this.#listed[this.#listedCount++] = entry;
    if (this.#summed === 0) return;
    const weight = this.vocabulary.weights[entry];
    this.#emit(this.firstRow + entry, weight);
    this.#squares += weight * weight;
  };

  readonly #countPieces = (word: string, hash: number, salt: number, plain: number): void => {
    this.hashes.push(plain >> 1);
    const start = this.#records.find(word, hash, salt);
    if (start === 0) {
      if (this.#summed === 1) this.#countFeature(hash);
      forEachPiece(word, 0, salt, this.#countFeature);
      return;
    }
    const { values, squares, unknownSquares } = this.#records;
    const number = values[start + NUMBER];
    const repeats = this.#repeats;
    const listed = this.#listed;
    const summed = this.#summed;
    const base = this.#base;
    let count = this.#listedCount;
    for (let at = values[start + FIRST] + 1 - summed, end = values[start + END]; at < end; at++) {
      // An entry that is not to be listed is written over by the next. A branch here would often be mispredicted.
      const entry = values[at];
      listed[count] = entry;
      count += +(countUp(repeats, entry, base) === summed);
    }
    this.#listedCount = count;
    this.#unknownSquares += unknownSquares[number];
    if (summed === 0) return;
    this.#emit((this.wordRows as WordRows).first + number, 1);
    this.#squares += squares[number];
  };
}
