import { InputError, show } from "../base/errors.js";
import { checkNesting, isObject, SpelledNumber, valueText } from "./json.js";

/** What a question is asked about: a text, or an object of named fields. */
export type State = string | object;

export type FieldValue = number | string;

export const joinList = (items: readonly unknown[]): string => items.map(valueText).join(", ");

/** A value that cannot be taken as training took its input's values. The answers that read it abstain. */
export class Unreadable {
  constructor(
    readonly text: string,
    readonly detail: string,
  ) {}
}

const isNumeric = (value: unknown): boolean =>
  typeof value === "bigint" || value instanceof SpelledNumber || value instanceof Date;

export interface WalkOptions {
  /** Null and undefined are gaps. */
  onGap?: (path: string) => void;
  /** Returns whether it has dealt with the list. If not, each item is a field. */
  onList?: (path: string, items: readonly unknown[]) => boolean;
  onUnreadable?: (path: string, value: Unreadable) => void;
}

/** Calls `onValue` with each value of a state, under its dotted path. A `Date` is an instant, in milliseconds. */
export function forEachField(
  state: unknown,
  onValue: (path: string, value: FieldValue, isInstant?: boolean) => void,
  { onGap, onList, onUnreadable = (path, { text }) => onValue(path, text) }: WalkOptions = {},
): void {
  const walk = (value: unknown, path: string, depth: number): void => {
    if (value === null || value === undefined) onGap?.(path);
    else if (typeof value === "string" || typeof value === "boolean") onValue(path, String(value));
    else if (typeof value === "number" || isNumeric(value)) {
      const number = Number(value);
      if (!Number.isFinite(number)) {
        throw new InputError(`the state's field ${show(path)} is ${number}. Give a finite number, or null for a gap.`);
      }
      onValue(path, number, value instanceof Date);
    } else if (value instanceof Unreadable) onUnreadable(path, value);
    else if (Array.isArray(value) || isObject(value)) {
      checkNesting(depth);
      if (Array.isArray(value) && onList?.(path, value)) return;
      const prefix = depth === 1 ? "" : `${path}.`;
      if (Array.isArray(value) || value instanceof Map)
        for (const [key, member] of value.entries()) walk(member, prefix + String(key), depth + 1);
      else for (const key of Object.keys(value)) walk((value as Record<string, unknown>)[key], prefix + key, depth + 1);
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

export const INPUT_KINDS = ["number", "category", "date", "text", "list"] as const;

export type InputKind = (typeof INPUT_KINDS)[number];

const GAP = /^(#?n\/?a|nan|null|#[a-z/0]+[!?])?$/i;

/** Whether a text stands for no value: it is blank, or such as N/A, null or a spreadsheet's #DIV/0!. */
export function isGap(text: string): boolean {
  const trimmed = text.trim();
  return trimmed.length < 12 && GAP.test(trimmed);
}
