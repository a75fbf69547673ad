// JSON that keeps what JSON.parse loses: the order of integer-like keys, and the spelling of numbers.

import { InputError, show } from "../base/errors.js";
import { printParseErrorCode, visit } from "./jsonc.js";

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

const MAX_NESTING = 64;

/** A number whose text differs from the way JavaScript prints it, such as `1.0`. */
export class SpelledNumber extends Number {
  constructor(readonly text: string) {
    super(text);
  }
}

/** JSON that is text already, and is written as it is. */
export class RawJson {
  constructor(readonly text: string) {}
}

/** A plain object, or the Map that stands for one after `parseJson`. */
export type JsonObject = ReadonlyMap<string, unknown> | Readonly<Record<string, unknown>>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof SpelledNumber);

export const entriesOf = (object: JsonObject): [string, unknown][] =>
  object instanceof Map ? [...object] : Object.entries(object);

export const keysOf = (object: JsonObject): string[] =>
  object instanceof Map ? [...object.keys()] : Object.keys(object);

/** Reads own properties only, so that `constructor` is a key like any other. */
export function memberOf(object: JsonObject, key: string): unknown {
  if (object instanceof Map) return object.get(key);
  return Object.hasOwn(object, key) ? (object as Record<string, unknown>)[key] : undefined;
}

export function checkNesting(depth: number): void {
  if (depth > MAX_NESTING) throw new InputError(`JSON may nest ${MAX_NESTING} levels deep. Flatten this value.`);
}

/** A copy as `JSON.parse` would give it. An instance of a class, such as a `Date`, stays as it is. */
export function plainJson(value: unknown, depth = 1): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof SpelledNumber) return value.valueOf();
  checkNesting(depth);
  if (Array.isArray(value)) return value.map((item) => plainJson(item, depth + 1));
  if (!(value instanceof Map) && Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(entriesOf(value as JsonObject).map(([key, member]) => [key, plainJson(member, depth + 1)]));
}

/** The text is no JSON at all, as opposed to JSON of the wrong shape. */
export class JsonSyntaxError extends InputError {}

/** Hears of each object and list as soon as it is read: the keys that lead to it ("" in a list), and its position. */
export type OnContainer = (path: readonly string[], container: unknown, start: number, end: number) => void;

/** Parses JSON text, with objects as Maps. */
export function parseJson(text: string, onContainer?: OnContainer): unknown {
  const root: unknown[] = [];
  const open: (unknown[] | Map<string, unknown>)[] = [root];
  const path: string[] = [];
  const starts: number[] = [];
  let key = "";
  const add = (value: unknown): void => {
    const parent = open[open.length - 1];
    if (parent instanceof Map) parent.set(key, value);
    else parent.push(value);
  };
  const begin = (container: unknown[] | Map<string, unknown>, offset: number): void => {
    checkNesting(open.length);
    add(container);
    if (open.length > 1) path.push(open[open.length - 1] instanceof Map ? key : "");
    open.push(container);
    starts.push(offset);
  };
  const end = (offset: number): void => {
    const container = open.pop();
    const start = starts.pop() as number;
    onContainer?.(path, container, start, offset + 1);
    path.pop();
  };
  visit(
    text,
    {
      onObjectBegin: (offset) => begin(new Map(), offset),
      onArrayBegin: (offset) => begin([], offset),
      onObjectEnd: end,
      onArrayEnd: end,
      onObjectProperty: (name) => {
        key = name;
      },
      onLiteralValue: (value: unknown, offset, length) => {
        const spelling = typeof value === "number" ? text.slice(offset, offset + length) : undefined;
        add(spelling === undefined || spelling === String(value) ? value : new SpelledNumber(spelling));
      },
      onError: (code, offset, _length, line, column) => {
        const fault = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
        const location = offset < text.length ? show(text.slice(offset, offset + 20)) : "the end";
        throw new JsonSyntaxError(
          `not valid JSON: ${fault.toLowerCase()} at ${line > 0 ? `line ${line + 1}, ` : ""}character ${column + 1} (${location}).`,
        );
      },
    },
    { disallowComments: true },
  );
  return root[0];
}

/** Nothing for a text that is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

interface JsonStyle {
  comma: string;
  colon: string;
  number(value: number | SpelledNumber): string;
}

function write(value: unknown, style: JsonStyle, depth: number): string {
  if (typeof value === "number" || value instanceof SpelledNumber) return style.number(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  if (value instanceof RawJson) return value.text;
  checkNesting(depth);
  if (Array.isArray(value)) return `[${value.map((item) => write(item, style, depth + 1)).join(style.comma)}]`;
  const members = entriesOf(value as JsonObject)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => JSON.stringify(key) + style.colon + write(member, style, depth + 1));
  return `{${members.join(style.comma)}}`;
}

const COMPACT: JsonStyle = {
  comma: ",",
  colon: ":",
  number: (value) => (value instanceof SpelledNumber ? value.text : JSON.stringify(value)),
};

/** The inverse of `parseJson`. A response holds its request's values a little deeper, hence the head start. */
export const stringifyJson = (value: unknown): string => write(value, COMPACT, -4);

function pythonNumber(value: number | SpelledNumber): string {
  const number = value.valueOf();
  if (value instanceof SpelledNumber) {
    if (/^-?\d+$/.test(value.text)) return value.text;
  } else if (Number.isInteger(number) && Math.abs(number) < 2 ** 63) return BigInt(number).toString();
  const size = Math.abs(number);
  if (size !== 0 && (size < 1e-4 || size >= 1e16)) return number.toExponential().replace(/(?<=e[+-])\d$/, "0$&");
  return Number.isInteger(number) ? number.toFixed(1) : String(number);
}

const PYTHON: JsonStyle = { comma: ", ", colon: ": ", number: pythonNumber };

/** A JSON value as llama.cpp puts it into a prompt: a string as it is, anything else as Python prints JSON. */
export const valueText = (value: unknown): string => (typeof value === "string" ? value : write(value, PYTHON, 1));
