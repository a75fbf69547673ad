import { getOrCreate } from "../base/collections.js";
import { at, InputError, listNames, show } from "../base/errors.js";
import { nameKey, normalize } from "../base/names.js";
import { checkNesting, entriesOf, isObject } from "../schema/json.js";

export type Cell = string | number | boolean | Date | readonly unknown[] | null | undefined;

export interface Row {
  /** Its line or row in the file, from 1. */
  number: number;
  cells: Cell[];
  /** Its text, if it is a line of JSON. */
  json?: string;
}

/** Rows under named columns, whatever file they came from. */
export interface Table {
  readonly name: string;
  /** What a row's number counts. */
  readonly unit: "line" | "row";
  /** Rows of objects bring their own names, so there this grows as they are read. */
  readonly columns: string[];
  /** Whether every row has every column, as under a header. */
  readonly hasHeader: boolean;
  /** A text file's separator. */
  readonly separator?: string;
  /** What was passed over, such as a title. Complete once the rows have been read. */
  readonly notes: Set<string>;
  /** In batches. It can be called again, so a large file never has to be held. */
  rows(): AsyncIterable<Row[]>;
}

/** A file, for code that cannot open one. */
export interface FileSource {
  name: string;
  /** `lenient` asks for U+FFFD in place of an error, where bytes are no text. */
  text(lenient?: boolean): AsyncIterable<string>;
  /** Refuses a file of more than `max` bytes. */
  bytes(max: number): Promise<Uint8Array<ArrayBuffer>>;
}

const MAX_COLUMNS = 4096;
export const MAX_ROW_LENGTH = 2 ** 20;
const ROWS_PER_BATCH = 1024;

export const columnOf = ({ columns }: Pick<Table, "columns">, name: string): number =>
  columns.findIndex((column) => nameKey(column) === nameKey(name));

export const locationOf = ({ name, unit }: Table, number: number): string => `${name}: ${unit} ${number}`;

export const missingColumn = (
  { name, columns }: Pick<Table, "name" | "columns">,
  wanted: string,
  fix: string,
): InputError => new InputError(`${name} has no column ${show(wanted)}. Its columns are ${listNames(columns)}. ${fix}`);

export function checkColumnCount(count: number): void {
  if (count > MAX_COLUMNS) throw new InputError(`there are over ${MAX_COLUMNS} columns. Keep those that matter.`);
}

export function* inBatches<Item>(items: Iterable<Item>): Generator<Item[]> {
  let batch: Item[] = [];
  for (const item of items) {
    if (batch.push(item) < ROWS_PER_BATCH) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}

export interface NumberedValue {
  number: number;
  value: unknown;
  json?: string;
}

export function* numbered(values: Iterable<unknown>, before = 0): Generator<NumberedValue> {
  let number = before;
  for (const value of values) yield { number: ++number, value };
}

/** A table of objects. Nested fields become dotted columns, and so does a list of numbers; any other list is one cell. */
export function objectTable(
  name: string,
  unit: Table["unit"],
  read: () => AsyncIterable<NumberedValue[]> | Iterable<NumberedValue[]>,
): Table {
  const columns: string[] = [];
  const [bySpelling, byKey] = [new Map<string, number>(), new Map<string, number>()];
  const indexFor = (path: string): number =>
    getOrCreate(bySpelling, path, () =>
      getOrCreate(byKey, nameKey(path), () => {
        checkColumnCount(columns.length + 1);
        return columns.push(normalize(path.trim())) - 1;
      }),
    );
  const fill = (cells: Cell[], value: unknown, path: string, depth: number): void => {
    const isVector = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "number");
    if (isVector || (isObject(value) && !(value instanceof Date))) {
      checkNesting(depth);
      for (const [key, member] of isVector ? value.entries() : entriesOf(value as object as Record<string, unknown>)) {
        fill(cells, member, depth === 1 ? String(key) : `${path}.${key}`, depth + 1);
      }
      return;
    }
    if (typeof value === "string" && value.length > MAX_ROW_LENGTH) {
      throw new InputError(`${show(path)} has more than the limit of ${MAX_ROW_LENGTH} characters. Shorten it.`);
    }
    const index = indexFor(path);
    if (cells[index] != null && value != null) throw new InputError(`it has the field ${show(path)} twice. Keep one.`);
    cells[index] ??= typeof value === "bigint" ? String(value) : (value as Cell);
  };
  const toRow = ({ number, value, json }: NumberedValue): Row =>
    at(`${name}: ${unit} ${number}`, () => {
      if (!isObject(value))
        throw new InputError(`a row must be an object of named fields, but this is ${show(value)}.`);
      const cells: Cell[] = [];
      fill(cells, value, "", 1);
      return { number, cells, json };
    });
  return {
    name,
    unit,
    columns,
    hasHeader: false,
    notes: new Set(),
    async *rows() {
      for await (const batch of read()) yield batch.map(toRow);
    },
  };
}

export function memoryTable(name: string, rows: Iterable<object>): Table {
  if (typeof rows === "string" || typeof rows?.[Symbol.iterator] !== "function") {
    throw new InputError(`${name} must be a list of objects, but is ${show(rows)}.`);
  }
  const held = Array.isArray(rows) ? rows : [...rows];
  return objectTable(name, "row", () => inBatches(numbered(held)));
}
