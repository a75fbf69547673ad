// What training makes of rows that were chosen for being hard.
import { getOrCreate } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { tally } from "../base/statistics.js";
import type { DataFile } from "../data/open.js";
import { memoryTable } from "../data/table.js";
import type { Dataset, Label, LabelledRow } from "../datasets/dataset.js";
import { isObject, memberOf, stringifyJson } from "../schema/json.js";
import { valueVisitor } from "./supervised/columns.js";

/** A table's rows, or bodies of `/v1/feedback`, as objects or as lines of JSON. */
export type Corrections = Iterable<object | string> | AsyncIterable<object | string>;

/** A correction counts as this many rows. More would mend a few more, and bend the model around them. */
const WEIGHT = 2;
/** Up to this share of the rows, corrections change too little else to be measured, and in the folds would only shake the thresholds. */
const FEW_CORRECTIONS = 0.1;
/** Fair rows set the thresholds alone if they are this many, or this share of a question's rows. */
const ENOUGH_FAIR = { rows: 300, share: 0.15 };

/** Corrections from a program, as if from a file. */
export async function correctionsFile(given: Corrections | undefined): Promise<DataFile | undefined> {
  const items: (object | string)[] = [];
  if (
    given != null &&
    typeof given !== "string" &&
    !(Symbol.iterator in Object(given) || Symbol.asyncIterator in Object(given))
  )
    throw new InputError(`the corrections must be a list, but are ${show(given)}.`);
  for await (const item of typeof given === "string" ? [given] : (given ?? [])) if (item !== "") items.push(item);
  if (items.length === 0) return undefined;
  const table = memoryTable("the corrections", items as object[]);
  const [first] = items;
  if (isObject(first) && ["state", "questions", "answers"].some((key) => memberOf(first, key) === undefined))
    return { table };
  const lines = items.map((item) => `${typeof item === "string" ? item : stringifyJson(item)}\n`);
  return { table, isLog: true, records: (logs, corrects) => logs.read(table.name, lines, corrects) };
}

const isCorrection = ({ chosen }: LabelledRow): boolean => chosen === "corrected";

/** Every row of a corrected state takes the last correction's label. States are equal if the model reads them alike. */
function outranked({ inputs, rows }: Dataset): LabelledRow[] {
  if (!rows.some(isCorrection)) return rows;
  let values: string[] = [];
  const visit = valueVisitor(inputs, (name, value) => values.push(JSON.stringify([name, nameKey(String(value))])));
  const keys = rows.map(({ state }) => {
    values = [];
    visit(state);
    return values.sort().join();
  });
  const right = new Map<string, Map<number, Label>>();
  for (const [row, { chosen, labels }] of rows.entries())
    for (const label of chosen === "corrected" ? labels : [])
      getOrCreate(right, keys[row], () => new Map()).set(label.question, label);
  return rows.map((row, index) => {
    const own = right.get(keys[index]);
    const weight = (label: Label): number => (row.chosen === "corrected" ? WEIGHT : label.weight);
    const mend = (label: Label): Label => ({ ...(own?.get(label.question) ?? label), weight: weight(label) });
    return own ? { ...row, labels: row.labels.map(mend) } : row;
  });
}

/** Hard rows are fitted, and set no threshold. Where there is little else they must, and the model abstains too much. */
export function withChosenRows(dataset: Dataset): Dataset {
  if (!dataset.rows.some(({ chosen }) => chosen)) return dataset;
  const [fair, all] = [new Map<number, number>(), new Map<number, number>()];
  for (const { labels, chosen, fitOnly } of dataset.rows) {
    for (const { question } of labels) {
      tally(all, question);
      tally(fair, question, Number(!chosen && !fitOnly));
    }
  }
  const hasEnough = ({ question }: Label): boolean =>
    (fair.get(question) as number) >= Math.min(ENOUGH_FAIR.rows, ENOUGH_FAIR.share * (all.get(question) as number));
  const areFew = dataset.rows.filter(isCorrection).length <= FEW_CORRECTIONS * dataset.rows.length;
  const rows = outranked(dataset).map((row) => {
    if (!row.chosen) return row;
    const fitOnly = row.labels.every(hasEnough);
    return { ...row, unordered: true, time: undefined, fitOnly, finalOnly: fitOnly && areFew && isCorrection(row) };
  });
  return { ...dataset, rows };
}
