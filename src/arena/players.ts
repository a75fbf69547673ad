import { InputError, locate } from "../base/errors.js";
import { argmax } from "../base/statistics.js";
import type { Episode } from "../games/episode.js";
import type { Answers, Game } from "../games/game.js";
import { rulesOf } from "../games/rules.js";
import { Engine } from "../models/engine.js";
import type { BoundQuestion, Model } from "../models/model.js";
import { probabilityFault } from "../schema/record.js";
import type { State } from "../schema/state.js";

/** A policy sees what a model sees, and returns a probability for each option. */
export interface Policy {
  decide(game: string, questionId: string, state: State, options: readonly string[]): ArrayLike<number>;
}

/** Gives the answers for a due tick, or none to leave it to the game's `hold`. */
export interface Player {
  decide(episode: Episode): Answers | undefined;
}

export const likeliest = (episode: Episode, probabilities: readonly ArrayLike<number>[]): Answers =>
  episode.rules.decision((question) => argmax(probabilities[question]));

/** Whether the model learned all of the game's questions. */
export const plays = (engine: Engine, game: Game): boolean =>
  rulesOf(game).questions.every((question) => engine.runtime.knows(question));

export class ModelPlayer implements Player {
  readonly model: Model;
  /** By the question's index in the game. One that is not asked has no entry. */
  readonly bound: BoundQuestion[] = [];
  readonly #asked: readonly number[];
  state: State = "";

  constructor(
    readonly engine: Engine,
    game: Game,
    scope: "acting" | "all",
  ) {
    if (!(engine instanceof Engine)) throw new InputError("the model must be an Engine. Await Engine.load for one.");
    const { questions, acts } = rulesOf(game);
    this.model = engine.runtime.model;
    this.#asked = scope === "all" ? [...questions.keys()] : acts;
    try {
      for (const index of this.#asked) this.bound[index] = engine.runtime.bind(questions[index]);
    } catch (error) {
      throw locate(`game ${game.name}`, error);
    }
  }

  readonly #choose = (question: number): number => argmax(this.bound[question].probabilities);

  decide(episode: Episode): Answers | undefined {
    this.state = episode.observe();
    try {
      this.model.read(this.state);
      for (const index of this.#asked) this.model.answer(this.bound[index]);
    } catch (error) {
      throw episode.fault("observe", error);
    }
    // An answer about a state that the model cannot read is no decision.
    for (const index of episode.rules.acts) if (!this.bound[index].applies) return undefined;
    return episode.rules.decision(this.#choose);
  }
}

function policyPlayer(policy: Policy): Player {
  return {
    decide(episode) {
      const state = episode.observe();
      return episode.rules.decision((question) => {
        const { id, options } = episode.rules.questions[question];
        const probabilities = policy.decide(episode.game.name, id, state, options);
        const fault = probabilityFault(probabilities, options.length);
        if (fault) throw episode.fault("policy", `its answer to ${id} ${fault}.`);
        return argmax(probabilities);
      });
    },
  };
}

export type Contender = Engine | Policy | "oracle" | "random";

export function playerFor(contender: Contender, game: Game): Player {
  if (contender === "oracle") return { decide: (episode) => likeliest(episode, episode.label()) };
  if (contender === "random") return { decide: (episode) => episode.randomAnswers() };
  if (contender instanceof Engine) return new ModelPlayer(contender, game, "acting");
  if (typeof contender?.decide === "function") return policyPlayer(contender);
  throw new InputError('the player must be an Engine, an object with a decide method, "oracle" or "random".');
}
