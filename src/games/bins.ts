// What the built-in games share to turn their worlds into state texts and targets.
import { clamp, range, sum } from "../base/statistics.js";

/** Rounds halves away from zero, which `Math.round` does not do below it. */
export function roundBin(value: number, step: number, low: number, high: number): number {
  const steps = value / step;
  return clamp(steps < 0 ? -Math.round(-steps) : Math.round(steps), low, high) | 0;
}

export const floorBin = (value: number, low: number, high: number): number => clamp(Math.floor(value), low, high) | 0;

/** Scales weights to probabilities, none of them under `floor`. */
export function soften(weights: readonly number[], floor: number): number[] {
  const scale = (1 - weights.length * floor) / sum(weights);
  return weights.map((weight) => weight * scale + floor);
}

const LOWEST_VALUE = -20;
const HIGHEST_VALUE = 99;

/**
 * For each key of a state text, in order, a function that writes its pair and the space before it. Numbers come from
 * a table, because joining fewer strings halves the time that it takes to build and read a text.
 */
export const pairWriters = (keys: string): ((value: number | string) => string)[] =>
  keys.split(" ").map((key, index) => {
    const start = `${index > 0 ? " " : ""}${key} `;
    const pairs = range(HIGHEST_VALUE - LOWEST_VALUE + 1).map((index) => start + (index + LOWEST_VALUE));
    return (value) => (typeof value === "number" ? pairs[value - LOWEST_VALUE] : start + value);
  });
