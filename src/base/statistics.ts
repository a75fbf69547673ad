export type Interval = [low: number, high: number];

export const Z_95 = 1.959964;
export const Z_ONE_SIDED_95 = 1.644854;

export const clamp = (value: number, low: number, high: number): number => Math.min(high, Math.max(low, value));

export const sigmoid = (value: number): number => 1 / (1 + Math.exp(-value));

export function range(length: number): number[] {
  const indices: number[] = [];
  for (let index = 0; index + 1 <= length; index++) indices.push(index);
  return indices;
}

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let index = 0; index < values.length; index++) total += values[index];
  return total;
}

export const mean = (values: ArrayLike<number>): number => (values.length === 0 ? 0 : sum(values) / values.length);

export const product = (values: readonly number[]): number => values.reduce((total, value) => total * value, 1);

export function standardDeviation(values: ArrayLike<number>): number {
  const centre = mean(values);
  let squares = 0;
  for (let index = 0; index < values.length; index++) squares += (values[index] - centre) ** 2;
  return values.length < 2 ? 0 : Math.sqrt(squares / (values.length - 1));
}

/** The first index wins a tie. */
export function argmax(values: ArrayLike<number>): number {
  let best = 0;
  for (let index = 1, top = values[0]; index < values.length; index++) {
    if (!(values[index] > top)) continue;
    best = index;
    top = values[index];
  }
  return best;
}

/** The one-hot vector of each index. They are views of one array, so their memory does not grow with the square. */
export function oneHots(length: number): Float32Array[] {
  const line = new Float32Array(2 * length).fill(1, length, length + 1);
  return range(length).map((index) => line.subarray(length - index, 2 * length - index));
}

export function maxOf(values: ArrayLike<number>): number {
  let top = values[0];
  for (let index = 1; index < values.length; index++) if (values[index] > top) top = values[index];
  return top;
}

const EXP_STEPS = 16;
const EXP_RANGE = 80;
const EXP_TABLE = new Float64Array(EXP_RANGE * EXP_STEPS + 1).map((_, step) => Math.exp(-step / EXP_STEPS));

/** e^x for x ≤ 0, within 1e-14 of it relatively, and quicker than `Math.exp`: a table, times a Taylor polynomial. */
export function expNegative(x: number): number {
  if (!(x > -EXP_RANGE)) return Math.exp(x);
  const step = (0.5 - EXP_STEPS * x) | 0;
  const r = x + step / EXP_STEPS;
  const r2 = r * r;
  return EXP_TABLE[step] * (1 + r + r2 * (1 / 2 + r * (1 / 6) + r2 * (1 / 24 + r * (1 / 120) + r2 * (1 / 720))));
}

/** Turns logits into probabilities in place, and returns the largest. */
export function softmax(values: Float64Array | Float32Array, temperature: number): number {
  const top = maxOf(values);
  const { length } = values;
  const sharpness = 1 / temperature;
  let total = 0;
  for (let index = 0; index < length; index++) {
    const value = values[index];
    values[index] = value === top ? 1 : expNegative((value - top) * sharpness);
    total += values[index];
  }
  const share = 1 / total;
  for (let index = 0; index < length; index++) values[index] *= share;
  return share;
}

export function logSumExp(values: ArrayLike<number>): number {
  const top = maxOf(values);
  let total = 0;
  for (let index = 0; index < values.length; index++) total += expNegative(values[index] - top);
  return top + Math.log(total);
}

/** The nearest-rank quantile of values in ascending order, or 0 of none. */
export const quantile = (sorted: ArrayLike<number>, q: number): number =>
  sorted.length === 0 ? 0 : sorted[Math.round((sorted.length - 1) * q)];

/** A 95% interval for the mean, by the normal approximation. */
export function meanInterval(values: ArrayLike<number>): Interval {
  const reach = (Z_95 * standardDeviation(values)) / Math.sqrt(Math.max(1, values.length));
  return [mean(values) - reach, mean(values) + reach];
}

/** Wilson's interval for a rate, at 95% or `z` standard errors. Unlike the normal one, it has a width at 0 and at 1. */
export function rateInterval(hits: number, trials: number, z = Z_95): Interval {
  if (trials === 0) return [0, 1];
  const z2 = z ** 2;
  const centre = (hits + z2 / 2) / (trials + z2);
  const reach = (z * Math.sqrt((hits * (trials - hits)) / trials + z2 / 4)) / (trials + z2);
  return [hits === 0 ? 0 : centre - reach, hits === trials ? 1 : centre + reach];
}

export interface Timing {
  n: number;
  median_us: number;
  p95_us: number;
  mean_us: number;
}

export function summarizeTiming(micros: ArrayLike<number>): Timing {
  const sorted = Float64Array.from(micros).sort();
  return { n: sorted.length, median_us: quantile(sorted, 0.5), p95_us: quantile(sorted, 0.95), mean_us: mean(sorted) };
}

/** Adds `amount` to the count of `key`, and returns the new count. */
export function tally<Key>(counts: Map<Key, number>, key: Key, amount = 1): number {
  const count = (counts.get(key) ?? 0) + amount;
  counts.set(key, count);
  return count;
}
