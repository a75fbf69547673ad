// Choosing by play. Held-out accuracy says little about how a model flies.

import type { Metrics } from "../../arena/metrics.js";
import { argmax, sum, Z_95 } from "../../base/statistics.js";
import type { Weights } from "../../models/tensors.js";
import type { Environment, GameEpisodes } from "./game-episodes.js";

/** How far play falls short of the best: in success rate, plus in score on the scale from random play to the best. */
export function shortfall(
  played: Metrics,
  best: Pick<Metrics, "success_rate" | "mean_score">,
  random: Metrics,
): number {
  const scale = Math.max(Math.abs(best.mean_score - random.mean_score), 1e-9);
  return (
    Math.max(0, best.success_rate - played.success_rate) + Math.max(0, best.mean_score - played.mean_score) / scale
  );
}

/** The shortfall that luck could explain. It is heeded where steps are slow, as a model then plays few episodes. */
function luck({ playShare }: Pick<Environment, "playShare">, played: Metrics, random: Metrics): number {
  if (playShare === 1) return 0;
  const errorOfRate = Z_95 * Math.sqrt((played.success_rate * (1 - played.success_rate)) / played.episodes);
  const best = { success_rate: played.success_rate + errorOfRate, mean_score: played.score_ci95[1] };
  return shortfall(played, best, random);
}

/** Shortfalls this small are luck. A later round has seen more, so it wins by this much a round. */
const LATER_ROUND_EDGE = 0.002;

/** `rounds[r][g]` is round r's play of game g. The best round is the one whose worst game falls least short. */
export function bestRound(
  rounds: readonly (readonly Metrics[])[],
  random: readonly Metrics[],
  environments: readonly Pick<Environment, "playShare">[],
): number {
  const bests = random.map((_, game) => ({
    success_rate: Math.max(...rounds.map((round) => round[game].success_rate)),
    mean_score: Math.max(...rounds.map((round) => round[game].mean_score)),
  }));
  const merits = rounds.map((round, index) => {
    const shortfalls = round.map((played, game) =>
      Math.max(0, shortfall(played, bests[game], random[game]) - luck(environments[game], played, random[game])),
    );
    return index * LATER_ROUND_EDGE - Math.max(...shortfalls) - sum(shortfalls) / 10;
  });
  return argmax(merits);
}

/** The model after a round, and its play on the selection episodes. */
export interface Candidate {
  weights: Weights;
  bytes: Uint8Array;
  played: Metrics[];
}

export function bestCandidate(
  source: GameEpisodes,
  candidates: readonly Candidate[],
  random: readonly Metrics[],
): number {
  const rounds = candidates.map(({ played }) => played);
  return bestRound(rounds, random, source.environments);
}

/** A game that falls no further short of its oracle than this needs no extra round. */
const NEAR_ENOUGH = 0.01;

/**
 * The games that another round could help: those that gained from the latest one, and those short of their oracle. A
 * budgeted oracle has no labels to spare for that comparison, and its later rounds are already paid for.
 */
export async function stillImproving(
  source: GameEpisodes,
  candidates: readonly Candidate[],
  random: readonly Metrics[],
): Promise<Environment[]> {
  const { bytes } = candidates[bestCandidate(source, candidates, random)];
  const improving: Environment[] = [];
  for (const [index, environment] of source.environments.entries()) {
    const isShort = (played: Metrics, better: Metrics): boolean =>
      shortfall(played, better, random[index]) > NEAR_ENOUGH;
    const earlier = candidates.map(({ played }) => played[index]);
    const latest = earlier.pop() as Metrics;
    const mayBeDone = environment.budgetShare === undefined && !earlier.every((played) => isShort(played, latest));
    const comparison = mayBeDone && (await source.compare({ bytes }, environment));
    const isDone =
      comparison &&
      !isShort(comparison.model, comparison.oracle) &&
      luck(environment, comparison.model, random[index]) <= NEAR_ENOUGH;
    if (!isDone) improving.push(environment);
  }
  return improving;
}
