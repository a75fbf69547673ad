import { at, InputError } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { isObject, memberOf } from "../schema/json.js";
import { validateRecord } from "../schema/record.js";
import { openCsv, SAMPLE_LENGTH } from "./csv.js";
import { binaryKind } from "./file-source.js";
import { type JsonRows, openJson, readJsonLines } from "./json-rows.js";
import { type LocatedRecord, type LogReader, looksLikeLog } from "./log.js";
import { type FileSource, objectTable, type Table } from "./table.js";

/** A file's content as a table, and as decision records too if that is what its rows look like. */
export interface DataFile {
  table: Table;
  records?: (logs: LogReader, corrects?: boolean) => AsyncIterable<LocatedRecord[]>;
  isLog?: boolean;
}

export interface OpenOptions {
  /** Columns that the header should have. They help to find it. */
  wanted: readonly string[];
  sheet?: string;
  /** Whether a text file or a sheet has a header. By default its first rows settle that. */
  header?: boolean;
  /** The rows are to be read once and written again, so they keep their text, and a pipe is not held. */
  verbatim?: boolean;
}

const UNREADABLE = /\.(xls|xlsb|ods|numbers|zip|bz2|xz|zst|pdf|docx|gguf)$/i;

const RECORD_KEYS = ["src", "t", "ins", "opts", "state", "target"];

/** Any of the first rows will do, so that a bad first record is named as one. */
async function looksLikeRecords({ read }: JsonRows): Promise<boolean> {
  const isRecordLike = (value: unknown): boolean =>
    isObject(value) && RECORD_KEYS.filter((key) => memberOf(value, key) !== undefined).length >= 4;
  for await (const batch of read()) if (batch.length > 0) return batch.some(({ value }) => isRecordLike(value));
  return false;
}

/** `isEnough` hears the whole lines so far. */
async function readSample(
  source: FileSource,
  lenient: boolean,
  isEnough?: (lines: string) => boolean,
): Promise<string> {
  let sample = "";
  for await (const piece of source.text(lenient)) {
    sample += piece;
    if (sample.length >= SAMPLE_LENGTH) break;
    const lines = sample.slice(0, sample.lastIndexOf("\n") + 1);
    if (isEnough?.(lines)) return lines;
  }
  return sample;
}

/** The readers of workbooks and of Parquet are large, so they load only for such a file. */
async function openBinary(source: FileSource, start: string, options: OpenOptions): Promise<Table | undefined> {
  const { name } = source;
  const kind = binaryKind(start);
  if (kind === "a Parquet file" || (!kind && /\.(parquet|pq)$/i.test(name)))
    return (await import("./parquet.js")).openParquet(source);
  if (kind === "a zip archive" ? !UNREADABLE.test(name) : !kind && /\.xls[xm]$/i.test(name))
    return (await import("./xlsx.js")).openXlsx(source, options);
  if (!kind && !UNREADABLE.test(name)) return undefined;
  throw new InputError(
    `${name} is ${kind ? `${kind}, which is ` : ""}not a kind of file that skycmd reads. If it holds a table, save it as CSV, xlsx, JSON, JSONL or Parquet.`,
  );
}

export async function openData(source: FileSource, options: OpenOptions): Promise<DataFile> {
  const { name } = source;
  const { wanted, verbatim } = options;
  const { bytes, encoding, bom } = await source.start();
  const binary = await openBinary(source, bytes, options);
  if (binary) return { table: binary };

  const once = Boolean(verbatim && source.release);
  // A pipe may be slow, so its rows are not kept waiting once it has shown its columns.
  const showsColumns = (lines: string): boolean =>
    /^\s*\{.*\}|\S.*\r?\n.*\S/.test(lines) && wanted.some((column) => nameKey(lines).includes(nameKey(column)));
  const isEnough = once ? showsColumns : undefined;
  // A line of a log may be torn inside a character.
  if (looksLikeLog(name, await readSample(source, true, isEnough))) {
    const onTorn = (): unknown => table.notes.add(`${name}: lines that are torn or damaged were passed over.`);
    const table: Table = {
      ...objectTable(name, "line", () => readJsonLines(source, onTorn)),
      style: { encoding, bom, lineEnd: "\n" },
    };
    return { table, records: (logs, corrects) => logs.read(name, source.text(true), corrects), isLog: true };
  }
  const sample = await readSample(source, false, isEnough);
  const style = { encoding, bom, lineEnd: /\r\n?|\n/.exec(sample)?.[0] ?? "\n" };
  const isJson = /\.(json|jsonl|ndjson)(\.gz)?$/i.test(name) || /^\s*((\[\s*)?\{|\[\s*\[)/.test(sample);
  if (isJson && sample.trim() === "") throw new InputError(`${name} is empty. Give a file with some rows.`);
  if (!isJson) {
    const table = await openCsv(source, sample, { ...options, style, once });
    if (once) source.release?.();
    return { table };
  }

  const json = await openJson(source, sample, options);
  const table = { ...objectTable(name, json.unit, json.read), style, once: once && json.unit === "line" };
  if (table.once) {
    source.release?.();
    return { table };
  }
  async function* records(): AsyncGenerator<LocatedRecord[]> {
    for await (const batch of json.read()) {
      yield batch.map(({ number, value }) => {
        const location = `${name}: ${json.unit} ${number}`;
        return { location, record: at(location, () => validateRecord(value)) };
      });
    }
  }
  return { table, records: (await looksLikeRecords(json)) ? records : undefined };
}
