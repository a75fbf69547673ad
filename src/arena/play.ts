// The loop that all play goes through: rollouts, the states to label, traces and the checks.
import type { Episode } from "../games/episode.js";

export interface PlayLimits {
  /** Ask on every n-th due tick only. */
  decideEvery?: number;
  maxDecisions?: number;
  maxTicks?: number;
}

/**
 * Runs an episode, and stops at each tick on which the player is asked, with the number of earlier decisions. The
 * caller answers with one `episode.advance(answers)`.
 */
export function* turns(episode: Episode, limits: PlayLimits = {}): Generator<number, void> {
  const { decideEvery = 1, maxDecisions = Infinity, maxTicks = Infinity } = limits;
  let decisions = 0;
  while (episode.outcome === null && decisions < maxDecisions && episode.ticks < maxTicks) {
    if (episode.takeTurn(decideEvery)) yield decisions++;
    else episode.advance();
  }
}

/** Runs up to a tick with nobody answering, as between two decisions of a trace. Returns the latest event on the way. */
export function idleUntil(episode: Episode, tick: number, earlierEvent = "none"): string {
  let event = earlierEvent;
  while (episode.outcome === null && episode.ticks < tick) {
    episode.advance();
    if (episode.event !== "none") event = episode.event;
  }
  return event;
}
