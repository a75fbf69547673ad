// Columns that a model should not read: they teach nothing, or they give the answer away.

import { getOrCreate } from "../../base/collections.js";
import { show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { sum, tally } from "../../base/statistics.js";
import { wordsOfName } from "../../inputs/kinds.js";
import type { FieldValue, InputKind } from "../../schema/state.js";

export interface InputColumn {
  name: string;
  kind: InputKind;
  /** One for each row. */
  values: (FieldValue | undefined)[];
}

export interface Labelled {
  name: string;
  /** Each row's option, or −1. */
  options: ArrayLike<number>;
}

const ID_NAME = /\b(id|uuid|guid|idx|index|key|no|nr|num|ref|row)$|^(id|unnamed|column \d+$|#)/;
const MEASURE_NAME =
  /\b([xyz]|age|amount|count|(hour|day|week|month|year|minute|second)s?|length|price|size|temp\w*|value|weight)\b/;
const MIN_ROWS = 20;
const SAMPLE = 50_000;
const NEARLY_ALL = 0.99;

const sampleOf = <Item>(items: readonly Item[]): Item[] =>
  items.filter((_, row) => row % Math.ceil(items.length / SAMPLE) === 0);

/** Why a column has nothing to teach, if so. */
export function whyUninformative({ values }: InputColumn): string | undefined {
  const given = values.filter((value) => value !== undefined).length;
  if (given === 0 || (given === 1 && values.length > 2)) return given === 0 ? "it is empty" : "only one row has it";
  const first = nameKey(String(values[0]));
  return values.every((value) => value === values[0] || nameKey(String(value)) === first)
    ? "it never changes"
    : undefined;
}

export function isId({ name, kind, values }: InputColumn): boolean {
  const given = sampleOf(values).filter((value) => value !== undefined);
  const distinct = new Set(given).size;
  const named = ID_NAME.test(wordsOfName(name));
  if (kind === "date" || distinct < (named ? 0.5 : 0.95) * given.length || distinct < (named ? 3 : MIN_ROWS))
    return false;
  if (kind !== "number")
    return given.every((value) => !/\s/.test(String(value)) && (named || /\d/.test(String(value))));
  if (!given.every(Number.isInteger)) return false;
  if (!named && MEASURE_NAME.test(wordsOfName(name))) return false;
  // Unnamed, only a count of the rows gives itself away.
  const steps = values.filter((value, row) => Math.abs(Number(value) - Number(values[row - 1])) === 1).length;
  return (named && distinct >= 0.9 * given.length) || steps >= 0.9 * values.length;
}

/** How often the commonest partner of a row's `from` value is the row's own `to` value. */
function purity(pairs: readonly (readonly unknown[])[], from: number, to: number): { share: number; values: number } {
  const partners = new Map<unknown, Map<unknown, number>>();
  for (const pair of pairs)
    tally(
      getOrCreate(partners, pair[from], () => new Map()),
      pair[to],
    );
  const hits = sum(
    [...partners.values()].map((counts) => [...counts.values()].reduce((max, count) => Math.max(max, count))),
  );
  return { share: hits / pairs.length, values: partners.size };
}

export interface Leak {
  /** Whether it is the label under another name. If not, it only settles the label, as a sub-team does a team. */
  copy: boolean;
  reason: string;
}

export function findLeak({ values }: InputColumn, labels: readonly Labelled[]): Leak | undefined {
  const rows = sampleOf([...values.keys()]);
  for (const { name, options } of labels) {
    const pairs = rows.filter((row) => options[row] >= 0).map((row) => [nameKey(String(values[row])), options[row], 0]);
    const forward = purity(pairs, 0, 1);
    const majority = purity(pairs, 2, 1).share;
    // Rare values fit any label, and a label that is nearly constant is fitted by anything.
    if (pairs.length < Math.max(MIN_ROWS, 5 * forward.values) || 1 - forward.share > (1 - majority) / 50) continue;
    const copy = purity(pairs, 1, 0).share >= NEARLY_ALL && forward.values <= 2 * purity(pairs, 1, 1).values;
    return { copy, reason: copy ? `it is ${show(name)} under another name` : `its value gives ${show(name)} away` };
  }
  return undefined;
}
