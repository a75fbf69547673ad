// From a value as it was written to what it means. Training, every command and the server read values through this.
import { show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { type DateOrder, dateFromNumber, instantText, offsetOf, readDate } from "../data/dates.js";
import { SECONDS_A_DAY } from "../data/durations.js";
import { type DecimalMark, isCurrency, isNumberGap, readNumber, readQuantity } from "../data/numbers.js";
import { type FieldValue, type InputKind, isGap, Unreadable } from "../schema/state.js";
import { wordsOfName } from "./kinds.js";
import { truthOf } from "./labels.js";

/** How the values of one input were written in training. What training did not show is absent. */
export interface ValueFormat {
  name: string;
  kind: InputKind;
  decimal?: DecimalMark;
  /** Empty if the numbers stood alone. */
  unit?: string;
  order?: DateOrder;
  has_time?: boolean;
  /** The offsets from UTC that its times had, in minutes, the commonest first. */
  offsets?: number[];
  /** Its own words for false and for true. */
  truth?: [string, string];
  /** The keys of the texts that are gaps, in place of the usual ones. */
  gaps?: string[];
}

/** Undefined is a gap. */
export type Reading = FieldValue | undefined | Unreadable;

const MINUTE_MS = 60_000;
/** Offsets that are no further apart are one clock, in winter and in summer. */
const SUMMER_TIME = 60;

export const isGapIn = ({ gaps }: Pick<ValueFormat, "gaps">, text: string): boolean =>
  gaps ? text.trim() === "" || gaps.includes(nameKey(text)) : isGap(text);

/** Numbers that stood alone may come with a currency's sign, or with a unit that their column's name gives. */
function isOwnUnit({ name, unit: own }: ValueFormat, unit: string): boolean {
  if (own === undefined || unit === "" || unit === own) return true;
  const words = wordsOfName(name).split(/[\s()[\]]+/);
  return own === "" && (isCurrency(unit) || words.includes(unit));
}

/** A word among numbers stays a word. */
function readAsNumber(format: ValueFormat, text: string): Reading {
  const reading = readQuantity(text);
  if (!reading) return isNumberGap(text) || isGap(text) ? undefined : text;
  const { point, comma, unit } = reading;
  if (point !== undefined && unit === "day" && format.unit === "s") return point * SECONDS_A_DAY;
  if (point !== undefined && unit === "s" && format.unit === "day") return point / SECONDS_A_DAY;
  if (!isOwnUnit(format, unit))
    return new Unreadable(text, `the unit is ${unit}, and training had ${format.unit || "none"}`);
  if (point === undefined || comma === undefined || point === comma) return point ?? comma;
  if (format.decimal) return reading[format.decimal];
  return text.includes(",") ? new Unreadable(text, "the comma could mark decimals or thousands") : point;
}

/** People keep their hours by their own clock, so a time is as written unless training was all on another one. */
function onOwnClock({ has_time, offsets }: ValueFormat, iso: string): string {
  const offset = offsetOf(iso);
  if (has_time === false) return iso.slice(0, 10);
  if (!offsets || offset === undefined || offsets.includes(offset)) return iso;
  if (offsets.length === 0) {
    // A program that does not run in UTC turns its local times into UTC without meaning to, so the hour is not known.
    return offset === 0 && new Date(iso).getTimezoneOffset() !== 0 ? iso.slice(0, 10) : iso;
  }
  if (Math.max(...offsets) - Math.min(...offsets) > SUMMER_TIME) return iso;
  return instantText(Date.parse(iso) + offsets[0] * MINUTE_MS, offsets[0]) ?? iso;
}

/** As ISO 8601 text. */
function readAsDate(format: ValueFormat, value: FieldValue): Reading {
  const text = String(value).trim();
  const number = typeof value === "number" ? value : (readNumber(text)?.point ?? readNumber(text)?.comma);
  if (number !== undefined) {
    // Any other number is milliseconds since 1970, unless it is so small that it more likely is a date's digits.
    const iso = dateFromNumber(number) ?? (Math.abs(number) > 1e8 || value === 0 ? instantText(number) : undefined);
    return iso === undefined ? new Unreadable(text, "it is no date") : onOwnClock(format, iso);
  }
  const reading = readDate(text);
  if (!reading) return isNumberGap(text) || isGap(text) ? undefined : new Unreadable(text, "it is no date");
  const { dmy, mdy } = reading;
  if (dmy && mdy && dmy !== mdy && !format.order) return new Unreadable(text, "the day or the month could be first");
  return onOwnClock(format, (reading[format.order ?? "dmy"] ?? dmy ?? mdy) as string);
}

export function readValue(format: ValueFormat, value: FieldValue): Reading {
  const { kind, truth, gaps } = format;
  if (kind === "number" && typeof value === "number" && !gaps) return value;
  const text = String(value).trim();
  if (isGapIn(format, text)) return undefined;
  const isTrue = truth && truthOf(nameKey(text));
  if (truth && isTrue !== undefined) return kind === "number" ? Number(isTrue) : truth[Number(isTrue)] || undefined;
  if (kind === "date") return readAsDate(format, value);
  if (kind === "number") return typeof value === "number" ? value : readAsNumber(format, text);
  return value;
}

export const describeUnreadable = (name: string, { text, detail }: Unreadable): string =>
  `the state's field ${show(name)} is ${show(text)}, and ${detail}.`;
