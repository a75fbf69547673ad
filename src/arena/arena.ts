import { groupBy } from "../base/collections.js";
import { wholeNumber } from "../base/errors.js";
import type { MapOptions, Pool } from "../base/pool.js";
import { mean } from "../base/statistics.js";
import { type GameRef, loadGame } from "../games/builtin.js";
import type { Game } from "../games/game.js";
import { resolveOptions } from "../games/options.js";
import type { Engine } from "../models/engine.js";
import { type EvaluateOptions, measure, partsOf, rolloutSettings } from "./evaluate.js";
import type { Metrics } from "./metrics.js";
import { timeOracle } from "./oracle-pace.js";
import { ModelPlayer } from "./players.js";
import { playEpisodes, type RolloutJob, type RolloutSettings, toPortable } from "./rollout.js";

export interface ArenaOptions extends EvaluateOptions, MapOptions {
  /** How many of the episodes the oracle plays. The default is all, unless it is slow. */
  oracleEpisodes?: number;
}

export interface ArenaResult {
  model: string;
  arch: string;
  exit_threshold?: number;
  episodes: number;
  seed: number;
  veto: boolean;
  games: Record<string, { model: Metrics; oracle?: Metrics; random: Metrics }>;
}

const ORACLE_SECONDS = 30;
const MIN_ORACLE_EPISODES = 3;

/** How many episodes the oracle can play in about half a minute, if they last as long as the model's. */
function affordableEpisodes(game: Game, engine: Engine, settings: RolloutSettings, threads: number): number {
  if (!game.oracle) return 0;
  // A game that wants no limit on its oracle gets the same table on every machine.
  if (game.sampling?.maxLabels === Infinity) return settings.episodes;
  const { results } = playEpisodes(game, engine, {
    ...settings,
    episodes: Math.min(settings.episodes, MIN_ORACLE_EPISODES),
  });
  const seconds = timeOracle(game, settings) * mean(results.map(({ decisions }) => decisions));
  return Math.min(settings.episodes, Math.max(MIN_ORACLE_EPISODES, Math.floor((ORACLE_SECONDS * threads) / seconds)));
}

/** The model, the oracle and random play on the same episodes. */
export async function runArena(
  pool: Pool,
  engine: Engine,
  refs: readonly GameRef[],
  given: ArenaOptions,
): Promise<ArenaResult> {
  const games = await Promise.all(refs.map(loadGame));
  const options = resolveOptions(games, given.options);
  const entries = games.flatMap((game, index) => {
    // Fails here, before any play, if the model never learned the game.
    new ModelPlayer(engine, game, "acting");
    const base = { ...rolloutSettings(game, { ...given, options: options[index] }), game: refs[index] };
    const wanted = wholeNumber(
      "the oracle's episodes",
      given.oracleEpisodes ?? game.oracleEpisodes ?? affordableEpisodes(game, engine, base, pool.threads),
      0,
    );
    const oracleEpisodes = game.oracle ? Math.min(wanted, base.episodes) : 0;
    const jobs: Record<string, RolloutJob> = {
      model: { ...base, contender: toPortable(engine) },
      ...(oracleEpisodes > 0 && { oracle: { ...base, contender: "oracle", episodes: oracleEpisodes } }),
      random: { ...base, contender: "random" },
    };
    return Object.entries(jobs).map(([player, job]) => ({ game, player, job }));
  });
  const parts = entries.map(({ job }) => partsOf(job, pool));
  const metrics = await measure(pool, parts, given);
  const rows = groupBy(entries.keys(), (index) => entries[index].game.name);
  const byPlayer = (indices: number[]) => Object.fromEntries(indices.map((at) => [entries[at].player, metrics[at]]));
  const byGame = Array.from(rows, ([game, indices]) => [game, byPlayer(indices)]);
  const { name, arch } = engine.info();
  const { episodes, seed, veto } = entries[0].job;
  const exit_threshold = engine.runtime.options.exitThreshold;
  return { model: name, arch, exit_threshold, episodes, seed, veto, games: Object.fromEntries(byGame) };
}
