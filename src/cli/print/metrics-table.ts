import type { Metrics } from "../../arena/metrics.js";
import { count, percent } from "../../base/format.js";
import { formatTable } from "./output.js";

const HEADER = [
  "game",
  "player",
  "episodes",
  "score",
  "± 95%",
  "success",
  "95% interval",
  "crashes",
  "failures",
  "stalls",
  "timeouts",
  "aborts (safe)",
  "vetoes",
  "abstained",
  "µs",
];

export function metricsTable(rows: readonly [player: string, metrics: Metrics][]): string {
  const cells = rows.map(([player, metrics], row) => [
    metrics.game === rows[row - 1]?.[1].game ? "" : metrics.game,
    player,
    count(metrics.episodes),
    metrics.mean_score.toFixed(2),
    (metrics.score_ci95[1] - metrics.mean_score).toFixed(2),
    percent(metrics.success_rate),
    metrics.success_ci95.map(percent).join("–").replace("%", ""),
    count(metrics.crashes),
    count(metrics.failures),
    count(metrics.stalls),
    count(metrics.timeouts),
    metrics.aborts > 0 ? `${count(metrics.aborts)} (${count(metrics.safe_aborts)})` : "0",
    count(metrics.vetoes),
    count(metrics.abstentions),
    metrics.median_us.toFixed(1),
  ]);
  return formatTable([HEADER, ...cells], 2);
}
