// A grid of cells as people lay it out: a title or notes above the header, empty rows, a total underneath.

import { groupBy, mapUntilError } from "../base/collections.js";
import { at, InputError, listNames, show } from "../base/errors.js";
import { nameKey, normalize } from "../base/names.js";
import { argmax, range } from "../base/statistics.js";
import { asNumber } from "../schema/state.js";
import { looksLikeData } from "./headerless.js";
import { type Cell, checkColumnCount, type Row, type Table } from "./table.js";

/** The header has to be among the first rows that are not empty. */
export const HEAD_ROWS = 100;

const isBlank = (cell: Cell): boolean =>
  cell === null || cell === undefined || (typeof cell === "string" && cell.trim() === "");
const filled = ({ cells }: Row): Cell[] => cells.filter((cell) => !isBlank(cell));
const extentOf = ({ cells }: Row): number => cells.findLastIndex((cell) => !isBlank(cell)) + 1;

export const isEmpty = (row: Row): boolean => extentOf(row) === 0;

export interface Header {
  row: Row;
  /** How well it fits, to compare one separator or sheet with another. */
  merit: number;
  /** Whether it is the first row of data, in a file with no header. */
  isData: boolean | "perhaps";
}

const keyOf = (cell: Cell): string => (isBlank(cell) ? "" : nameKey(String(cell)));

/** Whether the rows under this one are as wide as it is. */
function fits(head: readonly Row[], index: number): boolean {
  const width = extentOf(head[index]);
  const below = head.slice(index + 1);
  const fitting = below.filter((other) => extentOf(other) <= width && other.cells.length >= width).length;
  return 2 * fitting >= below.length && 2 * filled(head[index]).length > width;
}

/** Whether a row is data under the header at `top`, though one of its cells spells a wanted column. */
function isUnder(head: readonly Row[], top: number, index: number, column: number): boolean {
  const [first, row] = [head[top], head[index]];
  const recurs = head.some(
    ({ cells }, other) =>
      other > top && keyOf(cells[column]) === keyOf(row.cells[column]) && String(cells) !== String(row.cells),
  );
  // pandas leaves the first name empty.
  const isAsWide = filled(first).length + Number(isBlank(first.cells[0])) >= filled(row).length;
  const isNote = extentOf(first) <= 2 && /^#|:$|:,|,\s*\d/.test(String(filled(first)));
  const isSetApart = row.number > head[index - 1].number + 1 && head[index + 1]?.number === row.number + 1;
  return recurs || (isAsWide && !isNote && !isSetApart);
}

/** The row that names most of the wanted columns. Failing that, the first that is as wide as the rows under it. */
export function findHeader(rows: readonly Row[], wanted: readonly string[], header?: boolean): Header | undefined {
  const head = rows.filter((row) => !isEmpty(row)).slice(0, HEAD_ROWS);
  const keys = new Set(wanted.map(nameKey));
  const fitting = head.map((_, index) => fits(head, index));
  const top = fitting.indexOf(true);
  const merits = head.map((row, index) => {
    const names = row.cells.map(keyOf);
    const named = [...new Set(names.filter((key) => keys.has(key)))];
    const isValue = named.length === 1 && top >= 0 && top < index && isUnder(head, top, index, names.indexOf(named[0]));
    return (isValue ? 0 : 100 * named.length) + (fitting[index] ? 10 + Math.min(extentOf(row), 2) : 0);
  });
  const best = argmax(merits);
  if (head.length === 0) return undefined;
  const below = head.slice(best + 1).map(({ cells }) => cells);
  const isData = header === undefined ? looksLikeData(head[best].cells, below, keys) : !header;
  // A row that ends in gaps does not fit as a header would, but it is data all the same.
  const isAbove = (row: Row, index: number): boolean =>
    index < best && (filled(row).length < 2 || row.cells.length !== head[best].cells.length);
  const first = isData === true ? head.findLastIndex(isAbove) + 1 : best;
  return { row: head[first], merit: merits[best] - best / HEAD_ROWS, isData };
}

/** A last column with no name counts only if the rows have something in it. A sheet gives its columns' `numbers`. */
function headerNames({ row, isData }: Header, head: readonly Row[], numbers?: readonly number[]): string[] {
  const extents = head.filter(({ number }) => number >= row.number).map(extentOf);
  const width = numbers?.length ?? Math.min(row.cells.length, Math.max(...extents));
  checkColumnCount(width);
  return row.cells
    .slice(0, width)
    .map((cell, index) =>
      isData === true || isBlank(cell) ? `column ${numbers?.[index] ?? index + 1}` : normalize(String(cell).trim()),
    );
}

