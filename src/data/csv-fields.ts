// The fields of a line of CSV as they are written, with their quotes and spaces.
import { MAX_ROW_LENGTH, type Row } from "./table.js";

const QUOTED = /^\s*"([^"]*(?:""[^"]*)*)"\s*$/;

export const quote = (text: string): string => `"${text.replaceAll('"', '""')}"`;
export const unquote = (field: string): string => QUOTED.exec(field)?.[1].replaceAll('""', '"') ?? field;
export const lineEndOf = (text: string): string =>
  text.endsWith("\n") ? (text.endsWith("\r\n") ? "\r\n" : "\n") : text.endsWith("\r") ? "\r" : "";

export const withoutEnd = (text: string): string => text.slice(0, text.length - lineEndOf(text).length);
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

/** Reads rows for as long as each cell is plain or wholly quoted, and no row is near the limit. */
export class UsualRows {
  /** The text that is left, the number of its first line, and the last row before it that is not blank. */
  rest = "";
  line = 1;
  last = "";
  /** A cell's quoted or plain text, and what ends it. */
  readonly #cell: RegExp;
  /** A line that needs only to be split. */
  readonly #plainLine: RegExp;

  constructor(
    private readonly separator: string,
    hasQuotes: boolean,
  ) {
    const [ends, isTab] = [`${separator}\r\n`, separator === "\t"];
    // `StrayQuotes` has its doubts about a quoted tab or line end.
    const inner = isTab ? `[^"${ends}]*` : `[^"]*`;
    const first = isTab ? `[^${ends}${hasQuotes ? '"' : ""}]` : `[^\\s"${ends}]`;
    const quoted = hasQuotes ? `"(${inner}(?:""${inner})*)"` : "(?!)()";
    const plain = `(?:${first}[^${ends}]*)?`;
    this.#cell = new RegExp(`${isTab ? "" : " *"}(?:${quoted}|(${plain}))(\\r\\n|[${ends}])`, "y");
    this.#plainLine = new RegExp(`(${plain}(?:[${separator}]${plain})*)(?:\\r\\n?|\\n)`, "y");
  }

  take(run: string): Row[] {
    const text = this.rest + run;
    const rows: Row[] = [];
    let start = 0;
    for (const [cell, plainLine] = [this.#cell, this.#plainLine]; text.length <= MAX_ROW_LENGTH / 4; ) {
      plainLine.lastIndex = cell.lastIndex = start;
      const plain = plainLine.exec(text);
      const cells = plain ? plain[1].split(this.separator) : [];
      for (let end = this.separator; !plain && end === this.separator; ) {
        const match = cell.exec(text);
        if (match) cells.push(match[2] ?? match[1].replaceAll('""', '"'));
        end = match?.[3] ?? "";
      }
      const end = (plain ? plainLine : cell).lastIndex;
      if (end === 0) break;
      const own = text.slice(start, end);
      rows.push({ number: this.line, cells, text: own, width: cells.length });
      this.line += plain ? 1 : (own.match(/\r\n?|\n/g)?.length ?? 1);
      start = end;
    }
    this.last = rows.findLast((row) => row.text?.trim())?.text ?? this.last;
    this.rest = text.slice(start);
    return rows;
  }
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
