// A text's words as weighted rows of the embedding table.
import { HashIndex } from "../base/hash-index.js";
import type { Vocabulary } from "./inputs.js";
import { boostOf, forEachFeature, forEachPiece } from "./text-features.js";

const ENTRY_SIZE = 2;
const damp = (repeats: number): number => 1 + Math.log(repeats);
const DAMPED = Float64Array.from({ length: 32 }, (_, repeats) => damp(repeats));

/** Hashing and looking up a word's n-grams is most of the work on a text, and the same words come again and again. */
interface Pieces {
  word: string;
  salt: number;
  /** The vocabulary's entry for each piece that it has. */
  entries: number[];
  /** The summed squares of the boosts of the others. */
  unknownSquares: number;
}

export class TextBag {
  /** Of the last text: the share of its squared weights that the vocabulary has, and its mean topicality. */
  familiarity = 0;
  topicality = 0;

  readonly #index: HashIndex;
  /** By the word's own entry. Only the vocabulary's own words are kept, so callers cannot make it grow. */
  readonly #pieces: (Pieces | undefined)[];
  /** For each feature of the vocabulary, side by side to share a cache line: its repeats in this text, and its weight. */
  readonly #entries: Float32Array;
  #count = 0;
  #unknownSquares = 0;

  /** `rows` and `weights` are two views of the output, which holds pairs of a row and a weight. */
  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly firstRow: number,
    private readonly rows: Int32Array,
    private readonly weights: Float32Array,
  ) {
    this.#index = new HashIndex(vocabulary.hashes.length);
    for (const hash of vocabulary.hashes) this.#index.add(hash);
    this.#pieces = new Array(this.#index.size);
    this.#entries = new Float32Array(ENTRY_SIZE * vocabulary.hashes.length);
    for (let entry = 0; entry < vocabulary.hashes.length; entry++)
      this.#entries[ENTRY_SIZE * entry + 1] = vocabulary.weights[entry];
  }

  /** The table row of a feature, or −1. */
  rowOf(hash: number): number {
    const entry = this.#index.find(hash);
    return entry < 0 ? -1 : this.firstRow + entry;
  }

  /** Writes the words' features after the `first` that the output has. Returns how many it has then. */
  write(words: readonly string[], salt: number, first: number): number {
    this.#count = first;
    this.#unknownSquares = 0;
    // Training also reads texts for their words alone.
    if (this.#index.size === 0) this.#unknownSquares = words.length;
    else forEachFeature(words, salt, this.#countFeature, this.#countPieces);
    const { rows, weights, firstRow } = this;
    const entries = this.#entries;
    const end = this.#count;
    let squares = 0;
    for (let feature = first; feature < end; feature++) {
      const entry = ENTRY_SIZE * (rows[2 * feature] - firstRow);
      const repeats = entries[entry] | 0;
      const weight = entries[entry + 1] * (repeats < DAMPED.length ? DAMPED[repeats] : damp(repeats));
      entries[entry] = 0;
      weights[2 * feature + 1] = weight;
      squares += weight * weight;
    }
    const allSquares = squares + this.#unknownSquares * this.vocabulary.unknownWeight ** 2;
    const scale = 1 / Math.sqrt(allSquares);
    for (let feature = first; feature < end; feature++) weights[2 * feature + 1] *= scale;
    this.familiarity = squares / allSquares;
    const { topicality } = this.vocabulary;
    this.topicality = 0;
    for (let feature = first; topicality && feature < end; feature++)
      this.topicality += weights[2 * feature + 1] ** 2 * topicality[rows[2 * feature] - firstRow];
    return end;
  }

  readonly #countFeature = (hash: number): void => {
    const entry = this.#index.find(hash);
    if (entry < 0) {
      this.#unknownSquares += boostOf(hash) ** 2;
      return;
    }
    if (this.#entries[ENTRY_SIZE * entry] === 0) {
      // Only hashes that collide between two texts could fill the output.
      if (2 * this.#count === this.rows.length) return;
      this.rows[2 * this.#count++] = this.firstRow + entry;
    }
    this.#entries[ENTRY_SIZE * entry]++;
  };

  /** Nothing for a word that is not in the vocabulary. */
  #piecesOf(word: string, hash: number, salt: number): Pieces | undefined {
    const own = this.#index.find(hash);
    if (own < 0) return undefined;
    const kept = this.#pieces[own];
    // Two words may share a hash.
    if (kept) return kept.word === word && kept.salt === salt ? kept : undefined;
    // A copy, because a piece of a long text would keep all of it in memory.
    const pieces: Pieces = { word: [...word].join(""), salt, entries: [], unknownSquares: 0 };
    forEachPiece(word, 0, salt, (piece) => {
      const entry = this.#index.find(piece);
      if (entry < 0) pieces.unknownSquares += boostOf(piece) ** 2;
      else pieces.entries.push(entry);
    });
    this.#pieces[own] = pieces;
    return pieces;
  }

  readonly #countPieces = (word: string, hash: number, salt: number): void => {
    const { rows, firstRow } = this;
    const pieces = this.#piecesOf(word, hash, salt);
    if (!pieces || 2 * (this.#count + pieces.entries.length) >= rows.length) {
      forEachPiece(word, 0, salt, this.#countFeature);
      return;
    }
    this.#unknownSquares += pieces.unknownSquares;
    const own = pieces.entries;
    const entries = this.#entries;
    let count = this.#count;
    for (let index = 0; index < own.length; index++) {
      // A repeat's row is written over by the next. A branch here would often be mispredicted.
      rows[2 * count] = firstRow + own[index];
      count += +(entries[ENTRY_SIZE * own[index]]++ === 0);
    }
    this.#count = count;
  };
}
