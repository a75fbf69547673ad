import { checkWritable, writeAtomically } from "../node/write.js";
import { renderReport } from "../train/report/page.js";
import type { Evaluation } from "../train/scores.js";

export interface ReportFlag {
  report?: string;
}

export async function checkReportFlag({ report }: ReportFlag, inputs: readonly string[]): Promise<void> {
  if (report !== undefined) await checkWritable(report, inputs);
}

export async function writeReport({ report }: ReportFlag, evaluation: Evaluation, title: string): Promise<void> {
  if (report !== undefined) await writeAtomically(report, renderReport(evaluation, title));
}
