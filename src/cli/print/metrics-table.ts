import type { Metrics } from "../../arena/metrics.js";
import { count, percent } from "../../base/format.js";
import { formatRecords, interval } from "./output.js";

export function metricsTable(rows: readonly [player: string, metrics: Metrics][]): string {
  const cells = rows.map(([player, metrics], row) => ({
    game: metrics.game === rows[row - 1]?.[1].game ? "" : metrics.game,
    player,
    episodes: count(metrics.episodes),
    score: metrics.mean_score.toFixed(2),
    "± 95%": (metrics.score_ci95[1] - metrics.mean_score).toFixed(2),
    success: percent(metrics.success_rate),
    "95% interval": interval(metrics.success_ci95),
    crashes: count(metrics.crashes),
    failures: count(metrics.failures),
    stalls: count(metrics.stalls),
    timeouts: count(metrics.timeouts),
    "aborts (safe)": metrics.aborts > 0 ? `${count(metrics.aborts)} (${count(metrics.safe_aborts)})` : "0",
    vetoes: count(metrics.vetoes),
    abstained: count(metrics.abstentions),
    µs: metrics.median_us.toFixed(1),
  }));
  return formatRecords(cells, 2);
}
