// Labels that a person gives to a file's rows, as a column of its table.
import { type Cell, columnOf, type Row, type Table } from "../data/table.js";
import { PICK_COLUMN } from "../inputs/label-reader.js";

export interface GivenLabels {
  /** A new column, or one of the file's own. There, a label takes the place of its row's cell. */
  column: string;
  /** By the `number` that `pick` gives a row. */
  byRow: Readonly<Record<number, string>>;
  /** The `pick` of each of those rows that had one. It becomes the column `skycmd_pick`. */
  picks?: Readonly<Record<number, string>>;
}

export const addedBy = ({ column, picks }: GivenLabels): string[] => (picks ? [PICK_COLUMN, column] : [column]);

/** Where the table already has each of those columns, or -1. */
export const replacedBy = (labels: GivenLabels, table: Table): number[] =>
  addedBy(labels).map((name) => columnOf(table, name));

export const labelCells = (
  { byRow, picks }: GivenLabels,
  replaced: readonly number[],
  { number, cells }: Row,
): Cell[] => replaced.map((column, index) => (picks && index === 0 ? picks : byRow)[number] ?? cells[column]);

/** The labels come first, because a table of objects finds more columns as it is read. */
export function withLabels(table: Table, labels: GivenLabels): Table {
  const { name, unit, hasHeader, separator, style, notes, faults, classNames, expect } = table;
  const others = <Item>(items: readonly Item[], own: number[]): Item[] =>
    [...items].filter((_, index) => !own.includes(index));
  return {
    ...{ name, unit, hasHeader, separator, style, notes, faults, classNames, expect },
    get columns() {
      return [...addedBy(labels), ...others(table.columns, replacedBy(labels, table))];
    },
    async *rows() {
      for await (const batch of table.rows()) {
        const own = replacedBy(labels, table);
        yield batch.map((row) => ({
          number: row.number,
          cells: [...labelCells(labels, own, row), ...others(row.cells, own)],
          unlabelled: row.unlabelled && labels.byRow[row.number] === undefined,
        }));
      }
    },
  };
}
