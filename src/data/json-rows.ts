import { mapUntilError } from "../base/collections.js";
import { at, InputError, listNames } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import {
  checkNesting,
  entriesOf,
  isObject,
  type JsonObject,
  memberOf,
  stringifyJson,
  tryParse,
} from "../schema/json.js";
import { parseExactJson, parsePlainJson } from "./json-text.js";
import { splitLines } from "./lines.js";
import { type FileSource, inBatches, type NumberedValue, numbered, type Table } from "./table.js";

/** One JSON document has to be held whole. JSONL has no such limit. */
const MAX_DOCUMENT_LENGTH = 2 ** 28;

export interface JsonOptions {
  /** Columns that the rows should have. */
  wanted: readonly string[];
  /** Whether the rows are to be written again, and so need their text and their index. */
  verbatim?: boolean;
}

type Entries = [string, unknown][];

interface Frame {
  rows: unknown[];
  /** What pandas calls each row. */
  index?: unknown[];
}

const keysOf = (entries: Entries): string[] => entries.map(([key]) => key);
const zip = <Item>(names: readonly unknown[], items: readonly Item[], cellOf = (item: Item): unknown => item) =>
  new Map(items.map((item, index) => [String(names[index] ?? index), cellOf(item)]));

/** pandas' `columns` or `index`: an object of objects with the same keys, of which either level may be the rows. */
function keyedFrame(members: Entries, isWanted: (name: unknown) => boolean): Frame | undefined {
  if (!members.every(([, member]) => isObject(member))) return undefined;
  const objects = members.map(([, member]) => member as JsonObject);
  const [outer, inner] = [keysOf(members), keysOf(entriesOf(objects[0]))];
  const areNumbers = (keys: string[]): boolean => keys.every((key) => /^\d+$/.test(key));
  const isEven = objects.every((object) => inner.every((key) => memberOf(object, key) !== undefined));
  if (inner.length === 0 || outer.some((key) => isWanted(`${key}.${inner[0]}`))) return undefined;
  if (!isEven) return areNumbers(outer) || inner.some(isWanted) ? { rows: objects, index: outer } : undefined;
  const signs = [
    Number(outer.some(isWanted)) - Number(inner.some(isWanted)),
    Number(areNumbers(inner)) - Number(areNumbers(outer)),
    inner.length - outer.length,
  ];
  if ((signs.find((sign) => sign !== 0) ?? 1) < 0) return { rows: objects, index: outer };
  return { rows: inner.map((key) => zip(outer, objects, (object) => memberOf(object, key))), index: inner };
}

/** The lists of objects in a document, by their paths, but for those inside a row or under a column's name. */
function* listsIn(value: unknown, path: string, isWanted: (name: unknown) => boolean): Generator<[string, unknown[]]> {
  if (Array.isArray(value) && isObject(value[0])) yield [path, value];
  if (!isObject(value)) return;
  checkNesting(path.split(".").length);
  const members = entriesOf(value).filter(([key]) => !(path && /^\d+$/.test(key)));
  const paths = members.map(([key]) => (path ? `${path}.${key}` : key));
  if (path && paths.some(isWanted)) return;
  for (const [index, inner] of paths.entries())
    if (!isWanted(inner)) yield* listsIn(members[index][1], inner, isWanted);
}

/** A document's only list of objects, or else the only one that has a wanted column, or the only one at the top. */
function rowsIn(document: unknown, isWanted: (name: unknown) => boolean): unknown[] | undefined {
  const lists = [...listsIn(document, "", isWanted)];
  const fitting = lists.filter(([, [row]]) => entriesOf(row as JsonObject).some(([key]) => isWanted(key)));
  const top = (fitting.length > 0 ? fitting : lists).filter(([path]) => !path.includes("."));
  const only = [lists, fitting, top].find(({ length }) => length === 1);
  if (only || fitting.length === 0) return only?.[0][1];
  throw new InputError(`it has several lists of rows: ${listNames(keysOf(fitting))}. Give each a file of its own.`);
}

