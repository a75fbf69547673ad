import type { FieldValue } from "../schema/state.js";

const DAY_MS = 86_400_000;
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d):\d\d)?/;

/** The names of the fields that stand for a date. */
export const dateFields = (name: string): string[] =>
  ["day", "weekday", "month", "hour"].map((part) => `${name}:${part}`);

/**
 * The values of `dateFields`, for an ISO 8601 text or for milliseconds since 1970. A text's date and hour are taken as
 * written, whatever its zone, since people keep office hours by their own clock.
 */
export function dateValues(value: FieldValue): FieldValue[] | undefined {
  const [, day, hour = "00"] = typeof value === "string" ? (ISO_DATE.exec(value.trim()) ?? []) : [];
  const date = new Date(typeof value === "number" ? value : `${day}T${hour}:00Z`);
  if (Number.isNaN(date.getTime())) return undefined;
  const weekday = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"][date.getUTCDay()];
  return [Math.floor(date.getTime() / DAY_MS), weekday, date.getUTCMonth() + 1, date.getUTCHours()];
}
