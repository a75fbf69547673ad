// How alike a text and a candidate are: an option, an item of a list, or the other half of a pair. It needs no vocabulary,
// as the words that decide a match are often ones that training never had.
import { HashIndex } from "../base/hash-index.js";
import { hashWord } from "./text-features.js";

/** The words that several of training's texts had, and how rare each was, up to 1. Any other word counts 1. */
export interface Rarities {
  hashes: Int32Array;
  weights: Float32Array;
}

/** Different hashes, with weights whose squares sum to 1. */
interface Bag {
  hashes: number[];
  weights: number[];
}

export interface Profile {
  words: Bag;
  grams: Bag;
}

/** The cosines of words and of character n-grams, the share of the candidate's words that the text has, by weight, and the reverse. */
export interface Likeness {
  words: number;
  grams: number;
  covers: number;
  covered: number;
}

const SPACE = 32;
const SLOTS = 2 ** 15;
const slotOf = (hash: number): number => (hash >> 1) & (SLOTS - 1);
/** Under 1, a rare word that the other side lacks costs a match less. */
const DAMPING = 0.7;
/** So that the file shows no word of one row alone. */
const MIN_TEXTS = 3;

/** From each text's words, or their hashes. */
export function fitRarities(texts: Iterable<readonly (string | number)[]>): Rarities {
  const counts = new Map<number, number>();
  let total = 0;
  for (const words of texts) {
    total++;
    for (const hash of new Set(words.map((word) => (typeof word === "string" ? hashWord(word) : word))))
      counts.set(hash, (counts.get(hash) ?? 0) + 1);
  }
  const common = [...counts].filter(([, count]) => count >= MIN_TEXTS);
  return {
    hashes: Int32Array.from(common, ([hash]) => hash),
    weights: Float32Array.from(common, ([, count]) => (Math.log((1 + total) / count) / Math.log(1 + total)) ** DAMPING),
  };
}

/** A bag laid out by hash, so that another is compared with it in one pass. Of two that share a slot, the first stays. */
class Slots {
  readonly hashes = new Int32Array(SLOTS);
  readonly weights = new Float32Array(SLOTS);
  #held: Bag = { hashes: [], weights: [] };

  /** Starts an empty bag, which `add` fills. */
  clear(): Bag {
    for (const hash of this.#held.hashes) this.weights[slotOf(hash)] = 0;
    this.#held = { hashes: [], weights: [] };
    return this.#held;
  }

  hold(bag: Bag): void {
    if (bag === this.#held) return;
    this.clear();
    this.#held = bag;
    for (let index = 0; index < bag.hashes.length; index++) {
      this.hashes[slotOf(bag.hashes[index])] = bag.hashes[index];
      this.weights[slotOf(bag.hashes[index])] = bag.weights[index];
    }
  }

  /** A repeat counts no more than the weightiest of its places. Returns false if it changes nothing. */
  add(hash: number, weight: number): boolean {
    const slot = slotOf(hash);
    if (this.weights[slot] === 0) this.#held.hashes.push(hash);
    else if (weight <= this.weights[slot] || this.hashes[slot] !== hash) return false;
    this.hashes[slot] = hash;
    this.weights[slot] = weight;
    return true;
  }

  toUnitLength(): void {
    const { hashes, weights } = this.#held;
    let squares = 0;
    for (const hash of hashes) squares += this.weights[slotOf(hash)] ** 2;
    const scale = 1 / Math.sqrt(squares);
    for (const hash of hashes) {
      this.weights[slotOf(hash)] *= scale;
      weights.push(this.weights[slotOf(hash)]);
    }
  }
}

export class Comparer {
  readonly #index: HashIndex;
  readonly #words = new Slots();
  readonly #grams = new Slots();

  constructor(
    private readonly rarities: Rarities,
    private readonly gramLength: number,
  ) {
    this.#index = new HashIndex(rarities.hashes.length);
    for (const hash of rarities.hashes) this.#index.add(hash);
  }

  /** The n-grams of a word with a space on each side. Each character is shifted out of the window by the n that follow. */
  #addGrams(word: string, weight: number): void {
    const shift = Math.ceil(32 / this.gramLength);
    for (let at = 0, window = SPACE; at <= word.length; at++) {
      window = ((window << shift) + (at < word.length ? word.charCodeAt(at) : SPACE)) | 0;
      const mixed = Math.imul(window ^ (window >>> 15), 0x85ebca6b);
      if (at + 2 >= this.gramLength) this.#grams.add(mixed ^ (mixed >>> 16), weight);
    }
  }

  /** Makes this text, as `splitWords` gives it, the one that candidates are compared with. Its profile can be kept as one. */
  read(words: readonly string[]): Profile {
    const profile = { words: this.#words.clear(), grams: this.#grams.clear() };
    for (let index = 0; index < words.length; index++) {
      const hash = hashWord(words[index]);
      const weight = this.#weightOf(hash);
      if (this.#words.add(hash, weight)) this.#addGrams(words[index], weight);
    }
    this.#words.toUnitLength();
    this.#grams.toUnitLength();
    return profile;
  }

  /** Does what `read` did, for a text whose profile was kept. */
  hold({ words, grams }: Profile): this {
    this.#words.hold(words);
    this.#grams.hold(grams);
    return this;
  }

  #weightOf(hash: number): number {
    const entry = this.#index.find(hash);
    return entry < 0 ? 1 : this.rarities.weights[entry];
  }

  rarityOf(word: string): number {
    return this.#weightOf(hashWord(word));
  }

  compare({ words, grams }: Profile, into: Likeness): Likeness {
    into.words = 0;
    into.covers = 0;
    into.covered = 0;
    const held = this.#words;
    for (let index = 0; index < words.hashes.length; index++) {
      const slot = slotOf(words.hashes[index]);
      if (held.hashes[slot] !== words.hashes[index] || held.weights[slot] === 0) continue;
      into.words += words.weights[index] * held.weights[slot];
      into.covers += words.weights[index] ** 2;
      into.covered += held.weights[slot] ** 2;
    }
    const { hashes, weights } = this.#grams;
    const own = grams.hashes;
    let cosine = 0;
    for (let index = 0; index < own.length; index++) {
      const slot = slotOf(own[index]);
      if (hashes[slot] === own[index]) cosine += grams.weights[index] * weights[slot];
    }
    into.grams = cosine;
    return into;
  }
}