/** The rows of a document in any of pandas' orients, as a list for each column, or as its one list of objects. */
function frameIn(document: unknown, isWanted: (name: unknown) => boolean): Frame | undefined {
  if (Array.isArray(document)) {
    if (document.length === 0 || !document.every(Array.isArray)) return { rows: document };
    const names = document[0].some(isWanted) ? document[0] : [];
    return { rows: document.slice(names.length > 0 ? 1 : 0).map((cells) => zip(names, cells)) };
  }
  const members = isObject(document) ? entriesOf(document) : [];
  if (members.length === 0) return undefined;
  const [columns, data, index] = ["columns", "data", "index"].map((key) => memberOf(document as JsonObject, key));
  if (Array.isArray(columns) && Array.isArray(data) && data.every(Array.isArray))
    return { rows: data.map((cells) => zip(columns, cells)), index: Array.isArray(index) ? index : undefined };
  // A row on its own may hold lists too.
  if (members.some(([key, member]) => isWanted(key) && (typeof member !== "object" || member instanceof Number)))
    return undefined;
  const lists = members.filter(([, member]) => Array.isArray(member)) as [string, unknown[]][];
  const rows = rowsIn(document, isWanted);
  if (rows) return { rows };
  if (lists.length < members.length) return keyedFrame(members, isWanted);
  if (lists.every(([, list]) => isObject(list[0])) || lists.some(([, { length }]) => length !== lists[0][1].length))
    return undefined;
  return { rows: lists[0][1].map((_, row) => zip(keysOf(lists), lists, ([, list]) => list[row])) };
}

/** People name either layout by either extension, so the first two lines have a say. */
function holdsLines(name: string, sample: string): boolean {
  const [first, second] = sample
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter(Boolean);
  if (first.startsWith("[") || first === "{") return false;
  if (/\.(jsonl|ndjson)(\.gz)?$/i.test(name)) return true;
  if (/\.json(\.gz)?$/i.test(name)) return first.endsWith("}") && second?.startsWith("{") === true;
  // pandas writes a document on one line, with no line end.
  return /[\r\n]/.test(sample) && !/[[{,]$/.test(first);
}

export interface JsonRows {
  unit: Table["unit"];
  read(): AsyncIterable<NumberedValue[]> | Iterable<NumberedValue[]>;
}

/** With `onTorn`, a line that is no JSON is passed over. */
export async function* readJsonLines(source: FileSource, onTorn?: () => void): AsyncGenerator<NumberedValue[]> {
  const { name } = source;
  const parseLine = ({ text, number }: { text: string; number: number }): NumberedValue | undefined =>
    onTorn && !isObject(tryParse(text))
      ? void onTorn()
      : { number, value: at(`${name}: line ${number}`, () => parsePlainJson(text)), json: text };
  for await (const lines of splitLines(source.text(onTorn !== undefined), name)) {
    for (const parsed of mapUntilError(lines, parseLine)) yield parsed.filter((line) => line !== undefined);
  }
}

async function readDocument(source: FileSource): Promise<string> {
  const check = (length: number): void => {
    if (length <= MAX_DOCUMENT_LENGTH) return;
    throw new InputError(
      `${source.name} is longer than the limit of ${MAX_DOCUMENT_LENGTH / 2 ** 20} MiB for JSON. Write it as JSONL, a row to a line.`,
    );
  };
  check(source.size ?? 0);
  let text = "";
  for await (const piece of source.text()) {
    text += piece;
    check(text.length);
  }
  return text;
}

function* withText({ rows, index }: Frame, verbatim?: boolean): Generator<NumberedValue> {
  for (const { number, value } of numbered(rows)) {
    const isIndexed = verbatim && index && value instanceof Map && !value.has("index");
    const json = stringifyJson(isIndexed ? new Map([["index", index[number - 1]], ...value]) : value);
    yield { number, value: parsePlainJson(json), json };
  }
}

/** The values of a JSONL file, or the rows of a JSON document. */
export async function openJson(source: FileSource, sample: string, options: JsonOptions): Promise<JsonRows> {
  const { name } = source;
  const lines: JsonRows = { unit: "line", read: () => readJsonLines(source) };
  if (holdsLines(name, sample)) return lines;
  const text = await readDocument(source);
  // The built-in parser would put rows that are keyed by numbers in another order.
  const isExact = options.verbatim || /^\s*\{\s*"[^"]*"\s*:\s*\{/.test(sample);
  const document = at(name, () => (isExact ? parseExactJson(text) : parsePlainJson(text)));
  const wanted = new Set(options.wanted.map(nameKey));
  const found = at(name, () => frameIn(document, (key) => wanted.has(nameKey(String(key)))));
  if (!found && !/\.json(\.gz)?$/i.test(name) && !/[\r\n]/.test(text)) return lines;
  const frame = found ?? { rows: [document] };
  return { unit: "row", read: () => inBatches(isExact ? withText(frame, options.verbatim) : numbered(frame.rows)) };
}
