// Choosing by play. Held-out accuracy says little about how a model flies.
import type { Metrics } from "../../arena/metrics.js";
import { argmax, sum } from "../../base/statistics.js";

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

/** Shortfalls this small are luck. A later round has seen more, so it wins by this much a round. */
const LATER_ROUND_EDGE = 0.002;

/** `rounds[r][g]` is round r's play of game g. The best round is the one whose worst game falls least short. */
export function bestRound(rounds: readonly (readonly Metrics[])[], random: readonly Metrics[]): number {
  const bests = random.map((_, game) => ({
    success_rate: Math.max(...rounds.map((round) => round[game].success_rate)),
    mean_score: Math.max(...rounds.map((round) => round[game].mean_score)),
  }));
  const merits = rounds.map((round, index) => {
    const shortfalls = round.map((played, game) => shortfall(played, bests[game], random[game]));
    return index * LATER_ROUND_EDGE - Math.max(...shortfalls) - sum(shortfalls) / 10;
  });
  return argmax(merits);
}

/** How far a model has come, on the scale from random play's score at 0 to the oracle's at 1. */
export const shareOfOracle = (model: Metrics, oracle: Metrics, random: Metrics): number =>
  oracle.mean_score > random.mean_score
    ? (model.mean_score - random.mean_score) / (oracle.mean_score - random.mean_score)
    : 1;
