import { wantedColumns } from "../../datasets/table/states.js";
import { type EvaluateRowsOptions, evaluateFiles } from "../../eval/evaluate.js";
import type { Evaluator } from "../../eval/evaluator.js";
import { type Check, type Comparison, checkBound, compareWithBaseline } from "../../eval/gates.js";
import { Engine } from "../../models/engine.js";
import type { EngineOptions } from "../../models/runtime.js";
import { type DataFlags, openFiles } from "../flags/data-options.js";
import { checkJsonFlag, emit, formatTable, type JsonFlag, note, warn } from "../print/output.js";
import { checkReportFlag, type ReportFlag, writeReport } from "../print/report.js";
import { scoresTable } from "../print/scores-table.js";

interface EvalFlags extends DataFlags, EvaluateRowsOptions, EngineOptions, ReportFlag, JsonFlag {
  min?: Record<string, number>;
  max?: Record<string, number>;
  baseline?: string;
}

function describeCheck(check: Check | Comparison): string[] {
  const [value, limit] = [check.value, check.limit].map((figure) =>
    figure === null ? "none" : String(Number(figure.toFixed(4))),
  );
  const rows = "lost" in check ? ` (${check.gained} rows gained, ${check.lost} lost)` : "";
  return [check.passed ? "passed" : "FAILED", check.question, `${check.check} ${limit}: it is ${value}${rows}`];
}

export async function evalCommand(model: string, paths: string[], flags: EvalFlags): Promise<void> {
  const inputs = [model, ...paths, flags.baseline ?? model];
  await checkJsonFlag(flags, inputs);
  await checkReportFlag(flags, inputs);
  const { abstainBelow, exitThreshold, truncate } = flags;
  const engine = await Engine.load(model, { abstainBelow, exitThreshold, truncate });
  const baseline = flags.baseline === undefined ? undefined : await Engine.load(flags.baseline, { truncate });
  const wanted = [...wantedColumns(engine.runtime.model.definition), flags.label ?? []].flat();
  const files = await openFiles(paths, wanted, flags);
  const evaluator: Evaluator = await evaluateFiles(engine, files, flags);
  const evaluation = evaluator.evaluation();
  const checks = [
    ...(["min", "max"] as const).flatMap((side) =>
      Object.entries(flags[side] ?? {}).flatMap(([name, limit]) => checkBound(evaluation, side, name, limit)),
    ),
    ...(baseline ? compareWithBaseline(evaluator, await evaluateFiles(baseline, files, flags)) : []),
  ];
  await writeReport(flags, evaluation, `${model} on ${paths.join(", ")}`);
  const verdicts = formatTable(checks.map(describeCheck));
  await emit({ ...evaluation, checks }, flags, () => scoresTable(evaluation) + (verdicts && `\n${verdicts}`));
  for (const { table } of files) for (const text of table.notes) note(text);
  warn(evaluation.warnings);
  if (checks.every(({ passed }) => passed)) return;
  if (flags.json === "-") note(verdicts.trimEnd());
  process.exitCode = 1;
}
