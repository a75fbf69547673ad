import { type Options, Parser, parse } from "#csv-parse";
import { InputError } from "../base/errors.js";
import { StrayQuotes, splitFields, UsualRows, unquote } from "./csv-fields.js";
import { findHeader, gridTable, HEAD_ROWS, type Header } from "./grid.js";
import { readNumber } from "./numbers.js";
import { type FileSource, MAX_ROW_LENGTH, type Row, type Table, type TextStyle } from "./table.js";

const SEPARATORS = [",", ";", "\t", "|"];
/** A line that tells Excel the separator. Above a single column it would pass for the header. */
const EXCEL_HINT = /^sep=.\s*$/;
const LINE_END = /\r\n|\n|\r/g;
/** Enough for the header and some rows of all but the widest files. */
export const SAMPLE_LENGTH = 2 ** 17;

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

const TOO_LONG = `the row is longer than the limit of ${MAX_ROW_LENGTH} bytes. Shorten it, or close a quote that opens in it.`;

/** Runs of whole lines. One that is past the limit comes unfinished, so that it is refused before it is all read. */
async function* wholeLines(pieces: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
  let open = "";
  for await (const piece of pieces) {
    const text = open + piece;
    const feed = text.lastIndexOf("\n") + 1;
    const cut = feed + text.slice(feed, -1).lastIndexOf("\r") + 1;
    open = text.length - cut > MAX_ROW_LENGTH ? "" : text.slice(cut);
    if (open !== text) yield text.slice(0, text.length - open.length);
  }
  if (open) yield open;
}

/** The usual rows take a shortcut, at five times the parser's speed. The parser has all from the first that is not. */
async function* parseRows(
  name: string,
  pieces: AsyncIterable<string> | Iterable<string>,
  dialect: Dialect,
): AsyncGenerator<Row[]> {
  const runs = wholeLines(pieces);
  const usual = new UsualRows(dialect.delimiter, dialect.quote !== false);
  async function* others(): AsyncGenerator<string> {
    yield usual.rest;
    yield* runs;
  }
  try {
    for (let run = await runs.next(); !run.done; run = await runs.next()) {
      const rows = usual.take(run.value);
      // What is left may be a quoted cell that goes on in the next run.
      if (rows.length === 0) break;
      yield rows;
    }
    if (usual.rest) yield* parseAnyRows(name, others(), dialect, usual);
  } finally {
    await runs.return(undefined);
  }
}

