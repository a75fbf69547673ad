import { argmax } from "../../src/base/statistics.js";
import { Episode } from "../../src/games/episode.js";

export const start = (game, { seed = 1, episode = 0, veto = false, options = {} } = {}) =>
  new Episode(game, { seed, episode }, { ...game.options, ...options }, veto);

export function oracleAnswers(episode) {
  const labels = episode.label();
  return episode.rules.decision((question) => argmax(labels[question]));
}

/** `decide` is called on due ticks, and may return nothing. */
export function playOut(episode, decide) {
  while (episode.outcome === null) episode.advance(episode.due ? decide(episode) : undefined);
  return episode;
}
