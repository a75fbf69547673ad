// Whether a grid's first row is its header, or data like the rows under it.
import { nameKey } from "../base/names.js";
import { sum } from "../base/statistics.js";
import { isGap } from "../schema/state.js";
import { readDate } from "./dates.js";
import { readQuantity } from "./numbers.js";
import { cellText } from "./profile.js";
import type { Cell } from "./table.js";

/** Among this many rows with no value of their own, a row that has one stands out. */
const MIN_ROWS = 10;
/** More columns than these tell nothing new. */
const MAX_COLUMNS = 32;

const isValue = (text: string): boolean => Boolean(readQuantity(text) ?? readDate(text));
const isSentence = (text: string): boolean => /(\S\s+\S.*?){3}|[\u3040-\u9fff]{8}/.test(text.slice(0, 80));

/** Positive if a cell is like those under it, and negative if it stands out. A text proves less than a number does. */
function likeness(first: string, below: readonly string[]): number {
  const mostly = (test: (text: string) => boolean): boolean => below.filter(test).length > below.length / 2;
  if (isGap(first)) return 0;
  if (mostly(isValue)) return isValue(first) ? 2 : Number.NEGATIVE_INFINITY;
  if (below.includes(first)) return 2;
  if (mostly(isSentence)) return isSentence(first) ? 2 : first.split(" ").length > 2 ? -1 : -2;
  const allRecur = below.every((text) => below.indexOf(text) < below.lastIndexOf(text));
  return allRecur && below.length >= MIN_ROWS ? Number.NEGATIVE_INFINITY : 0;
}

/** Columns may be named by numbers in a row, such as pandas' 0, 1, 2, or years. */
function isSeries(texts: readonly string[]): boolean {
  const numbers = texts.map(Number).filter(Number.isFinite);
  const rises = numbers.every((number, index) => index === 0 || number > numbers[index - 1]);
  const counts = numbers.every((number, index) => number === numbers[0] + index);
  return (rises && numbers.length > 5) || (counts && numbers.length > 2) || ["0", "0,1"].includes(texts.join());
}

/** `wanted` holds the keys of names that a header should have. */
export function looksLikeData(row: Cell[], rows: readonly Cell[][], wanted: ReadonlySet<string>): boolean | "perhaps" {
  const keysOf = (cells: Cell[]): string[] => cells.slice(0, MAX_COLUMNS).map((cell) => nameKey(cellText(cell) ?? ""));
  const first = keysOf(row);
  const below = rows.map(keysOf).filter((keys) => keys.join() !== first.join());
  const columns = first.map((_, index) => below.map((keys) => keys[index] ?? "").filter((text) => !isGap(text)));
  const names = row.map((cell) => nameKey(cellText(cell) ?? ""));
  if (names.some((key, index) => wanted.has(key) && !columns[index]?.includes(key))) return false;
  const votes = first.map((text, index) => (wanted.has(text) ? 0 : likeness(text, columns[index])));
  if (sum(votes) > 0 && !isSeries(first.filter(Boolean))) return true;
  return votes.filter((vote) => vote > 0 || vote === -1).length >= first.length / 2 && "perhaps";
}
