import { InputError, show } from "../base/errors.js";
import { checkNesting, entriesOf, isObject, SpelledNumber, valueText } from "./json.js";

/** What a question is asked about: a text, or an object of named fields. */
export type State = string | object;

export type FieldValue = number | string;

export const joinList = (items: readonly unknown[]): string => items.map(valueText).join(", ");

export interface WalkOptions {
  /** Null and undefined are gaps. */
  onGap?: (path: string) => void;
  /** Whether the list at this path is one value, its items joined, and not a field for each item. */
  joins?: (path: string) => boolean;
}

/** Calls `onValue` with each value of a state, under its dotted path. */
export function forEachField(
  state: unknown,
  onValue: (path: string, value: FieldValue) => void,
  { onGap, joins }: WalkOptions = {},
): void {
  const walk = (value: unknown, path: string, depth: number): void => {
    if (value === null || value === undefined) onGap?.(path);
    else if (typeof value === "string" || typeof value === "boolean") onValue(path, String(value));
    else if (
      typeof value === "number" ||
      typeof value === "bigint" ||
      value instanceof SpelledNumber ||
      value instanceof Date
    ) {
      const number = Number(value);
      if (!Number.isFinite(number)) {
        throw new InputError(`the state's field ${show(path)} is ${number}. Give a finite number, or null for a gap.`);
      }
      onValue(path, number);
    } else if (Array.isArray(value) && joins?.(path)) onValue(path, joinList(value));
    else if (Array.isArray(value) || isObject(value)) {
      checkNesting(depth);
      for (const [key, member] of Array.isArray(value) ? value.entries() : entriesOf(value)) {
        walk(member, depth === 1 ? String(key) : `${path}.${key}`, depth + 1);
      }
    } else throw new InputError(`the state's field ${show(path)} is ${show(value)}, which a model cannot read.`);
  };
  walk(state, "", 1);
}

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** The finite number that a value is or spells, if any. */
export function asNumber(value: FieldValue): number | undefined {
  if (typeof value === "number") return value;
  const number = DECIMAL.test(value.trim()) ? Number(value) : Number.NaN;
  return Number.isFinite(number) ? number : undefined;
}

/** The pieces of a `key value key value` text. Spaces and control characters part them. */
export const splitPieces = (text: string): string[] => text.match(/[!-\uffff]+/g) ?? [];

export const INPUT_KINDS = ["number", "category", "date", "text"] as const;

export type InputKind = (typeof INPUT_KINDS)[number];

const GAP = /^(#?n\/?a|nan|null|#[a-z/0]+[!?])?$/i;

/** Whether a text stands for no value: it is blank, or such as N/A, null or a spreadsheet's #DIV/0!. */
export function isGap(text: string): boolean {
  const trimmed = text.trim();
  return trimmed.length < 12 && GAP.test(trimmed);
}
