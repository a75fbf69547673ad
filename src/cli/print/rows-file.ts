// A table's rows with more columns, to a file or to standard output.
import { extname } from "node:path";
import { InputError, show } from "../../base/errors.js";
import type { Cell, Row, Table, TextStyle } from "../../data/table.js";
import { csvWriter, jsonWriter, type RowWriter } from "../../data/write-rows.js";
import { STDOUT, writeToDescriptor } from "../../node/streams.js";
import { writeAtomically } from "../../node/write.js";
import type { DataFlags } from "../flags/data-options.js";

export interface RowsFlags extends DataFlags {
  out?: string;
  escapeFormulas: boolean;
}

type Batch = readonly { row: Row; values: Cell[] }[];

/** A separator, "json" or "jsonl". Without a name to go by, the output is like the input. */
function formatFor(out: string, table: Table): string {
  const extension = extname(out).toLowerCase();
  if ([".xlsx", ".xls", ".parquet", ".gz"].includes(extension))
    throw new InputError(`skycmd does not write ${extension} files. Name a .csv, .tsv, .json or .jsonl file.`);
  if (extension === ".json") return "json";
  if (extension === ".jsonl" || extension === ".ndjson") return "jsonl";
  if (extension === ".tsv") return "\t";
  // One column shows no separator.
  const own = table.header?.length === 1 && !/\.(tsv|tab)(\.gz)?$/i.test(table.name) ? "," : table.separator;
  if (extension === ".csv") return own === "\t" && extname(table.name) !== ".csv" ? "," : (own ?? ",");
  return own ?? (table.style ? (table.unit === "line" ? "jsonl" : "json") : ",");
}

function writerFor(table: Table, added: string[], format: string, flags: RowsFlags): RowWriter {
  if (format.startsWith("json")) return jsonWriter(table, added, format === "json");
  const own = format === table.separator ? table.style : undefined;
  const decimalComma = own?.decimalComma || (format !== "," && flags.decimal === "comma");
  return csvWriter(table, added, { ...own, separator: format, decimalComma, escapeFormulas: flags.escapeFormulas });
}

export async function* encoded(
  pieces: AsyncIterable<string> | string[],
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

/** Checks the output's name at once. The table's columns must be known by the first batch. */
export function rowsOutput(table: Table, flags: RowsFlags) {
  const { out = "-" } = flags;
  const format = formatFor(out, table);
  /** `onlyData` says that the header is not among the rows. `save` takes the place of writing the file. */
  return async (
    added: string[],
    batches: AsyncIterable<Batch> | Batch[],
    { onlyData = false, save = writeAtomically } = {},
  ): Promise<void> => {
    async function* text(): AsyncGenerator<string> {
      let writer: RowWriter | undefined;
      for await (const batch of batches) {
        const isFirst = !writer;
        const own = writer ?? writerFor(onlyData ? { ...table, hasHeader: false } : table, added, format, flags);
        writer = own;
        yield (isFirst ? own.start() : "") + batch.map(({ row, values }) => own.row(row, values)).join("");
      }
      yield writer?.end() ?? "";
    }
    // JSON is always UTF-8, and so is a terminal.
    const isStyled = !format.startsWith("json") && !(out === "-" && process.stdout.isTTY);
    const pieces = isStyled && table.style ? encoded(text(), table.style) : text();
    if (out === "-") for await (const piece of pieces) await writeToDescriptor(STDOUT, piece);
    else await save(out, pieces);
  };
}
