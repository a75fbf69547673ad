import { wholeNumber } from "../base/errors.js";
import { callingThread, type MapOptions, mapTasks, type Pool, type Task } from "../base/pool.js";
import { range } from "../base/statistics.js";
import { findGame, type GameRef, loadGame } from "../games/builtin.js";
import type { Game, GameOptions } from "../games/game.js";
import { resolveOptions } from "../games/options.js";
import { EPISODES_PER_BATCH, firstEpisode } from "./episode-numbers.js";
import { type Metrics, summarize } from "./metrics.js";
import type { Contender } from "./players.js";
import { playEpisodes, type RolloutJob, type RolloutSettings, rolloutTask } from "./rollout.js";

export interface EvaluateOptions {
  /** The default is 100. */
  episodes?: number;
  /** The default is 7. Episode n of a seed is the one that a `GameSession` shows after n resets. */
  seed?: number;
  /** Whether the veto is on. The default is true. */
  veto?: boolean;
  /** The game's own settings. */
  options?: GameOptions;
  /** Ask on every n-th due tick only. */
  decideEvery?: number;
}

export function rolloutSettings(game: Game, given: EvaluateOptions): RolloutSettings {
  return {
    seed: wholeNumber("the seed", given.seed ?? 7, 0),
    firstEpisode: firstEpisode("arena"),
    episodes: wholeNumber("the number of episodes", given.episodes ?? 100, 1, EPISODES_PER_BATCH),
    options: resolveOptions([game], given.options)[0],
    veto: given.veto ?? true,
    decideEvery: wholeNumber("decideEvery", given.decideEvery ?? 1, 1),
  };
}

/** Plays a game in closed loop on the calling thread. */
export function evaluate(game: Game | string, player: Contender, options: EvaluateOptions = {}): Metrics {
  const found = findGame(game);
  return summarize(found.name, [playEpisodes(found, player, rolloutSettings(found, options))]);
}

/** A game given as an object cannot leave the calling thread. */
export const poolFor = (pool: Pool, games: readonly GameRef[]): Pool =>
  games.every((game) => typeof game === "string") ? pool : callingThread;

/** Runs groups of jobs across the pool, and returns their results in the same groups. */
export async function mapJobs<Job extends { game: GameRef }, Result>(
  pool: Pool,
  task: Task<Job, Result>,
  groups: readonly Job[][],
  options?: MapOptions,
): Promise<Result[][]> {
  const refs = groups.flat().map(({ game }) => game);
  const results = await mapTasks(poolFor(pool, refs), task, groups.flat(), options);
  return groups.map(({ length }) => results.splice(0, length));
}

/** Each group is the parts of one game's play. */
export async function measure(pool: Pool, groups: readonly RolloutJob[][], options?: MapOptions): Promise<Metrics[]> {
  const rollouts = await mapJobs(pool, rolloutTask, groups, options);
  return Promise.all(groups.map(async ([{ game }], index) => summarize((await loadGame(game)).name, rollouts[index])));
}

const MAX_EPISODES_PER_PART = 250;

/** Cuts a job up for the threads of a pool. That changes no figure but the timings. */
export function partsOf(job: RolloutJob, { threads }: Pool): RolloutJob[] {
  const size = Math.min(MAX_EPISODES_PER_PART, Math.ceil(job.episodes / Math.max(4, 2 * threads)));
  return range(Math.ceil(job.episodes / size)).map((part) => ({
    ...job,
    firstEpisode: job.firstEpisode + part * size,
    episodes: Math.min(size, job.episodes - part * size),
  }));
}
