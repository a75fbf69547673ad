import { type Interval, mean, meanInterval, range, rateInterval, sum, summarizeTiming } from "../base/statistics.js";
import { isSuccess, type Outcome } from "../games/game.js";
import { poolFigure } from "../games/stats.js";
import type { Rollout } from "./rollout.js";

/** Counts are totals over all episodes. */
export interface Metrics {
  game: string;
  episodes: number;
  mean_score: number;
  score_ci95: Interval;
  /** The share of episodes that ended in success or in a safe abort. */
  success_rate: number;
  success_ci95: Interval;
  /** The same without the safe aborts. */
  completion_rate: number;
  crashes: number;
  stalls: number;
  timeouts: number;
  /** Episodes that ran to their end and failed, such as by squeezing past a wall. */
  failures: number;
  aborts: number;
  safe_aborts: number;
  wrong_aborts: number;
  vetoes: number;
  episodes_with_veto: number;
  /** The decisions on which the model abstained, and those of them on which the game's fallback ran. */
  abstentions: number;
  fallbacks: number;
  mean_steps: number;
  decisions: number;
  /** The time from the world to the answers, without the physics. */
  median_us: number;
  p95_us: number;
  /** For a model: how many actions each exit answered, and the mean number of blocks that they took. */
  exit_counts?: number[];
  mean_layers_used?: number;
  /** The mean of each of the game's own figures, such as `rescue_rate`. */
  [figure: string]: string | number | number[] | undefined;
}

export function summarize(game: string, rollouts: readonly Rollout[]): Metrics {
  const results = rollouts.flatMap((rollout) => rollout.results);
  const episodes = results.length;
  const count = (wanted: Outcome): number => results.filter(({ outcome }) => outcome === wanted).length;
  const successes = results.filter(({ outcome }) => isSuccess(outcome)).length;
  const scores = results.map(({ score }) => score);
  const decisions = sum(results.map((result) => result.decisions));
  const { median_us, p95_us } = summarizeTiming(rollouts.flatMap(({ micros }) => micros));
  const exitCounts = range(rollouts[0].exitCounts.length).map((exit) =>
    sum(rollouts.map((part) => part.exitCounts[exit])),
  );
  const standard: Metrics = {
    game,
    episodes,
    mean_score: mean(scores),
    score_ci95: meanInterval(scores),
    success_rate: successes / episodes,
    success_ci95: rateInterval(successes, episodes),
    completion_rate: count("success") / episodes,
    crashes: count("crash"),
    stalls: count("stall"),
    timeouts: count("timeout"),
    failures: count("failure"),
    aborts: count("abort") + count("safe_abort"),
    safe_aborts: count("safe_abort"),
    wrong_aborts: count("abort"),
    vetoes: sum(results.map(({ vetoes }) => vetoes)),
    episodes_with_veto: results.filter(({ vetoes }) => vetoes > 0).length,
    abstentions: sum(results.map(({ abstentions }) => abstentions)),
    fallbacks: sum(results.map(({ fallbacks }) => fallbacks)),
    mean_steps: mean(results.map(({ steps }) => steps)),
    decisions,
    median_us,
    p95_us,
    ...(exitCounts.length > 0 && {
      exit_counts: exitCounts,
      mean_layers_used: sum(rollouts.map(({ layers }) => layers)) / Math.max(1, decisions),
    }),
  };
  const own = Object.keys(results[0].figures)
    .filter((name) => !Object.hasOwn(standard, name))
    .map((name) => [name, poolFigure(results.map(({ figures }) => figures[name] ?? 0))]);
  return { ...standard, ...Object.fromEntries(own) };
}
