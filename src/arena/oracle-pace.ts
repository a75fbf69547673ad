import { mean, quantile, range } from "../base/statistics.js";
import { Episode } from "../games/episode.js";
import type { Game } from "../games/game.js";
import { turns } from "./play.js";
import type { RolloutSettings } from "./rollout.js";

const BATCHES = 24;
const BATCH = { calls: 200, ms: 25 };
const MAX_MS = 1500;

/** About how many seconds one call of the oracle takes. The quicker of many batches leave out warming up and pauses. */
export function timeOracle(game: Game, { seed, options }: Pick<RolloutSettings, "seed" | "options">): number {
  const began = performance.now();
  const paces: number[] = [];
  for (const index of range(BATCHES)) {
    const episode = new Episode(game, { seed, episode: index }, options, false);
    const times: number[] = [];
    const end = performance.now() + BATCH.ms;
    for (const _ of turns(episode, { maxDecisions: BATCH.calls })) {
      const start = performance.now();
      const labels = episode.label();
      times.push(performance.now() - start);
      episode.advance(episode.likeliest(labels));
      if (performance.now() >= end) break;
    }
    paces.push(mean(times) / 1000);
    if (performance.now() - began > MAX_MS) break;
  }
  return quantile(Float64Array.from(paces).sort(), 0.25);
}
