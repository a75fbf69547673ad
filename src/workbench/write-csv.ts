// An opened table as a CSV file again, with a person's labels or a model's answers.
import { allOf } from "../base/collections.js";
import { InputError } from "../base/errors.js";
import type { Cell, Row, Table } from "../data/table.js";
import { csvWriter } from "../data/write-rows.js";
import { type PredictedRow, Predictor, type PredictRowsOptions } from "../eval/predict.js";
import type { Engine } from "../models/engine.js";
import { type ChoiceQuestion, choice, type RenderedQuestion, renderQuestion } from "../schema/question.js";
import { addedBy, type GivenLabels, labelCells, replacedBy } from "./given-labels.js";

export interface CsvOptions extends PredictRowsOptions {
  /** Adds the columns of `skycmd predict`. */
  engine?: Engine;
  /** The options that a row offers to an open choice. Its cells are in the order of `columns`. */
  offer?(cells: readonly Cell[], columns: readonly string[]): ChoiceQuestion["criteria"];
}

/** The text is for a UTF-8 file. Without a byte-order mark, Excel would take that for a local encoding. */
export async function writeCsv(
  table: Table,
  labels: GivenLabels | undefined,
  { engine, offer, ...options }: CsvOptions,
): Promise<string> {
  if (offer && options.probabilities)
    throw new InputError('give "offer" or "probabilities", as options then differ by row.');
  const reword =
    offer &&
    (({ id, instructions }: RenderedQuestion, { cells }: Row) =>
      renderQuestion(id, choice(instructions, offer(cells, table.columns))));
  const predictor = engine && new Predictor(engine, options, reword);
  const rows: PredictedRow[] = predictor
    ? await allOf(predictor.predict(table))
    : (await allOf(table.allRows?.() ?? table.rows())).map((row) => ({ row, values: [] }));

  const { style, header, separator } = table;
  const added = [...(labels ? addedBy(labels) : []), ...(predictor?.added ?? [])];
  // One column shows no separator.
  const writer = csvWriter(table, added, { ...style, separator: (header?.length !== 1 && separator) || "," });
  const lines = rows.map(({ row, values }) =>
    writer.row(row, labels ? [...labelCells(labels, replacedBy(labels, table), row), ...values] : values),
  );
  const isBareUtf8 = separator !== undefined && style?.encoding === "utf-8" && !style.bom;
  return (isBareUtf8 ? "" : "\ufeff") + writer.start() + lines.join("");
}
