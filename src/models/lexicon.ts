// Which words training's rows had, label by label. It gives signals, and no logits.

import { HashIndex } from "../base/hash-index.js";
import { CUE_WORDS, negatedWords } from "../inputs/negation.js";
import { hashWord, pairHash } from "../inputs/text-features.js";
import { type LearnedQuestion, NEW, optionStarts } from "./catalog.js";
import type { Lexicon } from "./definition.js";
import type { Featurizer } from "./featurizer.js";
import type { Scorer } from "./scorer.js";
import { type BoundQuestion, isDefault } from "./scores.js";

/** A word is paired with a label's key, with that of its negation there, and with one for all labels. */
export const ANY_LABEL = -1;
export const negatedIn = (label: number): number => -2 - label;
/** Every word counts as this one too, so that a label has a total. */
export const ANY_WORD = 0;

/** The evidence of any word, beside that of a word which only the label's rows have, at 1. */
const BASE_EVIDENCE = 0.02;
/** A label's rows talk that way if they negate a word this often. Its other words count as this many rows in that. */
const USUALLY_NEGATED = { share: 0.15, rows: 2 };

const CUES = new HashIndex(8 * CUE_WORDS.length);
for (const word of CUE_WORDS) CUES.add(hashWord(word));

export class LexiconScorer implements Scorer {
  readonly heads = {};
  /** Numbers each hash by its count, which spares a second miss of the cache. */
  readonly #counts: HashIndex;
  readonly #starts: number[];

  constructor(
    { hashes, counts }: Lexicon,
    questions: readonly LearnedQuestion[],
    private readonly featurizer: Featurizer,
  ) {
    this.#counts = new HashIndex(hashes.length);
    for (let entry = 0; entry < hashes.length; entry++) this.#counts.add(hashes[entry], counts[entry]);
    this.#starts = optionStarts(questions);
  }

  #rowsWith(word: number, key: number): number {
    return Math.max(0, this.#counts.find(pairHash(word, key)));
  }

  /** A word is evidence for a label by how much more of its rows that label has than of all words'. */
  #negatedShare(label: number): number {
    const ofLabel = this.#rowsWith(ANY_WORD, label);
    const prior = ofLabel / this.#rowsWith(ANY_WORD, ANY_LABEL);
    const habit = this.#rowsWith(ANY_WORD, negatedIn(label)) / (ofLabel || 1);
    let total = 0;
    let unusual = 0;
    for (const { words, hashes } of this.featurizer.texts) {
      const negated = negatedWords(words);
      for (let index = 0; index < words.length; index++) {
        const word = hashes[index] << 1;
        const rows = this.#rowsWith(word, label);
        const evidence = BASE_EVIDENCE + Math.max(0, rows / (1 + this.#rowsWith(word, ANY_LABEL)) - prior);
        total += evidence;
        if (!negated?.[index]) continue;
        const negations = this.#rowsWith(word, negatedIn(label)) + USUALLY_NEGATED.rows * habit;
        if (negations < USUALLY_NEGATED.share * (rows + USUALLY_NEGATED.rows)) unusual += evidence;
      }
    }
    return unusual / total;
  }

  measure(bound: BoundQuestion, _exit: unknown, option: number): void {
    const { signals, match } = bound;
    const own = match.options[option];
    // No row has the label after the last.
    const label = own === NEW ? this.#starts[this.#starts.length - 1] : this.#starts[match.question] + own;
    let total = 1e-9;
    let unknown = 0;
    let unseen = 0;
    let hasCue = false;
    for (const { hashes } of this.featurizer.texts) {
      for (let index = 0; index < hashes.length; index++) {
        const word = hashes[index] << 1;
        hasCue ||= CUES.find(word) >= 0;
        const rows = this.#rowsWith(word, ANY_LABEL);
        // A common word says little, and one that a single row had is nearly as strange as a new one.
        const weight = 1 / Math.sqrt(Math.sqrt(1 + rows));
        total += weight;
        unknown += weight / (1 + rows / 2);
        unseen += weight / (1 + (rows && this.#rowsWith(word, label)));
      }
    }
    signals.unknown = unknown / total;
    signals.unseen = unseen / total;
    signals.negated = hasCue && !isDefault(bound, option) ? this.#negatedShare(label) : 0;
  }
}
