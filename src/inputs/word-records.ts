// Hashing and looking up a word's n-grams is most of the work on a text, and the same words come again and again. So each
// word gets a record: a header, its characters, and the vocabulary's entry for itself and for each piece. One array holds all, to spare the cache.
import { concat } from "../base/collections.js";
import type { HashIndex } from "../base/hash-index.js";
import { range } from "../base/statistics.js";
import type { Vocabulary } from "./inputs.js";
import { boostOf, forEachPiece } from "./text-features.js";

/** The header: the word's number, where its entries start and end, its salt, and the next record of the same hash. */
export const [NUMBER, FIRST, END] = [0, 1, 2];
const [SALT, NEXT, HEADER] = [3, 4, 5];
const MAX_LENGTH = 64;

/** The most words that get a record. */
export const maxWords = ({ hashes }: Vocabulary): number => hashes.reduce((count, hash) => count + (hash & 1), 0);

/** Only the vocabulary's own words are kept, so callers cannot make it grow. */
export class WordRecords {
  values = new Int32Array(1024);
  /** By a word's number: the summed squares of its known features' weights and of the others' boosts. */
  readonly squares: number[] = [];
  readonly unknownSquares: number[] = [];
  readonly #byEntry: Int32Array;
  readonly #max: number;
  #end = 1;

  /** `onFeature` hears each known feature of a word as that is recorded. */
  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly index: HashIndex,
    private readonly onFeature?: (word: number, entry: number) => void,
  ) {
    this.#byEntry = new Int32Array(index.size);
    this.#max = maxWords(vocabulary);
  }

  /** Where a word's record starts, or 0. */
  find(word: string, hash: number, salt: number): number {
    const own = this.index.find(hash);
    if (own < 0 || word.length > MAX_LENGTH) return 0;
    const { values } = this;
    for (let start = this.#byEntry[own]; start > 0; start = values[start + NEXT]) {
      let differs = (values[start + SALT] ^ salt) | (values[start + FIRST] ^ (start + HEADER + word.length));
      for (let at = 0; at < word.length; at++) differs |= values[start + HEADER + at] ^ word.charCodeAt(at);
      if (differs === 0) return start;
    }
    return this.squares.length < this.#max ? this.#add(word, hash, own, salt) : 0;
  }

  #add(word: string, hash: number, own: number, salt: number): number {
    const [start, number] = [this.#end, this.squares.length];
    const characters = range(word.length).map((at) => word.charCodeAt(at));
    const record = [number, start + HEADER + word.length, 0, salt, this.#byEntry[own], ...characters];
    let [squares, unknownSquares] = [0, 0];
    const add = (piece: number): void => {
      const entry = this.index.find(piece);
      if (entry < 0) unknownSquares += boostOf(piece) ** 2;
      else {
        record.push(entry);
        squares += this.vocabulary.weights[entry] ** 2;
        this.onFeature?.(number, entry);
      }
    };
    add(hash);
    forEachPiece(word, 0, salt, add);
    this.#end += record.length;
    record[END] = this.#end;
    if (this.#end > this.values.length) this.values = concat(Int32Array, [this.values, new Int32Array(this.#end)]);
    this.values.set(record, start);
    this.squares.push(squares);
    this.unknownSquares.push(unknownSquares);
    this.#byEntry[own] = start;
    return start;
  }
}
