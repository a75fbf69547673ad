import { getOrCreate } from "../base/collections.js";
import { InputError } from "../base/errors.js";
import { option } from "../base/option-names.js";
import { platform } from "../base/platform.js";
import type { Waiter } from "../base/pool.js";
import { argmax, range, sum } from "../base/statistics.js";
import type { Attribution, Pairer, RawAnswer } from "../schema/answer.js";
import { readLegal } from "../schema/legal.js";
import { identityOf, isSameQuestion, type RenderedQuestion } from "../schema/question.js";
import { runVeto, type Veto } from "../schema/veto.js";
import { Catalog, canonicalForm, type Match } from "./catalog.js";
import { decide, shortlistOf, withhold } from "./decide.js";
import { guessMatch } from "./guess.js";
import { shareOut } from "./items.js";
import type { Model } from "./model.js";
import type { Exit, Policy } from "./policy.js";
import type { RunOptions } from "./scorer.js";
import { type BoundQuestion, bindQuestion, copyOf, setLegal } from "./scores.js";
import { type AbstainBelow, thresholdFor } from "./thresholds.js";

export interface EngineOptions extends RunOptions {
  /** Answer at the first exit whose top probability reaches this, in place of the model's own τ. 1 is full depth. */
  exitThreshold?: number;
  /** Answer a question that was never learned, marked as abstaining. s2 takes it for the most similar learned one. */
  guess?: boolean;
  /** Abstain so as to be right in this share of answers, in place of the target that the model was trained with. */
  targetAccuracy?: number;
  /** Abstain under this probability, in place of the thresholds in the file. An unfamiliar state still abstains. */
  abstainBelow?: AbstainBelow;
  /** Has the last word on every answer. */
  veto?: Veto;
}

const MAX_ATTRIBUTIONS = 8;

/** Bounded, because callers choose the keys. */
const MAX_CACHED_QUESTIONS = 1024;
const MAX_CACHED_LENGTH = 65536;

const unlisted = ({ options }: RenderedQuestion): Match => ({ question: -1, options: range(options.length) });

/** Where the caller left options out, the others share their probability. */
function amongAsked({ keys: { length } }: RenderedQuestion, { probabilities, legal }: BoundQuestion): Float64Array {
  if (probabilities.length === length) return probabilities;
  const asked = probabilities.slice(0, length);
  const total = asked.reduce((first, second) => first + second);
  return asked.map((probability, option) =>
    total > 0 ? probability / total : legal ? legal[option] / sum(legal.subarray(0, length)) : 1 / length,
  );
}

/** What a caller may ask for besides the answers. */
export interface Extras {
  explain?: boolean;
  legal?: unknown;
  shortlist?: boolean;
}

interface Asked {
  question: RenderedQuestion;
  bound: BoundQuestion;
  pairer?: Pairer;
}

/** Copies, as a bound question is shared by every caller who asks it. */
function withLegal(asked: readonly Asked[], legal: unknown): Asked[] {
  const masks = readLegal(
    asked.map(({ question }) => question),
    legal,
  );
  return asked.map(({ question, bound }, index) => {
    const own = copyOf(bound);
    setLegal(own, masks[index]);
    return { question, bound: own };
  });
}

/** What is behind an `Engine`, and what the rest of this package works with. */
export class Runtime {
  readonly catalog: Catalog;
  readonly #cache = new Map<string, BoundQuestion>();
  /** By id, the last that was cached. A program asks the same again and again, and to compare is quicker than to look up. */
  readonly #recent = new Map<string, Asked>();
  readonly #hasOpenChoice: boolean;
  readonly #hasItems: boolean;
  #learned: Asked[] | undefined;

  constructor(
    readonly model: Model,
    readonly bytes: Uint8Array,
    readonly options: EngineOptions,
  ) {
    this.catalog = new Catalog(model.definition.questions);
    this.#hasItems = model.definition.questions.some(({ item }) => item);
    this.#hasOpenChoice = model.definition.questions.some(({ open }) => open);
  }

