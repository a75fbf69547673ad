import { once } from "node:events";
import stringWidth from "fast-string-width";
import { stringifyJson } from "../../schema/json.js";

export interface JsonFlag {
  json?: string;
}

/** Keys and labels are users' text, and must not be able to steer a terminal. */
export const printable = (text: string): string =>
  text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === "\n" ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export const note = (text: string): void => void process.stderr.write(`${printable(text)}\n`);

export function warn(warnings: readonly string[]): void {
  for (const warning of warnings) note(`warning: ${warning}`);
}

export async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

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

/** For a command that works long: fails now if its JSON could not be written. */
export async function checkJsonFlag({ json }: JsonFlag, inputs: readonly string[] = []): Promise<void> {
  if (json !== undefined && json !== "-") await (await import("../../node/write.js")).checkWritable(json, inputs);
}

/** Prints the table, and honours `--json`. */
export async function emit(result: unknown, { json }: JsonFlag, table: () => string): Promise<void> {
  if (json === "-") return print(`${stringifyJson(result)}\n`);
  if (json !== undefined)
    await (await import("../../node/write.js")).writeAtomically(json, `${stringifyJson(result)}\n`);
  await print(table());
}
