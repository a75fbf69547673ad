// What a table's header and options would say, worked out for the states of records and logs.
import { getOrCreate } from "../base/collections.js";
import { ColumnProfile } from "../data/profile.js";
import { inferFormat } from "../inputs/formats.js";
import { type Inputs, inputNames, kindsOf } from "../inputs/inputs.js";
import { numberOrDate, StringCounts } from "../inputs/kinds.js";
import type { ListInput } from "../inputs/lists.js";
import { InputReader } from "../inputs/reader.js";
import type { ValueFormat } from "../inputs/values.js";
import { forEachField, type State } from "../schema/state.js";

const MAX_POSITIONS = 16;
export const MAX_INPUTS = 4096;

interface Shape {
  lengths: Set<number>;
  hasNumbers: boolean;
  hasPhrases: boolean;
}

/** The lists to read whole. One that is always as long and holds no phrases is a vector, with a field for each item. */
export function findLists(
  states: readonly State[],
  known: Inputs | undefined,
  declared: readonly string[],
): ListInput[] {
  const shapes = new Map<string, Shape>();
  const onList = (path: string, items: readonly unknown[]): boolean => {
    const shape = getOrCreate(shapes, path, () => ({ lengths: new Set(), hasNumbers: false, hasPhrases: false }));
    shape.lengths.add(items.length);
    forEachField(items, (_, value) => {
      if (typeof value === "number") shape.hasNumbers = true;
      else shape.hasPhrases ||= /\S\s\S|[^\0-\u2e7f]{4}/.test(value);
    });
    return true;
  };
  for (const state of states) if (typeof state !== "string") forEachField(state, () => {}, { onList });
  const old = new Set(known ? inputNames(known) : []);
  const wasRead = (name: string): boolean =>
    [...old].some((input) => input === name || input.startsWith(`${name && `${name}.`}0`));
  const found = [...shapes]
    .filter(([name, { lengths, hasPhrases }]) => declared.includes(name) || lengths.size > 1 || hasPhrases)
    .filter(([name]) => !known?.lists.some((list) => list.name === name) && !wasRead(name))
    .map(([name, { lengths, hasNumbers, hasPhrases }]) => ({
      name,
      positions: hasNumbers && !hasPhrases ? Math.min(MAX_POSITIONS, Math.max(...lengths)) : 0,
    }));
  return [...(known?.lists ?? []), ...found];
}

/** The formats of the inputs that `given` does not describe. */
export function inferFormats(
  states: readonly State[],
  lists: ListInput[],
  given: readonly ValueFormat[],
  known: Inputs | undefined,
): ValueFormat[] {
  const kinds = kindsOf(known);
  const described = new Set(given.map(({ name }) => name));
  const columns = new Map<string, { profile: ColumnProfile; strings: StringCounts }>();
  const reader = new InputReader({ formats: [], dates: [], lists }, [...described, ...kinds.keys()], (name, value) => {
    if (described.has(name) || (columns.size > MAX_INPUTS && !columns.has(name))) return;
    const column = getOrCreate(columns, name, () => ({ profile: new ColumnProfile(), strings: new StringCounts() }));
    if (typeof value === "object") return;
    column.profile.add(value, 0);
    if (value !== undefined) column.strings.add(String(value));
  });
  for (const state of states) if (typeof state !== "string") reader.read(state);

  return [...columns].flatMap(([name, { profile, strings }]) => {
    if (strings.total === 0) return [];
    const isWhole = lists.some((list) => name.startsWith(`${list.name}:all`));
    // A program that sends a number means one, whatever it calls it.
    const isTyped = profile.numbers > 0 && profile.typed === profile.numbers && profile.numbers > profile.values / 2;
    const found = isWhole ? "text" : isTyped ? "number" : numberOrDate(name, [profile]);
    const kind = kinds.get(name) ?? found ?? (strings.isText ? "text" : "category");
    const { decimal, order } = profile;
    // A date that could be read in two ways, or not at all, must not end a training on logged requests.
    if (kind === "date" && !kinds.has(name) && (profile.dates < profile.values || (order.doubt && !order.verdict)))
      return [inferFormat(name, strings.isText ? "text" : "category", [profile])];
    const format = inferFormat(name, kind, [profile]);
    if (kind === "number") format.decimal = decimal.verdict ?? (decimal.doubt && "point");
    if (kind === "date") format.order = order.verdict;
    return [format];
  });
}
