import { InputError, listNames, locate, messageOf } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { games } from "../games/builtin.js";
import type { Episode } from "../games/episode.js";
import type { GameFault } from "../games/fault.js";
import type { Answers, Game } from "../games/game.js";
import type { Proposal } from "../games/proposal.js";
import { rulesOf } from "../games/rules.js";
import { ownerOf, stateNames } from "../inputs/inputs.js";
import { Engine } from "../models/engine.js";
import type { Model } from "../models/model.js";
import { type BoundQuestion, copyOf, setLegal } from "../models/scores.js";
import { vetoInPlace } from "../models/vetoed.js";
import type { AbstainReason } from "../schema/answer.js";
import { probabilityFault } from "../schema/record.js";
import { forEachField, type State, splitPieces } from "../schema/state.js";

/** A policy sees what a model sees, and returns a probability for each option. */
export interface Policy {
  decide(game: string, questionId: string, state: State, options: readonly string[]): ArrayLike<number>;
}

/** Gives the answers for a due tick. */
export interface Player {
  decide(episode: Episode): Answers;
}

/** Whether the model learned all of the game's questions. */
export const plays = (engine: Engine, game: Game): boolean =>
  rulesOf(game).questions.every((question) => engine.runtime.knows(question));

/** The built-in games whose acting questions the model learned. */
export const learnedGames = (engine: Engine): Game[] =>
  Object.values<Game>(games).filter((game) => {
    const { questions, acts } = rulesOf(game);
    return acts.every((index) => engine.runtime.knows(questions[index]));
  });

/** The names in a state, whatever their values. */
function namesIn(state: State, holdsPairs: boolean): string[] {
  if (typeof state === "string") return holdsPairs ? splitPieces(state).filter((_, index) => index % 2 === 0) : [];
  const names: string[] = [];
  const add = (name: string): number => names.push(name);
  const finite = JSON.stringify(state, (_, value) =>
    value instanceof Map ? Object.fromEntries(value) : typeof value === "bigint" ? 0 : (value ?? null),
  );
  forEachField(JSON.parse(finite), add, { onGap: add });
  return names;
}

export class ModelPlayer implements Player, Proposal {
  readonly model: Model;
  /** By the question's index in the game. One that is not asked has no entry. */
  readonly bound: BoundQuestion[] = [];
  readonly probabilities: Float64Array[] = [];
  readonly #asked: readonly number[];
  readonly #askedBound: BoundQuestion[];
  // The latest decision.
  state: State = "";
  /** The model's likeliest legal answers, and what was asked for: those, or the game's fallback. */
  guess: Answers;
  answers: Answers;
  abstain: AbstainReason | undefined;
  isFallback = false;
  /** Where the engine's own veto changed an answer: why, and to which answers. */
  veto: { reason: string; answers: Answers } | undefined;
  #namesAgree = false;

  /** A player that `explores` acts on its guess where it abstains, so that training gets to label what follows. */
  constructor(
    readonly engine: Engine,
    game: Game,
    scope: "acting" | "all",
    private readonly explores = false,
  ) {
    if (!(engine instanceof Engine)) throw new InputError("the model must be an Engine. Await Engine.load for one.");
    const { questions, acts, firstAnswers } = rulesOf(game);
    this.model = engine.runtime.model;
    this.#asked = scope === "all" ? [...questions.keys()] : acts;
    [this.guess, this.answers] = [firstAnswers, firstAnswers];
    try {
      for (const index of this.#asked) {
        // A copy, so that nobody else who asks the engine sees its legal moves, or writes over its answers.
        // A game's legal moves are its rules, and no hint that the model is lost.
        this.bound[index] = copyOf(engine.runtime.bind(questions[index]), { legal_only: true });
        this.probabilities[index] = this.bound[index].probabilities;
      }
    } catch (error) {
      throw locate(`game ${game.name}`, error);
    }
    this.#askedBound = this.#asked.map((index) => this.bound[index]);
  }

  get exits(): number {
    return this.#askedBound[0].policy.exits.length;
  }

  get questions(): number {
    return this.#asked.length;
  }

