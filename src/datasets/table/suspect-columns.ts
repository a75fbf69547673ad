// Columns that a model should not read, as they teach nothing.
import { nameKey } from "../../base/names.js";
import { wordsOfName } from "../../inputs/kinds.js";
import type { FieldValue, InputKind } from "../../schema/state.js";

export interface InputColumn {
  name: string;
  kind: InputKind;
  /** One for each row. */
  values: (FieldValue | undefined)[];
}

const ID_NAME =
  /\b(id|uuid|guid|idx|index|key|no|nr|num|ref|row)$|^(id|unnamed|column \d+$|#|(ticket|case|invoice|issue)$)/;
/** What pandas, R and Arrow call the numbers that they give to rows. */
const ROW_NUMBER_NAME =
  /^(_*index_level_\d+_*|unnamed: \d+(\.\d+)?|level_0|index|column 1|\.\.\.1|row_?(nr|num|number|id))$/;
const MEASURE_NAME =
  /\b([xyz]|age|amount|balance|cost|count|distance|height|income|(hour|day|week|month|year|minute|second)s?|length|price|salary|score|size|speed|temp\w*|value|weight|width)\b/;
export const MIN_ROWS = 20;

export const sampleOf = <Item>(items: readonly Item[], size = 50_000): Item[] =>
  items.filter((_, row) => row % Math.ceil(items.length / size) === 0);

/** Why a column has nothing to teach, if so. */
export function whyUninformative({ values }: InputColumn): string | undefined {
  const given = values.filter((value) => value !== undefined).length;
  if (given === 0 || (given === 1 && values.length > 2)) return given === 0 ? "it is empty" : "only one row has it";
  const first = nameKey(String(values[0]));
  return values.every((value) => value === values[0] || nameKey(String(value)) === first)
    ? "it never changes"
    : undefined;
}

/** By chance, one column in a thousand would have no repeat where this many are expected. */
const MIN_EXPECTED_REPEATS = 7;

/**
 * Measured whole numbers repeat as they fill their range. Numbers that were dealt out to rows do not, however the rows
 * were filtered or shuffled since.
 */
function isDealtOut(numbers: readonly number[], distinct: number): boolean {
  const span = numbers.reduce((a, b) => Math.max(a, b)) - numbers.reduce((a, b) => Math.min(a, b)) + 1;
  const expected = numbers.length + span * Math.expm1(-numbers.length / span);
  // That they only rise is more evidence, so less is needed.
  const rises = numbers.every((number, row) => row === 0 || number > numbers[row - 1]);
  return expected >= (rises ? 2 : MIN_EXPECTED_REPEATS) && numbers.length - distinct <= expected / 10;
}

const countsRows = (values: InputColumn["values"]): boolean =>
  values.filter((value, row) => Math.abs(Number(value) - Number(values[row - 1])) === 1).length >= 0.9 * values.length;

export function isId({ name, kind, values }: InputColumn): boolean {
  const given = sampleOf(values).filter((value) => value !== undefined);
  const distinct = new Set(given).size;
  // Tables that were joined end to end repeat their row numbers.
  const isCounted = given.every(Number.isInteger) && distinct >= Math.max(MIN_ROWS, 0.1 * given.length);
  if (isCounted && ROW_NUMBER_NAME.test(nameKey(name))) return true;
  const named = ID_NAME.test(wordsOfName(name));
  const isMeasure = MEASURE_NAME.test(wordsOfName(name));
  if (kind === "number" && !isMeasure && isCounted && distinct >= 0.3 * given.length && countsRows(values)) return true;
  if (kind === "date" || distinct < (named ? 0.5 : 0.95) * given.length || distinct < (named ? 3 : MIN_ROWS))
    return false;
  if (kind !== "number")
    return given.every((value) => !/\s/.test(String(value)) && (named || /\d/.test(String(value))));
  if (!given.every(Number.isInteger)) return false;
  if (!named && isMeasure) return false;
  if (named && distinct >= 0.9 * given.length) return true;
  return !values.includes(undefined) && isDealtOut(given as number[], distinct);
}
