// A list of any length as a fixed set of values: its length, what all its items hold, and what its last one holds.

import { getOrCreate } from "../base/collections.js";
import { maxOf, sum } from "../base/statistics.js";
import { type FieldValue, forEachField } from "../schema/state.js";

export interface ListInput {
  /** Empty where the state itself is the list. */
  name: string;
  /** This many of the first items are also read one by one, as `name.0` and so on. */
  positions: number;
}

type Visit = (name: string, value: FieldValue) => void;

const PART = /^:(count$|(all|last|sum|min|max)(\.|$))/;

export const isPartOf = ({ name }: ListInput, input: string): boolean =>
  input.startsWith(name) &&
  (PART.test(input.slice(name.length)) || /^\.\d/.test(name ? input.slice(name.length) : `.${input}`));

/** The items' values by their path inside an item. Lists inside an item are read whole. */
function gather(items: readonly unknown[], path = "", leaves = new Map<string, FieldValue[]>()) {
  const inside = (inner: string): string => (inner ? `${path}.${inner}` : path);
  for (const item of items) {
    forEachField(item, (inner, value) => getOrCreate(leaves, inside(inner), () => []).push(value), {
      onList: (inner, nested) => Boolean(gather(nested, inside(inner), leaves)),
    });
  }
  return leaves;
}

export function forEachPart({ name, positions }: ListInput, items: readonly unknown[], visit: Visit): void {
  visit(`${name}:count`, items.length);
  for (const [path, values] of gather(items)) {
    const numbers = values.filter((value) => typeof value === "number");
    if (numbers.length < values.length) visit(`${name}:all${path}`, values.join("\n"));
    if (numbers.length === 0) continue;
    visit(`${name}:sum${path}`, sum(numbers));
    visit(`${name}:min${path}`, -maxOf(numbers.map((number) => -number)));
    visit(`${name}:max${path}`, maxOf(numbers));
  }
  for (const [path, values] of gather(items.slice(-1)))
    visit(`${name}:last${path}`, values.length === 1 ? values[0] : values.join("\n"));
  if (positions > 0)
    forEachField(items.slice(0, positions), (path, value) => visit(name ? `${name}.${path}` : path, value));
}
