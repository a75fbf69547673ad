// The numbers at which a field has table rows.
import { range } from "../base/statistics.js";

/** Enough for each value of a small range of integers to have a knot of its own. */
const MAX_KNOTS = 32;
const CONTINUOUS_KNOTS = 17;
/** The digits that a knot keeps, and the least number of steps that they leave across the range. */
const ROUNDING = { few: { digits: 3, steps: 50 }, many: { digits: 2, steps: 20 } };

const ascending = (numbers: readonly number[]): number[] => [...new Set(Float64Array.from(numbers).sort())];

/** A knot is one row's value, so it is rounded until it no longer is that row's exact amount. */
function rounded(knots: readonly number[], { digits, steps }: (typeof ROUNDING)["few"]): number[] {
  const span = knots[knots.length - 1] - knots[0];
  return knots.map((knot, index) => {
    if (knot === 0 || (Number.isInteger(knot) && Math.abs(knot) < 1000)) return knot;
    const power = Math.min(
      Math.floor(Math.log10(Math.abs(knot))) + 1 - digits,
      Math.floor(Math.log10(span / steps || 1e300)),
    );
    const round = index === 0 ? Math.floor : index === knots.length - 1 ? Math.ceil : Math.round;
    const result = Number(`${round(Number((knot / 10 ** power).toPrecision(15)))}e${power}`);
    return Number.isFinite(result) ? result + 0 : knot;
  });
}

export function chooseKnots(numbers: readonly number[], exact: boolean): number[] {
  const sorted = Float64Array.from(numbers).sort();
  const distinct = [...new Set(sorted)];
  if (distinct.length <= MAX_KNOTS) return exact ? distinct : ascending(rounded(distinct, ROUNDING.few));
  const count = distinct.every(Number.isInteger) && distinct.length <= 4 * MAX_KNOTS ? MAX_KNOTS : CONTINUOUS_KNOTS;
  // Quantiles alone would spend most knots on one common value, so every other knot goes by the distinct values.
  const knotAt = (knot: number, values = knot % 2 === 0 ? distinct : sorted): number =>
    values[Math.round(((values.length - 1) * knot) / (count - 1))];
  const knots = ascending(range(count).map((knot) => knotAt(knot)));
  return exact ? knots : ascending(rounded(knots, ROUNDING.many));
}
