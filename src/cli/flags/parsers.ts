// Parsers for the values of flags. The library checks their ranges.

import { InvalidArgumentError } from "commander";
import type { OptionNamer } from "../../base/option-names.js";
import { asNumber } from "../../schema/state.js";

export function number(text: string): number {
  const value = /^0x[\da-f]+$/i.test(text) ? Number(text) : asNumber(text.replaceAll("_", ""));
  if (value === undefined) throw new InvalidArgumentError("Give a number.");
  return value;
}

export const commaList = (text: string): string[] =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

/** For a flag that may be given many times, as KEY=VALUE. */
export function assignments(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = text.lastIndexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write it as KEY=VALUE.");
  return { ...earlier, [text.slice(0, equals).trim()]: text.slice(equals + 1).trim() };
}

export function columnPairs(text: string, earlier: string[][] | "none" = "none"): string[][] | "none" {
  if (text.trim().toLowerCase() === "none") return "none";
  const pairs = commaList(text).map((pair) => pair.split(":").map((name) => name.trim()));
  if (pairs.length === 0 || pairs.some(({ length }) => length !== 2))
    throw new InvalidArgumentError("Write it as LEFT:RIGHT, with commas between pairs, or as none.");
  return earlier === "none" ? pairs : [...earlier, ...pairs];
}

export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export function numberAssignments(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const [[key, value]] = Object.entries(assignments(text));
  return { ...earlier, [key]: number(value) };
}

/** One number, or one for each of several keys. */
export const numberOrAssignments = (
  text: string,
  earlier?: number | Record<string, number>,
): number | Record<string, number> =>
  text.includes("=") ? numberAssignments(text, typeof earlier === "object" ? earlier : {}) : number(text);

/** From `maxLabels` to `--max-labels`. */
export const flagNamed = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** The options whose flag is not their own name in kebab case. */
const FLAGS = new Map([
  ["kinds", "kind"],
  ["trueValue", "true"],
]);

export const nameAsFlag: OptionNamer = (name, value) =>
  flagNamed(FLAGS.get(name) ?? name) + (value === undefined ? "" : ` ${value}`);
