import { wantedColumns } from "../../datasets/table/states.js";
import { type EvaluateRowsOptions, evaluateFiles } from "../../eval/evaluate.js";
import type { Check, Comparison } from "../../eval/gates.js";
import { Engine } from "../../models/engine.js";
import { offerTraining } from "../../node/training-platform.js";
import { type DataFlags, openFiles } from "../flags/data-options.js";
import { type EngineFlags, engineOptions } from "../flags/engine-options.js";
import { emit, formatTable, type JsonFlag, note, warn } from "../print/output.js";
import { type ReportFlag, writeReport } from "../print/report.js";
import { scoresTable } from "../print/scores-table.js";

interface EvalFlags extends DataFlags, Omit<EvaluateRowsOptions, "baseline">, EngineFlags, ReportFlag, JsonFlag {
  baseline?: string;
}

function describeCheck(check: Check | Comparison): string[] {
  const [value, limit] = [check.value, check.limit].map((figure) =>
    figure === null ? "none" : String(Number(figure.toFixed(4))),
  );
  const rows = "lost" in check ? ` (${check.gained} rows gained, ${check.lost} lost)` : "";
  const subject = check.label === undefined ? check.question : `${check.question}.${check.label}`;
  return [check.passed ? "passed" : "FAILED", subject, `${check.check} ${limit}: it is ${value}${rows}`];
}

export async function evalCommand(model: string, paths: string[], flags: EvalFlags): Promise<void> {
  offerTraining();
  const engine = await Engine.load(model, await engineOptions(flags));
  const { truncate, veto } = engine.runtime.options;
  const baseline = flags.baseline === undefined ? undefined : await Engine.load(flags.baseline, { truncate, veto });
  const wanted = [...wantedColumns(engine.runtime.model.definition), flags.label ?? []].flat();
  const files = await openFiles(paths, wanted, flags);
  const evaluation = await evaluateFiles(engine, files, { ...flags, baseline });
  await writeReport(flags, evaluation, `${model} on ${paths.join(", ")}`);
  const verdicts = formatTable(evaluation.checks.map(describeCheck));
  await emit(evaluation, flags, () => scoresTable(evaluation) + (verdicts && `\n${verdicts}`));
  for (const { table } of files) for (const text of table.notes) note(text);
  warn(evaluation.warnings);
  if (evaluation.passed) return;
  if (flags.json === "-") note(verdicts.trimEnd());
  process.exitCode = 1;
}
