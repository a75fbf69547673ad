// Finds the questions that a log asks once for each item, and makes each one question about a state and an item.

import { getOrCreate, groupBy, ranked } from "../../base/collections.js";
import { InputError, locate, show } from "../../base/errors.js";
import { nameKey, normalize } from "../../base/names.js";
import { tally } from "../../base/statistics.js";
import { type LocatedRecord, UNUSABLE } from "../../data/log.js";
import { wordsOfName } from "../../inputs/kinds.js";
import {
  type ItemPlace,
  itemNamedIn,
  itemStates,
  itemsOf,
  jsonWording,
  nameOfItem,
  wordingOf,
} from "../../schema/items.js";
import { entriesOf, isObject, type JsonObject, valueText } from "../../schema/json.js";
import { type DecisionRecord, isGameSource } from "../../schema/record.js";
import { sampleOf } from "../table/suspect-columns.js";

const SAMPLE = 200;
const MAX_DEPTH = 3;
const MAX_NAME = 200;
/** A place must be filled in this many ways. Fewer JSON wordings may well be as many questions. */
const MIN_NAMES = { listed: 2, given: 6 };
/** The share of a wording's askings whose item must be found, for that to be no coincidence. */
const MIN_FOUND = 0.9;
const ID_NAME = /\b(id|uuid|key|ref|index|number)$/;
const WORDISH = /[\p{L}\p{N}]/u;

function* listsIn(value: unknown, path: string[] = []): Generator<[path: string[], list: unknown]> {
  if (Array.isArray(value) || (isObject(value) && path.length > 0)) yield [path, value];
  if (!isObject(value) || path.length === MAX_DEPTH) return;
  for (const [key, member] of entriesOf(value)) yield* listsIn(member, [...path, key]);
}

/** The wording around each place where the name stands as whole words. */
function partsAround(wording: string, name: string): string[] | undefined {
  const parts = name && name.length <= MAX_NAME ? wording.split(name) : [];
  const isWhole = (part: string, index: number): boolean =>
    !(index > 0 && WORDISH.test(part.slice(0, 1))) && !(index < parts.length - 1 && WORDISH.test(part.slice(-1)));
  return parts.length > 1 && parts.every(isWhole) ? parts : undefined;
}

/** Every way in which a record's wording could be naming an item of its state. */
function* listedPlaces({ ins, state }: DecisionRecord): Generator<ItemPlace> {
  const wording = normalize(ins);
  for (const [list, items] of listsIn(state)) {
    // A position stands just after its list's name, as in `passages[3]` or `passage 3`.
    const stem = nameKey(list.at(-1) ?? "").replace(/(ies|es|s)$/, "");
    for (const { 0: digits, index } of Array.isArray(items) ? wording.matchAll(/\d+/g) : []) {
      const before = nameKey(wording.slice(0, index)).replace(/[^\p{L}]*$/u, "");
      if (!before.slice(-stem.length - 3).includes(stem)) continue;
      const parts = [wording.slice(0, index), wording.slice(index + digits.length)];
      for (const by of [0, 1])
        for (const own of [partsAround(wording, digits) ?? parts, parts]) yield { parts: own, list, by };
    }
    for (const [key, item] of itemsOf(items)) {
      // The keys of a plain record name its fields, which are no items.
      if (typeof key === "string" && !isObject(item)) continue;
      for (const by of [undefined, ...(isObject(item) ? entriesOf(item).map(([member]) => member) : [])]) {
        const parts = partsAround(wording, normalize(nameOfItem(key, item, by) ?? ""));
        const isId = by !== undefined && ID_NAME.test(wordsOfName(by)) && entriesOf(item as JsonObject).length > 1;
        if (parts) yield { parts, list, by, ...(isId && { is_id: true }) };
      }
    }
  }
}

