// Which words training's rows had, label by label. It gives signals, and no logits.

import { HashIndex } from "../base/hash-index.js";
import { hashWord, pairHash } from "../inputs/text-features.js";
import { type LearnedQuestion, optionStarts } from "./catalog.js";
import type { Lexicon } from "./definition.js";
import type { Featurizer } from "./featurizer.js";
import type { Scorer } from "./scorer.js";
import type { BoundQuestion } from "./scores.js";

/** The key that a word is paired with for its count over all labels. */
export const ANY_LABEL = -1;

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

  measure({ signals, match }: BoundQuestion, _exit: unknown, option: number): void {
    const label = this.#starts[match.question] + match.options[option];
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
  }
}
