// A table read into memory for training.
import { InputError } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { yieldToEventLoop } from "../../base/pool.js";
import { range } from "../../base/statistics.js";
import { columnOf, MAX_COLUMNS, type Row, type Table } from "../../data/table.js";
import { allColumns, type Part } from "./inputs.js";

async function readRows(table: Table, signal?: AbortSignal): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const batch of table.rows()) {
    for (const { number, cells, unlabelled } of batch)
      rows.push(unlabelled ? { number, cells, unlabelled } : { number, cells });
    await yieldToEventLoop(signal);
  }
  if (rows.length === 0)
    throw new InputError(`${table.name} has no rows. Give a table with a header and some rows under it.`);
  return rows;
}

/** The length of a column's lists, if they are of numbers and all as long. Otherwise 0. */
function vectorLength(rows: readonly Row[], index: number): number {
  const first = rows.find(({ cells }) => cells[index] != null)?.cells[index];
  if (!Array.isArray(first) || !first.some((item) => typeof item === "number")) return 0;
  const isAlike = (cell: unknown): boolean =>
    Array.isArray(cell) &&
    cell.length === first.length &&
    cell.every((item) => item === null || typeof item === "number");
  return rows.every(({ cells }) => cells[index] == null || isAlike(cells[index])) ? first.length : 0;
}

/** A vector, such as a position or an embedding, becomes a column for each item, unless `whole` names it. */
export async function readPart(table: Table, whole: string[], signal?: AbortSignal): Promise<Part> {
  table.expect?.(whole);
  const rows = await readRows(table, signal);
  if (!table.expect) return { table, rows };
  let room = MAX_COLUMNS - table.columns.length;
  const vectors = table.columns.filter((name, index) => {
    const length = columnOf({ columns: whole }, name) < 0 ? vectorLength(rows, index) : 0;
    if (length === 0 || length > room) return false;
    room -= length;
    return true;
  });
  if (vectors.length === 0) return { table, rows };
  rows.length = 0;
  table.expect([...whole, ...vectors.map((name) => `${name}.0`)]);
  return { table, rows: await readRows(table, signal) };
}

/** The same names, with each vector's replaced by those of its items. */
export function withVectorItems(parts: readonly Part[], names: readonly string[]): string[] {
  const keys = new Set(allColumns(parts).map(nameKey));
  return names.flatMap((name) => {
    let length = 0;
    while (!keys.has(nameKey(name)) && keys.has(nameKey(`${name}.${length}`))) length++;
    return length === 0 ? name : range(length).map((item) => `${name}.${item}`);
  });
}
