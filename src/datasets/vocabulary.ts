import { getOrCreate } from "../base/collections.js";
import { HashIndex } from "../base/hash-index.js";
import { clamp, quantile, range, sum } from "../base/statistics.js";
import { cleanText } from "../inputs/clean-text.js";
import type { Inputs, TextInput } from "../inputs/inputs.js";
import { boostOf, fieldSalt, forEachFeature, hasLetters, splitWords } from "../inputs/text-features.js";

const MAX_FEATURES = 200_000;
/** A feature seen once teaches only its own row's label. Among few texts, though, that is much of what there is. */
const MIN_TEXTS_TO_PRUNE = 500;
const FAMILIARITY_SAMPLE = 1000;
/** A text is strange if it is well under the least familiar few of training, but never if this much of it is known. */
const STRANGE = { quantile: 0.02, share: 0.75, min: 0.02, max: 0.3 };
/** The quantiles that a long and a very long text lie at, and the fewest words that are worth reading by themselves. */
const LENGTHS = { long: 0.9, veryLong: 0.99, min: 12 };
const LETTERLESS_SHARE = 0.02;
/**
 * The features are dealt into runs, the commonest first. So the busy rows of the table share few pages of memory, and threads
 * that each update a stretch of the table get as many of them.
 */
const RUNS = 24;

/** Counts the different texts that each feature is in. */
export class VocabularyBuilder {
  readonly #index = new HashIndex();
  readonly #counts: number[] = [];
  readonly #lastSeenIn: number[] = [];
  /** By field. Copies count once, or they would make each of their features look common. */
  readonly #texts = new Map<string, Map<string, string>>();
  #total = 0;

  /** The texts of an older model are read as it read them. */
  constructor(private readonly known: readonly TextInput[] = []) {}

  #isCleaned(field: string): boolean {
    return this.known.every(({ name, cleaned }) => cleaned || name !== field);
  }

  readonly #count = (hash: number): void => {
    const entry = this.#index.add(hash);
    if (entry === this.#counts.length) {
      this.#counts.push(1);
      this.#lastSeenIn.push(this.#total);
    } else if (this.#lastSeenIn[entry] !== this.#total) {
      this.#counts[entry]++;
      this.#lastSeenIn[entry] = this.#total;
    }
  };

  add(field: string, given: string): void {
    const text = this.#isCleaned(field) ? cleanText(given) : given;
    const seen = getOrCreate(this.#texts, field, () => new Map());
    const words = splitWords(text);
    const key = words.join(" ");
    if (words.length === 0 || seen.has(key)) return;
    seen.set(key, text);
    this.#total++;
    forEachFeature(words, fieldSalt(field), this.#count);
  }

  /** The inverse document frequency. */
  #rarity(count: number): number {
    return 1 + Math.log((1 + this.#total) / (1 + count));
  }

  /** The share of a training text that would be known had it been left out, as the featurizer measures it. */
  #familiarity(field: string, text: string, minCount: number): number {
    let known = 0;
    let unknown = 0;
    forEachFeature(splitWords(text), fieldSalt(field), (hash) => {
      const others = this.#counts[this.#index.find(hash)] - 1;
      if (others >= minCount) known += (boostOf(hash) * this.#rarity(others)) ** 2;
      else unknown += (boostOf(hash) * this.#rarity(minCount - 1)) ** 2;
    });
    return known / (known + unknown);
  }

  #describe(name: string, minCount: number): TextInput {
    const texts = [...(this.#texts.get(name)?.values() ?? [])];
    const sample = texts.filter((_, index) => index % Math.ceil(texts.length / FAMILIARITY_SAMPLE) === 0);
    const familiarities = Float64Array.from(sample, (text) => this.#familiarity(name, text, minCount)).sort();
    const floor = clamp(STRANGE.share * quantile(familiarities, STRANGE.quantile), STRANGE.min, STRANGE.max);
    const letterless = sum(sample.map((text) => Number(!hasLetters(text)))) > LETTERLESS_SHARE * sample.length;
    const counts = Float64Array.from(sample, (text) => splitWords(text).length).sort();
    const usual = Math.max(LENGTHS.min, quantile(counts, LENGTHS.long));
    const lengths: [number, number] = [usual, Math.max(Math.ceil(1.5 * usual), quantile(counts, LENGTHS.veryLong))];
    return { name, familiar_from: Number(floor.toFixed(3)), letterless, cleaned: this.#isCleaned(name), lengths };
  }

  /** Keeps the commonest features. */
  build(names: readonly string[]): Pick<Inputs, "texts" | "vocabulary"> {
    const counts = this.#counts;
    const hashes = this.#index.hashes();
    const sorted = Int32Array.from(counts).sort();
    const cut = sorted.at(-MAX_FEATURES - 1) ?? 0;
    const minCount = Math.max(cut + 1, this.#total < MIN_TEXTS_TO_PRUNE ? 1 : 2);
    const ranked = range(counts.length)
      .filter((entry) => counts[entry] >= minCount)
      .sort((first, second) => counts[second] - counts[first] || hashes[first] - hashes[second]);
    const entries = range(RUNS).flatMap((run) => ranked.filter((_, rank) => rank % RUNS === run));
    const kept = new Int32Array(entries.map((entry) => hashes[entry]));
    const weights = new Float32Array(entries.map((entry) => boostOf(hashes[entry]) * this.#rarity(counts[entry])));
    const unknownWeight = this.#total > 0 ? Math.fround(this.#rarity(minCount - 1)) : 0;
    return {
      texts: names.map((name) => this.#describe(name, minCount)),
      vocabulary: { hashes: kept, weights, unknownWeight },
    };
  }
}
