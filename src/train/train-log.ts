import { InputError, show } from "../base/errors.js";
import { type LocatedRecord, type LogOptions, LogReader } from "../data/log.js";
import type { DataFile } from "../data/open.js";
import { memoryTable } from "../data/table.js";
import { readRecords, type TableRecordsOptions, tableRecords } from "../datasets/records/table-records.js";
import { Renamer } from "../datasets/rename.js";
import { type Corrections, correctionsFile } from "./corrections.js";
import type { Trained } from "./run.js";
import type { RecordsSummary } from "./supervised/summary.js";
import { type SupervisedOptions, trainLocatedRecords } from "./train-rows.js";
import { joinWordings } from "./wordings.js";

type Lines = Iterable<string> | AsyncIterable<string>;

export interface TrainLogOptions extends SupervisedOptions, LogOptions, TableRecordsOptions {
  /** The lines of a log to choose the fit, calibrate and measure on. The model is not fitted on them. */
  validation?: Lines;
  /** Bodies of `/v1/feedback`, or rows, whose labels outrank all others for their states. They set no threshold. */
  corrections?: Corrections;
  /** More labelled rows, with a column for a question's id and one for each field of the states. */
  rows?: Iterable<object>;
}

/** Logs or decision records, with any tables that answer their questions. */
export interface RecordFiles {
  files: readonly DataFile[];
  corrections?: DataFile;
  validation?: DataFile;
}

/** Trains on the records of the files, and warns of what it left out. */
export async function trainRecordFiles(
  { files, corrections, validation }: RecordFiles,
  options: SupervisedOptions & LogOptions & TableRecordsOptions,
): Promise<Trained<RecordsSummary>> {
  const logs = new LogReader(options);
  const renamer = new Renamer(options);
  const read = new Map<DataFile | undefined, LocatedRecord[]>();
  const recordsOf = (own: readonly (DataFile | undefined)[]) => own.flatMap((file) => read.get(file) ?? []);
  const all = [...files, corrections, validation].filter((file) => file !== undefined);
  for (const file of all) read.set(file, renamer.records(await readRecords(file, logs, file === corrections)));
  const known = recordsOf([corrections, ...files]);
  logs.finish(known.length);
  const isModelLabelled = recordsOf(validation ? [validation] : files).some(({ logged }) => logged);
  for (const file of all.filter(({ records }) => !records))
    read.set(file, await tableRecords(file.table, known, options, file === corrections, renamer));
  const notes = await joinWordings(recordsOf(all), options);
  const heldOut = validation && recordsOf([validation]);
  const trained = await trainLocatedRecords(recordsOf([...files, corrections]), heldOut, options, renamer);
  if (notes.length > 0) trained.summary.advice = [...notes, ...(trained.summary.advice ?? [])];
  trained.summary.warnings.unshift(...logs.omissions.warnings());
  if (isModelLabelled) trained.summary.model_labelled = true;
  return trained;
}

function logFile(name: string, lines: Lines): DataFile {
  async function* pieces(): AsyncGenerator<string> {
    for await (const line of typeof lines === "string" ? [lines] : lines) {
      if (typeof line !== "string") throw new InputError(`a line of a log must be text, but this is ${show(line)}.`);
      yield `${line}\n`;
    }
  }
  return { table: memoryTable(name, []), records: (logs) => logs.read(name, pieces()) };
}

/** Trains one model for every question in a server's log, given as its lines. With `corrections` it may have none. */
export async function trainLog(
  lines: Lines,
  { validation, corrections, rows, ...options }: TrainLogOptions = {},
): Promise<Trained<RecordsSummary>> {
  const files = [logFile("the log", lines), ...(rows ? [{ table: memoryTable("the rows", rows) }] : [])];
  const heldOut = validation === undefined ? undefined : logFile("the validation log", validation);
  return trainRecordFiles({ files, corrections: await correctionsFile(corrections), validation: heldOut }, options);
}
