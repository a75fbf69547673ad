import type { Evaluation } from "../../eval/metrics.js";
import { renderReport } from "../../eval/report/page.js";
import { writeAtomically } from "../../node/write.js";

export interface ReportFlag {
  report?: string;
}

export async function writeReport({ report }: ReportFlag, evaluation: Evaluation, title: string): Promise<void> {
  if (report !== undefined) await writeAtomically(report, renderReport(evaluation, title));
}
