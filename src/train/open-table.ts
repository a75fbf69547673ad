// A table from a file that someone picked in a page. The readers are the command line's own.

import { InputError, show } from "../base/errors.js";
import { fileSource, type RawFile } from "../data/file-source.js";
import type { DataFile } from "../data/open.js";
import { cellText } from "../data/profile.js";
import { memoryTable, type Row } from "../data/table.js";
import { asList } from "../datasets/table/dataset.js";
import { wantedColumns } from "../datasets/table/states.js";
import { type CheckedEvaluation, type EvaluateRowsOptions, evaluateFiles } from "../eval/evaluate.js";
import { type Predictions, type PredictRowsOptions, predictTable } from "../eval/predict.js";
import type { Engine } from "../models/engine.js";
import type { Trained } from "./run.js";
import { type RowsSummary, type TrainRowsOptions, trainTables } from "./train-rows.js";

export interface OpenTableOptions {
  /** Of a text file. The default is UTF-8. */
  encoding?: string;
  /** Of a workbook. The default is the one whose header fits best. */
  sheet?: string;
}

export interface OpenedTable {
  columns: string[];
  rowCount: number;
  /** Up to 100 rows, with a text for each column. */
  firstRows: string[][];
  /** Trains as `skycmd train` does on this file. Messages name its lines. */
  train(options: Omit<TrainRowsOptions, "outOfScope" | "unlabelled">): Promise<Trained<RowsSummary>>;
  /** Scores a model as `skycmd eval` does. */
  evaluate(engine: Engine, options?: EvaluateRowsOptions): Promise<CheckedEvaluation>;
  /** Yields the rows with the columns that `skycmd predict` adds. */
  predict(engine: Engine, options?: PredictRowsOptions): AsyncGenerator<Record<string, unknown> & Predictions>;
}

const FIRST_ROWS = 100;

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

/** Reads a CSV, TSV, xlsx, JSON, JSONL or Parquet file, so that its columns can be shown before a label is picked. */
export async function openTable(file: File, { encoding, sheet }: OpenTableOptions = {}): Promise<OpenedTable> {
  if (!(file instanceof File)) throw new InputError(`a table to open must be a File, but this is ${show(file)}.`);
  // The parsers are large, and a page that trains on games or on rows in memory needs none of them.
  const { openData } = await import("../data/open.js");
  const open = (wanted: string[]): Promise<DataFile> =>
    openData(fileSource(rawFile(file), encoding), { wanted, sheet });
  const { table } = await open([]);
  const first: Row[] = [];
  let rowCount = 0;
  for await (const batch of table.rows()) {
    first.push(...batch.slice(0, FIRST_ROWS - first.length));
    rowCount += batch.length;
  }
  if (rowCount === 0)
    throw new InputError(`${file.name} has no rows. Give a table with a header and some rows under it.`);
  return {
    columns: [...table.columns],
    rowCount,
    firstRows: first.map(({ cells }) => table.columns.map((_, index) => cellText(cells[index]) ?? "")),
    async train({ validation, ...options }) {
      const named = [options.label, options.multi, options.inputs, options.ignore].flatMap(asList);
      return trainTables(
        [(await open(named)).table],
        { validation: validation && memoryTable("the validation rows", validation) },
        options,
      );
    },
    async evaluate(engine, options = {}) {
      const wanted = [...wantedColumns(engine.runtime.model.definition), ...asList(options.label)];
      return evaluateFiles(engine, [await open(wanted)], options);
    },
    async *predict(engine, options = {}) {
      yield* predictTable(engine, (await open(wantedColumns(engine.runtime.model.definition))).table, options);
    },
  };
}
