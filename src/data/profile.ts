// What one column of one file holds, and so how to read its cells.

import { InputError, show } from "../base/errors.js";
import { tally } from "../base/statistics.js";
import { isGap, joinList } from "../schema/state.js";
import { type DateOrder, dateFromNumber, dateText, instantText, offsetOf, readDate } from "./dates.js";
import { type DecimalMark, isNumberGap, readQuantity } from "./numbers.js";
import type { Cell, Table } from "./table.js";

export interface Spellings {
  /** The decimal mark, where a file leaves it open. */
  decimal?: DecimalMark;
  /** Whether the day or the month comes first, where a file leaves it open. */
  dateOrder?: DateOrder;
}

/** More different values than this are no words for yes and no, nor a few codes. */
const MAX_SPELLINGS = 32;

/** A cell's text, or nothing for an empty one. Given its table, a date keeps its time and its clock. */
export function cellText(cell: Cell, table?: Pick<Table, "datesAreInstants">): string | undefined {
  if (cell === null || cell === undefined) return undefined;
  if (cell instanceof Date) {
    if (Number.isNaN(cell.getTime())) return undefined;
    return table ? instantText(cell.getTime())?.slice(0, table.datesAreInstants ? undefined : -1) : dateText(cell);
  }
  const text = (Array.isArray(cell) ? joinList(cell) : String(cell)).trim();
  return text === "" ? undefined : text;
}

/** Which of two ways to read a column its cells allow, and the first cell that reads differently in each. */
export class Evidence<Way extends string> {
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
  lists = 0;
  blanks = 0;
  /** Numbers that were not written as text, and those that could stand for a date. */
  typed = 0;
  serials = 0;
  /** Dates with a time of day. */
  times = 0;
  /** Numbers such as 007, which are codes. */
  zeroLed = 0;
  /** Dashes and the like, which are gaps if the column holds numbers or dates. */
  fillers = 0;
  readonly units = new Set<string>();
  readonly offsets = new Map<number, number>();
  /** The first of its different values, gaps among them, with their counts. */
  readonly spellings = new Map<string, number>();
  readonly decimal = new Evidence<DecimalMark>(["point", "comma"]);
  readonly order = new Evidence<DateOrder>(["dmy", "mdy"]);

  constructor(private readonly table?: Table) {}

  add(cell: Cell, row: number): void {
    if (Array.isArray(cell)) this.lists++;
    const text = cellText(cell, this.table);
    if (text === undefined) this.blanks++;
    else if (this.spellings.size < MAX_SPELLINGS) tally(this.spellings, text);
    if (text === undefined || isGap(text)) return;
    this.values++;
    const isTyped = typeof cell === "number" && Number.isFinite(cell);
    const number = isTyped ? { point: cell, comma: cell, unit: "" } : readQuantity(text);
    if (number) {
      this.numbers++;
      this.typed += Number(isTyped);
      this.decimal.add(number, text, row);
      if (number.unit && this.units.size < 8) this.units.add(number.unit);
      // Among durations, whole days are written with no clock.
      if (number.unit && this.units.has("s")) this.units.delete("day");
      // Once one number is no date the column is none, and the rest need no look.
      const asDate =
        this.serials === this.numbers - 1 && number.unit !== "s" && dateFromNumber(number.point ?? number.comma ?? 0);
      if (asDate) this.#addTime(asDate);
      if (asDate) this.serials++;
      if (/^0\d+$/.test(text)) this.zeroLed++;
      return;
    }
    const date = readDate(text);
    if (date) {
      this.dates++;
      this.order.add(date, text, row);
      this.#addTime((date.dmy ?? date.mdy) as string);
    } else if (isNumberGap(text)) this.fillers++;
  }

  #addTime(iso: string): void {
    if (iso.length > 10 && !iso.includes("T00:00")) this.times++;
    const offset = offsetOf(iso);
    if (offset !== undefined) tally(this.offsets, offset);
  }
}

export function checkSpellings({ decimal, dateOrder }: Spellings): void {
  if (decimal !== undefined && decimal !== "point" && decimal !== "comma") {
    throw new InputError(`the decimal mark must be point or comma, but is ${show(decimal)}.`);
  }
  if (dateOrder !== undefined && dateOrder !== "dmy" && dateOrder !== "mdy") {
    throw new InputError(`the date order must be dmy or mdy, but is ${show(dateOrder)}.`);
  }
}
