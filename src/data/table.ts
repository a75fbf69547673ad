import { getOrCreate, mapUntilError } from "../base/collections.js";
import { at, InputError, listNames, show } from "../base/errors.js";
import { nameKey, normalize } from "../base/names.js";
import { checkNesting, entriesOf, isObject, memberOf, SpelledNumber } from "../schema/json.js";
import { parseExactJson } from "./json-text.js";
import { readToolRow } from "./label-tools.js";

export type Cell = string | number | boolean | Date | readonly unknown[] | null | undefined;

export interface Row {
  /** Its line or row in the file, from 1. */
  number: number;
  cells: Cell[];
  /** Its text, if it is JSON. */
  json?: string;
  /** The object that it was, if `expect` asked for that. */
  fields?: unknown;
  /** Its text with its line end, if it is CSV. */
  text?: string;
  /** How many cells that text has, if it is written as usual, and so can be written again as it is. */
  width?: number;
  /** Its cells, before those of a repeated column became one list. */
  unmerged?: Cell[];
  /** What it is, if it is no data. A summary is a total or a row of units. */
  role?: "title" | "header" | "blank" | "summary";
  /** A labelling tool marked it as skipped or rejected. */
  unlabelled?: boolean;
}

/** How a text file is written, so that another can be written like it. */
export interface TextStyle {
  encoding: string;
  bom: boolean;
  lineEnd: string;
  decimalComma?: boolean;
  quotesAll?: boolean;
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
  /** Whether a `Date` in it is a moment in time, as in a program. In a file it is what a clock showed. */
  readonly datesAreInstants?: boolean;
  /** A text file's separator. */
  readonly separator?: string;
  /** What was passed over, such as a title. Complete once the rows have been read. */
  readonly notes: Set<string>;
  /** In batches. It can be called again, so a large file never has to be held. */
  rows(): AsyncIterable<Row[]>;
  /** Those rows and, with a role, all that they pass over. */
  allRows?(): AsyncIterable<Row[]>;
  /** It comes through a pipe, and its rows can be read only once after all. */
  readonly once?: boolean;
  readonly style?: TextStyle;
  /** A name for each of the file's own columns, which may repeat. */
  readonly header?: readonly string[];
  /** A row's cells as the file has them, under `header` if there is one. */
  written?(row: Row): Cell[];
  /** Why a column cannot be used, by its name. Complete once the rows have been read. */
  readonly faults?: Map<string, string>;
  /** For a column that the file holds as codes, the name of each code. Its cells are the names. */
  readonly classNames?: ReadonlyMap<string, readonly string[]>;
  /** Feedback may speak of only some tags, which no cell can say. By row number, whether each tag's id holds. */
  readonly tagAnswers?: ReadonlyMap<number, ReadonlyMap<string, number>>;
  /** Tells a table of objects, before it is read, which columns will be used. `v.0` makes columns of the list `v`. */
  expect?(columns: readonly string[], keepsFields?: boolean): void;
}

/** A file, for code that cannot open one. */
export interface FileSource {
  name: string;
  size?: number;
  /** Of a pipe: the next reading is the last, so nothing more has to be held. */
  release?(): void;
  /** Its first bytes, with a character for each, and how its text is encoded. */
  start(): Promise<{ bytes: string; encoding: string; bom: boolean }>;
  /** `lenient` asks for U+FFFD in place of an error, where bytes are no text. */
  text(lenient?: boolean): AsyncIterable<string>;
  /** Refuses a file of more than `max` bytes. */
  bytes(max: number): Promise<Uint8Array<ArrayBuffer>>;
}

export const MAX_COLUMNS = 4096;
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

