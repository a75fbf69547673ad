// A grid of cells as people lay it out: a title or notes above the header, empty rows, a total underneath.

import { at, InputError, show } from "../base/errors.js";
import { nameKey, normalize } from "../base/names.js";
import { argmax } from "../base/statistics.js";
import { asNumber } from "../schema/state.js";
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
}

/** The row that names most of the wanted columns. Failing that, the first that is as wide as the rows under it. */
export function findHeader(rows: readonly Row[], wanted: readonly string[]): Header | undefined {
  const head = rows.filter((row) => !isEmpty(row)).slice(0, HEAD_ROWS);
  const keys = new Set(wanted.map(nameKey));
  const merits = head.map((row, index) => {
    const cells = filled(row);
    const named = new Set(cells.map((cell) => nameKey(String(cell))).filter((key) => keys.has(key))).size;
    const width = extentOf(row);
    const below = head.slice(index + 1);
    const fitting = below.filter((other) => extentOf(other) <= width && other.cells.length >= width).length;
    const fits = 2 * fitting >= below.length && 2 * cells.length > width;
    return 100 * named + (fits ? 10 + Math.min(width, 2) : 0);
  });
  const best = argmax(merits);
  return head.length === 0 ? undefined : { row: head[best], merit: merits[best] - best / HEAD_ROWS };
}

function columnNames(header: Row): string[] {
  checkColumnCount(extentOf(header));
  const names = header.cells
    .slice(0, extentOf(header))
    .map((cell, index) => (isBlank(cell) ? `column ${index + 1}` : normalize(String(cell).trim())));
  const keys = names.map(nameKey);
  const twin = names.find((_, index) => keys.indexOf(keys[index]) < index);
  if (twin !== undefined) throw new InputError(`two columns are named ${show(twin)}. Rename or remove one.`);
  return names;
}

const TOTAL = /^(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|合計|合计):?$/i;
const UNIT = /^(\(.{0,12}\)|\[.{0,12}\]|-|units?)$/i;

function isTotal(row: Row): boolean {
  const [first, ...others] = filled(row).map((cell) => String(cell).trim());
  return TOTAL.test(first) && row.cells.length > 1 && others.every((cell) => /^[^\p{L}]+$|^=/u.test(cell));
}

const isFence = (row: Row): boolean => extentOf(row) === 1 && row.cells[0] === "```";
const isUnits = (row: Row): boolean =>
  filled(row).every((cell) => UNIT.test(String(cell).trim()) && asNumber(String(cell).slice(1, -1)) === undefined);

type Grid = Pick<Table, "name" | "unit" | "separator">;

export function gridTable(
  grid: Grid,
  header: Row,
  above: boolean,
  read: () => AsyncIterable<Row[]> | Iterable<Row[]>,
): Table {
  const { name, unit, separator } = grid;
  const columns = at(`${name}: ${unit} ${header.number}`, () => columnNames(header));
  const notes = new Set(
    above ? [`${name}: the header is ${unit} ${header.number}, and what is above it was passed over`] : [],
  );
  const pass = (row: Row, what: string): false => {
    notes.add(`${name}: ${unit} ${row.number} is ${what}, and was passed over`);
    return false;
  };
  const isHeader = (row: Row): boolean =>
    columns.length > 1 && header.cells.every((cell, index) => row.cells[index] === cell);

  function fitWidth(row: Row): Row {
    if (extentOf(row) <= columns.length) return row;
    // One column has no separators, so the ones in its texts need no quotes.
    if (separator && columns.length === 1)
      return { ...row, cells: [row.cells.slice(0, extentOf(row)).join(`${separator} `)] };
    const fix = separator ? `Put quotes around a value that holds ${show(separator)}.` : "Give each column a name.";
    throw new InputError(
      `${name}: ${unit} ${row.number}: it has ${extentOf(row)} values, and the header has ${columns.length}. ${fix}`,
    );
  }

  return {
    ...grid,
    columns,
    hasHeader: true,
    notes,
    async *rows() {
      // The last row is held back, as only the last can be a total.
      let held: Row[] = [];
      for await (const batch of read()) {
        const body = batch.filter((row) => {
          if (row.number <= header.number || isEmpty(row) || isFence(row)) return false;
          if (isHeader(row)) return pass(row, "the header again");
          return row.number === header.number + 1 && isUnits(row) ? pass(row, "a row of units") : true;
        });
        const rows = [...held, ...body.map(fitWidth)];
        held = rows.splice(-1);
        yield rows;
      }
      yield held.filter((row) => (isTotal(row) ? pass(row, "a total") : true));
    },
  };
}
