// A table from a file that someone picked in a page. The readers are the command line's own.

import { allOf } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { fileSource, type RawFile } from "../data/file-source.js";
import { LogReader } from "../data/log.js";
import type { DataFile } from "../data/open.js";
import { cellText } from "../data/profile.js";
import { columnOf, type FileSource, memoryTable, type Row, type Table } from "../data/table.js";
import { withItemsApart } from "../datasets/records/items.js";
import { readRecords } from "../datasets/records/table-records.js";
import { feedbackTable } from "../datasets/table/chosen.js";
import { asList, type Inferred, type TableOptions, tableDataset } from "../datasets/table/dataset.js";
import { wantedColumns } from "../datasets/table/states.js";
import { type CheckedEvaluation, type EvaluateRowsOptions, evaluateFiles } from "../eval/evaluate.js";
import { type Predictions, type PredictRowsOptions, predictTable } from "../eval/predict.js";
import type { Engine } from "../models/engine.js";
import type { Trained } from "../train/run.js";
import type { RecordsSummary } from "../train/supervised/summary.js";
import { trainRecordFiles } from "../train/train-log.js";
import { type RowsSummary, type SupervisedOptions, type TrainRowsOptions, trainTables } from "../train/train-rows.js";
import { type GivenLabels, withLabels } from "./given-labels.js";
import { type NextRows, type NextRowsOptions, nextRows, type ShownRow, showRow } from "./next-rows.js";
import { listSheets } from "./sheets.js";
import { type CsvOptions, writeCsv } from "./write-csv.js";

export interface OpenTableOptions {
  /** Of a text file. The default is UTF-8. */
  encoding?: string;
  /** Of a workbook. The default is the one with the most cells. */
  sheet?: string;
  /** Whether a text file or a sheet has a header. By default its first rows settle that. */
  header?: boolean;
  /** Labels that were given outside the file. `infer`, `train`, `evaluate`, `pick` and `toCsv` see them as a column. */
  labels?: GivenLabels;
}

interface Preview {
  columns: string[];
  rowCount: number;
  /** Up to 100 rows, with a text for each column. */
  firstRows: string[][];
  /** For each column, its first 256 different texts. */
  values: string[][];
}

export interface OpenedTable extends Preview {
  /** A workbook's sheets, and the one that was read. Any other file has none. */
  sheets: string[];
  sheet?: string;
  /** Whether it was read with a header. JSON and Parquet name their columns in other ways. */
  header?: boolean;
  /** Only for a log or decision records: their states and answers, and training on the questions that they bring. */
  requests?: Preview & { train(options: SupervisedOptions): Promise<Trained<RecordsSummary>> };
  /** What `train` would make of the columns, before the fit leaves out those that do not help. */
  infer(options: TableOptions): Promise<Inferred & { warnings: string[] }>;
  /** Trains as `skycmd train` does on this file. Messages name its lines. */
  train(options: Omit<TrainRowsOptions, "outOfScope" | "unlabelled">): Promise<Trained<RowsSummary>>;
  /** Scores a model as `skycmd eval` does. */
  evaluate(engine: Engine, options?: EvaluateRowsOptions): Promise<CheckedEvaluation>;
  /** Yields the rows with the columns that `skycmd predict` adds. */
  predict(engine: Engine, options?: PredictRowsOptions): AsyncGenerator<Record<string, unknown> & Predictions>;
  /** The rows that are most worth labelling, as `skycmd pick` chooses them. */
  pick(options: NextRowsOptions): Promise<NextRows>;
  /** The rows of these numbers, as `pick` gives them. */
  rows(numbers: readonly number[]): Promise<ShownRow[]>;
  /** Every row with its values as the file has them, in the order of `columns`. */
  cells(): Promise<Pick<Row, "number" | "cells">[]>;
  /** Every row as CSV, with the given labels. A cell that a spreadsheet would run as a formula gets a leading `'`. */
  toCsv(options?: CsvOptions): Promise<string>;
}

const FIRST_ROWS = 100;
/** One more than a choice can have. */
const MAX_VALUES = 256;

function rawFile(file: File): RawFile {
  const refuse = (cause: unknown): never => {
    throw new InputError(
      `${file.name} can no longer be read: it has changed or moved since it was picked. Pick it again.`,
      { cause },
    );
  };
  return {
    name: file.name,
    size: file.size,
    async *chunks() {
      // Safari cannot iterate a stream.
      const reader = file.stream().getReader();
      const next = () => reader.read().catch(refuse);
      for (let chunk = await next(); !chunk.done; chunk = await next()) yield chunk.value;
    },
  };
}

