// What one column of one file holds, and so how to read its cells.

import { InputError, listNames, show } from "../base/errors.js";
import { option } from "../base/option-names.js";
import { type FieldValue, type InputKind, isGap, joinList } from "../schema/state.js";
import { type DateOrder, dateText, fromSerial, isSerialDate, readDate } from "./dates.js";
import { type DecimalMark, readNumber } from "./numbers.js";
import { type Cell, locationOf, type Table } from "./table.js";

export interface Spellings {
  /** The decimal mark, where a file leaves it open. */
  decimal?: DecimalMark;
  /** Whether the day or the month comes first, where a file leaves it open. */
  dateOrder?: DateOrder;
}

/** Among words these could mean something, but not among numbers or dates. */
const NUMBER_GAP = /^([-–—?.]+|none|nil|nat|missing|[+-]?(inf|infinity|∞)|[+-]?[\d.]+e\+?\d{3,})$/i;

/** A cell's text, or nothing for a gap. */
export function cellText(cell: Cell): string | undefined {
  if (cell === null || cell === undefined) return undefined;
  if (cell instanceof Date) return Number.isNaN(cell.getTime()) ? undefined : dateText(cell);
  const text = (Array.isArray(cell) ? joinList(cell) : String(cell)).trim();
  return text === "" ? undefined : text;
}

/** Which of two ways to read a column its cells allow, and the first cell that reads differently in each. */
class Evidence<Way extends string> {
  readonly only: number[] = [0, 0];
  doubt: { text: string; row: number } | undefined;

  constructor(readonly ways: readonly [Way, Way]) {}

  add(reading: Partial<Record<Way, unknown>>, text: string, row: number): void {
    const [first, second] = [reading[this.ways[0]], reading[this.ways[1]]];
    if (first === undefined) this.only[1]++;
    else if (second === undefined) this.only[0]++;
    else if (first !== second) this.doubt ??= { text, row };
  }

  /** The way that some cells need, unless others need the other. */
  get verdict(): Way | undefined {
    const [first, second] = this.only;
    return first > 0 === second > 0 ? undefined : this.ways[first > 0 ? 0 : 1];
  }
}

export class ColumnProfile {
  /** The cells that are no gap, and those of them that are numbers or dates. */
  values = 0;
  numbers = 0;
  dates = 0;
  serials = 0;
  /** Numbers such as 007, which are codes. */
  zeroLed = 0;
  /** Dashes and the like, which are gaps if the column holds numbers or dates. */
  fillers = 0;
  readonly units = new Set<string>();
  readonly decimal = new Evidence<DecimalMark>(["point", "comma"]);
  readonly order = new Evidence<DateOrder>(["dmy", "mdy"]);

  add(cell: Cell, row: number): void {
    const text = cellText(cell);
    if (text === undefined || isGap(text)) return;
    this.values++;
    const number =
      typeof cell === "number" && Number.isFinite(cell) ? { point: cell, comma: cell, unit: "" } : readNumber(text);
    if (number) {
      this.numbers++;
      this.decimal.add(number, text, row);
      if (number.unit && this.units.size < 8) this.units.add(number.unit);
      if (isSerialDate(number.point ?? 0)) this.serials++;
      if (/^0\d+$/.test(text)) this.zeroLed++;
      return;
    }
    const date = readDate(text);
    if (date) {
      this.dates++;
      this.order.add(date, text, row);
    } else if (text.length < 12 && NUMBER_GAP.test(text)) this.fillers++;
  }
}

/** A column's own cells decide, then the option, then the file's other columns. */
function settle<Way extends string>(
  own: Evidence<Way>,
  all: readonly Evidence<Way>[],
  given: Way | undefined,
): Way | undefined {
  const others = new Set(all.flatMap(({ verdict }) => verdict ?? []));
  const torn = own.only[0] > 0 && own.only[1] > 0;
  return own.verdict ?? given ?? (!torn && others.size === 1 ? [...others][0] : undefined);
}

export type CellReader = (cell: Cell) => FieldValue | undefined;

export function checkSpellings({ decimal, dateOrder }: Spellings): void {
  if (decimal !== undefined && decimal !== "point" && decimal !== "comma") {
    throw new InputError(`the decimal mark must be point or comma, but is ${show(decimal)}.`);
  }
  if (dateOrder !== undefined && dateOrder !== "dmy" && dateOrder !== "mdy") {
    throw new InputError(`the date order must be dmy or mdy, but is ${show(dateOrder)}.`);
  }
}

/**
 * Reads the cells of one column as `kind`: a number as a number, a date as ISO text. A word among numbers stays a word,
 * and among dates is a gap. Where a spelling could mean two things, it stops and asks.
 */
export function cellReader(
  table: Table,
  profiles: readonly ColumnProfile[],
  column: number,
  kind: InputKind,
  given: Spellings,
): CellReader {
  const profile = profiles[column] ?? new ColumnProfile();
  const ask = ({ doubt }: Evidence<string>, meanings: string, flag: string): void => {
    if (!doubt) return;
    throw new InputError(
      `${locationOf(table, doubt.row)}: ${show(doubt.text)} in the column ${show(table.columns[column])} ${meanings}. Say which with ${flag}.`,
    );
  };
  const textOf = (cell: Cell): string | undefined => {
    const text = cellText(cell);
    return text === undefined || isGap(text) ? undefined : text;
  };
  if (kind === "number") {
    if (profile.units.size > 1) {
      throw new InputError(
        `${table.name}: the column ${show(table.columns[column])} mixes the units ${listNames(profile.units)}. Write its numbers in one.`,
      );
    }
    // 1.234 is a plain number, unless the file is laid out as those with decimal commas are.
    const plain =
      table.separator !== ";" && !profile.decimal.doubt?.text.includes(",") && profile.decimal.only[1] === 0;
    const settled = settle(
      profile.decimal,
      profiles.map((other) => (other.numbers > other.values / 2 ? other.decimal : profile.decimal)),
      given.decimal,
    );
    if (!settled && !plain)
      ask(
        profile.decimal,
        "could have a decimal mark or a thousands mark",
        `${option("decimal", "point")} or ${option("decimal", "comma")}`,
      );
    const mark = settled ?? "point";
    return (cell) => {
      const text = textOf(cell);
      if (typeof cell === "number" && Number.isFinite(cell)) return cell;
      const reading = text === undefined ? undefined : readNumber(text);
      return (
        reading?.[mark] ??
        reading?.point ??
        reading?.comma ??
        (text === undefined || NUMBER_GAP.test(text) ? undefined : text)
      );
    };
  }
  if (kind !== "date") return textOf;
  const order = settle(
    profile.order,
    profiles.map((other) => other.order),
    given.dateOrder,
  );
  if (!order)
    ask(
      profile.order,
      "could have the day or the month first",
      `${option("dateOrder", "dmy")} or ${option("dateOrder", "mdy")}`,
    );
  return (cell) => {
    const text = textOf(cell) ?? "";
    const reading = readDate(text);
    const serial = reading ? 0 : (readNumber(text)?.point ?? readNumber(text)?.comma ?? 0);
    return isSerialDate(serial) ? fromSerial(serial) : (reading?.[order ?? "dmy"] ?? reading?.dmy ?? reading?.mdy);
  };
}
