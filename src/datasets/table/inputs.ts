// Which of a table's columns a model should read, and as what.

import { InputError, listNames, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { option } from "../../base/option-names.js";
import { isNumberGap } from "../../data/numbers.js";
import { ColumnProfile, cellText, type Spellings } from "../../data/profile.js";
import { checkUsable, columnOf, locationOf, missingColumn, type Row, type Table } from "../../data/table.js";
import { inferFormat } from "../../inputs/formats.js";
import { numberOrDate, StringCounts } from "../../inputs/kinds.js";
import { labelledBy } from "../../inputs/label-reader.js";
import { isGapIn, type ValueFormat } from "../../inputs/values.js";
import { INPUT_KINDS, type InputKind, isGap, Unreadable } from "../../schema/state.js";
import { checkOneUnit, formatInFile, listIn, readCell } from "./cells.js";
import { findLeaks, isModelOutput, type Labelled } from "./leaks.js";
import { type InputColumn, isId, whyUninformative } from "./suspect-columns.js";

/** A table with the rows that will be trained on. */
export interface Part {
  table: Table;
  rows: Row[];
}

export interface InputOptions extends Spellings {
  /** The columns to read, in place of all that seem useful. */
  inputs?: readonly string[];
  /** Columns to leave out. */
  ignore?: readonly string[];
  /** A column of dates or numbers that says which rows are later. The model is measured on later rows than it is fitted on. */
  time?: string;
  /** What a column holds, in place of what it seems to. */
  kinds?: Readonly<Record<string, InputKind>>;
}

export interface ChosenColumn extends InputColumn {
  format: ValueFormat;
  /** What each row's state holds: its value, or its whole list. */
  cells: readonly unknown[];
}

export interface ChosenInputs {
  columns: ChosenColumn[];
  /** Left out, as they look like ids. Two of them may still be worth comparing. */
  ids: ChosenColumn[];
  leftOut: { name: string; reason: string }[];
  warnings: string[];
  /** Each row's value in the column that `time` names, be it an input or not. */
  times?: InputColumn["values"];
}

/** Every column of any table, as it is first written. */
export function allColumns(parts: readonly Part[]): string[] {
  const names = parts.flatMap(({ table }) => table.columns);
  return [...new Map(names.toReversed().map((name) => [nameKey(name), name])).values()].reverse();
}

export function findColumn(parts: readonly Part[], wanted: string, optionName: string): string {
  const columns = allColumns(parts);
  const index = columnOf({ columns }, wanted);
  if (index < 0)
    throw missingColumn({ name: parts[0].table.name, columns }, wanted, `Pass one of them to ${optionName}.`);
  return columns[index];
}

function profile({ table, rows }: Part): ColumnProfile[] {
  const profiles = table.columns.map(() => new ColumnProfile(table));
  for (const { cells, number } of rows) profiles.forEach((column, index) => void column.add(cells[index], number));
  return profiles;
}

function givenKinds(parts: readonly Part[], kinds: InputOptions["kinds"] = {}): [string, InputKind][] {
  return Object.entries(kinds).map(([name, given]) => {
    const kind = INPUT_KINDS.find((candidate) => candidate === nameKey(String(given)));
    if (!kind)
      throw new InputError(
        `the kind of ${show(name)} must be one of ${INPUT_KINDS.join(", ")}, but is ${show(given)}.`,
      );
    return [nameKey(findColumn(parts, name, option("kinds"))), kind];
  });
}

/** Says where a column of numbers or dates holds something else, since that is often a slip. */
function describeStrays(parts: readonly Part[], { name, kind, format, values }: ChosenColumn): string[] {
  if (kind !== "number" && kind !== "date") return [];
  const isGapText = (text = ""): boolean => isGapIn(format, text) || isGap(text) || isNumberGap(text);
  let first = 0;
  return parts.flatMap(({ table, rows }) => {
    const column = columnOf(table, name);
    const own = values.slice(first, first + rows.length);
    first += rows.length;
    const strays = rows.filter(({ cells }, index) =>
      kind === "number"
        ? typeof own[index] === "string"
        : own[index] === undefined && !isGapText(cellText(cells[column])),
    );
    if (strays.length === 0) return [];
    const [{ number, cells }] = strays;
    const fate = kind === "number" ? "categories" : "gaps";
    return [
      `${locationOf(table, number)}: ${show(String(cells[column]))} in the column ${show(name)} is no ${kind}. Such cells (${strays.length}) are read as ${fate}.`,
    ];
  });
}

/** `known` holds the kinds of a model that training goes on from. */
export function chooseInputs(
  parts: readonly Part[],
  taken: readonly string[],
  labels: readonly Labelled[],
  options: InputOptions & { na?: readonly string[] },
  known: ReadonlyMap<string, InputKind>,
): ChosenInputs {
  const asked = options.inputs?.map((name) => findColumn(parts, name, option("inputs")));
  const clash = asked?.find((name) => taken.includes(name));
  if (clash !== undefined)
    throw new InputError(
      `the column ${show(clash)} is a label, so it cannot be an input too. Take it out of ${option("inputs")}.`,
    );
  const ignored = (options.ignore ?? []).map((name) => findColumn(parts, name, option("ignore")));
  const kinds = new Map([
    ...[...known].map(([name, kind]) => [nameKey(name), kind] as const),
    ...givenKinds(parts, options.kinds),
  ]);
  const profiles = parts.map(profile);
  const chosen: ChosenInputs = { columns: [], ids: [], leftOut: [], warnings: [] };

  const read = (name: string, asKind?: InputKind): ChosenColumn => {
    const indices = parts.map(({ table }) => columnOf(table, name));
    const own = indices.flatMap((index, part) => profiles[part][index] ?? []);
    const declared = asKind ?? kinds.get(nameKey(name)) ?? numberOrDate(name, own);
    const modelName = [...known.keys()].find((candidate) => nameKey(candidate) === nameKey(name)) ?? name;
    const format = inferFormat(modelName, declared ?? "category", own, options.na);
    const formats = parts.map(({ table }, part) => {
      if (declared === "number" && indices[part] >= 0) checkOneUnit(table, profiles[part][indices[part]], name);
      return formatInFile(table, profiles[part], indices[part], format, options);
    });
    const values = parts.flatMap(({ table, rows }, part) =>
      rows.map(({ cells, number }) => {
        const value = readCell(table, formats[part], cells[indices[part]]);
        if (!(value instanceof Unreadable)) return value;
        if (declared === "date") return undefined;
        throw new InputError(
          `${locationOf(table, number)}: the column ${show(name)} has ${show(value.text)}, and ${value.detail}. Write its numbers in one way.`,
        );
      }),
    );
    const strings = new StringCounts();
    for (const value of declared ? [] : values)
      if (value !== undefined && !strings.isSurelyText) strings.add(String(value));
    if (strings.isText) return read(name, "text");
    const agreed = <Way>(ways: (Way | undefined)[]): Way | undefined => {
      const [first, second] = new Set(ways.filter(Boolean));
      return second ? undefined : first;
    };
    format.decimal = agreed(formats.map(({ decimal }) => decimal));
    format.order = agreed(formats.map(({ order }) => order));
    const lists = () => parts.flatMap(({ rows }, part) => rows.map(({ cells }) => listIn(cells[indices[part]])));
    return { name: modelName, kind: format.kind, format, values, cells: declared === "list" ? lists() : values };
  };
  if (options.time !== undefined) chosen.times = read(findColumn(parts, options.time, option("time"))).values;
  const leaveOut = (reasonFor: (column: InputColumn) => string | undefined | false, evenIfLast = false): void => {
    for (const column of asked ? [] : chosen.columns) {
      const reason = (evenIfLast || chosen.columns.length > 1) && reasonFor(column);
      if (!reason) continue;
      chosen.columns = chosen.columns.filter((other) => other !== column);
      chosen.leftOut.push({ name: column.name, reason });
    }
  };

  // By name, so that the order of a file's columns does not change the model.
  const [all, labelNames] = [allColumns(parts), [...taken, ...labels.map(({ name }) => name)]];
  const candidates = all
    .filter((name) => !taken.includes(name))
    .sort((first, second) => (nameKey(first) < nameKey(second) ? -1 : 1));
  for (const name of candidates) {
    if (ignored.includes(name) || (asked && !asked.includes(name))) chosen.leftOut.push({ name, reason: "as asked" });
    else if (!asked && isModelOutput(name, all, labelNames))
      chosen.leftOut.push({ name, reason: "it is a model's guess at the label" });
    else if (!asked && name.endsWith(labelledBy("")))
      chosen.leftOut.push({ name, reason: "it says which model gave a label" });
    else chosen.columns.push(read(name));
  }
  const isMisread = ({ name, kind, values }: InputColumn): boolean =>
    kind === "date" && values.every((value) => value === undefined) && read(name, "text").values.some(Boolean);
  leaveOut((column) => (isMisread(column) ? "none of its values is a date" : whyUninformative(column)), true);
  // One column with no name is likely a row number, but not where none has a name.
  const isNameless = all.every((name) => /^column \d+$/.test(name));
  const looksLikeId = (column: InputColumn): boolean => isId(isNameless ? { ...column, name: "" } : column);
  const withIds = chosen.columns;
  leaveOut((column) => !kinds.has(nameKey(column.name)) && looksLikeId(column) && "it looks like an id");
  chosen.ids = withIds.filter((column) => !chosen.columns.includes(column));
  // Beside a text, a column that settles the label was most likely filled in afterwards. Without one it may be the cause.
  const hasText = chosen.columns.some(({ kind }) => kind === "text");
  for (const { columns, copy, reason } of asked ? [] : [...findLeaks(chosen.columns, labels)]) {
    const areAll = columns.length > 1 && chosen.columns.every((column) => columns.includes(column));
    if ((copy || hasText) && !areAll) leaveOut((column) => columns.includes(column) && reason);
    else
      chosen.warnings.push(
        `the column ${show(columns[0].name)} may be a leak: ${reason}. If it is not known at the time of asking, add it to ${option("ignore")}.`,
      );
  }
  if (chosen.columns.length === 0) {
    for (const { table } of parts) checkUsable(table, candidates);
    const reasons = chosen.leftOut.map(({ name, reason }) => `${listNames([name])} (${reason})`).join(", ");
    throw new InputError(
      `there is no column to learn from${reasons && `: left out are ${reasons}`}. Add a column of inputs beside the label.`,
    );
  }
  const [only] = chosen.columns;
  if (chosen.columns.length === 1 && only.kind === "category" && !kinds.has(nameKey(only.name)))
    chosen.columns = [read(only.name, "text")];
  for (const column of chosen.columns) {
    const lacking = parts.find(({ table }) => table.hasHeader && columnOf(table, column.name) < 0);
    if (lacking)
      chosen.warnings.push(`${lacking.table.name} has no column ${show(column.name)}, so its rows have a gap there.`);
    chosen.warnings.push(...describeStrays(parts, column));
  }
  return chosen;
}
