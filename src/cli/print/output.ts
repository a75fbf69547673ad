import stringWidth from "fast-string-width";
import { percent } from "../../base/format.js";
import { printable, STDOUT, writeToDescriptor } from "../../node/streams.js";
import { stringifyJson } from "../../schema/json.js";

export interface JsonFlag {
  json?: string;
}

export const note = (text: string): void => void process.stderr.write(`${printable(text)}\n`);

export function warn(warnings: readonly string[]): void {
  for (const warning of warnings) note(`warning: ${warning}`);
}

export const print = (text: string): Promise<void> => writeToDescriptor(STDOUT, text);

/** In a terminal's columns, of which CJK text and emoji take two. ASCII skips the library, whose patterns are slow to compile. */
const widthOf = (text: string): number => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

/** The first `textColumns` columns are set to the left, and the others, which hold numbers, to the right. */
export function formatTable(rows: readonly (readonly string[])[], textColumns = Number.POSITIVE_INFINITY): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replaceAll("\n", "\\n")));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, column: number): string => {
    const padding = " ".repeat(widths[column] - widthOf(cell));
    return column < textColumns ? cell + padding : padding + cell;
  };
  return cells.map((row) => `${row.map(pad).join("  ").trimEnd()}\n`).join("");
}

/** The first row's keys are the header. */
export const formatRecords = (rows: readonly Record<string, string>[], textColumns?: number): string =>
  formatTable([Object.keys(rows[0] ?? {}), ...rows.map(Object.values)], textColumns);

export const interval = (ends: readonly number[]): string => ends.map(percent).join("–").replace("%", "");

/** Prints the table, and honours `--json`. */
export async function emit(result: unknown, { json }: JsonFlag, table: () => string): Promise<void> {
  if (json === "-") return print(`${stringifyJson(result)}\n`);
  if (json !== undefined)
    await (await import("../../node/write.js")).writeAtomically(json, `${stringifyJson(result)}\n`);
  await print(table());
}
