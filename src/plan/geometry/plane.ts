/** Metres from home. */
export interface Point {
  east: number;
  north: number;
}

export const HOME: Point = { east: 0, north: 0 };

/** Absorbs rounding, so that a value exactly at a limit stays allowed. */
export const TINY = 1e-7;

// Math.hypot is several times slower, and no coordinate here is large enough to overflow a square.
const length = (east: number, north: number): number => Math.sqrt(east * east + north * north);

export const distance = (a: Point, b: Point): number => length(b.east - a.east, b.north - a.north);

export const between = (a: Point, b: Point, share: number): Point => ({
  east: a.east + share * (b.east - a.east),
  north: a.north + share * (b.north - a.north),
});

/** Positive where `point` is to the left of the line from `a` to `b`. */
export const side = (a: Point, b: Point, point: Point): number =>
  (b.east - a.east) * (point.north - a.north) - (b.north - a.north) * (point.east - a.east);

/** Where the line through `a` (0) and `b` (1) is nearest to `point`. */
export function shareNearest(point: Point, a: Point, b: Point): number {
  const east = b.east - a.east;
  const north = b.north - a.north;
  const square = east * east + north * north;
  return square === 0 ? 0 : ((point.east - a.east) * east + (point.north - a.north) * north) / square;
}

export function distanceToSegment(point: Point, a: Point, b: Point): number {
  const share = Math.min(1, Math.max(0, shareNearest(point, a, b)));
  return length(a.east + share * (b.east - a.east) - point.east, a.north + share * (b.north - a.north) - point.north);
}

/** Whether each segment passes through the other. Touching is not crossing. */
export const cross = (a: Point, b: Point, c: Point, d: Point): boolean =>
  side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;

export function distanceBetweenSegments(a: Point, b: Point, c: Point, d: Point): number {
  if (cross(a, b, c, d)) return 0;
  return Math.min(
    distanceToSegment(a, c, d),
    distanceToSegment(b, c, d),
    distanceToSegment(c, a, b),
    distanceToSegment(d, a, b),
  );
}

export function inTriangle(point: Point, a: Point, b: Point, c: Point): boolean {
  const first = side(a, b, point);
  return first * side(b, c, point) > 0 && first * side(c, a, point) > 0;
}

/** Where the two lines from `target` touch a circle; none if it is inside. */
export function tangentPoints(center: Point, radius: number, target: Point): Point[] {
  const far = distance(center, target);
  if (far <= radius) return [];
  const towards = Math.atan2(target.north - center.north, target.east - center.east);
  return [1, -1].map((sign) => {
    const angle = towards + sign * Math.acos(radius / far);
    return { east: center.east + radius * Math.cos(angle), north: center.north + radius * Math.sin(angle) };
  });
}
