import { InputError } from "../base/errors.js";
import { findGame } from "../games/builtin.js";
import { Episode } from "../games/episode.js";
import { describeCause } from "../games/fault.js";
import type { Answers, Decision, Game, GameDefinition, GameOptions } from "../games/game.js";
import { probabilitiesByKey } from "../games/proposal.js";
import type { Engine } from "../models/engine.js";
import { type AbstainReason, reasonText } from "../schema/answer.js";
import type { Questions } from "../schema/question.js";
import type { State } from "../schema/state.js";
import { ModelPlayer } from "./players.js";

export interface PilotReport<Given = Answers> {
  /** The model's own answers, before the fallback and the veto. For a state that it cannot read, the fallback. */
  requested: Given;
  /** Why the veto replaced them. */
  veto_reason: string | null;
  /** Whether the model was unsure, or found the state unlike those of its training. */
  abstain: boolean;
  abstain_reason: AbstainReason | null;
  /** Whether the game's fallback went to the veto in place of the model's answers. */
  fallback: boolean;
  /** For each acting question, by option key. */
  probabilities: Record<string, Record<string, number>>;
}

export interface Pilot<World = unknown, Given = Answers> {
  /**
   * The answers to carry out, as `step` takes them. The world is only read. If the model abstains they are the game's
   * fallback, and a game with none gets an error.
   */
  act(world: World): Given;
  /** About the latest `act`, or null if that got no answer. */
  last(): PilotReport<Given> | null;
}

/** An episode whose world is made and moved by the caller. */
class OwnLoop extends Episode {
  protected override begin(): undefined {}

  override fault(member: string, cause: unknown): InputError {
    const error = new InputError(`game ${this.game.name}, ${member}: ${describeCause(cause)}`, { cause });
    return Object.defineProperty(error, "member", { value: member });
  }
}

/** A model with the game's veto, for a loop of your own. */
export function pilot<World, Asked extends Questions, Options extends GameOptions, Fallback extends string>(
  engine: Engine,
  game: GameDefinition<World, Asked, Options, Fallback>,
): Pilot<World, Decision<Asked, Fallback>>;
export function pilot(engine: Engine, game: string): Pilot;
export function pilot(engine: Engine, game: Game | string): Pilot {
  const loop = new OwnLoop(findGame(game), { seed: 0, episode: 0 }, {}, true);
  const player = new ModelPlayer(engine, loop.game, "acting");
  let hasActed = false;
  const decide = (): Answers => {
    let state: State;
    try {
      state = loop.observe();
    } catch (error) {
      // A sensor that is gone may make observe throw.
      return player.failSafe(loop, error);
    }
    return player.decide(loop, state);
  };
  return {
    act(world) {
      loop.world = world;
      hasActed = false;
      loop.vetoReason = null;
      const answers = decide();
      hasActed = true;
      if (player.abstain && !player.isFallback) {
        throw new InputError(
          `game ${loop.game.name}: the model abstains (${reasonText(player.abstain)}), and the game has no fallback. Add one, such as fallback: ${JSON.stringify(loop.rules.firstAnswers)}, with the answers that are safe.`,
        );
      }
      return loop.permit(answers, player);
    },
    last() {
      if (!hasActed) return null;
      const { guess, abstain = null, isFallback, probabilities } = player;
      return {
        requested: guess,
        veto_reason: loop.vetoReason ?? player.veto?.reason ?? null,
        abstain: abstain !== null,
        abstain_reason: abstain,
        fallback: isFallback,
        probabilities: probabilitiesByKey(loop.rules, guess, probabilities),
      };
    },
  };
}
