import { type Options, Parser, parse } from "#csv-parse";
import { InputError } from "../base/errors.js";
import { findHeader, gridTable, HEAD_ROWS, type Header, isEmpty } from "./grid.js";
import { type FileSource, MAX_ROW_LENGTH, type Row, type Table } from "./table.js";

const SEPARATORS = [",", ";", "\t", "|"];
const LINE_END = /\r\n|\n|\r/g;
/** Enough for the header and some rows of all but the widest files. */
const SAMPLE_LENGTH = 2 ** 17;

interface Dialect {
  delimiter: string;
  /** Many tab-separated files give quotes no meaning. */
  quote: '"' | false;
}

const optionsFor = (dialect: Dialect): Options => ({
  ...dialect,
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  max_record_size: MAX_ROW_LENGTH,
  // A space after a separator must not hide the quote that follows it.
  ltrim: dialect.delimiter !== "\t",
});

function isWellQuoted(text: string, dialect: Dialect): boolean {
  try {
    parse(text, { ...optionsFor(dialect), rtrim: dialect.delimiter !== "\t" });
    return true;
  } catch (error) {
    // The text may be a sample that stops inside a quote.
    return (error as { code?: string }).code === "CSV_QUOTE_NOT_CLOSED" && text.length >= SAMPLE_LENGTH;
  }
}

const BROKEN_QUOTE = "a quote opens here and is not closed. Close it, and write a quote inside a value as two.";

/** A stray quote inside a line is taken as text. One that would swallow the lines after it is an error. */
async function* parseRows(
  name: string,
  pieces: AsyncIterable<string> | Iterable<string>,
  dialect: Dialect,
): AsyncGenerator<Row[]> {
  let line = 1;
  let rows: Row[] = [];
  let fault: string | undefined;
  const onRecord = ({ record, raw }: { record: string[]; raw: string }): null => {
    const breaks = record.reduce((count, cell) => count + (cell.match(LINE_END)?.length ?? 0), 0);
    if (breaks > 0 && record.some((cell) => cell.startsWith('"')) && !isWellQuoted(raw, dialect))
      fault ??= BROKEN_QUOTE;
    if (fault) return null;
    // The parser leaves the quotes on a value that has a space after them.
    rows.push({
      number: line,
      cells: record.map((cell) => (dialect.quote && cell.endsWith(" ") ? cell.replace(/^"(.*)" +$/s, "$1") : cell)),
    });
    line += breaks + 1;
    return null;
  };
  const parser = new Parser({ ...optionsFor(dialect), relax_quotes: true, raw: true, on_record: onRecord as never });
  // The parser's build for browsers tells of a fault at the end of the text by this event alone.
  let emitted: unknown;
  parser.on("error", (error) => {
    emitted = error;
  });
  const feed = async (piece?: string): Promise<Row[]> => {
    const error =
      (await new Promise<unknown>((done) => (piece === undefined ? parser.end(done) : parser.write(piece, done)))) ??
      emitted;
    if (error) {
      const tooLong = (error as { code?: string }).code === "CSV_MAX_RECORD_SIZE";
      fault ??= tooLong
        ? `the row is longer than the limit of ${MAX_ROW_LENGTH} bytes. Shorten it, or close a quote that opens in it.`
        : BROKEN_QUOTE;
    }
    const parsed = rows;
    rows = [];
    return parsed;
  };
  const check = (): void => {
    if (fault) throw new InputError(`${name}: line ${line}: ${fault}`);
  };
  let fed = false;
  for await (const piece of pieces) {
    fed ||= piece !== "";
    yield await feed(piece);
    check();
  }
  // That build also throws if it is ended before any text.
  if (fed) yield await feed();
  check();
}

/** The rows of a sample, as far as they can be read. A fault is reported when the file itself is. */
async function headRows(sample: string, dialect: Dialect): Promise<Row[]> {
  const rows: Row[] = [];
  const lines = sample.split(LINE_END, 4 * HEAD_ROWS).join("\n");
  try {
    for await (const batch of parseRows("", [lines], dialect)) rows.push(...batch);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  return rows;
}

export async function readSample(source: FileSource, lenient = false): Promise<string> {
  let sample = "";
  for await (const piece of source.text(lenient)) {
    sample += piece;
    if (sample.length >= SAMPLE_LENGTH) break;
  }
  return sample;
}

/** The separator is the one under which the header fits best. `wanted` names columns that the header should have. */
export async function openCsv(source: FileSource, sample: string, wanted: readonly string[]): Promise<Table> {
  const { name } = source;
  let best: (Header & { dialect: Dialect; above: boolean }) | undefined;
  for (const delimiter of /\.(tsv|tab)$/i.test(name) ? ["\t", ...SEPARATORS] : SEPARATORS) {
    const quoted: Dialect = { delimiter, quote: '"' };
    const dialect: Dialect = delimiter !== "\t" || isWellQuoted(sample, quoted) ? quoted : { delimiter, quote: false };
    const rows = await headRows(sample, dialect);
    const header = findHeader(rows, wanted);
    if (!header || (best && header.merit <= best.merit)) continue;
    best = { ...header, dialect, above: rows.some((row) => row.number < header.row.number && !isEmpty(row)) };
  }
  if (!best) {
    for await (const _ of parseRows(name, source.text(), { delimiter: ",", quote: '"' }));
    throw new InputError(`${name} is empty. Give a table with a header and some rows.`);
  }
  const { dialect, row, above } = best;
  return gridTable({ name, unit: "line", separator: dialect.delimiter }, row, above, () =>
    parseRows(name, source.text(), dialect),
  );
}
