// A new table's rows as states for a finished model.
import { listNames, show } from "../../base/errors.js";
import { argmax } from "../../base/statistics.js";
import { ColumnProfile, cellText, checkSpellings, type Spellings } from "../../data/profile.js";
import { type Cell, columnOf, missingColumn, type Row, type Table } from "../../data/table.js";
import { isNearMiss, nearMissDetail } from "../../inputs/field-names.js";
import { kindsOf, stateNames } from "../../inputs/inputs.js";
import { pairAsObject } from "../../schema/answer.js";
import { type State, Unreadable } from "../../schema/state.js";
import type { Dataset } from "../dataset.js";
import { formatInFile, listIn, readCell } from "./cells.js";
import { wholeRowReader } from "./whole-row.js";

/** A model's definition, or the dataset that it will be fitted on. */
type Readable = Pick<Dataset, "inputs" | "questions"> & { training?: { rows?: unknown } };

const labelColumnsOf = ({ questions }: Readable): string[] => [
  ...new Set(questions.flatMap(({ labels }) => labels?.column ?? [])),
];

/** The columns that a table for this model may have. */
export const wantedColumns = (definition: Readable): string[] => [
  ...stateNames(definition.inputs),
  ...labelColumnsOf(definition),
];

/** Reads the table once where it has to: to learn how its numbers and dates are written, or what fields its objects have. */
async function survey(table: Table, columns: readonly string[]): Promise<ColumnProfile[]> {
  const profiles: ColumnProfile[] = [];
  if (table.hasHeader && columns.length === 0) return profiles;
  for await (const rows of table.rows()) {
    for (const index of columns.map((name) => columnOf(table, name)).filter((found) => found >= 0)) {
      profiles[index] ??= new ColumnProfile(table);
      for (const { cells, number } of rows) profiles[index].add(cells[index], number);
    }
  }
  return Array.from(profiles, (profile) => profile ?? new ColumnProfile());
}

/** The column with the most letters. */
async function wordiest(table: Table, columns: readonly string[]): Promise<string> {
  const [indices, letters] = [columns.map((name) => columnOf(table, name)), columns.map(() => 0)];
  for await (const rows of table.rows()) {
    for (const { cells } of rows)
      for (const [column, index] of indices.entries())
        letters[column] += cellText(cells[index])?.replace(/\P{L}+/gu, "").length ?? 0;
  }
  return columns[argmax(letters)];
}

export interface StateReader {
  read(row: Row): State;
  /** With `isWhole`: all of its columns, for a veto. */
  whole?(row: Row): unknown;
  warnings: string[];
}

/** `labels` names columns that are known to hold no input. */
export async function stateReader(
  table: Table,
  definition: Readable,
  spellings: Spellings,
  labels: readonly string[] = [],
  isWhole = false,
): Promise<StateReader> {
  checkSpellings(spellings);
  const kinds = kindsOf(definition.inputs);
  const names = stateNames(definition.inputs);
  const spelled = names.filter((name) => kinds.get(name) === "number" || kinds.get(name) === "date");
  const profiles = await survey(table, isWhole && table.hasHeader ? table.columns : spelled);
  const indices = names.map((name) => columnOf(table, name));
  const warnings: string[] = [];

  const notLabels = table.columns.filter(
    (name) => columnOf({ columns: [...labelColumnsOf(definition), ...labels] }, name) < 0,
  );
  // A model from no rows has never seen a column, so it cannot know the name of the right one.
  const hasChoice = notLabels.length === 1 || (notLabels.length > 1 && definition.training?.rows === 0);
  if (names.length === 1 && indices[0] < 0 && kinds.get(names[0]) === "text" && hasChoice) {
    const column = notLabels.length === 1 ? notLabels[0] : await wordiest(table, notLabels);
    indices[0] = columnOf(table, column);
    warnings.push(`${table.name} has no column ${show(names[0])}, so ${show(column)} is read in its place.`);
  }
  const missing = names.filter((_, input) => indices[input] < 0);
  const strangers = notLabels.filter((column) => columnOf({ columns: names }, column) < 0);
  const nearMisses = names.map((name) => strangers.filter((column) => isNearMiss(name, column)));
  // Objects may leave out what they lack, but a header that lacks an input is more likely the wrong file.
  if (missing.length === names.length || (missing.length > 0 && table.hasHeader && !definition.inputs.pairs)) {
    const [meant] = [...nearMisses[names.indexOf(missing[0])], ...(strangers.length === 1 ? strangers : [])];
    const rename = `give that name to the column that holds it${meant ? `, which may be ${show(meant)}` : ""}`;
    const isOptional = missing.length < names.length && kinds.get(missing[0]) !== "text";
    const fix = isOptional ? `${strangers.length > 0 ? `${rename}, or ` : ""}add it, even if empty` : rename;
    throw missingColumn(table, missing[0], `The model reads it: ${fix}.`);
  }
  if (missing.length > 0 && !definition.inputs.pairs)
    warnings.push(`no row of ${table.name} has ${listNames(missing)}, which the model reads.`);
  const formats = new Map(definition.inputs.formats.map((format) => [format.name, format]));
  const learned = names.map((name) => formats.get(name) ?? { name, kind: kinds.get(name) ?? "text" });
  const readers = learned.map((trained, input) => {
    if (trained.kind === "list") return listIn;
    const format = formatInFile(table, profiles, indices[input], trained, spellings);
    return (cell: Cell) => readCell(table, format, cell);
  });
  const others = nearMisses.map((columns) => (table.hasHeader ? [] : columns.map((name) => columnOf(table, name))));
  const read = (cells: readonly Cell[], input: number): unknown => {
    const cell = cells[indices[input]];
    const other = cell === undefined ? others[input].find((column) => cells[column] !== undefined) : undefined;
    return other === undefined ? readers[input](cell) : new Unreadable("", nearMissDetail(table.columns[other]));
  };
  const byColumn = new Map(learned.map((format, input) => [indices[input], format]));
  return {
    warnings,
    whole: isWhole ? wholeRowReader(table, profiles, byColumn, spellings) : undefined,
    read: ({ cells }) =>
      pairAsObject(
        names,
        names.map((_, input) => read(cells, input)),
      ),
  };
}
