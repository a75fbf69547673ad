import { at, InputError } from "../base/errors.js";
import { isObject, parseJson } from "../schema/json.js";
import { splitLines } from "./lines.js";
import { type FileSource, inBatches, type NumberedValue, numbered, type Table } from "./table.js";

/** One JSON document has to be held whole. JSONL has no such limit. */
const MAX_DOCUMENT_LENGTH = 2 ** 28;

/** The built-in parser is much the faster, and ours says better what is wrong. */
function parsePlainJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Python writes a gap in a column of numbers as a bare NaN.
    const mended = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity/g, (token) =>
      token[0] === '"' ? token : "null",
    );
    parseJson(mended);
    return JSON.parse(mended);
  }
}

/** The list of rows in a document: the document itself, or its one member that is a list of objects. */
function rowsIn(document: unknown): unknown[] | undefined {
  if (Array.isArray(document)) return document;
  const lists = Object.values(document ?? {}).filter((member) => Array.isArray(member) && isObject(member[0]));
  return lists.length === 1 ? (lists[0] as unknown[]) : undefined;
}

/** People name either layout by either extension, so the first two lines have a say. */
function holdsLines(name: string, sample: string): boolean {
  const [first, second] = sample
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter(Boolean);
  if (first.startsWith("[") || first === "{") return false;
  if (!/\.json$/i.test(name)) return /\.(jsonl|ndjson)$/i.test(name) || !/[[,]$/.test(first);
  return first.endsWith("}") && second?.startsWith("{") === true;
}

export interface JsonRows {
  unit: Table["unit"];
  read(): AsyncIterable<NumberedValue[]> | Iterable<NumberedValue[]>;
}

export async function* readJsonLines(source: FileSource): AsyncGenerator<NumberedValue[]> {
  const { name } = source;
  const parseLine = (text: string, number: number): unknown =>
    at(`${name}: line ${number}`, () => parsePlainJson(text));
  for await (const lines of splitLines(source.text(), name)) {
    yield lines.map(({ text, number }) => ({ number, value: parseLine(text, number), json: text }));
  }
}

/** The values of a JSONL file, or the items of a JSON list. */
export async function openJson(source: FileSource, sample: string): Promise<JsonRows> {
  const { name } = source;
  if (holdsLines(name, sample)) return { unit: "line", read: () => readJsonLines(source) };
  let text = "";
  for await (const piece of source.text()) {
    text += piece;
    if (text.length > MAX_DOCUMENT_LENGTH) {
      throw new InputError(
        `${name} is longer than the limit of ${MAX_DOCUMENT_LENGTH} characters for JSON. Write it as JSONL, a row to a line.`,
      );
    }
  }
  const document = at(name, () => parsePlainJson(text));
  const rows = rowsIn(document) ?? [document];
  return { unit: "row", read: () => inBatches(numbered(rows)) };
}
