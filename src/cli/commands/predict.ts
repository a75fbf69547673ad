import { extname } from "node:path";
import { InputError, show } from "../../base/errors.js";
import { count } from "../../base/format.js";
import type { Table, TextStyle } from "../../data/table.js";
import { csvWriter, jsonWriter, type RowWriter } from "../../data/write-rows.js";
import { wantedColumns } from "../../datasets/table/states.js";
import { Predictor, type PredictRowsOptions } from "../../eval/predict.js";
import { Engine } from "../../models/engine.js";
import type { EngineOptions } from "../../models/runtime.js";
import { STDOUT, writeToDescriptor } from "../../node/streams.js";
import { writeAtomically } from "../../node/write.js";
import { type DataFlags, openFiles } from "../flags/data-options.js";
import { note, warn } from "../print/output.js";

interface PredictFlags extends DataFlags, EngineOptions, Pick<PredictRowsOptions, "probabilities"> {
  out?: string;
  escapeFormulas: boolean;
}

/** A separator, "json" or "jsonl". Without a name to go by, the output is like the input. */
function formatFor(out: string, table: Table): string {
  const extension = extname(out).toLowerCase();
  if ([".xlsx", ".xls", ".parquet", ".gz"].includes(extension))
    throw new InputError(`predict does not write ${extension} files. Name a .csv, .tsv, .json or .jsonl file.`);
  if (extension === ".json") return "json";
  if (extension === ".jsonl" || extension === ".ndjson") return "jsonl";
  if (extension === ".tsv") return "\t";
  // One column shows no separator.
  const own = table.header?.length === 1 && !/\.(tsv|tab)(\.gz)?$/i.test(table.name) ? "," : table.separator;
  if (extension === ".csv") return own === "\t" && extname(table.name) !== ".csv" ? "," : (own ?? ",");
  return own ?? (table.style ? (table.unit === "line" ? "jsonl" : "json") : ",");
}

function writerFor(table: Table, added: string[], format: string, flags: PredictFlags): RowWriter {
  if (format.startsWith("json")) return jsonWriter(table, added, format === "json");
  const own = format === table.separator ? table.style : undefined;
  const decimalComma = own?.decimalComma || (format !== "," && flags.decimal === "comma");
  return csvWriter(table, added, { ...own, separator: format, decimalComma, escapeFormulas: flags.escapeFormulas });
}

async function* labelledText(
  table: Table,
  predictor: Predictor,
  format: string,
  flags: PredictFlags,
): AsyncGenerator<string> {
  let writer: RowWriter | undefined;
  for await (const batch of predictor.predict(table)) {
    const isFirst = !writer;
    const own = writer ?? writerFor(table, predictor.added, format, flags);
    writer = own;
    yield (isFirst ? own.start() : "") + batch.map(({ row, values }) => own.row(row, values)).join("");
  }
  yield writer?.end() ?? "";
}

async function* encoded(
  pieces: AsyncIterable<string>,
  { encoding, bom }: TextStyle,
): AsyncGenerator<string | Uint8Array> {
  const iconv = encoding === "utf-8" ? undefined : (await import("iconv-lite")).default;
  let mark = bom ? "\ufeff" : "";
  for await (const piece of pieces) {
    const text = mark + piece;
    mark = "";
    const fits = (part: string): boolean =>
      iconv?.encodingExists(encoding) === true &&
      iconv.decode(iconv.encode(part, encoding), encoding, { stripBOM: false }) === part;
    if (iconv && !fits(text)) {
      const character = [...text].find((one) => !fits(one));
      throw new InputError(
        `${show(character)} cannot be written in ${encoding}, as the input is. Write a .jsonl file.`,
      );
    }
    yield iconv?.encode(text, encoding) ?? text;
  }
}

export async function predictCommand(model: string, path: string, flags: PredictFlags): Promise<void> {
  const { out = "-", targetAccuracy, abstainBelow, exitThreshold, truncate } = flags;
  const engine = await Engine.load(model, { targetAccuracy, abstainBelow, exitThreshold, truncate });
  const [{ table }] = await openFiles([path], wantedColumns(engine.runtime.model.definition), flags, true);
  const format = formatFor(out, table);
  const predictor = new Predictor(engine, flags);
  const text = labelledText(table, predictor, format, flags);
  // JSON is always UTF-8, and so is a terminal.
  const isStyled = !format.startsWith("json") && !(out === "-" && process.stdout.isTTY);
  const pieces = isStyled && table.style ? encoded(text, table.style) : text;
  if (out === "-") for await (const piece of pieces) await writeToDescriptor(STDOUT, piece);
  else await writeAtomically(out, pieces);
  for (const line of table.notes) note(line);
  warn([...predictor.warnings]);
  note(`Labelled ${count(predictor.rows)} rows, and abstained in ${count(predictor.abstentions)}.`);
}
