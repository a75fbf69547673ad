// A first look at many zones at once, so that the exact tests are spent only on those that a leg comes near.
import { distance, HOME, type Point } from "./plane.js";
import type { Shape } from "./shapes.js";

const STRIDE = 6;

/** In order, the shapes that the segment may not clear by their gap and `room` more. */
export type Sieve = (a: Point, b: Point, room: number) => number[];

export function sieveOf(shapes: Shape[], gaps: number[]): Sieve {
  const inclusions = Uint8Array.from(shapes, ({ inclusion }) => Number(inclusion));
  /** Within this distance of home, every shape is clear. */
  const open = shapes.reduce((min, { inclusion, sketch }, shape) => {
    const outside = distance(HOME, sketch) - sketch.radius;
    return Math.min(min, (inclusion ? -outside : outside) - gaps[shape]);
  }, Number.POSITIVE_INFINITY);
  const rows = new Float64Array(STRIDE * shapes.length);
  for (const [shape, { sketch }] of shapes.entries())
    rows.set(
      [sketch.east, sketch.north, sketch.radius, gaps[shape], sketch.halfWidth, sketch.halfHeight],
      STRIDE * shape,
    );

  return (a, b, room) => {
    if (Math.max(distance(HOME, a), distance(HOME, b)) + room < open) return [];
    const east = (a.east + b.east) / 2;
    const north = (a.north + b.north) / 2;
    const halfEast = (b.east - a.east) / 2;
    const halfNorth = (b.north - a.north) / 2;
    const halfSquare = halfEast * halfEast + halfNorth * halfNorth;
    const found: number[] = [];
    for (let shape = 0, row = 0; shape < inclusions.length; shape++, row += STRIDE) {
      // From the segment's middle to the shape's.
      const x = rows[row] - east;
      const y = rows[row + 1] - north;
      const gap = rows[row + 3] + room;
      const along = Math.abs(x * halfEast + y * halfNorth);
      if (inclusions[shape]) {
        const reach = rows[row + 2] - gap;
        if (reach > 0 && x * x + y * y + halfSquare + 2 * along < reach * reach) continue;
      } else {
        if (Math.abs(x) - Math.abs(halfEast) - rows[row + 4] > gap) continue;
        if (Math.abs(y) - Math.abs(halfNorth) - rows[row + 5] > gap) continue;
        if (Math.abs(x * halfNorth - y * halfEast) > (rows[row + 2] + gap) * Math.sqrt(halfSquare)) continue;
      }
      found.push(shape);
    }
    return found;
  };
}
