import { stringifyJson } from "../schema/json.js";
import { readNumber } from "./numbers.js";
import { cellText } from "./profile.js";
import type { Cell } from "./table.js";

/** A spreadsheet runs a cell that starts with one of these as a formula. A leading `'` makes it text. */
const FORMULA = /^[\s\p{Cc}]*[=+\-@＝＋－＠]|^[\t\r]/u;

function csvCell(cell: Cell): string {
  const text = typeof cell === "string" ? cell : (cellText(cell) ?? "");
  const safe = FORMULA.test(text) && readNumber(text.trim())?.unit !== "" ? `'${text}` : text;
  // Any separator is quoted, since a spreadsheet may split on another than ours and start a cell in mid-text.
  return /[",;\t|\r\n]|^\s|\s$/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

export const csvLine = (cells: readonly Cell[], separator: string): string =>
  `${Array.from(cells, csvCell).join(separator)}\n`;

export function jsonLine(columns: readonly string[], cells: readonly Cell[]): string {
  const members = columns.map(
    (name, index) => [name, cells[index] instanceof Date ? cellText(cells[index]) : cells[index]] as const,
  );
  return `${stringifyJson(new Map(members))}\n`;
}
