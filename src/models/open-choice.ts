// Scores the options of an open choice, which may be new: each by its likeness to the state, and a known one by its rows too.
import { getOrCreate } from "../base/collections.js";
import { logSumExp, range } from "../base/statistics.js";
import { cleanText } from "../inputs/clean-text.js";
import { wordsOfName } from "../inputs/kinds.js";
import { Comparer, type Likeness, type Profile, type Rarities } from "../inputs/similarity.js";
import { splitWords } from "../inputs/text-features.js";
import type { RenderedQuestion } from "../schema/question.js";
import { canonicalForm, NEW } from "./catalog.js";
import type { TrainedQuestion } from "./definition.js";
import type { Featurizer } from "./featurizer.js";
import { NONE_HEAD } from "./policy.js";
import type { Head, Scorer } from "./scorer.js";
import { type BoundQuestion, bindQuestion, type Findings } from "./scores.js";

/** An option's text, with what has been worked out from it. */
interface Candidate {
  text: string;
  profile: Profile;
  vector?: Float32Array;
}

const GRAM_LENGTH = 5;
const TELLING_COSINE = 0.08;
/** What is kept of options' texts is dropped whole past either of these, because callers choose them. */
const MAX_KEPT = { options: 8192, characters: 1_000_000 };

/** An option as a text: its key, with `_` and camel case as spaces, and its description. */
export const phraseOf = (key: string, description: string | null): string =>
  [...new Set([wordsOfName(key), description ?? ""])].filter(Boolean).join(": ");

/** The head that gives a known option what another head makes of it, among all the known ones. */
export const ofKnown = (head: string): string => `known.${head}`;

export class OpenChoiceScorer implements Scorer {
  readonly heads: Record<string, Head> = {};
  readonly #comparer: Comparer;
  /** By key, and then by description. */
  readonly #kept = new Map<string, Map<string | null, Candidate>>();
  #room = { ...MAX_KEPT };
  /** Each question with all its learned options. */
  readonly #learned: BoundQuestion[];
  readonly #untaught: Set<number>[];
  /** For the present state and the question that was scored last. */
  #asked: RenderedQuestion | undefined;
  #candidates: Candidate[] = [];
  readonly #likenesses: Likeness[] = [];

  /** `others` are the scorers that have learned the known options. */
  constructor(
    questions: readonly TrainedQuestion[],
    rarities: Rarities,
    private readonly featurizer: Featurizer,
    others: readonly Scorer[],
  ) {
    this.#comparer = new Comparer(rarities, GRAM_LENGTH);
    this.#learned = questions.map((own, question) =>
      bindQuestion(canonicalForm(own), { question, options: range(own.options.length) }, own),
    );
    this.#untaught = questions.map(({ open }) => new Set([NEW, ...(open?.untaught ?? [])]));
    // The root spreads out the small cosines that most pairs have.
    this.#addHead("words", (option) => Math.sqrt(this.#likenesses[option].words));
    this.#addHead("grams", (option) => Math.sqrt(this.#likenesses[option].grams));
    this.#addHead("known", (_, isKnown) => Number(isKnown));
    this.#addHead(ofKnown("grams"), (option, isKnown) => (isKnown ? Math.sqrt(this.#likenesses[option].grams) : 0));
    const addToNone = (name: string, value: (options: number) => number): void => {
      const addLogits: Head["addLogits"] = (into, { match }, weight) => {
        if (match.none !== undefined) into[match.none] += weight * value(into.length - 1);
      };
      this.heads[name] = { layers: 0, addLogits };
    };
    addToNone(NONE_HEAD, () => 1);
    // However many options there are, the chance that one of them fits is the same.
    addToNone("rivals", (options) => Math.log(options || 1));
    for (const { heads, vectors } of others) {
      for (const [name, head] of Object.entries(heads)) this.#addKnown(name, head);
      if (vectors) this.#addMeaning(vectors);
    }
  }

  #addHead(name: string, logitOf: (option: number, isKnown: boolean) => number, after?: string): void {
    const addLogits: Head["addLogits"] = (into, { asked, match }, weight) => {
      this.#compare(asked);
      const untaught = this.#untaught[match.question];
      for (let option = 0; option < into.length; option++)
        if (option !== match.none) into[option] += weight * logitOf(option, !untaught.has(match.options[option]));
    };
    this.heads[name] = { layers: 0, after, addLogits };
  }

  /** The log of how much likelier the option has become than any other. */
  #addKnown(name: string, head: Head): void {
    const addLogits: Head["addLogits"] = (into, { match }, weight) => {
      const all = this.#learned[match.question];
      head.addLogits(all.probabilities.fill(0), all, 1);
      const mean = logSumExp(all.probabilities) - Math.log(all.probabilities.length);
      for (let option = 0; option < into.length; option++) {
        const own = match.options[option];
        if (option !== match.none && !this.#untaught[match.question].has(own))
          into[option] += weight * (all.probabilities[own] - mean);
      }
    };
    this.heads[ofKnown(name)] = { layers: 0, after: name, addLogits };
  }

  #addMeaning({ head, ofState, ofText }: NonNullable<Scorer["vectors"]>): void {
    const cosineWith = (option: number): number => {
      const [candidate, state] = [this.#candidates[option], ofState()];
      const vector = candidate.vector ?? ofText(candidate.text);
      // While an encoder's work is being prepared, its vectors are blank.
      if (vector[0] !== 0) candidate.vector = vector;
      let cosine = 0;
      for (let channel = 0; channel < vector.length; channel++) cosine += vector[channel] * state[channel];
      return cosine;
    };
    this.#addHead("meaning", cosineWith, head);
    this.#addHead(ofKnown("meaning"), (option, isKnown) => (isKnown ? cosineWith(option) : 0), head);
  }

  #candidateFor(key: string, description: string | null): Candidate {
    const kept = this.#kept.get(key)?.get(description);
    if (kept) return kept;
    const text = phraseOf(key, description);
    if (this.#room.options === 0 || this.#room.characters < text.length) {
      this.#kept.clear();
      this.#room = { ...MAX_KEPT };
    }
    this.#room.options--;
    this.#room.characters -= text.length;
    const candidate = { text, profile: this.#comparer.read(splitWords(cleanText(text))) };
    getOrCreate(this.#kept, key, () => new Map()).set(description, candidate);
    return candidate;
  }

  #compare(asked: RenderedQuestion): void {
    if (asked === this.#asked) return;
    this.#asked = asked;
    this.#candidates = asked.keys.map((key, option) => this.#candidateFor(key, asked.descriptions[option]));
    const words = this.featurizer.texts.map((text) => text.words);
    this.#comparer.read(words.length === 1 ? words[0] : words.flat());
    for (let option = 0; option < this.#candidates.length; option++) {
      this.#likenesses[option] ??= { words: 0, grams: 0, covers: 0, covered: 0 };
      this.#comparer.compare(this.#candidates[option].profile, this.#likenesses[option]);
    }
  }

  /** A text of words that training never had is no gibberish if an option has them. */
  inspect(found: Findings, { asked, policy }: BoundQuestion): void {
    if (!policy.open || !found.isGibberish) return;
    this.#compare(asked);
    if (asked.keys.every((_, option) => this.#likenesses[option].words < TELLING_COSINE)) return;
    Object.assign(found, { isGibberish: false, applies: true, blank: undefined });
  }

  read(): void {
    this.#asked = undefined;
  }
}