/** A stray quote inside a line is taken as text. One that would swallow the lines after it is an error. */
async function* parseAnyRows(
  name: string,
  runs: AsyncIterable<string>,
  dialect: Dialect,
  { line, last }: UsualRows,
): AsyncGenerator<Row[]> {
  let rows: Row[] = [];
  let fault: string | undefined;
  // The lines that the parser was given, of which the first `taken` have become rows.
  let [pending, taken] = [[] as string[], 0];
  const onRecord = (record: string[]): void => {
    const breaks = record.reduce((count, cell) => count + (cell.match(LINE_END)?.length ?? 0), 0);
    const text = breaks === 0 ? pending[taken] : pending.slice(taken, taken + breaks + 1).join("");
    if (text.length > MAX_ROW_LENGTH + 2) fault ??= TOO_LONG;
    if (breaks > 0 && record.some((cell) => cell.startsWith('"')) && !isWellQuoted(text, dialect))
      fault ??= BROKEN_QUOTE;
    if (fault) return;
    // The parser leaves the quotes on a value that has a space after them.
    const cells = record.map((cell) =>
      dialect.quote && cell.endsWith(" ") ? cell.replace(/^"(.*)" +$/s, "$1") : cell,
    );
    rows.push({ number: line, cells, text });
    line += breaks + 1;
    taken += breaks + 1;
  };
  const parser = new Parser({ ...optionsFor(dialect), relax_quotes: true });
  parser.on("data", onRecord);
  // Once it flows, each record comes as it is parsed, so a fault cannot overtake the rows before it.
  await new Promise((flowing) => parser.once("resume", flowing));
  // The parser's build for browsers tells of a fault at the end of the text by this event alone.
  let emitted: unknown;
  parser.on("error", (error) => {
    emitted = error;
  });
  const feed = async (piece?: string): Promise<Row[]> => {
    const error =
      (await new Promise<unknown>((done) => (piece === undefined ? parser.end(done) : parser.write(piece, done)))) ??
      emitted;
    if (error) fault ??= (error as { code?: string }).code === "CSV_MAX_RECORD_SIZE" ? TOO_LONG : BROKEN_QUOTE;
    const parsed = rows;
    [rows, pending, taken] = [[], pending.slice(taken), 0];
    return parsed;
  };
  const check = (): void => {
    if (fault) throw new InputError(`${name}: line ${line}: ${fault}`);
  };
  const strays = dialect.delimiter === "\t" && dialect.quote ? new StrayQuotes() : undefined;
  strays?.escape([last]);
  for await (const run of runs) {
    const lines: string[] = run.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
    pending = pending.concat(lines);
    yield await feed(strays?.escape(lines) ?? run);
    // The parser's own limit does not count separators.
    if (pending.reduce((length, text) => length + text.length, 0) > MAX_ROW_LENGTH) fault ??= TOO_LONG;
    check();
  }
  const rest = strays?.end();
  if (rest) yield await feed(rest);
  if (!fault) yield await feed();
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

function styleOf(head: readonly Row[], header: Row, separator: string): Pick<TextStyle, "decimalComma" | "quotesAll"> {
  const texts = head.flatMap(({ cells }) => cells as string[]).filter((text) => /\d[.,]\d/.test(text));
  const numbers = texts.flatMap((text) => readNumber(text.trim()) ?? []);
  const commas = numbers.filter(({ point }) => point === undefined).length;
  const points = numbers.filter(({ comma }) => comma === undefined).length;
  return {
    decimalComma: separator !== "," && (commas > points || (separator === ";" && points === 0 && numbers.length > 0)),
    quotesAll: splitFields(header, separator).every((field) => field.startsWith('"')),
  };
}

export interface CsvOptions {
  /** Columns that the header should have. */
  wanted: readonly string[];
  header?: boolean;
  style: TextStyle;
  once: boolean;
}

/** The separator is the one under which the header fits best. */
export async function openCsv(source: FileSource, sample: string, options: CsvOptions): Promise<Table> {
  const { wanted, style, once } = options;
  const { name } = source;
  let best: (Header & { dialect: Dialect; head: Row[] }) | undefined;
  for (const delimiter of /\.(tsv|tab)(\.gz)?$/i.test(name) ? ["\t", ...SEPARATORS] : SEPARATORS) {
    const quoted: Dialect = { delimiter, quote: '"' };
    const dialect: Dialect = delimiter !== "\t" || isWellQuoted(sample, quoted) ? quoted : { delimiter, quote: false };
    const head = await headRows(sample, dialect);
    const lines = head.filter(({ text }) => !EXCEL_HINT.test(text ?? ""));
    const header = findHeader(lines, wanted, options.header);
    if (header && !(best && header.merit <= best.merit)) best = { ...header, dialect, head };
  }
  if (!best) {
    for await (const _ of parseRows(name, source.text(), { delimiter: ",", quote: '"' }));
    throw new InputError(`${name} is empty. Give a table with a header and some rows.`);
  }
  const { dialect, row, head } = best;
  const separator = dialect.delimiter;
  const grid = { name, unit: "line", separator, once, style: { ...style, ...styleOf(head, row, separator) } } as const;
  return {
    ...gridTable(grid, head, best, () => parseRows(name, source.text(), dialect)),
    written(own) {
      const cells = (own.unmerged ?? own.cells) as string[];
      if (own.text === undefined) return cells;
      return splitFields(own, separator).map((field, index) =>
        field.trimStart() === cells[index]?.trimStart() ? field : unquote(field),
      );
    },
  };
}
