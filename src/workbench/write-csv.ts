// An opened table as a CSV file again, with a person's labels or a model's answers.
import { allOf } from "../base/collections.js";
import type { Table } from "../data/table.js";
import { csvWriter } from "../data/write-rows.js";
import { type PredictedRow, Predictor, type PredictRowsOptions } from "../eval/predict.js";
import type { Engine } from "../models/engine.js";
import { type GivenLabels, labelOf } from "./given-labels.js";

export interface CsvOptions extends PredictRowsOptions {
  /** Adds the columns of `skycmd predict`. */
  engine?: Engine;
}

/** The text is for a UTF-8 file. Without a byte-order mark, Excel would take that for a local encoding. */
export async function writeCsv(
  table: Table,
  labels: GivenLabels | undefined,
  { engine, ...options }: CsvOptions,
): Promise<string> {
  const predictor = engine && new Predictor(engine, options);
  const rows: PredictedRow[] = predictor
    ? await allOf(predictor.predict(table))
    : (await allOf(table.allRows?.() ?? table.rows())).map((row) => ({ row, values: [] }));

  const { style, header, separator } = table;
  const added = [...(labels ? [labels.column] : []), ...(predictor?.added ?? [])];
  // One column shows no separator.
  const writer = csvWriter(table, added, { ...style, separator: (header?.length !== 1 && separator) || "," });
  const lines = rows.map(({ row, values }) =>
    writer.row(row, labels ? [labelOf(table, labels, row), ...values] : values),
  );
  const isBareUtf8 = separator !== undefined && style?.encoding === "utf-8" && !style.bom;
  return (isBareUtf8 ? "" : "\ufeff") + writer.start() + lines.join("");
}
