import { InputError, listNames } from "../../base/errors.js";
import { count } from "../../base/format.js";
import type { Inferred } from "../../datasets/table/dataset.js";
import { comparisonName } from "../../inputs/comparisons.js";
import { type Questions, renderQuestions } from "../../schema/question.js";
import type { ZeroShotSummary } from "../../train/encoder/zero-shot.js";
import type { Progress, Trained } from "../../train/run.js";
import type { RecordsSummary } from "../../train/supervised/summary.js";
import { type RecordFiles, trainRecordFiles } from "../../train/train-log.js";
import { NO_GAIN, type RowsSummary, trainQuestions, trainTables } from "../../train/train-rows.js";
import { openFiles, readQuestions } from "../flags/data-options.js";
import { commaList, flagNamed } from "../flags/parsers.js";
import { type FileFlags, TABLE_FLAGS, tableOptions } from "../flags/table-options.js";
import { inferredTable } from "../print/inferred-table.js";
import { withProgress } from "../print/progress.js";
import { scoresTable, targetNotes } from "../print/scores-table.js";

async function train(
  { files, validation, corrections }: RecordFiles,
  flags: FileFlags,
  questions: Questions | undefined,
  show: (progress: Progress) => void,
): Promise<Trained<RecordsSummary>> {
  const sources = files.length === 0 && corrections ? [corrections] : files;
  const recorded = sources.filter(({ records }) => records);
  // With a label column, logs alone are tables like any other.
  const namesColumns = flags.label !== undefined || questions !== undefined;
  const isRecorded = namesColumns ? recorded.length > 0 && recorded.length < sources.length : recorded.length > 0;
  if (isRecorded) {
    const allowed = recorded.every(({ isLog }) => isLog) ? ["inputs", "ignore"] : [];
    const stray = TABLE_FLAGS.find((flag) => flags[flag] !== undefined && !allowed.includes(flag));
    if (stray)
      throw new InputError(
        `decision records and logs bring their own questions and inputs, so ${flagNamed(stray)} does not apply. Leave it out.`,
      );
    const [inputs, ignore, reveal] = [flags.inputs, flags.ignore, flags.reveal].map((own) => own?.flatMap(commaList));
    show({ stage: "reading the records", fraction: 0 });
    return trainRecordFiles({ files, validation, corrections }, { ...flags, inputs, ignore, reveal, onProgress: show });
  }
  const tables = files.map(({ table }) => table);
  const beside = async (path: string | undefined) =>
    (await openFiles(path === undefined ? [] : [path], sources[0].table.columns, flags))[0]?.table;
  const onInferred = (inferred: Inferred): void =>
    show({ stage: "reading the rows", fraction: 0.05, note: inferredTable(inferred) });
  const sideTables = {
    outOfScope: await beside(flags.outOfScope),
    unlabelled: await beside(flags.unlabelled),
    validation: validation?.table,
    corrections,
  };
  return trainTables(tables, sideTables, { ...tableOptions(flags, sources, questions), onProgress: show, onInferred });
}

/** The columns were shown before the fit, so this names only those that the fit left out. Records' pairs were not. */
function columnNotes({ inferred, compared }: RecordsSummary & Partial<RowsSummary>): string {
  if (compared && !inferred) return `Compared ${listNames(compared.map(comparisonName))}.\n`;
  const names = inferred?.left_out.filter(({ reason }) => reason === NO_GAIN).map(({ name }) => name) ?? [];
  if (names.length === 0) return "";
  const subject = names.length === 1 ? "it does" : "they do";
  return `Left out ${listNames(names, 20)}: ${subject} not help to predict held-out rows. To choose the columns yourself, pass --inputs.\n`;
}

async function trainOnNoRows(
  questions: Questions,
  flags: FileFlags,
): Promise<Trained<ZeroShotSummary> & { table: string }> {
  const needRows = [
    ...TABLE_FLAGS,
    "label",
    "rename",
    "validation",
    "fineTune",
    "distill",
    "report",
    "targetAccuracy",
    "unknownShare",
    "minRecall",
    "split",
    "compare",
    "time",
  ] as const;
  const stray = needRows.find((flag) => flag !== "questions" && flags[flag] !== undefined);
  if (stray) throw new InputError(`${flagNamed(stray)} needs labelled rows. Give a table, or leave it out.`);
  const trained = await withProgress((onProgress) => trainQuestions(questions, { ...flags, onProgress }));
  return { ...trained, table: "Made a model from the options' names and descriptions, with no rows.\n" };
}

export async function trainOnFiles(
  paths: string[],
  flags: FileFlags,
): Promise<Trained<RecordsSummary | ZeroShotSummary> & { table: string }> {
  const questions = flags.questions === undefined ? undefined : await readQuestions(flags.questions);
  if (paths.length === 0 && flags.corrections === undefined) return trainOnNoRows(questions as Questions, flags);
  const named = [flags.label, flags.multi, flags.inputs, flags.ignore].flatMap((texts = []) => [
    ...texts,
    ...texts.flatMap(commaList),
  ]);
  if (questions) named.push(...renderQuestions(questions).map(({ id }) => id));
  const files = await openFiles(paths, named, flags);
  const open = async (path?: string) => (await openFiles(path === undefined ? [] : [path], named, flags)).at(0);
  const [validation, corrections] = [await open(flags.validation), await open(flags.corrections)];
  const trained = await withProgress((show) => train({ files, validation, corrections }, flags, questions, show));
  const { summary } = trained;
  return {
    ...trained,
    table: `${columnNotes(summary)}Trained on ${count(summary.trained_rows)} rows. ${summary.split_reason}\nFrom ${summary.measured_on}:\n\n${scoresTable(summary)}${targetNotes(summary)}${(summary.advice ?? []).map((line) => `${line}\n`).join("")}`,
  };
}
