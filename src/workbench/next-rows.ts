// The rows that a person should label next.
import { allOf } from "../base/collections.js";
import { wholeNumber } from "../base/errors.js";
import { createRandom, shuffle } from "../base/random.js";
import { cellText } from "../data/profile.js";
import { columnOf, type Row, type Table } from "../data/table.js";
import { PICK_COLUMN } from "../inputs/label-reader.js";
import { DEFAULT_COUNT, type PickOptions, pickUnsure } from "../labelling/pick.js";
import type { Engine } from "../models/engine.js";
import { isGap } from "../schema/state.js";

export interface NextRowsOptions extends Omit<PickOptions, "suspects" | "threads"> {
  /** The column of labels. Rows that have one are passed over. */
  label: string;
  /** Without a model, the rows are drawn at random. */
  engine?: Engine;
  /** The numbers of more rows to pass over. */
  skip?: readonly number[];
  /** The most rows to ask the model about, drawn at random. The default is all. */
  sample?: number;
}

/** `number` is the row's line or row in the file. `cells` has the text of each column that is not empty. */
export type ShownRow = { number: number; cells: [column: string, text: string][] };

export const showRow = (columns: readonly string[], { number, cells }: Row, hidden = -1): ShownRow => ({
  number,
  cells: columns.flatMap((column, index): ShownRow["cells"] => {
    const text = cellText(cells[index]);
    return text === undefined || index === hidden || column === PICK_COLUMN ? [] : [[column, text]];
  }),
});

export interface NextRows {
  /** `pick` says whether a model chose the row as "unsure", or drew it at "random". Give it back with the row's label. */
  rows: (ShownRow & { pick?: string })[];
  /** The share of the rows with no label that the model answers without abstaining. */
  coverage?: number;
}

export async function nextRows(table: Table, options: NextRowsOptions): Promise<NextRows> {
  const { label, engine, skip, sample, seed = 1 } = options;
  const count = wholeNumber("the count", options.count ?? DEFAULT_COUNT, 1);
  const all = await allOf(table.rows());
  const [columns, labelIndex, skipped] = [[...table.columns], columnOf(table, label), new Set(skip)];
  const isOpen = ({ number, cells }: Row): boolean =>
    !skipped.has(number) && isGap(cellText(cells[labelIndex]) ?? "") && cells.some((cell) => cellText(cell));
  // All rows are shuffled, so that the sample changes little as labels come, and one coverage compares with the next.
  const open = shuffle(createRandom(seed, 7), all)
    .filter(isOpen)
    .slice(0, sample === undefined ? undefined : wholeNumber("the sample", sample, 1));
  const shown = (row: Row): ShownRow => showRow(columns, row, labelIndex);
  if (!engine || open.length === 0) return { rows: open.slice(0, count).map(shown) };

  const byNumber = new Map(open.map((row) => [row.number, row]));
  engine.runtime.checkListed();
  const { rows, coverage } = await pickUnsure(engine, table, count, options, new Set(byNumber.keys()));
  return {
    rows: rows.map(({ row, values }) => ({ ...shown(byNumber.get(row.number) as Row), pick: String(values[0]) })),
    coverage,
  };
}
