// Trigonometry in degrees from + - * / and sqrt alone, since engines differ in the last bit of Math.sin and its kin.
import { range } from "../../base/statistics.js";

export const RADIANS = Math.PI / 180;

/** Into (−180, 180]. */
export const wrap = (degrees: number): number => degrees - 360 * Math.ceil((degrees - 180) / 360);

/** Taylor's series, on the quarter turns around 0. The error is under 1e-15. */
export function sine(degrees: number): number {
  const wrapped = wrap(degrees);
  const x = RADIANS * (wrapped > 90 ? 180 - wrapped : wrapped < -90 ? -180 - wrapped : wrapped);
  let series = 1;
  for (let power = 23; power > 1; power -= 2) series = 1 - (series * x * x) / (power * (power - 1));
  return x * series;
}

export const cosine = (degrees: number): number => sine(degrees + 90);

const SINES = range(360).map(sine);

/** The parts of a unit step along a heading in whole degrees from 0 up, which is all that the player ever has. */
export const stepY = (heading: number): number => SINES[heading % 360];
export const stepX = (heading: number): number => SINES[(heading + 90) % 360];

/** The heading of (x, y), as `Math.atan2(y, x)` in degrees, within 1e-9. */
export function headingOf(x: number, y: number): number {
  const [across, along] = [Math.abs(y), Math.abs(x)];
  if (across === 0) return x < 0 ? 180 : 0;
  // Halving the angle twice brings it under 11.25°, where the series is short.
  let tangent = across > along ? along / across : across / along;
  for (let halving = 0; halving < 2; halving++) tangent /= 1 + Math.sqrt(1 + tangent * tangent);
  let series = 0;
  for (let power = 15; power > 0; power -= 2) series = 1 / power - tangent * tangent * series;
  const inOctant = (4 * tangent * series) / RADIANS;
  const inQuadrant = across > along ? 90 - inOctant : inOctant;
  return (x < 0 ? 180 - inQuadrant : inQuadrant) * (y < 0 ? -1 : 1);
}

export interface Point {
  x: number;
  y: number;
}

export const lengthOf = (x: number, y: number): number => Math.sqrt(x * x + y * y);

export const distance = (from: Point, to: Point): number => lengthOf(to.x - from.x, to.y - from.y);

/** Positive to the right. */
export const bearing = (from: Point & { heading: number }, to: Point): number =>
  wrap(headingOf(to.x - from.x, to.y - from.y) - from.heading);
