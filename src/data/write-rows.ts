// A table's rows written again with more columns, in the style that they came in.
import { groupBy } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { SpelledNumber, stringifyJson } from "../schema/json.js";
import { lineEndOf, quote, splitFields, withoutEnd } from "./csv-fields.js";
import { parseExactJson } from "./json-text.js";
import { type Cell, columnOf, locationOf, type Row, type Table } from "./table.js";

/** A spreadsheet runs a cell that starts with one of these as a formula. A leading `'` makes it text. */
const FORMULA = /^[\s\p{Cc}]*[=+\-@＝＋－＠]/u;
/** An amount, a phone number or a dash starts like a formula, but can call nothing and refer to nothing. */
const HARMLESS = /^([+-] ?\p{Sc}? ?[.,]?\d[\d\s.,'’]*(e[+-]?\d+|[%\p{Sc}]|\p{L}{1,4})?|\+[\d(][\d\s()./-]*|-+|[+@])$/iu;
/** A spreadsheet may split on another separator than ours, and so start a cell in mid-text. */
const HIDDEN_FORMULA = /[,;\t|]["\s]*(=|[+\-@][^,;\t|]*[(!])/;
/** A text without these holds no formula, and without the others needs no quotes either. */
const SIGNS = /[=+\-@＝＋－＠]/;
const SPECIAL = /[=+\-@＝＋－＠,;\t|"\r\n]/;

const isFormula = (text: string): boolean => FORMULA.test(text) && !(text.length < 64 && HARMLESS.test(text.trim()));

const isSafe = (text: Cell): boolean => !isFormula(text as string) && !HIDDEN_FORMULA.test(text as string);

export function textOf(cell: Cell): string {
  if (typeof cell === "string") return cell;
  if (cell instanceof Date)
    return Number.isNaN(cell.getTime()) ? "" : cell.toISOString().replace(/(T00:00:00)?\.000Z$|Z$/, "");
  if (Array.isArray(cell)) return stringifyJson(cell.map(jsonValue));
  return cell instanceof SpelledNumber ? cell.text : Number.isNaN(cell) ? "" : String(cell ?? "");
}

export function jsonValue(cell: unknown): unknown {
  if (cell instanceof Date) return textOf(cell);
  if (Array.isArray(cell)) return cell.map(jsonValue);
  const isPlainObject = (cell as object | undefined)?.constructor === Object;
  return isPlainObject
    ? new Map(Object.entries(cell as object).map(([key, member]) => [key, jsonValue(member)]))
    : cell;
}

export interface CsvStyle {
  separator: string;
  decimalComma?: boolean;
  quotesAll?: boolean;
  /** Whether a cell that a spreadsheet would run gets a leading `'`. It does by default. */
  escapeFormulas?: boolean;
}

/** `field` is the cell as its own file wrote it, which is kept if it is safe. */
export function csvField(cell: Cell, style: CsvStyle, field?: string): string {
  const { separator, decimalComma, quotesAll, escapeFormulas = true } = style;
  const text = typeof cell === "number" && decimalComma ? textOf(cell).replace(".", ",") : textOf(cell);
  if (field === undefined && !quotesAll && !SPECIAL.test(text)) return text;
  const safe = escapeFormulas && isFormula(text) ? `'${text}` : text;
  const hidesFormula = escapeFormulas && HIDDEN_FORMULA.test(text);
  const wasQuoted = field !== undefined && field !== text;
  if (field !== undefined && safe === text && (wasQuoted || !(hidesFormula || text.includes(separator)))) return field;
  return quotesAll || wasQuoted || hidesFormula || safe.includes(separator) || /["\r\n]/.test(safe)
    ? quote(safe)
    : safe;
}

/** Turns each row of a table, with the values of the added columns, into text. A column that is added again is replaced. */
export interface RowWriter {
  start(): string;
  row(row: Row, values: readonly Cell[]): string;
  end(): string;
}

const isKept = (added: readonly string[], name: string): boolean => columnOf({ columns: [...added] }, name) < 0;

/** Call it once the table's columns are known. */
export function csvWriter(table: Table, added: readonly string[], style: CsvStyle): RowWriter {
  const names = [...(table.header ?? table.columns)];
  const kept = [...names.keys()].filter((index) => isKept(added, names[index]));
  const { separator } = style;
  const lineEnd = table.style?.lineEnd ?? "\n";
  const isCopied = table.separator === separator && kept.length === names.length;
  const fieldsOf = (row: Row): string[] => {
    const cells = table.written?.(row) ?? row.cells;
    const own = row.text !== undefined && table.separator === separator ? splitFields(row, separator) : [];
    const width = row.role === "title" ? cells.length : names.length;
    return Array.from({ length: width }, (_, index) => csvField(cells[index], style, own[index]));
  };
  const line = (fields: readonly string[], row?: Row): string =>
    fields.join(separator) + (lineEndOf(row?.text ?? "") || lineEnd);
  return {
    start: () =>
      table.hasHeader
        ? ""
        : line([...kept.map((index) => names[index]), ...added].map((name) => csvField(name, style))),
    row(row, values) {
      if (!table.hasHeader && row.cells.length > names.length) {
        throw new InputError(
          `${locationOf(table, row.number)}: the field ${show(table.columns[names.length])} comes after the header was written. Write JSONL, or give a file and not a pipe.`,
        );
      }
      if (row.role === "title") return line(fieldsOf(row), row);
      // Under several columns, an empty line is no row to any reader, and must not become one.
      if (row.role === "blank" && names.length > 1 && row.text?.trim() === "") return row.text;
      if (isCopied && !row.role && row.width === names.length) {
        const text = row.text as string;
        if (!SIGNS.test(text) || (row.unmerged ?? row.cells).every(isSafe)) {
          let more = "";
          for (const cell of values) more += separator + csvField(cell, style);
          return withoutEnd(text) + more + lineEndOf(text);
        }
      }
      const fields = fieldsOf(row);
      const extra = (row.role === "header" ? added : values).map((cell) => csvField(cell, style));
      return line([...kept.map((index) => fields[index]), ...extra], row);
    },
    end: () => "",
  };
}

/** A row of JSON keeps its own text, and so its nesting and the spelling of its numbers. */
function jsonObject(table: Table, added: readonly string[]): (row: Row, values: readonly Cell[]) => string {
  let [known, replaces] = [0, false];
  let groups: number[][] = [];
  return (row, values) => {
    const names = table.header ?? table.columns;
    if (known !== names.length) {
      const kept = [...names.keys()].filter((index) => isKept(added, names[index]));
      groups = [...groupBy(kept, (index) => nameKey(names[index])).values()];
      [known, replaces] = [names.length, kept.length < names.length];
    }
    const extra = added.map((name, index) => [name, values[index] ?? null] as const);
    if (row.json !== undefined) {
      const open = row.json.trim().slice(0, -1);
      if (!replaces && open.includes(":")) return `${open},${stringifyJson(new Map(extra)).slice(1)}`;
      const own = [...(parseExactJson(row.json) as Map<string, unknown>)].filter(([name]) => isKept(added, name));
      return stringifyJson(new Map([...own, ...extra]));
    }
    const cells = table.written?.(row) ?? row.cells;
    const own = groups.map((indices): [string, unknown] => {
      const cell =
        indices.length === 1
          ? cells[indices[0]]
          : indices.map((index) => cells[index]).filter((item) => textOf(item) !== "");
      return [names[indices[0]], jsonValue(cell ?? null)];
    });
    return stringifyJson(new Map([...own, ...extra]));
  };
}

/** JSONL, or one list. Titles and headers have no place in either. */
export function jsonWriter(table: Table, added: readonly string[], asList: boolean): RowWriter {
  const objectOf = jsonObject(table, added);
  const lineEnd = (table.hasHeader ? undefined : table.style?.lineEnd) ?? "\n";
  let written = 0;
  return {
    start: () => (asList ? "[" : ""),
    row(row, values) {
      if (row.role === "title" || row.role === "header") return "";
      const object = objectOf(row, values);
      return asList ? `${written++ > 0 ? "," : ""}${lineEnd}${object}` : object + lineEnd;
    },
    end: () => (asList ? `${lineEnd}]${lineEnd}` : ""),
  };
}
