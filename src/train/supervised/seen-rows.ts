// What a model file keeps of the rows that it and its ancestors were fitted on, so that a model that goes on from it is not
// judged on them. It is a Bloom filter with one hash and few bits. A row that it passes is surely new, but it also matches
// one in seven or more of all other rows, so it holds no value and proves no row's presence.
import { nameKey } from "../../base/names.js";
import { clamp } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { cleanText } from "../../inputs/clean-text.js";
import { type Inputs, stateNames } from "../../inputs/inputs.js";
import type { ModelDefinition } from "../../models/definition.js";
import { isObject, type Json } from "../../schema/json.js";
import { asNumber, type State } from "../../schema/state.js";
import { valueVisitor } from "./columns.js";
import { mixHash, wordsWithoutNumbers } from "./similar-rows.js";

export interface RowFilter {
  /** The inputs that a row is known by: its texts, or if there are none its fields. */
  inputs: string[];
  /** The length is a power of two. */
  bits: Uint8Array;
}

const BITS_PER_ROW = 3;
const MAX_BYTES = 8192;
const MAX_FILTERS = 4;

/** Numbers in a text, letter case, punctuation and a number's last digits do not make a row new. */
function rowHasher(inputs: Inputs, names: readonly string[]): (state: State) => number {
  const wanted = new Set(names);
  let total = 0;
  const read = valueVisitor(inputs, (name, value) => {
    if (!wanted.has(name)) return;
    const text = cleanText(String(value));
    const key = asNumber(value)?.toPrecision(3) ?? (wordsWithoutNumbers(text).join("") || text);
    let hash = 1;
    for (const character of `${nameKey(name)}=${key}`) hash = mixHash(hash, character.codePointAt(0) as number);
    total = (total + hash) | 0;
  });
  return (state) => {
    total = 0;
    read(state);
    return mixHash(1, total);
  };
}

const byteOf = (bits: Uint8Array, hash: number): number => (hash >>> 3) % bits.length;
const maskOf = (hash: number): number => 1 << (hash & 7);

/** The filters of a model, or nothing if it may have seen rows that it does not list. */
export function readFilters({ questions, training }: ModelDefinition): RowFilter[] | undefined {
  // A model from elsewhere, or one that has only played games, has seen none of the user's rows.
  if (questions.length === 0 || (training.games && training.from === undefined)) return [];
  return parseFilters(training.seen_rows);
}

export function parseFilters(stored: unknown): RowFilter[] | undefined {
  if (!Array.isArray(stored)) return undefined;
  const filters = stored.flatMap((filter) => {
    const { inputs, bits } = isObject(filter) ? (filter as Record<string, Json>) : ({} as Record<string, Json>);
    if (!Array.isArray(inputs) || typeof bits !== "string" || !/^([0-9a-f]{2})+$/.test(bits)) return [];
    return {
      inputs: inputs.map(String),
      bits: Uint8Array.from(bits.match(/../g) ?? [], (hex) => Number.parseInt(hex, 16)),
    };
  });
  return filters.length === stored.length ? filters : undefined;
}

/** For each row, whether it or a copy of it may be one that the filters hold. */
export function findSeenRows(
  { inputs, rows }: { inputs: Inputs; rows: readonly { state: State }[] },
  filters: readonly RowFilter[],
  copyOf: Int32Array,
): boolean[] {
  const present = new Set<string>();
  const read = valueVisitor(inputs, (name) => present.add(name));
  for (const { state } of rows) read(state);
  const seen = new Set<number>();
  for (const { inputs: knownBy, bits } of filters) {
    // Without an input that they were known by, old rows cannot be told from new ones.
    if (!knownBy.every((name) => present.has(name))) return rows.map(() => true);
    const hashOf = rowHasher(inputs, knownBy);
    for (const [row, { state }] of rows.entries()) {
      const hash = hashOf(state);
      if (bits[byteOf(bits, hash)] & maskOf(hash)) seen.add(copyOf[row]);
    }
  }
  return rows.map((_, row) => seen.has(copyOf[row]));
}

/** The ancestors' filters with the rows `fitted` added, as the file keeps them. Nothing if they have grown too many. */
export function writeFilters(
  { inputs, rows }: Dataset,
  fitted: Int32Array,
  ancestors: readonly RowFilter[],
): Json | undefined {
  const knownBy = (
    inputs.texts.length > 0 ? inputs.texts.map(({ name }) => name) : stateNames({ ...inputs, lists: [] })
  ).sort();
  const hashOf = rowHasher(inputs, knownBy);
  const hashes = new Set(Array.from(fitted, (row) => hashOf(rows[row].state)));
  const old = ancestors.find((filter) => filter.inputs.join("\n") === knownBy.join("\n"));
  const wanted = clamp(2 ** Math.ceil(Math.log2((BITS_PER_ROW * hashes.size) / 8)), 1, MAX_BYTES);
  // A filter repeated end to end matches the same rows.
  const length = Math.max(wanted, old?.bits.length ?? 0);
  const bits = Uint8Array.from({ length }, (_, index) => old?.bits[index % old.bits.length] ?? 0);
  for (const hash of hashes) bits[byteOf(bits, hash)] |= maskOf(hash);
  const filters = [...ancestors.filter((filter) => filter !== old), { inputs: knownBy, bits }];
  if (filters.length > MAX_FILTERS) return undefined;
  return filters.map((filter) => ({
    inputs: filter.inputs,
    bits: Array.from(filter.bits, (byte) => byte.toString(16).padStart(2, "0")).join(""),
  }));
}
