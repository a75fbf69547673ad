import { wholeNumber } from "../base/errors.js";
import { summarizeTiming } from "../base/statistics.js";
import { findGame, games } from "../games/builtin.js";
import type { Game, GameOptions } from "../games/game.js";
import type { Engine } from "../models/engine.js";
import { learnedGames } from "./players.js";
import { GameSession } from "./session.js";

const SEED = 0x5eed;
const WARM_UP = 8;
/** A browser's clock can be as coarse as 100 µs, so decisions are timed in batches. */
const BATCH = 10;

export interface BenchResult {
  game: string;
  name: string;
  family: string;
  params: number;
  file_bytes: number;
  n: number;
  batch: number;
  /** A decision with the physics up to the next one. The median and p95 are over the batches' means. */
  median_us: number;
  p95_us: number;
  mean_us: number;
  decisions_per_s: number;
  /** Passes over the state: one for all of s2's questions, and one for each of s1's. */
  forwards_per_decision: number;
  mean_layers_used: number;
  max_layers: number;
  static_hit_rate: number;
  state_reuse_rate: number;
}

/** Times `n` whole frames of closed-loop play. The default game is the first built-in one that the model learned. */
export function bench(engine: Engine, n = 100_000, game?: Game | string, options?: GameOptions): BenchResult {
  wholeNumber("the number of decisions", n, 1, 1e8);
  const played = findGame(game ?? learnedGames(engine)[0] ?? Object.keys(games)[0]);
  const session = new GameSession(played, SEED, options);
  const totals = { layers: 0, forwards: 0, staticHits: 0, reusedStates: 0 };
  const play = (decisions: number, counts: typeof totals): void => {
    for (let left = decisions; left > 0; ) {
      if (session.done()) session.reset();
      const { decided, info } = session.stepAi(engine);
      if (!decided || !info) continue;
      left--;
      counts.layers += info.layers_used;
      counts.forwards += info.forwards;
      counts.staticHits += Number(info.static_hit);
      counts.reusedStates += Number(info.state_reused);
    }
  };
  play(WARM_UP, { ...totals });
  const micros = new Float64Array(Math.ceil(n / BATCH));
  for (let batch = 0; batch < micros.length; batch++) {
    const size = Math.min(BATCH, n - batch * BATCH);
    const start = performance.now();
    play(size, totals);
    micros[batch] = (1000 * (performance.now() - start)) / size;
  }
  const { median_us, p95_us, mean_us } = summarizeTiming(micros);
  const { name, family, n_params, file_bytes, n_blocks } = engine.info();
  return {
    game: played.name,
    name,
    family,
    params: n_params,
    file_bytes,
    n,
    batch: BATCH,
    median_us,
    p95_us,
    mean_us,
    decisions_per_s: 1e6 / mean_us,
    forwards_per_decision: totals.forwards / n,
    mean_layers_used: totals.layers / n,
    max_layers: n_blocks,
    static_hit_rate: totals.staticHits / n,
    state_reuse_rate: totals.reusedStates / n,
  };
}
