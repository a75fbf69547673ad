// The cells of one column of one file, as the values of an input.

import { InputError, listNames, show } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import { ColumnProfile, cellText, type Evidence, type Spellings } from "../../data/profile.js";
import { type Cell, locationOf, type Table } from "../../data/table.js";
import { type Reading, readValue, type ValueFormat } from "../../inputs/values.js";

/** A column's own cells decide, then the option, then the file's other columns, then the model's training. */
function settle<Way extends string>(own: Evidence<Way>, all: Evidence<Way>[], given?: Way, trained?: Way) {
  const others = new Set(all.flatMap(({ verdict }) => verdict ?? []));
  const torn = own.only[0] > 0 && own.only[1] > 0;
  return own.verdict ?? given ?? (torn ? undefined : others.size === 1 ? [...others][0] : trained);
}

/** `format` with this file's decimal mark or order of dates. Where that could mean two things, it stops and asks. */
export function formatInFile(
  table: Table,
  profiles: readonly ColumnProfile[],
  column: number,
  format: ValueFormat,
  given: Spellings,
): ValueFormat {
  const { kind } = format;
  const profile = profiles[column] ?? new ColumnProfile();
  const ask = ({ doubt }: Evidence<string>, meanings: string, name: string, ways: readonly string[]): void => {
    if (!doubt) return;
    throw new InputError(
      `${locationOf(table, doubt.row)}: ${show(doubt.text)} in the column ${show(table.columns[column])} ${meanings}. Say which with ${ways.map((way) => option(name, way)).join(" or ")}.`,
    );
  };
  if (kind === "date") {
    const orders = profiles.map(({ order }) => order);
    const dateOrder = settle(profile.order, orders, given.dateOrder, format.order);
    if (!dateOrder) ask(profile.order, "could have the day or the month first", "dateOrder", profile.order.ways);
    return { ...format, decimal: undefined, order: dateOrder };
  }
  if (kind !== "number") return { ...format, decimal: undefined, order: undefined };
  const ofNumbers = profiles.map((other) => (other.numbers > other.values / 2 ? other.decimal : profile.decimal));
  const decimal = settle(profile.decimal, ofNumbers, given.decimal, format.decimal);
  // 1.234 is a plain number, unless the file is laid out as those with decimal commas are.
  const isPlain =
    table.separator !== ";" && !profile.decimal.doubt?.text.includes(",") && profile.decimal.only[1] === 0;
  if (!decimal && !isPlain)
    ask(profile.decimal, "could have a decimal mark or a thousands mark", "decimal", profile.decimal.ways);
  return { ...format, decimal, order: undefined };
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
