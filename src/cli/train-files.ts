import { InputError, listNames } from "../base/errors.js";
import { count } from "../base/format.js";
import { LogReader } from "../data/log.js";
import type { DataFile, PlacedRecord } from "../data/open.js";
import { columnOf } from "../data/table.js";
import type { Progress, Trained } from "../train/run.js";
import type { RecordsSummary } from "../train/supervised.js";
import type { Inferred } from "../train/table-dataset.js";
import { trainWithLogs } from "../train/train-log.js";
import { type TrainRecordsOptions, type TrainRowsOptions, trainTables } from "../train/train-rows.js";
import { commaList } from "./arguments.js";
import { type DataFlags, openFiles } from "./data-flags.js";
import { formatTable } from "./output.js";
import { withProgress } from "./progress.js";
import { checkReportFlag, type ReportFlag, scoresTable, writeReport } from "./scores-table.js";
import type { Outcome } from "./train.js";

/** Each list holds the values of a flag that may be repeated. */
export interface FileFlags extends TrainRecordsOptions, DataFlags, ReportFlag, Pick<TrainRowsOptions, "group"> {
  out: string;
  label?: string[];
  multi?: string[];
  inputs?: string[];
  ignore?: string[];
  type?: string[];
  question?: string[];
  levels?: string[];
  true?: string[];
  kind?: TrainRowsOptions["kinds"];
  outOfScope?: string;
}

const TABLE_FLAGS = [
  "multi",
  "inputs",
  "ignore",
  "type",
  "question",
  "levels",
  "true",
  "kind",
  "group",
  "outOfScope",
] as const;

/** `VALUE` for every label column, or `COLUMN=VALUE` for one. */
function perColumn<Value>(
  texts: string[] | undefined,
  columns: string[],
  parse: (text: string) => Value,
): Record<string, Value> | undefined {
  if (!texts) return undefined;
  const settings = texts.map((text) => {
    const column = columns[columnOf({ columns }, text.slice(0, Math.max(0, text.indexOf("="))))];
    return column === undefined
      ? { named: false, to: columns, text }
      : { named: true, to: [column], text: text.slice(text.indexOf("=") + 1) };
  });
  settings.sort((first, second) => Number(first.named) - Number(second.named));
  return Object.fromEntries(settings.flatMap(({ to, text }) => to.map((column) => [column, parse(text)])));
}

function tableOptions(flags: FileFlags, files: readonly DataFile[]): Omit<TrainRowsOptions, "outOfScope"> {
  // A comma parts names, unless a column has it in its own.
  const names = (texts?: string[]): string[] | undefined =>
    texts?.flatMap((text) => (files.some(({ table }) => columnOf(table, text) >= 0) ? [text] : commaList(text)));
  const label = names(flags.label) ?? [];
  return {
    ...flags,
    label,
    multi: names(flags.multi),
    inputs: names(flags.inputs),
    ignore: names(flags.ignore),
    kinds: flags.kind,
    type: perColumn(flags.type, label, (text) => text as "choice"),
    question: perColumn(flags.question, label, String),
    levels: perColumn(flags.levels, label, commaList),
    trueValue: perColumn(flags.true, label, String),
  };
}

function describeInferred({ inputs, left_out, questions, skipped, notes }: Inferred): string {
  const optionsOf = ({ type, values }: Inferred["questions"][number]): string => {
    if (type === "noul") return values[1] === "true" ? "true or false" : `true is ${listNames([values[1]])}`;
    return type === "score" ? `levels ${listNames(values)}` : `${values.length} options: ${listNames(values, 6)}`;
  };
  return formatTable([
    ...inputs.map(({ name, kind }) => ["input", name, kind]),
    ...left_out.map(({ name, reason }) => ["left out", name, reason]),
    ...questions.map((question) => [
      "question",
      question.id,
      `${question.type}, ${optionsOf(question)}${question.reason && ` (${question.reason})`}`,
    ]),
    ...skipped.map(({ reason, rows, first }) => [
      "skipped",
      `${count(rows)} ${rows > 1 ? "rows" : "row"}`,
      `${reason} (${rows > 1 ? "the first is " : ""}${first})`,
    ]),
    ...notes.map((text) => ["note", "", text]),
  ]).trimEnd();
}

async function readRecords(files: readonly DataFile[], logs: LogReader): Promise<PlacedRecord[]> {
  const batches: PlacedRecord[][] = [];
  for (const { table, records } of files) {
    if (!records)
      throw new InputError(
        `${table.name} does not hold decision records or a log, as the other files do. Train on tables apart.`,
      );
    for await (const batch of records(logs)) batches.push(batch);
  }
  return batches.flat();
}

async function train(
  files: readonly DataFile[],
  flags: FileFlags,
  show: (progress: Progress) => void,
): Promise<Trained<RecordsSummary>> {
  if (flags.label === undefined && files.some(({ records }) => records)) {
    const allowed = files.every(({ isLog }) => isLog) ? ["inputs", "ignore"] : [];
    const stray = TABLE_FLAGS.find((flag) => flags[flag] !== undefined && !allowed.includes(flag));
    if (stray)
      throw new InputError(
        `decision records and logs bring their own questions and inputs, so the flag for ${stray} does not apply. Leave it out.`,
      );
    const logs = new LogReader({ inputs: flags.inputs?.flatMap(commaList), ignore: flags.ignore?.flatMap(commaList) });
    show({ stage: "reading the records", fraction: 0 });
    return trainWithLogs(await readRecords(files, logs), logs, { ...flags, onProgress: show });
  }
  const tables = files.map(({ table }) => table);
  const [outOfScope] = await openFiles(
    flags.outOfScope === undefined ? [] : [flags.outOfScope],
    tables[0].columns,
    flags,
  );
  const onInferred = (inferred: Inferred): void =>
    show({ stage: "reading the rows", fraction: 0.05, note: describeInferred(inferred) });
  return trainTables(tables, outOfScope?.table, { ...tableOptions(flags, files), onProgress: show, onInferred });
}

export async function trainOnFiles(paths: string[], flags: FileFlags): Promise<Outcome> {
  await checkReportFlag(flags, [...paths, flags.out]);
  const named = [flags.label, flags.multi, flags.inputs, flags.ignore].flatMap((texts = []) => [
    ...texts,
    ...texts.flatMap(commaList),
  ]);
  const files = await openFiles(paths, named, flags);
  const trained = await withProgress((show) => train(files, flags, show));
  const { summary } = trained;
  await writeReport(flags, summary, flags.out);
  return {
    ...trained,
    table: `Trained on ${count(summary.trained_rows)} rows. From ${summary.measured_on}:\n\n${scoresTable(summary)}`,
  };
}
