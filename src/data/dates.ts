// Dates as people and spreadsheets write them. Date.parse will not do: it takes almost anything, in the local zone.
import { normalize } from "../base/names.js";

export type DateOrder = "dmy" | "mdy";

/** A date as ISO 8601 text with the day or the month first, where it can be read so. */
export type DateReading = Partial<Record<DateOrder, string>>;

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const TIME =
  /(?:T|,? +(?:at )?)(\d{1,2}):(\d\d)(?::\d\d(?:[.,]\d+)?)? *([ap]m)? *(z|utc|gmt)? *(?:([+-]\d\d):?(\d\d)?)?$/i;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/i;
const YEAR_FIRST = /^(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?$/;
const YEAR_LAST = /^(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(\d{1,2})(?:st|nd|rd|th|\.)?[ /-]([a-z]{3,9})\.?,?[ /-](\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^([a-z]{3,9})\.? (\d{1,2})(?:st|nd|rd|th)?,? (\d{4})$/i;

function toIso(year: string, month: string | number, day: string, time: string): string | undefined {
  const century = year.length > 2 ? 0 : Number(year) < 70 ? 2000 : 1900;
  const date = new Date(Date.UTC(century + Number(year), Number(month) - 1, Number(day)));
  const exists = date.getUTCMonth() === Number(month) - 1 && date.getUTCDate() === Number(day);
  return exists ? date.toISOString().slice(0, 10) + time : undefined;
}

const monthNumber = (name: string): number => MONTHS.indexOf(name.slice(0, 3).toLowerCase()) + 1;
const either = (iso: string | undefined): DateReading | undefined =>
  iso === undefined ? undefined : { dmy: iso, mdy: iso };

export function readDate(text: string): DateReading | undefined {
  if (text.length < 6 || text.length > 48) return undefined;
  const plain = normalize(text, "NFKC").replace(WEEKDAY, "");
  const [clock = "", hour, minute, half, utc, zoneHours, zoneMinutes = "00"] = TIME.exec(plain) ?? [];
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hour);
  if (hours > 23 || Number(minute) > 59) return undefined;
  const zone = zoneHours ? `${zoneHours}:${zoneMinutes}` : utc ? "Z" : "";
  const time = clock ? `T${String(hours).padStart(2, "0")}:${minute}${zone}` : "";
  const day = plain.slice(0, plain.length - clock.length);

  const yearFirst = YEAR_FIRST.exec(day);
  if (yearFirst) return either(toIso(yearFirst[1], yearFirst[2], yearFirst[3], time));
  const dayThenName = DAY_THEN_NAME.exec(day);
  if (dayThenName) return either(toIso(dayThenName[3], monthNumber(dayThenName[2]), dayThenName[1], time));
  const nameThenDay = NAME_THEN_DAY.exec(day);
  if (nameThenDay) return either(toIso(nameThenDay[3], monthNumber(nameThenDay[1]), nameThenDay[2], time));
  const [matched, first, mark, second, year] = YEAR_LAST.exec(day) ?? [];
  if (!matched) return undefined;
  const [dmy, mdy] = [toIso(year, second, first, time), toIso(year, first, second, time)];
  // Nobody writes the month first with points.
  return mark === "." ? either(dmy) : (dmy ?? mdy) ? { dmy, mdy } : undefined;
}

const DAY_MS = 86_400_000;
/** The days from the spreadsheets' day 0 to 1970, and to 2100. */
const SERIALS = { from: 25_569, to: 73_050 };

/** Seconds and milliseconds since 1970 are taken for such from 2001 to 2096. */
const EPOCH = { from: 1e9, to: 4e9 };

export const dateText = (date: Date): string => date.toISOString().slice(0, 16).replace("T00:00", "");

/** The time that a clock shows, in milliseconds since 1970, with that clock's offset from UTC in minutes. */
export function instantText(milliseconds: number, offset = 0): string | undefined {
  const date = new Date(milliseconds);
  if (!(date.getUTCFullYear() >= 0 && date.getUTCFullYear() <= 9999)) return undefined;
  const zone = `${offset < 0 ? "-" : "+"}${new Date(60_000 * Math.abs(offset)).toISOString().slice(11, 16)}`;
  return date.toISOString().slice(0, 16) + (offset === 0 ? "Z" : zone);
}

/** The minutes by which a time that `readDate` gave is ahead of UTC, if it says. */
export function offsetOf(iso: string): number | undefined {
  const zone = iso.slice(16);
  if (zone.length < 6) return zone === "Z" ? 0 : undefined;
  return (zone[0] === "-" ? -1 : 1) * (60 * Number(zone.slice(1, 3)) + Number(zone.slice(4))) + 0;
}

/** A spreadsheet's count of days, digits such as 20240629, or seconds or milliseconds since 1970. */
export function dateFromNumber(value: number): string | undefined {
  if (value >= SERIALS.from && value <= SERIALS.to)
    return new Date(Math.round((value - SERIALS.from) * DAY_MS)).toISOString().slice(0, 16);
  const compact = value > 19e6 && value < 22e6 && /^(\d{4})(\d\d)(\d\d)$/.exec(String(value));
  if (compact) return toIso(compact[1], compact[2], compact[3], "");
  const scale = [1, 1000].find((unit) => value >= unit * EPOCH.from && value <= unit * EPOCH.to);
  return scale === undefined ? undefined : instantText((1000 / scale) * value);
}

const ISO_DATE = /^\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d.*)?)?$/;

/** A number as it is, or ISO 8601 text in milliseconds since 1970. A time with no zone is UTC, whatever the machine's. */
export function timeOf(value: string | number | undefined): number | undefined {
  if (typeof value !== "string") return value;
  const time = ISO_DATE.test(value) ? Date.parse(value.replace(" ", "T").replace(/T[\d:.]+$/, "$&Z")) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