/** A JSON wording's question is a sentence that asks something or is named so, or else any sentence. What varies beside it is the item. */
function* givenPlaces(records: readonly DecisionRecord[]): Generator<ItemPlace> {
  const objects = [...new Set(records.map(({ ins }) => ins))].map((ins) => jsonWording(ins) ?? []);
  const asks = (text: string): boolean => /\?\s*$/.test(text);
  const sentences = objects.flatMap((members) => {
    const own = members.filter(([, value]) => typeof value === "string" && /\S+ \S+ \S/.test(value));
    const asking = own.filter(([key, value]) => asks(value as string) || /question|instruction|task/i.test(key));
    return (asking.length > 0 ? asking : own).map((member) => ({ key: JSON.stringify(member), members }));
  });
  for (const alike of groupBy(sentences, ({ key }) => key).values()) {
    const texts = alike.flatMap(({ members }) =>
      members.map(([key, value]): [string, string] => [key, valueText(value)]),
    );
    const byKey = [...groupBy(texts, ([key]) => key)];
    const isFixed = (own: [string, string][]): boolean =>
      own.length === alike.length && own.every(([, text]) => text === own[0][1]);
    const fixed = byKey.filter(([, own]) => isFixed(own)).map(([, [member]]) => member);
    if (alike.length >= MIN_NAMES.given)
      yield { fixed, members: byKey.filter(([, own]) => !isFixed(own)).map(([key]) => key) };
  }
}

/** The state that each record with this place's wording is about, or the number of items that have its name. */
function statesAt(place: ItemPlace, located: readonly LocatedRecord[]): Map<LocatedRecord, object | number> {
  const finders = new Map<unknown, ReturnType<typeof itemStates>>();
  const states = new Map<LocatedRecord, object | number>();
  for (const one of located) {
    const { ins, state } = one.record;
    const name = itemNamedIn(place, ins);
    if (name !== undefined) states.set(one, getOrCreate(finders, state, () => itemStates(place, state))(name));
  }
  return states;
}

/** The place that accounts for most of these records, if any does. */
function bestPlace(located: readonly LocatedRecord[]): ItemPlace | undefined {
  const sample = sampleOf(located, SAMPLE).map(({ record }) => record);
  const counts = new Map<string, number>();
  for (const record of sample)
    for (const place of new Set(Array.from(listedPlaces(record), (own) => JSON.stringify(own)))) tally(counts, place);
  const listed = ranked(counts)
    .filter((place) => (counts.get(place) as number) > 1)
    .slice(0, 16);
  let best: { place?: ItemPlace; found: number } = { found: 0 };
  const tryPlaces = (places: Iterable<ItemPlace>): void => {
    for (const place of places) {
      const states = statesAt(place, located);
      const found = [...states].filter(([, state]) => typeof state === "object");
      const names = new Set(found.map(([{ record }]) => record.ins)).size;
      if (names >= MIN_NAMES.listed && found.length >= MIN_FOUND * states.size && found.length > best.found)
        best = { place, found: found.length };
    }
  };
  tryPlaces(listed.map((place) => JSON.parse(place)));
  if (!best.place) tryPlaces(givenPlaces(located.map(({ record }) => record)));
  return best.place;
}

/** `places` are by the wording that each such question is given. */
export function withItemsApart(given: readonly LocatedRecord[]): {
  located: LocatedRecord[];
  places: Map<string, ItemPlace>;
} {
  const places = new Map<string, ItemPlace>();
  const changed = new Map<LocatedRecord, LocatedRecord | undefined>();
  const isVaried = new Set(given.map(({ record }) => record.ins)).size > 1;
  for (
    let left = isVaried ? given.filter(({ record }) => !isGameSource(record.src)) : [];
    ;
    left = left.filter((one) => !changed.has(one))
  ) {
    const place = bestPlace(left);
    if (!place) break;
    const [ins, states] = [wordingOf(place), statesAt(place, left)];
    const ids = new Map<string, number>();
    for (const { record } of states.keys()) tally(ids, (record.id ?? "").replace(/[^\p{L}]*\d.*|[_.:-].*/su, ""));
    const [commonest] = ranked(ids);
    const id = commonest && 2 * (ids.get(commonest) as number) > states.size ? commonest : "item";
    places.set(ins, place);
    for (const [one, state] of states) {
      const { record, location, logged } = one;
      const isFound = typeof state === "object";
      changed.set(
        one,
        isFound ? { ...one, record: { ...record, id, ins, state, group: record.group ?? location } } : undefined,
      );
      if (isFound) continue;
      const error = new InputError(
        `${show(record.ins)} names ${state === 0 ? "no item" : `${state} items`} of the state. Give each item a name of its own.`,
      );
      if (!logged) throw locate(location, error);
      logged.omissions.add(UNUSABLE, location, error);
    }
  }
  return { located: given.flatMap((one) => (changed.has(one) ? (changed.get(one) ?? []) : one)), places };
}
