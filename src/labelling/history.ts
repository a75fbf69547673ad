// What `label` has put into its output. It is kept among the saved answers, and tells a person's edits from ours.
import { getOrCreate } from "../base/collections.js";
import { type Label, NO_LABEL, type SavedLabel } from "./labeller.js";

/** The label of one question in one row, which goes by the hash of its cells in the input. */
export type LabelCell = Label & { row: string; id: string };

export interface Layout {
  /** The columns that a row's hash is of. */
  columns: string[];
  ids: string[];
  /** Of the file, if it was made from the input alone. */
  digest?: string;
}

/** A write, which takes the place of any with its number or a later one, and its cells. Once done, its rows and layout. */
export type HistoryLine = { write: number } | LabelCell | { row: string; copies: number } | { done: Layout };

export const cellKey = (row: string, id: string): string => `${row} ${id}`;

export class History {
  readonly answers: SavedLabel[] = [];
  /** Version 1 kept no more than answers, any of which may be in the output. By the state and the question's id. */
  readonly oldAnswers = new Map<string, Label[]>();
  /** The cells that each write changed. */
  readonly writes: { cells: Map<string, Label>; isDone?: boolean }[] = [];
  /** How often each row has been put into the output. */
  readonly rows = new Map<string, number>();
  layout: Layout | undefined;

  read(line: SavedLabel | HistoryLine, version: unknown): void {
    const last = this.writes.at(-1);
    if ("state" in line) {
      this.answers.push(line);
      if (version === 1) getOrCreate(this.oldAnswers, cellKey(line.state, line.id), () => []).push(line);
    } else if ("write" in line) this.writes.splice(line.write, Infinity, { cells: new Map() });
    else if ("copies" in line) this.rows.set(line.row, line.copies);
    else if ("row" in line) last?.cells.set(cellKey(line.row, line.id), line);
    else {
      this.layout = line.done;
      for (const write of this.writes) write.isDone = true;
    }
  }

  /** What a cell held after so many writes. */
  labelAt(key: string, writes: number): Label | undefined {
    return this.writes.findLast(({ cells }, index) => index < writes && cells.has(key))?.cells.get(key);
  }

  /** The lines that go before a write, which follows so many others, and those that go after it. */
  linesFor(writes: number, cells: LabelCell[], rows: Map<string, number>, done: Layout): HistoryLine[][] {
    const changed = cells.filter(({ row, id, label, by }) => {
      const before = this.labelAt(cellKey(row, id), writes) ?? NO_LABEL;
      return label !== before.label || by !== before.by;
    });
    const copies = [...new Set([...rows.keys(), ...this.rows.keys()])]
      .map((row) => ({ row, copies: rows.get(row) ?? 0 }))
      .filter(({ row, copies }) => copies !== (this.rows.get(row) ?? 0));
    return [
      changed.length > 0 || writes < this.writes.length ? [{ write: writes }, ...changed] : [],
      [...copies, { done }],
    ];
  }
}