/** What is wrong with a column matters only once it is used. */
export function checkUsable({ faults }: Table, used: readonly string[]): void {
  for (const [column, fault] of faults ?? [])
    if (columnOf({ columns: [...used] }, column) >= 0) throw new InputError(fault);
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

/** A 64-bit integer is a number where that loses no digit, and else its digits. */
const fromBigInt = (value: bigint): number | string =>
  Number.isSafeInteger(Number(value)) ? Number(value) : String(value);

function plainItem(item: unknown, depth: number): unknown {
  if (typeof item === "bigint") return fromBigInt(item);
  if (typeof item !== "object" || item === null || item instanceof Date || item instanceof SpelledNumber) return item;
  checkNesting(depth);
  if (Array.isArray(item) || ArrayBuffer.isView(item))
    return Array.from(item as unknown[], (member) => plainItem(member, depth + 1));
  return Object.fromEntries(
    entriesOf(item as Record<string, unknown>).map(([key, member]) => [key, plainItem(member, depth + 1)]),
  );
}

/** A table of objects. Nested fields become dotted columns, and a list is one cell. */
export function objectTable(
  name: string,
  unit: Table["unit"],
  read: () => AsyncIterable<NumberedValue[]> | Iterable<NumberedValue[]>,
): Table {
  const columns: string[] = [];
  const faults = new Map<string, string>();
  const [bySpelling, byKey] = [new Map<string, number>(), new Map<string, number>()];
  let [expected, spread, isKept] = [new Set<string>(), new Set<string>(), false];
  const indexFor = (path: string): number =>
    getOrCreate(bySpelling, path, () =>
      getOrCreate(byKey, nameKey(path), () => {
        checkColumnCount(columns.length + 1);
        return columns.push(normalize(path.trim())) - 1;
      }),
    );
  const membersOf = (value: unknown, path: string): Iterable<[string | number, unknown]> | undefined => {
    if (Array.isArray(value)) return spread.size > 0 && spread.has(nameKey(path)) ? value.entries() : undefined;
    return isObject(value) && !(value instanceof Date) ? entriesOf(value) : undefined;
  };
  const fill = (row: Row, given: unknown, path: string, depth: number): void => {
    // Label Studio wraps several choices in an object, and leaves a single one bare.
    const choices = depth > 1 && isObject(given) && expected.has(nameKey(path)) && memberOf(given, "choices");
    const value = choices || (ArrayBuffer.isView(given) ? plainItem(given, depth) : given);
    const members = membersOf(value, path);
    if (members) {
      checkNesting(depth);
      for (const [key, member] of members) fill(row, member, depth === 1 ? String(key) : `${path}.${key}`, depth + 1);
      return;
    }
    const index = indexFor(path);
    const isTooLong = typeof value === "string" && value.length > MAX_ROW_LENGTH;
    if ((isTooLong || (row.cells[index] != null && value != null)) && !faults.has(columns[index])) {
      const fault = isTooLong
        ? `${show(path)} has more than the limit of ${MAX_ROW_LENGTH} characters. Shorten it.`
        : `it has the field ${show(path)} twice. Keep one.`;
      faults.set(columns[index], `${name}: ${unit} ${row.number}: ${fault}`);
    }
    row.cells[index] ??= plainItem(value, depth) as Cell;
  };
  const toRow = ({ number, value, json }: NumberedValue): Row =>
    at(`${name}: ${unit} ${number}`, () => {
      if (!isObject(value))
        throw new InputError(`a row must be an object of named fields, but this is ${show(value)}.`);
      const exported = readToolRow(value, (column) => expected.has(nameKey(column)));
      const row: Row = { number, cells: [], json, unlabelled: exported?.unlabelled };
      fill(row, exported?.fields ?? value, "", 1);
      if (isKept) row.fields = plainItem(exported?.fields ?? value, 1);
      return row;
    });
  return {
    name,
    unit,
    columns,
    hasHeader: false,
    notes: new Set(),
    faults,
    async *rows() {
      for await (const batch of read()) yield* mapUntilError(batch, toRow);
    },
    written({ number, cells, json }) {
      const exact = json === undefined ? undefined : parseExactJson(json);
      if (!isObject(exact) || readToolRow(plainItem(exact, 1) as object, () => false)) return cells;
      const row: Row = { number, cells: [] };
      fill(row, exact, "", 1);
      return row.cells;
    },
    expect(names, keepsFields = false) {
      isKept = keepsFields;
      expected = new Set(names.map(nameKey));
      spread = new Set([...expected].flatMap((key) => /^(.+)\.\d+$/.exec(key)?.[1] ?? []));
      columns.length = 0;
      bySpelling.clear();
      byKey.clear();
    },
  };
}

export function listOfRows<Item>(name: string, rows: Iterable<Item>): readonly Item[] {
  if (typeof rows === "object" && typeof rows?.[Symbol.iterator] === "function")
    return Array.isArray(rows) ? rows : [...rows];
  throw new InputError(`${name} must be a list of objects, but is ${show(rows)}.`);
}

export function memoryTable(name: string, rows: Iterable<object>): Table {
  const held = listOfRows(name, rows);
  return { ...objectTable(name, "row", () => inBatches(numbered(held))), datesAreInstants: true };
}
