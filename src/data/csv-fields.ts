// The fields of a line of CSV as they are written, with their quotes and spaces.
import type { Row } from "./table.js";

const QUOTED = /^\s*"([^"]*(?:""[^"]*)*)"\s*$/;

export const quote = (text: string): string => `"${text.replaceAll('"', '""')}"`;
export const unquote = (field: string): string => QUOTED.exec(field)?.[1].replaceAll('""', '"') ?? field;
export const lineEndOf = (text: string): string => /\r?\n?$/.exec(text.slice(-2))?.[0] ?? "";

const withoutEnd = (text: string): string => text.slice(0, text.length - lineEndOf(text).length);
const timesIn = (text: string, separator: string): number => text.split(separator).length - 1;

/** One field for each of a parsed row's cells. A cell's own separators show how many pieces of the line it took. */
export function splitFields({ text = "", cells, unmerged }: Row, separator: string): string[] {
  const pieces = withoutEnd(text).split(separator);
  let taken = 0;
  return (unmerged ?? cells).map((cell) => {
    const start = taken;
    taken += timesIn(String(cell), separator) + 1;
    return pieces.slice(start, taken).join(separator);
  });
}

/**
 * Many tab-separated files give quotes no meaning, and a text in one may open with a quote. It is told from a quoted
 * cell by its line, which has all its tabs, as has the next. The first quoted cell that needs its quotes ends the doubt.
 */
export class StrayQuotes {
  #width = 0;
  #isQuotedFile = false;
  /** A line that is in doubt, and the blank ones after it. */
  #held: string[] = [];

  /** The text of these lines as far as it is settled, with stray quotes escaped. */
  escape(lines: readonly string[]): string {
    return lines.map((line) => this.#take(line)).join("");
  }

  end(): string {
    return this.#settle(true);
  }

  #take(line: string): string {
    if (this.#isQuotedFile) return line;
    const fields = withoutEnd(line).split("\t");
    if (line.trim() === "") {
      if (this.#held.length === 0) return line;
      this.#held.push(line);
      return "";
    }
    const isWhole = fields.length === this.#width && this.#width > 1;
    const settled = this.#settle(isWhole);
    if (this.#isQuotedFile || !fields.some((field) => field.startsWith('"') && !QUOTED.test(field))) {
      this.#width = fields.length;
      return settled + line;
    }
    if (isWhole) this.#held.push(line);
    else this.#isQuotedFile = true;
    return isWhole ? settled : settled + line;
  }

  #settle(isStray: boolean): string {
    if (this.#held.length === 0) return "";
    const [line, ...blanks] = this.#held.splice(0);
    this.#isQuotedFile = !isStray;
    const escaped = withoutEnd(line).split("\t").map(quote).join("\t") + lineEndOf(line);
    return (isStray ? escaped : line) + blanks.join("");
  }
}
