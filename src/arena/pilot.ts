import { InputError } from "../base/errors.js";
import { findGame } from "../games/builtin.js";
import { Episode } from "../games/episode.js";
import { describeCause } from "../games/fault.js";
import type { Answers, Decision, Game, GameDefinition, GameOptions } from "../games/game.js";
import type { Engine } from "../models/engine.js";
import { pairAsObject } from "../schema/answer.js";
import type { Questions } from "../schema/question.js";
import { ModelPlayer } from "./players.js";

export interface PilotReport<Given = Answers> {
  /** The model's own answers, before the veto. */
  requested: Given;
  /** Why the veto replaced them. */
  veto_reason: string | null;
  /** Whether the model was unsure, or found the state unlike those of its training. */
  abstain: boolean;
  /** For each acting question, by option key. */
  probabilities: Record<string, Record<string, number>>;
}

export interface Pilot<World = unknown, Given = Answers> {
  /** The answers to carry out, as `step` takes them. The world is only read. */
  act(world: World): Given;
  /** About the latest `act`, or null before the first. */
  last(): PilotReport<Given> | null;
}

/** An episode whose world is made and moved by the caller. */
class OwnLoop extends Episode {
  protected override begin(): undefined {}

  override fault(member: string, cause: unknown): InputError {
    return new InputError(`game ${this.game.name}, ${member}: ${describeCause(cause)}`, { cause });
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
  const { questions, acts } = loop.rules;
  // The engine's answers are overwritten whenever anyone asks it again.
  const kept = acts.map((question) => new Float64Array(questions[question].keys.length));
  let requested: Answers | undefined;
  let abstain = false;
  return {
    act(world) {
      loop.world = world;
      requested = player.decide(loop) ?? loop.held();
      abstain = false;
      for (let index = 0; index < acts.length; index++) {
        kept[index].set(player.bound[acts[index]].probabilities);
        abstain ||= player.bound[acts[index]].abstain !== undefined;
      }
      return loop.permit(requested);
    },
    last() {
      if (!requested) return null;
      const probabilities = pairAsObject(
        acts.map((question) => questions[question].id),
        acts.map((question, index) => pairAsObject(questions[question].keys, kept[index])),
      );
      return { requested, veto_reason: loop.vetoReason, abstain, probabilities };
    },
  };
}
