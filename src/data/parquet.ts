import { type FileMetaData, parquetMetadata, parquetReadObjects, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { InputError, messageOf, show } from "../base/errors.js";
import { sum } from "../base/statistics.js";
import { clockText } from "./durations.js";
import { arrowTypes, intervalText, withTimes } from "./parquet-times.js";
import { type FileSource, inBatches, type NumberedValue, objectTable, type Table } from "./table.js";
import { checkRatio } from "./unpack.js";

const MAX_BYTES = 2 ** 30;

/** What Hugging Face's `datasets` says of a column, or of the items of a list. */
interface Feature {
  names?: string[];
  feature?: Feature;
}

/** The names of each ClassLabel column's codes. */
function classNamesIn({ key_value_metadata }: FileMetaData): Map<string, string[]> {
  try {
    const json = key_value_metadata?.find(({ key }) => key === "huggingface")?.value ?? "{}";
    const features = Object.entries<Feature | Feature[]>(JSON.parse(json).info?.features ?? {});
    return new Map(
      features.flatMap(([column, described]) => {
        const [{ names, feature }] = [described].flat();
        const found = names ?? feature?.names;
        return Array.isArray(found) ? [[column, found.map(String)] as const] : [];
      }),
    );
  } catch {
    return new Map();
  }
}

/** A code of −1 means that the row has no label. */
const nameCode = (names: readonly string[], code: unknown): unknown =>
  Array.isArray(code)
    ? code.map((item) => nameCode(names, item))
    : Number(code) < 0
      ? null
      : (names[Number(code)] ?? code);

/** The 32-bit 0.1 is 0.1, and not 0.10000000149. */
function shortestFloat(value: number): number {
  const candidates = [6, 7, 8].map((digits) => Number(value.toPrecision(digits)));
  return candidates.find((candidate) => Math.fround(candidate) === value) ?? value;
}

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** Old writers do not mark their strings as such. Other bytes, such as an image's, are a gap. */
function withoutBytes(value: unknown): unknown {
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  if (Array.isArray(value)) return value.map(withoutBytes);
  if (!(value instanceof Uint8Array))
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withoutBytes(member)]));
  try {
    return UTF8.decode(value);
  } catch {
    return null;
  }
}

function converterFor(element: SchemaElement, names?: readonly string[]): (value: never) => unknown {
  const { type, converted_type: converted, logical_type: logical } = element;
  if (names) return (code) => nameCode(names, code);
  if (converted === "INTERVAL") return intervalText;
  if (type === "FLOAT") return shortestFloat;
  const unit = logical?.type === "TIME" ? logical.unit : converted?.startsWith("TIME_") && converted;
  if (!unit) return withoutBytes;
  return (ticks) => clockText(Number(ticks), unit.includes("NANOS") ? 9 : unit.includes("MICROS") ? 6 : 3);
}

/** The file is held in memory, and unpacked one row group at a time. A column that cannot be read is empty. */
export async function openParquet(source: FileSource): Promise<Table> {
  const { name } = source;
  const file = (await source.bytes(MAX_BYTES)).buffer;
  const damaged = (error: unknown): InputError =>
    new InputError(`${name} cannot be read as Parquet (${messageOf(error)}). Export it again.`);
  let [metadata, elements, types]: [FileMetaData?, SchemaElement[]?, ReturnType<typeof arrowTypes>?] = [];
  try {
    metadata = parquetMetadata(file);
    elements = parquetSchema(metadata).children.map(({ element }) => element);
    types = arrowTypes(metadata, elements);
  } catch (error) {
    throw damaged(error);
  }
  const { row_groups: groups, schema } = metadata;
  const chunks = groups.flatMap(({ columns }) => columns.flatMap(({ meta_data }) => meta_data ?? []));
  const unpacked = sum(chunks.map((chunk) => Number(chunk.total_uncompressed_size + 4n * chunk.num_values)));
  checkRatio(name, unpacked, file.byteLength);
  const classNames = classNamesIn(metadata);
  const columns = elements.map((element) => ({
    column: element.name,
    type: types.get(element.name),
    convert: converterFor(element, classNames.get(element.name)),
  }));
  // The library refuses intervals, but will hand over their bytes.
  for (const element of schema.filter(({ converted_type }) => converted_type === "INTERVAL"))
    Object.assign(element, { converted_type: undefined, logical_type: undefined });

  async function readGroup(rowStart: number, rowEnd: number): Promise<unknown[][]> {
    const values: unknown[][] = [];
    const errors: unknown[] = [];
    for (const { column, type, convert } of columns) {
      try {
        const options = { file, metadata, compressors, rowStart, rowEnd, columns: [column], utf8: false };
        const rows = await parquetReadObjects(options);
        values.push(rows.map((row) => (row[column] == null ? null : withTimes(convert(row[column] as never), type))));
      } catch (error) {
        const fault = `${name}: the column ${show(column)} cannot be read (${messageOf(error)})`;
        table.faults?.set(column, `${fault}. Export it as another type.`);
        table.notes.add(fault);
        values.push([]);
        if (errors.push(error) === columns.length) throw damaged(errors[0]);
      }
    }
    return values;
  }

  function* rowsOf(values: unknown[][], rowStart: number, rowEnd: number): Generator<NumberedValue> {
    for (let row = rowStart; row < rowEnd; row++) {
      const value = Object.fromEntries(columns.map(({ column }, index) => [column, values[index][row - rowStart]]));
      yield { number: row + 1, value };
    }
  }

  const table = objectTable(name, "row", async function* () {
    let rowStart = 0;
    for (const { num_rows } of groups) {
      const rowEnd = rowStart + Number(num_rows);
      yield* inBatches(rowsOf(await readGroup(rowStart, rowEnd), rowStart, rowEnd));
      rowStart = rowEnd;
    }
  });
  return { ...table, classNames };
}
