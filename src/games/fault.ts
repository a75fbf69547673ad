import { InputError, messageOf } from "../base/errors.js";
import type { AbstainReason } from "../schema/answer.js";
import type { State } from "../schema/state.js";
import type { Answers, GameOptions, Outcome } from "./game.js";

/** One tick on which somebody answered. Only `step` and `answers` are needed to replay it. */
export interface TracedDecision {
  step: number;
  state?: State;
  /** A model's probabilities for each acting question, in option order. */
  probabilities?: Record<string, number[]>;
  answers: Answers;
  /** Why the model abstained. The answers are then the game's fallback, if it has one. */
  abstain_reason?: AbstainReason;
  /** What the veto made of the answers, and why. */
  executed?: Answers;
  veto_reason?: string;
}

/** All that it takes to play one episode again. */
export interface Trace {
  /** The version of this format. */
  trace: 1;
  game: string;
  game_version: number;
  seed: number;
  episode: number;
  options: GameOptions;
  veto: boolean;
  /** Null if a mistake in the game cut it short. */
  outcome: Outcome | null;
  steps: number;
  decisions: TracedDecision[];
}

/** A mistake in a game, with the function that made it and the episode up to there. */
export type GameFault = InputError & { member?: string; trace?: Trace };

const OWN_CODE = String(import.meta.url).replace(/^file:\/\/|games\/fault\.\w+$/g, "");

/** An error's message, and the line outside skycmd that threw it. */
export function describeCause(cause: unknown): string {
  const stack = cause instanceof Error && !(cause instanceof InputError) ? (cause.stack ?? "") : "";
  const locations = [...stack.matchAll(/^\s+at (?:.*? \()?(?:async )?(?:file:\/\/)?(.+:\d+:\d+)\)?$/gm)].map(
    ([, at]) => at,
  );
  const location = locations.find((at) => !at.startsWith("node:") && !at.includes("/node_modules/"));
  return location && !location.startsWith(OWN_CODE) ? `${messageOf(cause)} (at ${location})` : messageOf(cause);
}
