// A row with all of its columns, for code to read: what a program would have sent in its place.
import { type ColumnProfile, cellText, type Spellings } from "../../data/profile.js";
import type { Cell, Row, Table } from "../../data/table.js";
import type { ValueFormat } from "../../inputs/values.js";
import { formatInFile, readCell } from "./cells.js";

/** `inputs` has the format of each column that the model reads, by its index. A row that was an object is that object. */
export function wholeRowReader(
  table: Table,
  profiles: readonly ColumnProfile[],
  inputs: ReadonlyMap<number, ValueFormat>,
  spellings: Spellings,
): (row: Row) => unknown {
  if (!table.hasHeader) return ({ fields }) => fields;
  const readerAt = (name: string, column: number): ((cell: Cell) => unknown) => {
    const { values = 0, numbers = 0, zeroLed, spellings: texts = new Map() } = profiles[column] ?? {};
    const { kind, decimal } = inputs.get(column) ?? {};
    if (kind === "text" || kind === "list") return (cell) => cell ?? "";
    if ([...texts.keys()].every((text) => /^(true|false)$/i.test(text)))
      return (cell) => cellText(cell) && cellText(cell)?.toLowerCase() === "true";
    if (kind !== "number" && (numbers <= values / 2 || zeroLed)) return (cell) => cell ?? "";
    const format = formatInFile(table, profiles, column, { name, kind: "number", decimal }, spellings);
    // A number of 16 digits is an id, and would lose its last ones.
    return (cell) => (/^\s*\d{16,}\s*$/.test(String(cell)) ? cell : readCell(table, format, cell));
  };
  const columns = table.columns.map((name, column) => ({
    names: new Set([name, inputs.get(column)?.name ?? name]),
    read: readerAt(name, column),
  }));
  return ({ cells }) => {
    const row = new Map<string, unknown>();
    for (const [column, { names, read }] of columns.entries())
      for (const name of names) setAt(row, /^\w+(\.\w+)+$/.test(name) ? name.split(".") : [name], read(cells[column]));
    return row;
  };
}

/** The column `user.plan` is the field `plan` of `user`. */
function setAt(object: Map<string, unknown>, [key, ...rest]: string[], value: unknown): void {
  const inner = object.get(key) ?? new Map();
  if (rest.length === 0 || !(inner instanceof Map)) object.set([key, ...rest].join("."), value);
  else setAt(object.set(key, inner) && inner, rest, value);
}
