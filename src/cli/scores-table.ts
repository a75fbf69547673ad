import { count, percent } from "../base/format.js";
import { checkWritable, writeAtomically } from "../node/write.js";
import { renderReport } from "../train/report/page.js";
import type { Evaluation } from "../train/scores.js";
import { formatTable, note } from "./output.js";

export interface ReportFlag {
  report?: string;
}

export async function checkReportFlag({ report }: ReportFlag, inputs: readonly string[]): Promise<void> {
  if (report !== undefined) await checkWritable(report, inputs);
}

export async function writeReport({ report }: ReportFlag, evaluation: Evaluation, title: string): Promise<void> {
  if (report !== undefined) await writeAtomically(report, renderReport(evaluation, title));
}

export function warn(warnings: readonly string[]): void {
  for (const warning of warnings) note(`warning: ${warning}`);
}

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
