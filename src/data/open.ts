import { at, InputError } from "../base/errors.js";
import { isObject, memberOf } from "../schema/json.js";
import { validateRecord } from "../schema/record.js";
import { openCsv, readSample } from "./csv.js";
import { type JsonRows, openJson, readJsonLines } from "./json-rows.js";
import { type LocatedRecord, type LogReader, looksLikeLog } from "./log.js";
import { type FileSource, objectTable, type Table } from "./table.js";

/** A file's content as a table, and as decision records too if that is what its rows look like. */
export interface DataFile {
  table: Table;
  records?: (logs: LogReader) => AsyncIterable<LocatedRecord[]>;
  isLog?: boolean;
}

export interface OpenOptions {
  /** Columns that the header should have. They help to find it. */
  wanted: readonly string[];
  sheet?: string;
}

const UNREADABLE = /\.(xls|xlsb|ods|numbers|gz|zip|bz2|xz|zst|pdf|docx|gguf)$/i;

const RECORD_KEYS = ["src", "t", "ins", "opts", "state", "target"];

/** Any of the first rows will do, so that a bad first record is named as one. */
async function looksLikeRecords({ read }: JsonRows): Promise<boolean> {
  const isRecordLike = (value: unknown): boolean =>
    isObject(value) && RECORD_KEYS.filter((key) => memberOf(value, key) !== undefined).length >= 4;
  for await (const batch of read()) if (batch.length > 0) return batch.some(({ value }) => isRecordLike(value));
  return false;
}

/** The readers of workbooks and of Parquet are large, so they load only for such a file. */
export async function openData(source: FileSource, { wanted, sheet }: OpenOptions): Promise<DataFile> {
  const { name } = source;
  if (/\.xls[xm]$/i.test(name)) return { table: await (await import("./xlsx.js")).openXlsx(source, wanted, sheet) };
  if (/\.(parquet|pq)$/i.test(name)) return { table: await (await import("./parquet.js")).openParquet(source) };
  if (UNREADABLE.test(name)) {
    throw new InputError(
      `${name} is not a kind of file that skycmd reads. Unpack it, or save it as CSV, xlsx, JSON, JSONL or Parquet.`,
    );
  }
  // A line of a log may be torn inside a character.
  if (looksLikeLog(name, await readSample(source, true))) {
    const table = objectTable(name, "line", () => readJsonLines(source));
    return { table, records: (logs) => logs.read(name, source.text(true)), isLog: true };
  }
  const sample = await readSample(source);
  const isJson = /\.(json|jsonl|ndjson)$/i.test(name) || /^\s*(\[\s*)?\{/.test(sample);
  if (!isJson || sample.trim() === "") return { table: await openCsv(source, sample, wanted) };

  const json = await openJson(source, sample);
  async function* records(): AsyncGenerator<LocatedRecord[]> {
    for await (const batch of json.read()) {
      yield batch.map(({ number, value }) => {
        const location = `${name}: ${json.unit} ${number}`;
        return { location, record: at(location, () => validateRecord(value)) };
      });
    }
  }
  return {
    table: objectTable(name, json.unit, json.read),
    records: (await looksLikeRecords(json)) ? records : undefined,
  };
}