  /** A file from elsewhere lists no questions, and answers any. */
  get #isUnlisted(): boolean {
    return this.catalog.questions.length === 0;
  }

  #guess(asked: RenderedQuestion): Match | undefined {
    if (!this.options.guess) return undefined;
    return this.model.network.exitFor ? unlisted(asked) : guessMatch(this.catalog.questions, asked);
  }

  /** With no list of questions to hold thresholds, those given at load are looked up for each. */
  #policyFor(asked: RenderedQuestion, { question }: Match): Policy {
    const { exitThreshold, abstainBelow = 0 } = this.options;
    const learned = this.model.definition.questions[question];
    if (learned) return exitThreshold === undefined ? learned : { ...learned, exit_threshold: exitThreshold };
    return {
      exits: [this.model.network.exitFor?.(asked) as Exit],
      exit_threshold: 1,
      abstain_below: asked.keys.map((key) => thresholdFor(abstainBelow, asked.id, key)),
    };
  }

  bind(asked: RenderedQuestion): BoundQuestion {
    // An open choice seldom comes with the same options again, and is quicker to match than to look up.
    if (this.#hasOpenChoice && asked.type === "choice") return this.#match(asked);
    const recent = this.#recent.get(asked.id);
    if (recent && isSameQuestion(recent.question, asked)) return recent.bound;
    const key = identityOf(asked);
    if (key.length > MAX_CACHED_LENGTH) return this.#match(asked);
    if (this.#cache.size >= MAX_CACHED_QUESTIONS) for (const cache of [this.#cache, this.#recent]) cache.clear();
    const bound = getOrCreate(this.#cache, key, () => this.#match(asked));
    this.#recent.set(asked.id, { question: asked, bound });
    return bound;
  }

  #match(asked: RenderedQuestion): BoundQuestion {
    const matches = this.catalog.matches(asked);
    const guessed = matches.length !== 1 && !this.#isUnlisted;
    const match = guessed ? this.#guess(asked) : (matches[0] ?? unlisted(asked));
    if (!match) throw this.catalog.refusal(asked);
    return bindQuestion(this.catalog.completed(asked, match), match, this.#policyFor(asked, match), guessed);
  }

  /** Whether the model answers this question without guessing. */
  knows(asked: RenderedQuestion): boolean {
    return this.#isUnlisted || this.catalog.matches(asked).length === 1;
  }

  readonly hasId = (id: string): boolean => this.catalog.questions.some((learned) => learned.id === id);

  checkListed(): void {
    if (this.#isUnlisted) {
      throw new InputError(
        `this model lists no questions of its own. Ask it with a request that has questions, or train it on yours with ${option("from")}.`,
      );
    }
  }

  /** Every learned question in its canonical wording. */
  learned(): Asked[] {
    this.checkListed();
    this.#learned ??= this.model.definition.questions.map(canonicalForm).map((question, index) => {
      const whole = { question: index, options: range(question.options.length) };
      const match = this.catalog.questions[index].open ? (this.catalog.matchWith(index, question) as Match) : whole;
      const bound = bindQuestion(question, match, this.#policyFor(question, match));
      return { question, bound, pairer: platform.compilePairer?.(question.keys) };
    });
    return this.#learned;
  }

  /** Answers each question about the state, in its `BoundQuestion`. The veto is left to the caller. */
  decide(state: unknown, questions: readonly BoundQuestion[]): void {
    if (!this.#hasItems) {
      decide(this.model, state, questions);
      return;
    }
    let tokens = 0;
    for (const share of shareOut(this.catalog.questions, state, questions)) {
      if ("fault" in share) for (const bound of share.questions) withhold(bound, share.fault);
      else decide(this.model, share.state, share.questions);
      tokens += "fault" in share ? 0 : this.model.tokens;
    }
    this.model.tokens = tokens;
  }

  #explain(state: unknown, questions: readonly BoundQuestion[]): Map<BoundQuestion, Attribution[]> {
    const explained = shareOut(this.catalog.questions, state, questions).flatMap((share) => {
      const all = "state" in share ? this.model.explain(share.state, share.questions, MAX_ATTRIBUTIONS) : [];
      return share.questions.map((bound, index) => [bound, all[index] ?? []] as const);
    });
    return new Map(explained);
  }

  /** Proposes without holding the thread. The last call of `take` has the answers, which the model then writes over. */
  answerLater(
    state: unknown,
    questions: readonly RenderedQuestion[],
    signal: Waiter["signal"],
    take: (answers: RawAnswer[], tokens: number) => void,
  ): Promise<void> | void {
    const work = (): void => take(this.#propose(state, questions), this.model.tokens);
    return this.model.isSlow ? this.model.prepare(work, { signal, isRefusable: true }) : work();
  }

  /** Answers the given questions, or all the learned ones. The next call writes over the probabilities. */
  answer(state: unknown, questions?: readonly RenderedQuestion[], extras: Extras = {}): RawAnswer[] {
    const answers = this.#propose(state, questions, extras);
    if (!this.options.veto) return answers;
    const asked = answers.map(({ question }) => question);
    const changes = runVeto(this.options.veto, state, asked, answers, this.hasId, readLegal(asked, extras.legal ?? {}));
    return answers.map((answer, index) => {
      const changed = { ...answer, ...changes[index] };
      // What a veto has settled is the only option left.
      return answer.shortlist && changed.veto && !changed.abstain
        ? { ...changed, shortlist: [argmax(changed.probabilities)] }
        : changed;
    });
  }

  #propose(
    state: unknown,
    questions?: readonly RenderedQuestion[],
    { explain, legal, shortlist }: Extras = {},
  ): RawAnswer[] {
    const unlimited: Asked[] =
      questions?.map((question) => ({ question, bound: this.bind(question) })) ?? this.learned();
    const asked = legal === undefined ? unlimited : withLegal(unlimited, legal);
    this.decide(
      state,
      asked.map(({ bound }) => bound),
    );
    const answers: RawAnswer[] = [];
    const answered: BoundQuestion[] = [];
    for (const { question, bound, pairer } of asked) {
      // Two games may use one id. The question whose inputs are in the state gets it.
      const namesake = questions ? -1 : answers.findIndex((answer) => answer.question.id === question.id);
      if (namesake >= 0 && !bound.applies) continue;
      const index = namesake >= 0 ? namesake : answers.length;
      answers[index] = {
        question,
        probabilities: amongAsked(question, bound),
        abstain: bound.abstain,
        truncatedTokens: bound.cutTokens,
        pairer,
      };
      if (shortlist && question.type === "choice")
        answers[index].shortlist = shortlistOf(bound, answers[index].probabilities);
      answered[index] = bound;
    }
    if (!explain) return answers;
    const explanations = this.#explain(state, answered);
    return answers.map((answer, index) => ({ ...answer, explanation: explanations.get(answered[index]) }));
  }
}