  /** A sensor that dies leaves a gap. A field that is gone while a strange one has come was renamed. Only the
   * first state is checked, since in mid-flight a fallback is safer than an error. */
  #checkNames(episode: Episode): void {
    const { inputs, questions } = this.model.definition;
    const learned = questions[this.bound[episode.rules.acts[0]].match.question];
    const given = namesIn(this.state, inputs.pairs);
    const covers = (outer: string, inner: string): boolean => `${nameKey(inner)}.`.startsWith(`${nameKey(outer)}.`);
    const isAmong = (names: readonly string[], name: string): boolean =>
      names.some((other) => covers(other, name) || covers(name, other));
    const needed = new Set((learned?.required ?? learned?.inputs ?? []).map((name) => ownerOf(inputs, name)));
    const missing = [...needed].filter((name) => name !== "" && !isAmong(given, name));
    const strangers = given.filter((name) => !isAmong(stateNames(inputs), name));
    this.#namesAgree = missing.length === 0 || strangers.length === 0;
    if (this.#namesAgree) return;
    throw new InputError(
      `the state lacks ${listNames(missing)}, which the model was trained on, and has ${listNames(strangers)}, which it was not. Give the field its old name, or train again.`,
    );
  }

  #answer(episode: Episode): AbstainReason | undefined {
    const legal = episode.legal();
    for (const index of this.#asked) setLegal(this.bound[index], legal?.[index]);
    this.engine.runtime.decide(this.state, this.#askedBound);
    this.guess = episode.rules.likeliest(this.probabilities, legal);
    try {
      const mark = vetoInPlace(this.engine.runtime, this.state, this.#askedBound)?.values().next().value;
      this.veto = mark && { reason: mark.reason, answers: episode.rules.likeliest(this.probabilities, legal) };
    } catch (error) {
      throw episode.fault("veto", error);
    }
    for (const index of episode.rules.acts) if (this.bound[index].abstain) return this.bound[index].abstain;
    return undefined;
  }

  /** For a state that cannot be had or read. Without a fallback, `error` is thrown. */
  failSafe(episode: Episode, error: unknown): Answers {
    const fallback = error instanceof InputError && !this.explores ? episode.fallback() : undefined;
    if (!fallback) throw error;
    for (const index of this.#asked) this.probabilities[index].fill(1 / this.probabilities[index].length);
    this.abstain = { code: "unreadable_value", detail: messageOf((error as Error).cause ?? error) };
    [this.guess, this.veto] = [fallback, undefined];
    return this.#propose(episode, fallback);
  }

  #propose(episode: Episode, fallback: Answers | undefined): Answers {
    this.isFallback = fallback !== undefined;
    this.answers = fallback ?? this.veto?.answers ?? this.guess;
    episode.proposal = this;
    return this.answers;
  }

  decide(episode: Episode, state = episode.observe()): Answers {
    this.state = state;
    try {
      if (!this.#namesAgree) this.#checkNames(episode);
      this.abstain = this.#answer(episode);
    } catch (error) {
      const fault = (error as GameFault).member ? error : episode.fault("observe", error);
      if (!this.#namesAgree || fault === error) throw fault;
      return this.failSafe(episode, fault);
    }
    return this.#propose(episode, this.abstain && !this.explores ? episode.fallback() : undefined);
  }
}

function policyPlayer(policy: Policy): Player {
  return {
    decide(episode) {
      const [state, legal] = [episode.observe(), episode.legal()];
      const { questions, acts } = episode.rules;
      const given: ArrayLike<number>[] = [];
      for (const index of acts) {
        const { id, options } = questions[index];
        given[index] = policy.decide(episode.game.name, id, state, options);
        const fault = probabilityFault(given[index], options.length);
        if (fault) throw episode.fault("policy", `its answer to ${id} ${fault}.`);
      }
      const answers = episode.rules.likeliest(given, legal);
      episode.proposal = { answers, probabilities: given, abstain: undefined, isFallback: false };
      return answers;
    },
  };
}

export type Contender = Engine | Policy | "oracle" | "random";

export function playerFor(contender: Contender, game: Game): Player {
  if (contender === "oracle") return { decide: (episode) => episode.likeliest(episode.label()) };
  if (contender === "random") return { decide: (episode) => episode.randomAnswers() };
  if (contender instanceof Engine) return new ModelPlayer(contender, game, "acting");
  if (typeof contender?.decide === "function") return policyPlayer(contender);
  throw new InputError('the player must be an Engine, an object with a decide method, "oracle" or "random".');
}
