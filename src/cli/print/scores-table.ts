import { count, percent } from "../../base/format.js";
import type { Evaluation } from "../../eval/metrics.js";
import { formatTable } from "./output.js";

export function scoresTable({ questions }: Evaluation): string {
  const hasScores = Object.values(questions).some(({ type }) => type === "score");
  const rows = Object.entries(questions).map(([id, scores]) => [
    id,
    count(scores.rows),
    percent(scores.accuracy),
    scores.accuracy_ci95.map(percent).join("–").replace("%", ""),
    percent(scores.majority_baseline),
    scores.macro_f1.toFixed(3),
    scores.ece.toFixed(3),
    percent(scores.coverage),
    scores.answered_accuracy === null ? "-" : percent(scores.answered_accuracy),
    scores.mean_error?.toFixed(2) ?? "",
  ]);
  const header = [
    "question",
    "rows",
    "accuracy",
    "95% interval",
    "majority",
    "macro F1",
    "calibration error",
    "coverage",
    "right when answering",
  ];
  return formatTable([[...header, hasScores ? "mean error" : ""], ...rows], 1);
}
