import type { FieldValue } from "../schema/state.js";

const DAY_MS = 86_400_000;

/** The names of the fields that stand for a date. */
export const dateFields = (name: string): string[] =>
  ["day", "weekday", "month", "hour"].map((part) => `${name}:${part}`);

/** The values of `dateFields`, for a date that the reader gave. Where training had times, a date with none has no hour. */
export function dateValues(iso: string, hasTime = false): FieldValue[] {
  const date = new Date(`${iso.slice(0, 10)}T00:00Z`);
  const weekday = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"][date.getUTCDay()];
  const day = [Math.floor(date.getTime() / DAY_MS), weekday, date.getUTCMonth() + 1];
  return hasTime && iso.length === 10 ? day : [...day, Number(iso.slice(11, 13))];
}
