// Hashing and looking up a word's n-grams is most of the work on a text, and the same words come again and again.
import type { HashIndex } from "../base/hash-index.js";
import { boostOf, forEachPiece } from "./text-features.js";

export interface Pieces {
  word: string;
  salt: number;
  /** The vocabulary's entry for each piece that it has. */
  entries: number[];
  /** The summed squares of the boosts of the others. */
  unknownSquares: number;
}

/** Only the vocabulary's own words are kept, so callers cannot make it grow. */
export class WordPieces {
  /** By the word's own entry. */
  readonly #kept: (Pieces | undefined)[];

  constructor(private readonly vocabulary: HashIndex) {
    this.#kept = new Array(vocabulary.size);
  }

  /** Nothing for a word that is not in the vocabulary. */
  of(word: string, hash: number, salt: number): Pieces | undefined {
    const own = this.vocabulary.find(hash);
    if (own < 0) return undefined;
    const kept = this.#kept[own];
    // Two words may share a hash.
    if (kept) return kept.word === word && kept.salt === salt ? kept : undefined;
    // A copy, because a piece of a long text would keep all of it in memory.
    const pieces: Pieces = { word: [...word].join(""), salt, entries: [], unknownSquares: 0 };
    forEachPiece(word, 0, salt, (piece) => {
      const entry = this.vocabulary.find(piece);
      if (entry < 0) pieces.unknownSquares += boostOf(piece) ** 2;
      else pieces.entries.push(entry);
    });
    this.#kept[own] = pieces;
    return pieces;
  }
}