const TOTAL = /^(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|合計|合计):?$/i;
const UNIT = /^(\(.{0,12}\)|\[.{0,12}\]|-|units?)$/i;

function isTotal(row: Row): boolean {
  const [first, ...others] = filled(row);
  return (
    TOTAL.test(String(first).trim()) &&
    row.cells.length > 1 &&
    others.every((cell) => /^[^\p{L}]+$|^=/u.test(String(cell).trim()))
  );
}

const isFence = (row: Row): boolean => extentOf(row) === 1 && row.cells[0] === "```";
const isUnits = (row: Row): boolean =>
  filled(row).every((cell) => UNIT.test(String(cell).trim()) && asNumber(String(cell).slice(1, -1)) === undefined);

type Grid = Pick<Table, "name" | "unit" | "separator" | "style" | "once">;

/** `head` holds the first rows, of which `found` is one. Columns of one name, as Jira writes them, become one list. */
export function gridTable(
  grid: Grid,
  head: readonly Row[],
  found: Header,
  read: () => AsyncIterable<Row[]> | Iterable<Row[]>,
  numbers?: readonly number[],
): Table {
  const { name, unit, separator } = grid;
  const top = `${unit} ${found.row.number}`;
  const names = at(`${name}: ${top}`, () => headerNames(found, head, numbers));
  // A file with none gets a header, just above its first row.
  const header = found.isData === true ? { number: found.row.number - 0.5, cells: names } : found.row;
  const sources = [...groupBy(range(names.length), (index) => nameKey(names[index])).values()];
  const notes = new Set<string>();
  if (found.isData === true)
    notes.add(`${name} has no header: ${top} is read as data, and the columns are named ${listNames(names, 3)}`);
  else if (found.isData) notes.add(`${name}: ${top} is taken for the header. If it is data, add a header above it`);
  if (head.some((row) => row.number < header.number && !isEmpty(row)))
    notes.add(
      `${name}: the ${header === found.row ? "header" : "first row"} is ${top}, and what is above it was passed over`,
    );
  const pass = (row: Row, role: Row["role"], what: string): Row => {
    notes.add(`${name}: ${unit} ${row.number} is ${what}, and was passed over`);
    return { ...row, role };
  };
  const isHeader = (row: Row): boolean =>
    names.length > 1 && header.cells.every((cell, index) => row.cells[index] === cell);

  function fitWidth(row: Row): Row {
    if (row.cells.length <= names.length) return row;
    if (extentOf(row) <= names.length) return { ...row, cells: row.cells.slice(0, names.length) };
    // One column has no separators, so the ones in its texts need no quotes.
    if (row.text !== undefined && names.length === 1) return { ...row, cells: [row.text.replace(/\r?\n?$/, "")] };
    throw new InputError(
      `${name}: ${unit} ${row.number}: it has ${extentOf(row)} values, and the header has ${names.length}. Put quotes around a value that holds ${show(separator)}.`,
    );
  }

  function merge(row: Row): Row {
    if (sources.length === names.length) return row;
    const cells = sources.map((indices) =>
      indices.length === 1
        ? row.cells[indices[0]]
        : indices.map((index) => row.cells[index]).filter((cell) => !isBlank(cell)),
    );
    return { ...row, cells, unmerged: row.cells };
  }

  function classify(row: Row): Row {
    if (row.number < header.number || isFence(row)) return { ...row, role: "title" };
    if (row.number === header.number) return { ...row, role: "header" };
    if (isEmpty(row)) return { ...row, role: "blank" };
    if (isHeader(row)) return pass(row, "header", "the header again");
    const fitted = merge(fitWidth(row));
    return row.number === header.number + 1 && isUnits(row) ? pass(fitted, "summary", "a row of units") : fitted;
  }

  async function* allRows(): AsyncGenerator<Row[]> {
    // What looks like a total is held back until more data comes, as only the last row can be one.
    let held: Row[] = [];
    for await (const batch of read()) {
      for (const classified of mapUntilError(batch, classify)) {
        let rows: Row[] = [];
        for (const row of classified) {
          if (row.number === header.number + 0.5) rows.push({ ...header, role: "header" });
          if (!row.role && held.length > 0) [rows, held] = [rows.concat(held), []];
          (held.length > 0 || (!row.role && isTotal(row)) ? held : rows).push(row);
        }
        yield rows;
      }
    }
    if (held.length > 0) yield held.with(0, pass(held[0], "summary", "a total"));
  }

  return {
    ...grid,
    columns: sources.map(([first]) => names[first]),
    header: names,
    hasHeader: true,
    notes,
    faults: new Map(),
    allRows,
    written: (row) => row.unmerged ?? row.cells,
    async *rows() {
      for await (const batch of allRows()) yield batch.filter(({ role }) => !role);
    },
  };
}
