import { extname } from "node:path";
import { InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import type { Table } from "../../data/table.js";
import { csvLine, jsonLine } from "../../data/write-rows.js";
import { wantedColumns } from "../../datasets/table/states.js";
import { Predictor } from "../../eval/predict.js";
import { Engine } from "../../models/engine.js";
import type { EngineOptions } from "../../models/runtime.js";
import { writeAtomically } from "../../node/write.js";
import { type DataFlags, openFiles } from "../flags/data-options.js";
import { note, print, warn } from "../print/output.js";

interface PredictFlags extends DataFlags, EngineOptions {
  out?: string;
}

/** A separator, or JSONL. Without a name to go by, the output is like the input. */
function formatFor(out: string, table: Table): string {
  const extension = extname(out).toLowerCase();
  if ([".xlsx", ".xls", ".parquet", ".json"].includes(extension)) {
    throw new InputError(`predict does not write ${extension} files. Name a .csv, .tsv or .jsonl file.`);
  }
  if (extension === ".csv") return table.separator === ";" ? ";" : ",";
  if (extension === ".tsv") return "\t";
  const isLines = extension === ".jsonl" || extension === ".ndjson" || (table.unit === "line" && !table.hasHeader);
  return isLines ? "jsonl" : (table.separator ?? ",");
}

async function* labelledLines(table: Table, predictor: Predictor, format: string): AsyncGenerator<string> {
  const { kept, added } = predictor;
  const columns = [...kept.map((index) => table.columns[index]), ...added];
  if (format !== "jsonl") yield csvLine(columns, format);
  for await (const rows of table.rows()) {
    const lines = rows.map((row) => {
      const values = predictor.predict(row);
      const cells = [...kept.map((index) => row.cells[index]), ...values];
      if (format !== "jsonl") return csvLine(cells, format);
      // A line of JSON keeps its own text, and so its nesting and its large integers.
      const extendable = row.json !== undefined && kept.length === table.columns.length && row.cells.length > 0;
      return extendable
        ? `${row.json?.trim().slice(0, -1)},${jsonLine(added, values).slice(1)}`
        : jsonLine(columns, cells);
    });
    yield lines.join("");
  }
}

export async function predictCommand(model: string, path: string, flags: PredictFlags): Promise<void> {
  const { out = "-", abstainBelow, exitThreshold, truncate } = flags;
  const engine = await Engine.load(model, { abstainBelow, exitThreshold, truncate });
  const [{ table }] = await openFiles([path], wantedColumns(engine.runtime.model.definition), flags);
  const format = formatFor(out, table);
  const predictor = await Predictor.open(engine, table, flags);
  const lines = labelledLines(table, predictor, format);
  if (out === "-") for await (const piece of lines) await print(piece);
  else await writeAtomically(out, lines);
  for (const text of table.notes) note(text);
  warn(predictor.warnings);
  note(`Labelled ${count(predictor.rows)} rows, and abstained in ${count(predictor.abstentions)}.`);
}
