// Inputs that only name a period. A model would learn each period's labels by heart, and no period comes again.
import { columnOf } from "../../data/table.js";
import type { Dataset } from "../../datasets/dataset.js";
import { dateFields } from "../../inputs/date-fields.js";
import { type Inputs, inputNames, withOnly } from "../../inputs/inputs.js";
import { type Column, GAP } from "./columns.js";
import { type TimeOrder, tellsTime, trendOf } from "./time-order.js";

const DAY_MS = 86_400_000;
/** A part of a date names a period until it has come round a few times. The calendar day never does. */
const MIN_DAYS: Readonly<Record<string, number>> = { day: Number.POSITIVE_INFINITY, month: 660, weekday: 25 };

function partsThatNamePeriods({ name, values }: Column): string[] {
  const times = values.filter((time) => time !== GAP).sort();
  const days = (times[times.length - 1] - times[0]) / DAY_MS;
  return dateFields(name).filter((field) => days < MIN_DAYS[field.slice(name.length + 1)]);
}

/** Whether no value of a column comes back once time has moved on. */
function namesPeriod(column: Column, { rows, times }: TimeOrder): boolean {
  if (column.kind === "date") return tellsTime(column);
  // A file may be sorted by an input that matters, so its order alone is no evidence.
  if (column.kind === "text" || !(times || tellsTime(column))) return false;
  const values = rows.map((row) => column.values[row]).filter((value) => value !== GAP);
  const distinct = new Set(values).size;
  // Two values are a switch that was thrown, and its second state goes on.
  if (distinct < (tellsTime(column) ? 2 : 3)) return false;
  if (column.kind === "number") return trendOf(column, rows) !== 0;
  return values.filter((value, index) => value !== values[index - 1]).length === distinct;
}

/** The inputs without those that only name a period, and the names of the columns that this leaves out. An `asked` column stays. */
export function withoutPeriods(
  { inputs }: Dataset,
  columns: readonly Column[],
  order: TimeOrder | undefined,
  asked: readonly string[] = [],
): { inputs: Inputs; leftOut: string[] } {
  const isDate = ({ name }: Column): boolean => inputs.dates.includes(name);
  const parts = columns
    .filter((column) => isDate(column) && tellsTime(column))
    .flatMap(partsThatNamePeriods)
    // A short stretch shows a rule by weekday well enough, unless neighbouring rows share their luck.
    .filter((part) => order || !part.endsWith(":weekday"));
  const isAsked = ({ name }: Column): boolean => columnOf({ columns: [...asked] }, name) >= 0;
  const periods = columns.filter(
    (column) => order && !isDate(column) && !isAsked(column) && namesPeriod(column, order),
  );
  const leftOut = periods.length < columns.length ? periods.map(({ name }) => name) : [];
  const dropped = new Set([...parts, ...leftOut]);
  if (inputNames(inputs).every((name) => dropped.has(name))) return { inputs, leftOut: [] };
  return { inputs: withOnly(inputs, (name) => !dropped.has(name)), leftOut };
}