async function preview(table: Table): Promise<Preview> {
  const first: Row[] = [];
  const values: Set<string>[] = [];
  let rowCount = 0;
  for await (const batch of table.rows()) {
    first.push(...batch.slice(0, FIRST_ROWS - first.length));
    rowCount += batch.length;
    for (const index of table.columns.keys()) {
      values[index] ??= new Set();
      for (let row = 0; row < batch.length && values[index].size < MAX_VALUES; row++) {
        const text = cellText(batch[row].cells[index]);
        if (text !== undefined) values[index].add(text);
      }
    }
  }
  return {
    columns: [...table.columns],
    rowCount,
    firstRows: first.map(({ cells }) => table.columns.map((_, index) => cellText(cells[index]) ?? "")),
    values: values.map((own) => [...own]),
  };
}

async function requestsIn(file: DataFile): Promise<OpenedTable["requests"]> {
  const logs = new LogReader();
  const { located } = withItemsApart(await readRecords(file, logs));
  logs.finish(located.length);
  const shown = await preview(feedbackTable(file.table.name, located));
  return { ...shown, train: (options) => trainRecordFiles({ files: [file] }, options) };
}

const namedIn = ({ label, multi, inputs, ignore }: TableOptions): string[] =>
  [label, multi, inputs, ignore].flatMap(asList);

/** Reads a CSV, TSV, xlsx, JSON, JSONL or Parquet file, so that its columns can be shown before a label is picked. */
export async function openTable(file: File, settings: OpenTableOptions = {}): Promise<OpenedTable> {
  const { encoding, sheet, header, labels } = settings;
  if (!(file instanceof File)) throw new InputError(`a table to open must be a File, but this is ${show(file)}.`);
  // The parsers are large, and a page that trains on games or on rows in memory needs none of them.
  const { openData } = await import("../data/open.js");
  const source = (): FileSource => fileSource(rawFile(file), encoding);
  const read = (wanted: string[], title?: string): Promise<DataFile> =>
    openData(source(), { wanted, header, sheet: title });
  const opened = await read([], sheet);
  const { sheets, fullest } = await listSheets(source());
  const shownSheet = sheet ?? fullest;
  // What only looks like requests may still be a table, and a log with a torn line is no table.
  const requests = opened.records && (await requestsIn(opened).catch(() => undefined));
  const { table: first } = sheet === undefined && sheets.length > 1 ? await read([], fullest) : opened;
  const shown = await preview(first).catch((error) => requests ?? Promise.reject(error));
  if (shown.rowCount === 0) {
    const where = sheets.length > 1 ? `the sheet ${show(shownSheet)} of ${file.name}` : file.name;
    throw new InputError(`${where} has no rows. Give a table with a header and some rows under it.`);
  }

  // The sheet that was shown is the one that is used, unless only another can have the columns.
  const open = (wanted: string[]): Promise<DataFile> =>
    read(wanted, labels || wanted.every((name) => columnOf(shown, name) >= 0) ? shownSheet : sheet);
  const openLabelled = async (wanted: string[]): Promise<DataFile> =>
    labels ? { table: withLabels((await open([])).table, labels) } : open(wanted);
  return {
    ...shown,
    requests,
    sheets,
    sheet: shownSheet,
    header: opened.table.allRows && (header ?? !shown.columns.every((name) => /^column \d+$/.test(name))),
    async infer(options) {
      const context = { seed: 1, warnings: [], readsEveryField: false, compare: options.compare };
      const { inferred } = await tableDataset(context, [(await openLabelled(namedIn(options))).table], options);
      return { ...inferred, warnings: context.warnings };
    },
    async train({ validation, ...options }) {
      const { table } = await openLabelled(namedIn(options));
      const sideTables = { validation: validation && memoryTable("the validation rows", validation) };
      return trainTables([table], sideTables, options);
    },
    async evaluate(engine, options = {}) {
      const wanted = [...wantedColumns(engine.runtime.model.definition), ...asList(options.label)];
      return evaluateFiles(engine, [await openLabelled(wanted)], options);
    },
    async *predict(engine, options = {}) {
      yield* predictTable(engine, (await open(wantedColumns(engine.runtime.model.definition))).table, options);
    },
    pick: async (options) => nextRows((await openLabelled([])).table, options),
    async rows(numbers) {
      const [wanted, { table }] = [new Set(numbers), await open([])];
      const found: ShownRow[] = [];
      for await (const batch of table.rows())
        for (const row of batch) if (wanted.has(row.number)) found.push(showRow(table.columns, row));
      return found;
    },
    cells: async () => allOf((await open([])).table.rows()),
    async toCsv(options = {}) {
      const wanted = options.engine ? wantedColumns(options.engine.runtime.model.definition) : [];
      return writeCsv((await open(wanted)).table, labels, options);
    },
  };
}
