// Exact tests of a straight leg against a circle or a polygon that it must stay inside (inclusion) or out of.
import { clamp } from "../../base/statistics.js";
import { type Box, type Nearest, Outline } from "./outline.js";
import { between, distance, distanceToSegment, HOME, type Point, shareNearest } from "./plane.js";

/** A stretch of a leg, as shares of its length. */
export type Span = [start: number, end: number];

export interface Shape {
  inclusion: boolean;
  /** Some point of the shape. */
  anchor: Point;
  /** How far from home it reaches. */
  reach: number;
  /** Its box, with the radius of a disc that an inclusion zone holds, or that holds an exclusion zone. */
  sketch: Box & { radius: number };
  /** Whether all of the leg is on the right side, by `gap` metres or more. */
  clears(a: Point, b: Point, gap: number): boolean;
  /** The leg's least distance from the boundary. On the wrong side it is negative. */
  clearance(a: Point, b: Point): number;
  /** The stretches on the wrong side, in order. */
  trespasses(a: Point, b: Point): Span[];
}

/** Between two cuts a leg stays on one side, so its middle tells which. */
function wrongSpans(cuts: number[], isWrong: (share: number) => boolean): Span[] {
  const spans: Span[] = [];
  let start = 0;
  for (const end of [...cuts, 1]) {
    if (end > start && isWrong((start + end) / 2)) {
      const last = spans.at(-1);
      if (last?.[1] === start) last[1] = end;
      else spans.push([start, end]);
    }
    start = end;
  }
  return spans;
}

export class Circle implements Shape {
  readonly reach: number;
  readonly sketch: Shape["sketch"];

  constructor(
    readonly inclusion: boolean,
    readonly anchor: Point,
    readonly radius: number,
  ) {
    this.reach = distance(HOME, anchor) + radius;
    this.sketch = { ...anchor, halfWidth: radius, halfHeight: radius, radius };
  }

  clears(a: Point, b: Point, gap: number): boolean {
    return this.clearance(a, b) >= gap;
  }

  clearance(a: Point, b: Point): number {
    return this.inclusion
      ? this.radius - Math.max(distance(this.anchor, a), distance(this.anchor, b))
      : distanceToSegment(this.anchor, a, b) - this.radius;
  }

  trespasses(a: Point, b: Point): Span[] {
    const middle = shareNearest(this.anchor, a, b);
    const halfChord = Math.sqrt(this.radius ** 2 - distance(this.anchor, between(a, b, middle)) ** 2) / distance(a, b);
    return wrongSpans(
      [middle - halfChord, middle + halfChord].filter((share) => share > 0 && share < 1),
      (share) => distance(this.anchor, between(a, b, share)) < this.radius !== this.inclusion,
    );
  }
}

export const DEPTH_PRECISION = 1e-3;
const MAX_SPLITS = 50;

/** A point, and the edge nearest to it. */
interface Sounding extends Nearest {
  at: Point;
}

export class Polygon implements Shape {
  readonly outline: Outline;
  readonly anchor: Point;
  readonly reach: number;
  readonly sketch: Shape["sketch"];
  /** The end of the last leg that was clear. The next one mostly shares it, and is then on the right side too. */
  #lastClear?: Point;

  constructor(
    readonly inclusion: boolean,
    corners: readonly Point[],
  ) {
    this.outline = new Outline(corners);
    this.anchor = corners[0];
    this.sketch = this.outline.sketch(inclusion);
    this.reach = corners.reduce((max, corner) => Math.max(max, distance(HOME, corner)), 0);
  }

  clears(a: Point, b: Point, gap: number): boolean {
    if (this.outline.nearest(a, b, gap).gap < gap) return false;
    const last = this.#lastClear;
    if (!(last && Math.min(distance(a, last), distance(b, last)) === 0) && this.#isWrong(a)) return false;
    this.#lastClear = b;
    return true;
  }

  clearance(a: Point, b: Point): number {
    const spans = this.trespasses(a, b);
    if (spans.length === 0) return this.outline.nearest(a, b).gap;
    const sound = (share: number): Sounding => this.#sound(between(a, b, share));
    return -spans.reduce((max, [start, end]) => this.#deepest(sound(start), sound(end), max), 0);
  }

  trespasses(a: Point, b: Point): Span[] {
    return wrongSpans(this.outline.meetings(a, b), (share) => this.#isWrong(between(a, b, share)));
  }

  #isWrong(point: Point): boolean {
    return this.outline.contains(point) !== this.inclusion;
  }

  #sound(at: Point): Sounding {
    const { gap, edge } = this.outline.nearest(at, at);
    return { at, gap, edge };
  }

  /**
   * The distance to one edge is convex along a leg, so it stays under the line between its values at the ends. The
   * edge nearest to each end gives such a line, and where the two lines meet is the most that the depth can be.
   */
  #deepest(a: Sounding, b: Sounding, known: number, splits = 0): number {
    const best = Math.max(known, a.gap, b.gap);
    const fromA = distanceToSegment(b.at, a.edge[0], a.edge[1]);
    const fromB = distanceToSegment(a.at, b.edge[0], b.edge[1]);
    const share = clamp((fromB - a.gap) / (fromB - a.gap + fromA - b.gap) || 0, 0, 1);
    const bound = a.gap + share * (fromA - a.gap);
    if (!(bound > best * (1 + 1e-9) + DEPTH_PRECISION) || splits === MAX_SPLITS) return best;
    const middle = this.#sound(between(a.at, b.at, clamp(share, 0.1, 0.9)));
    return this.#deepest(middle, b, this.#deepest(a, middle, best, splits + 1), splits + 1);
  }
}
