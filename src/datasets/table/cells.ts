// The cells of one column of one file, as the values of an input.
import { InputError, listNames, show } from "../../base/errors.js";
import { type ColumnProfile, cellText, fileSpelling, type Spellings } from "../../data/profile.js";
import type { Cell, Table } from "../../data/table.js";
import { type Reading, readValue, type ValueFormat } from "../../inputs/values.js";

/** `format` with the decimal mark or the order of dates that this file has, where that is another. */
export function formatInFile(
  table: Table,
  profiles: readonly ColumnProfile[],
  column: number,
  format: ValueFormat,
  given: Spellings,
): ValueFormat {
  const trained = { decimal: format.decimal, dateOrder: format.order };
  const { decimal, dateOrder } = fileSpelling(table, profiles, column, format.kind, given, trained);
  return { ...format, decimal, order: dateOrder };
}

export function checkOneUnit(table: Table, { units }: ColumnProfile, name: string): void {
  if (units.size <= 1) return;
  throw new InputError(
    `${table.name}: the column ${show(name)} mixes the units ${listNames(units)}. Write its numbers in one.`,
  );
}

export function readCell(table: Table, format: ValueFormat, cell: Cell): Reading {
  if (typeof cell === "number" && Number.isFinite(cell) && (format.kind === "number" || format.kind === "date"))
    return readValue(format, cell);
  const text = cellText(cell, format.kind === "date" ? table : undefined);
  return text === undefined ? undefined : readValue(format, text);
}

/** An empty cell is an empty list, and a lone value a list of one. */
export const listIn = (cell: Cell): readonly unknown[] =>
  Array.isArray(cell) ? cell : cellText(cell) === undefined ? [] : [cell];
