// A question that is asked once for each item: where its wording names the item, and the state that it is then about.
import { getOrCreate } from "../base/collections.js";
import { nameKey, normalize } from "../base/names.js";
import { entriesOf, isObject, memberOf, SpelledNumber, valueText } from "./json.js";

/** The wording names an item of a list in the state. */
interface ListedItem {
  /** The wording around each place where the item is named. */
  parts: string[];
  /** The keys that lead to the list, or to an object of items. */
  list: string[];
  /** It is named by its position, counted from this number; by this member of it; or else by its key or its own text. */
  by?: number | string;
  /** Whether that member is an id, which says nothing of the item. */
  is_id?: boolean;
}

/** The wording is a JSON object that holds the item. */
interface GivenItem {
  /** The members that are the question, as text, and the names of those that are the item. */
  fixed: [string, string][];
  members: string[];
}

export type ItemPlace = ListedItem | GivenItem;

/** What names the item in a wording, or for a `GivenItem` the item itself. */
export type ItemName = string | Map<string, unknown>;

export function jsonWording(instructions: string): [string, unknown][] | undefined {
  try {
    return instructions.startsWith("{") ? Object.entries(JSON.parse(instructions)) : undefined;
  } catch {
    return undefined;
  }
}

/** Nothing unless every word outside the item's place is the same. */
export function itemNamedIn(itemPlace: ItemPlace, instructions: string): ItemName | undefined {
  if ("fixed" in itemPlace) {
    const item = new Map(jsonWording(instructions));
    const isSame = itemPlace.fixed.every(
      ([key, text]) => item.has(key) && valueText(item.get(key)) === text && item.delete(key),
    );
    return isSame && item.size > 0 && [...item.keys()].every((key) => itemPlace.members.includes(key))
      ? item
      : undefined;
  }
  const [text, { parts, by }] = [normalize(instructions), itemPlace];
  const name = text.slice(parts[0].length).slice(0, (text.length - parts.join("").length) / (parts.length - 1));
  return name !== "" && parts.join(name) === text && (typeof by !== "number" || /^\d+$/.test(name)) ? name : undefined;
}

/** With `{item}` in the item's place. */
export const wordingOf = (itemPlace: ItemPlace): string =>
  "fixed" in itemPlace ? valueText(new Map([...itemPlace.fixed, ["item", "{item}"]])) : itemPlace.parts.join("{item}");

/** A list's items by their position, or an object's by their keys. */
export const itemsOf = (list: unknown): [number | string, unknown][] =>
  Array.isArray(list) ? [...list.entries()] : isObject(list) ? entriesOf(list) : [];

/** A text or a number as a wording would spell it. */
export const spelling = (value: unknown): string | undefined =>
  typeof value === "string" || typeof value === "number" || value instanceof SpelledNumber
    ? valueText(value)
    : undefined;

export function nameOfItem(key: number | string, item: unknown, by: ListedItem["by"]): string | undefined {
  if (typeof by === "number") return typeof key === "number" ? String(key + by) : undefined;
  if (by !== undefined) return isObject(item) ? spelling(memberOf(item, by)) : undefined;
  return typeof key === "string" ? key : spelling(item);
}

/** The state without the list at this path, and that list. */
function takeList(state: unknown, path: readonly string[]): [rest: Map<string, unknown>, list: unknown] {
  if (path.length === 0) return [new Map(), state];
  const rest = new Map(isObject(state) ? entriesOf(state) : []);
  const key = [...rest.keys()].find((own) => nameKey(own) === nameKey(path[0])) ?? path[0];
  const [inner, list] = takeList(rest.get(key), path.slice(1));
  if (inner.size > 0) rest.set(key, inner);
  else rest.delete(key);
  return [rest, list];
}

/**
 * Looks through a state once, and then gives for each name the state that its question is about: all but the list, with
 * the one item as `item`. A name that no item has, or that several have, gives their number.
 */
export function itemStates(itemPlace: ItemPlace, state: unknown): (name: ItemName) => Map<string, unknown> | number {
  const whole = (): Map<string, unknown> => new Map(isObject(state) ? entriesOf(state) : [["text", state]]);
  const [rest, list] = "fixed" in itemPlace ? [whole(), undefined] : takeList(state, itemPlace.list);
  const field = rest.has("item") ? "the_item" : "item";
  const byName = new Map<string | undefined, unknown[]>();
  for (const [key, item] of itemsOf(list)) {
    const { by, is_id } = itemPlace as ListedItem;
    const name = nameOfItem(key, item, by);
    const read = is_id && isObject(item) ? new Map(entriesOf(item).filter(([member]) => member !== by)) : item;
    if (name !== undefined) getOrCreate(byName, normalize(name), () => []).push(read);
  }
  return (name) => {
    const found = typeof name === "string" ? (byName.get(name) ?? []) : [name];
    return found.length === 1 && found[0] != null
      ? new Map([...rest, [field, found[0]]])
      : found.length > 1
        ? found.length
        : 0;
  };
}
