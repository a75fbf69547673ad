// Finds a table's rows in a copy of it, which a person or a spreadsheet has sorted, cut, renamed or written another way.
import { groupBy } from "../base/collections.js";
import { nameKey } from "../base/names.js";
import { argmax } from "../base/statistics.js";
import { type Cell, columnOf, type Row, type Table } from "../data/table.js";
import { textOf } from "../data/write-rows.js";
import { truthOf } from "../inputs/labels.js";
import { asNumber } from "../schema/state.js";

/** A row that was changed is looked for by this many columns, those with the most values. */
const MAX_KEY_COLUMNS = 6;
/** The most pairs of rows whose words are compared. */
const MAX_PAIRS = 1e6;

export interface HeldTable {
  table: Table;
  rows: Row[];
}

/** What is left of a cell once a spreadsheet has saved it: not the `'` before a formula, its case or a number's zeros. */
export function looseText(cell: Cell): string {
  const key = nameKey(textOf(cell)).replace(/^'/, "");
  const number = key.length < 16 ? asNumber(key.replace(",", ".")) : undefined;
  return String(number ?? (key.length > 3 ? truthOf(key) : undefined) ?? key);
}

const wordsIn = (texts: string[]): Set<string> => new Set(texts.join(" ").match(/[\p{L}\p{N}]+/gu));

export interface Match {
  /** The copy's index of each column that it still has, by the original's. */
  columns: Map<number, number>;
  /** For each row of the copy, the index of the original's. */
  rows: (number | undefined)[];
}

/** Columns in `ignored` take no part. A row that differs is matched only to one for which `mayDiffer` holds. */
export function matchRows(
  original: HeldTable,
  copy: HeldTable,
  ignored: string[],
  mayDiffer: (row: number) => boolean,
): Match {
  const [ours, theirs] = [original, copy].map(({ table, rows }) =>
    table.columns.map((_, column) => rows.map(({ cells }) => looseText(cells[column]))),
  );
  const values = ours.map((texts) => new Set(texts));
  const shared = (own: number, other: number): number =>
    theirs[other].filter((text) => text && values[own].has(text)).length / (theirs[other].filter(Boolean).length || 1);
  const known = { columns: [...original.table.columns, ...ignored] };
  const renamed = [...copy.table.columns.keys()].filter((other) => columnOf(known, copy.table.columns[other]) < 0);
  const columns = new Map<number, number>();
  for (const [own, name] of original.table.columns.entries()) {
    if (columnOf({ columns: ignored }, name) >= 0) continue;
    if (columnOf(copy.table, name) >= 0) columns.set(own, columnOf(copy.table, name));
    else {
      const best = argmax(renamed.map((other) => shared(own, other)));
      if (renamed.length > 0 && shared(own, renamed[best]) > 0.5) columns.set(own, renamed.splice(best, 1)[0]);
    }
  }

  const rows: Match["rows"] = copy.rows.map(() => undefined);
  const taken = new Set<number>();
  // A column that was wholly written another way, as dates are, tells no row from another.
  const best = [...columns]
    .filter(([own, other]) => shared(own, other) > 0.5)
    .sort(([first], [second]) => values[second].size - values[first].size)
    .slice(0, MAX_KEY_COLUMNS);
  const keys = [[...columns], best, ...best.map((_, index) => best.toSpliced(index, 1)), ...best.map((pair) => [pair])];
  const areCopies = (first: number, second: number): boolean => ours.every((texts) => texts[first] === texts[second]);
  for (const key of keys) {
    if (key.length === 0 || !rows.includes(undefined)) continue;
    const byKey = groupBy([...original.rows.keys()].reverse(), (row) => key.map(([own]) => ours[own][row]).join("\n"));
    for (const row of rows.keys()) {
      const alike = rows[row] === undefined && byKey.get(key.map(([, other]) => theirs[other][row]).join("\n"));
      if (!alike) continue;
      const isPlain = key === keys[0] || alike.every((other) => areCopies(other, alike[0]));
      while (isPlain && alike.length > 1 && taken.has(alike.at(-1) as number)) alike.pop();
      const next = alike.at(-1) as number;
      if (key !== keys[0] && (!isPlain || taken.has(next) || !mayDiffer(next))) continue;
      rows[row] = next;
      taken.add(next);
    }
  }
  // A text that is its row's only cell is known by most of its words. A row with no label may as well be a new one.
  const isLabelled = ({ cells }: Row): boolean => ignored.some((name) => cells[columnOf(copy.table, name)]);
  const lost = [...rows.keys()].filter((row) => rows[row] === undefined && isLabelled(copy.rows[row]));
  const free = [...original.rows.keys()].filter((row) => lost.length > 0 && !taken.has(row) && mayDiffer(row));
  if (lost.length * free.length > MAX_PAIRS) return { columns, rows };
  const freeWords = free.map((row) => wordsIn([...columns.keys()].map((own) => ours[own][row])));
  for (const row of lost) {
    const words = wordsIn([...columns.values()].map((other) => theirs[other][row]));
    const shares = freeWords.map(
      (own) => [...own].filter((word) => words.has(word)).length / Math.max(own.size, words.size),
    );
    const top = argmax(shares);
    if (shares[top] > 0.5 && shares.lastIndexOf(shares[top]) === shares.indexOf(shares[top])) rows[row] = free[top];
  }
  return { columns, rows };
}
