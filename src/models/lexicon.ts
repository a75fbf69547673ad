// Which words training's rows had, label by label. It gives signals, and no logits.

import { HashIndex } from "../base/hash-index.js";
import { negatedWords } from "../inputs/negation.js";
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

export class LexiconScorer implements Scorer {
  readonly heads = {};
  readonly #index: HashIndex;
  readonly #starts: number[];

  constructor(
    private readonly lexicon: Lexicon,
    questions: readonly LearnedQuestion[],
    private readonly featurizer: Featurizer,
  ) {
    this.#index = new HashIndex(lexicon.hashes.length);
    for (const hash of lexicon.hashes) this.#index.add(hash);
    this.#starts = optionStarts(questions);
  }

  #rowsWith(word: number, key: number): number {
    const entry = this.#index.find(pairHash(word, key));
    return entry < 0 ? 0 : this.lexicon.counts[entry];
  }

  /** A word is evidence for a label by how much more of its rows that label has than of all words'. */
  #negatedShare(label: number): number {
    const all = this.featurizer.words;
    const negated = all.map(negatedWords);
    if (!negated.some(Boolean)) return 0;
    const ofLabel = this.#rowsWith(ANY_WORD, label);
    const prior = ofLabel / this.#rowsWith(ANY_WORD, ANY_LABEL);
    const habit = this.#rowsWith(ANY_WORD, negatedIn(label)) / (ofLabel || 1);
    let [total, unusual] = [0, 0];
    for (const [text, words] of all.entries()) {
      for (const [index, word] of words.map(hashWord).entries()) {
        const rows = this.#rowsWith(word, label);
        const evidence = BASE_EVIDENCE + Math.max(0, rows / (1 + this.#rowsWith(word, ANY_LABEL)) - prior);
        const negations = this.#rowsWith(word, negatedIn(label)) + USUALLY_NEGATED.rows * habit;
        total += evidence;
        if (negated[text]?.[index] && negations < USUALLY_NEGATED.share * (rows + USUALLY_NEGATED.rows))
          unusual += evidence;
      }
    }
    return unusual / total;
  }

  measure(bound: BoundQuestion, _exit: unknown, option: number): void {
    const { signals, match } = bound;
    const own = match.options[option];
    // No row has the label after the last.
    const label = own === NEW ? this.#starts[this.#starts.length - 1] : this.#starts[match.question] + own;
    let [total, unknown, unseen] = [1e-9, 0, 0];
    for (const words of this.featurizer.words) {
      for (let index = 0; index < words.length; index++) {
        const word = hashWord(words[index]);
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
    signals.negated = isDefault(bound, option) ? 0 : this.#negatedShare(label);
  }
}
