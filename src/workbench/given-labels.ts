// Labels that a person gives to a file's rows, as a column of its table.
import { type Cell, columnOf, type Row, type Table } from "../data/table.js";

export interface GivenLabels {
  /** A new column, or one of the file's own. There, a label takes the place of its row's cell. */
  column: string;
  /** By the `number` that `pick` gives a row. */
  byRow: Readonly<Record<number, string>>;
}

export const labelOf = (table: Table, { column, byRow }: GivenLabels, row: Row): Cell =>
  byRow[row.number] ?? row.cells[columnOf(table, column)];

/** The labels come first, because a table of objects finds more columns as it is read. */
export function withLabels(table: Table, labels: GivenLabels): Table {
  const { name, unit, hasHeader, separator, style, notes, faults, classNames, expect } = table;
  const others = <Item>(items: readonly Item[], own: number): Item[] =>
    own < 0 ? items.slice() : items.toSpliced(own, 1);
  return {
    ...{ name, unit, hasHeader, separator, style, notes, faults, classNames, expect },
    get columns() {
      return [labels.column, ...others(table.columns, columnOf(table, labels.column))];
    },
    async *rows() {
      for await (const batch of table.rows()) {
        const own = columnOf(table, labels.column);
        yield batch.map(({ number, cells, unlabelled }) => ({
          number,
          cells: [labels.byRow[number] ?? cells[own], ...others(cells, own)],
          unlabelled: unlabelled && labels.byRow[number] === undefined,
        }));
      }
    },
  };
}
