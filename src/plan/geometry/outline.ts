import { between, cross, distance, distanceBetweenSegments, distanceToSegment, type Point, side } from "./plane.js";

export type Edge = readonly [Point, Point];

/** A circle around a run of edges. */
interface Bound {
  center: Point;
  radius: number;
  /** Of a leaf only. */
  edges: Edge[];
  halves: Bound[];
}

const LEAF_EDGES = 6;

function boundOf(edges: Edge[]): Bound {
  const low = { ...edges[0][0] };
  const high = { ...low };
  for (const [, { east, north }] of edges) {
    low.east = Math.min(low.east, east);
    low.north = Math.min(low.north, north);
    high.east = Math.max(high.east, east);
    high.north = Math.max(high.north, north);
  }
  const circle = { center: between(low, high, 0.5), radius: (distance(low, high) / 2) * (1 + 1e-9) };
  if (edges.length <= LEAF_EDGES) return { ...circle, edges, halves: [] };
  const half = edges.length >> 1;
  return { ...circle, edges: [], halves: [boundOf(edges.slice(0, half)), boundOf(edges.slice(half))] };
}

const gapTo = (bound: Bound, a: Point, b: Point): number => distanceToSegment(bound.center, a, b) - bound.radius;

function collect(bound: Bound, a: Point, b: Point, found: Edge[]): Edge[] {
  if (gapTo(bound, a, b) > 0) return found;
  for (const edge of bound.edges) found.push(edge);
  for (const half of bound.halves) collect(half, a, b, found);
  return found;
}

/** `width` is the gap times the segment's length, which is what `side` measures in. */
function isNear(bound: Bound, a: Point, b: Point, gap: number, width: number): boolean {
  if (gapTo(bound, a, b) >= gap) return false;
  const { edges, halves } = bound;
  if (halves.length > 0) return isNear(halves[0], a, b, gap, width) || isNear(halves[1], a, b, gap, width);
  for (const edge of edges) {
    const first = side(a, b, edge[0]);
    const second = side(a, b, edge[1]);
    const isBeside = (first > width && second > width) || (first < -width && second < -width);
    if (!isBeside && distanceBetweenSegments(a, b, edge[0], edge[1]) < gap) return true;
  }
  return false;
}

interface Nearest {
  gap: number;
  edge?: Edge;
}

function improve(bound: Bound, a: Point, b: Point, best: Nearest): void {
  for (const edge of bound.edges) {
    const gap = distanceBetweenSegments(a, b, edge[0], edge[1]);
    if (gap < best.gap) {
      best.gap = gap;
      best.edge = edge;
    }
  }
  if (bound.halves.length === 0) return;
  const first = bound.halves[0];
  const second = bound.halves[1];
  const firstGap = gapTo(first, a, b);
  const secondGap = gapTo(second, a, b);
  if (secondGap < Math.min(firstGap, best.gap)) improve(second, a, b, best);
  if (firstGap < best.gap) improve(first, a, b, best);
  if (secondGap >= firstGap && secondGap < best.gap) improve(second, a, b, best);
}

/** A polygon's edges in a tree of circles, so that a question about a leg reads only the edges near it. */
export class Outline {
  readonly #root: Bound;
  readonly #edges: Edge[];
  /** No edge is nearer than this to the middle. */
  readonly #hollow: number;

  constructor(readonly corners: readonly Point[]) {
    this.#edges = corners.map((corner, index) => [corner, corners[(index + 1) % corners.length]]);
    this.#root = boundOf(this.#edges);
    this.#hollow = this.nearest(this.#root.center, this.#root.center).gap;
  }

  /** A quick test: true only if the whole polygon is further than `gap` from the segment. */
  isFarFrom(a: Point, b: Point, gap: number): boolean {
    return gapTo(this.#root, a, b) > gap;
  }

  /** Whether some edge is nearer than `gap` to the segment. */
  isNear(a: Point, b: Point, gap: number): boolean {
    const { center } = this.#root;
    if (Math.max(distance(center, a), distance(center, b)) + gap < this.#hollow) return false;
    return isNear(this.#root, a, b, gap, gap * distance(a, b));
  }

  /** The edge nearest to a segment. */
  nearest(a: Point, b: Point): Nearest {
    const best: Nearest = { gap: Number.POSITIVE_INFINITY, edge: undefined };
    improve(this.#root, a, b, best);
    return best;
  }

  contains(point: Point): boolean {
    const beyond = { east: this.#root.center.east + 2 * this.#root.radius, north: point.north };
    let inside = false;
    for (const { 0: a, 1: b } of collect(this.#root, point, beyond, [])) {
      const rising = b.north > point.north;
      if (a.north > point.north !== rising && side(a, b, point) > 0 === rising) inside = !inside;
    }
    return inside;
  }

  /** The shares of the way from `a` to `b` at which it meets the line of a nearby edge. They include every crossing. */
  meetings(a: Point, b: Point): number[] {
    return collect(this.#root, a, b, [])
      .map(([c, d]) => side(c, d, a) / (side(c, d, a) - side(c, d, b)))
      .filter((share) => share > 0 && share < 1)
      .sort((first, second) => first - second);
  }

  crossesItself(): boolean {
    return this.#edges.some(([a, b]) => collect(this.#root, a, b, []).some(([c, d]) => cross(a, b, c, d)));
  }
}
