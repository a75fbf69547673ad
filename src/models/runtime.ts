import { range } from "../base/statistics.js";
import { type Answer, type Pairing, shapeAnswer } from "../schema/answer.js";
import type { RenderedQuestion } from "../schema/question.js";
import { Catalog, canonicalForm } from "./catalog.js";
import { guessMatch } from "./guess.js";
import { type Driver, explainAnswers } from "./s2/explain.js";
import type { BoundQuestion, RunOptions, S2Model } from "./s2/model.js";
import type { AbstainBelow } from "./thresholds.js";

export interface EngineOptions extends RunOptions {
  /** Answer a question that was never learned as the most similar learned one, marked as abstaining. */
  guess?: boolean;
  /** Abstain under this probability, in place of the thresholds in the file. An unfamiliar state still abstains. */
  abstainBelow?: AbstainBelow;
}

/** An answer, with the words and fields that drove it: the strongest support first, the strongest objection last. */
export type Explained<Given> = Given & { explanation: Driver[] };

export const MOST_DRIVERS = 8;

/** Bounded, because callers choose the keys. */
const MAX_CACHED_QUESTIONS = 1024;
const MAX_CACHED_LENGTH = 65536;

/** What is behind an `Engine`, and what the rest of this package works with. */
export class Runtime {
  readonly catalog: Catalog;
  readonly #cache = new Map<string, BoundQuestion>();
  #learned: { question: RenderedQuestion; bound: BoundQuestion }[] | undefined;

  constructor(
    readonly model: S2Model,
    readonly bytes: Uint8Array,
    readonly options: EngineOptions,
  ) {
    this.catalog = new Catalog(model.definition.questions);
  }

  bind(asked: RenderedQuestion): BoundQuestion {
    const key = JSON.stringify([asked.id, asked.type, asked.instructions, asked.options]);
    let bound = this.#cache.get(key);
    if (bound) return bound;
    const matches = this.catalog.matches(asked);
    const guessed = matches.length !== 1;
    const match = guessed ? this.options.guess && guessMatch(this.catalog.questions, asked) : matches[0];
    if (!match) throw this.catalog.refusal(asked);
    bound = this.model.bind(match, guessed);
    if (this.#cache.size >= MAX_CACHED_QUESTIONS) this.#cache.clear();
    if (key.length <= MAX_CACHED_LENGTH) this.#cache.set(key, bound);
    return bound;
  }

  /** Whether the model was trained on this question. */
  knows(asked: RenderedQuestion): boolean {
    return this.catalog.matches(asked).length === 1;
  }

  /** Every learned question in its canonical wording. */
  learned(): { question: RenderedQuestion; bound: BoundQuestion }[] {
    this.#learned ??= this.model.definition.questions.map((learned, question) => ({
      question: canonicalForm(learned),
      bound: this.model.bind({ question, options: range(learned.options.length) }),
    }));
    return this.#learned;
  }

  /** Answers by id: to the given questions, or to all the learned ones. `explained` is the most drivers to add to each. */
  answer(state: unknown, questions: readonly RenderedQuestion[] | undefined, pair: Pairing, explained = 0): unknown {
    const { model } = this;
    const asked = questions?.map((question) => ({ question, bound: this.bind(question) })) ?? this.learned();
    model.read(state);
    const ids: string[] = [];
    const answers: Answer[] = [];
    const answered: BoundQuestion[] = [];
    for (const { question, bound } of asked) {
      model.answer(bound);
      // Two games may use one id. The question whose inputs are in the state gets it.
      if (!bound.applies && !questions && ids.includes(question.id)) continue;
      ids.push(question.id);
      answered.push(bound);
      answers.push(shapeAnswer(question, bound.probabilities, bound.abstain, pair));
    }
    if (explained === 0) return pair(ids, answers);
    const drivers = explainAnswers(model, answered, explained);
    return pair(
      ids,
      answers.map((answer, index) => ({ ...answer, explanation: drivers[index] })),
    );
  }

  /** The same, as a `/v1/systemone` response. */
  respond(state: unknown, questions: readonly RenderedQuestion[] | undefined, pair: Pairing, explained = 0): unknown {
    const answers = this.answer(state, questions, pair, explained);
    const { definition, encoder } = this.model;
    return { model: definition.name, answers, usage: { input_tokens: encoder.tokens, output_tokens: 0 } };
  }
}
