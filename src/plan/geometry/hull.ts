// The convex hull of a few discs: the room that a path may take where it can only be bounded.
import { type Point, side } from "./plane.js";

export interface Disc extends Point {
  radius: number;
}

export const discAt = ({ east, north }: Point, radius: number): Disc => ({ east, north, radius });

const SIDES = 24;

/** The corners of a polygon around the unit circle. They stand out by under 1%. */
const RIM: Point[] = Array.from({ length: SIDES }, (_, corner) => {
  const [angle, far] = [(2 * Math.PI * corner) / SIDES, 1 / Math.cos(Math.PI / SIDES)];
  return { east: far * Math.cos(angle), north: far * Math.sin(angle) };
});

/** Half of Andrew's monotone chain, without its last point. */
function chain(sorted: readonly Point[]): Point[] {
  const kept: Point[] = [];
  for (const point of sorted) {
    while (kept.length > 1 && side(kept[kept.length - 2], kept[kept.length - 1], point) <= 0) kept.pop();
    kept.push(point);
  }
  return kept.slice(0, -1);
}

/** A convex polygon that holds two or more discs, anticlockwise. */
export function hullOf(discs: readonly Disc[]): Point[] {
  const points: Point[] = [];
  for (const { east, north, radius } of discs) {
    if (radius === 0) points.push({ east, north });
    else for (const rim of RIM) points.push({ east: east + radius * rim.east, north: north + radius * rim.north });
  }
  points.sort((a, b) => a.east - b.east || a.north - b.north);
  return [...chain(points), ...chain(points.reverse())];
}

export const inHull = (point: Point, hull: readonly Point[]): boolean =>
  hull.length > 2 && hull.every((corner, index) => side(corner, hull[(index + 1) % hull.length], point) > 0);
