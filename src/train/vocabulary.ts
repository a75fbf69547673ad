import { HashIndex } from "../models/s2/hash-index.js";
import type { Vocabulary } from "../models/s2/inputs.js";
import { fieldSalt, forEachFeature, isWordFeature, splitWords } from "../models/s2/text-features.js";

const MOST_FEATURES = 200_000;
/** A feature seen once teaches only its own row's label. In a handful of texts, though, most are seen once. */
const LEAST_TEXTS_TO_PRUNE = 200;
const WORD_BOOST = 2;

/** Counts the texts that each feature is in. */
export class VocabularyBuilder {
  readonly #index = new HashIndex();
  readonly #counts: number[] = [];
  readonly #lastSeenIn: number[] = [];
  #texts = 0;

  readonly #count = (hash: number): void => {
    const entry = this.#index.add(hash);
    if (entry === this.#counts.length) {
      this.#counts.push(1);
      this.#lastSeenIn.push(this.#texts);
    } else if (this.#lastSeenIn[entry] !== this.#texts) {
      this.#counts[entry]++;
      this.#lastSeenIn[entry] = this.#texts;
    }
  };

  add(field: string, text: string): void {
    this.#texts++;
    forEachFeature(splitWords(text), fieldSalt(field), this.#count);
  }

  /** The commonest features, weighted by their inverse document frequency. */
  build(): Vocabulary {
    const counts = this.#counts;
    const hashes = this.#index.hashes();
    const least = this.#texts < LEAST_TEXTS_TO_PRUNE ? 1 : 2;
    const kept = [...counts.keys()]
      .filter((entry) => counts[entry] >= least)
      .sort((first, second) => counts[second] - counts[first])
      .slice(0, MOST_FEATURES)
      // Lanes share out the rows in runs, and hash order gives each run as many common features as the next.
      .sort((first, second) => hashes[first] - hashes[second]);
    const weightOf = (entry: number): number =>
      (1 + Math.log((1 + this.#texts) / (1 + counts[entry]))) * (isWordFeature(hashes[entry]) ? WORD_BOOST : 1);
    return { hashes: Int32Array.from(kept, (entry) => hashes[entry]), weights: Float32Array.from(kept, weightOf) };
  }
}
