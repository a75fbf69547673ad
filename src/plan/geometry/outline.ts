import { maxOf } from "../../base/statistics.js";
import { cross, distance, distanceBetweenSegments, distanceToSegment, type Point, side } from "./plane.js";

export type Edge = readonly [Point, Point];

/** A rectangle, by its middle and half its sides. */
export interface Box extends Point {
  halfWidth: number;
  halfHeight: number;
}

/** The box around a run of edges. */
interface Bound extends Box {
  /** Of a leaf only. */
  edges: Edge[];
  halves: Bound[];
}

/** A segment, with its box and the unit vector across it. */
interface Probe extends Box {
  a: Point;
  b: Point;
  acrossEast: number;
  acrossNorth: number;
}

const LEAF_EDGES = 2;

/** Keeps rounding from hiding an edge that lies on the side of its box. */
const SLACK = 1e-6;

function boundOf(edges: Edge[]): Bound {
  let { east: west, east, north: south, north } = edges[0][0];
  for (const { 1: end } of edges) {
    west = Math.min(west, end.east);
    east = Math.max(east, end.east);
    south = Math.min(south, end.north);
    north = Math.max(north, end.north);
  }
  const half = edges.length > LEAF_EDGES ? edges.length >> 1 : 0;
  return {
    east: (west + east) / 2,
    north: (south + north) / 2,
    halfWidth: (east - west) / 2 + SLACK,
    halfHeight: (north - south) / 2 + SLACK,
    edges: half ? [] : edges,
    halves: half ? [boundOf(edges.slice(0, half)), boundOf(edges.slice(half))] : [],
  };
}

function probeOf(a: Point, b: Point): Probe {
  const east = b.east - a.east;
  const north = b.north - a.north;
  const length = distance(a, b) || 1;
  return {
    east: a.east + east / 2,
    north: a.north + north / 2,
    halfWidth: Math.abs(east) / 2,
    halfHeight: Math.abs(north) / 2,
    a,
    b,
    acrossEast: -north / length,
    acrossNorth: east / length,
  };
}

/** No more than the true distance: the widest gap between the two shadows on any of three axes. */
function gapTo(bound: Bound, probe: Probe): number {
  const { acrossEast, acrossNorth } = probe;
  const east = bound.east - probe.east;
  const north = bound.north - probe.north;
  const shadow = bound.halfWidth * Math.abs(acrossEast) + bound.halfHeight * Math.abs(acrossNorth);
  return Math.max(
    Math.abs(east) - bound.halfWidth - probe.halfWidth,
    Math.abs(north) - bound.halfHeight - probe.halfHeight,
    Math.abs(east * acrossEast + north * acrossNorth) - shadow,
  );
}

const gapToEdge = ({ a, b }: Probe, edge: Edge): number =>
  a === b ? distanceToSegment(a, edge[0], edge[1]) : distanceBetweenSegments(a, b, edge[0], edge[1]);

function collect(bound: Bound, probe: Probe, found: Edge[]): Edge[] {
  if (gapTo(bound, probe) > 0) return found;
  for (const edge of bound.edges) found.push(edge);
  for (const half of bound.halves) collect(half, probe, found);
  return found;
}

export interface Nearest {
  gap: number;
  edge: Edge;
}

function improve(bound: Bound, probe: Probe, best: Nearest): void {
  for (const edge of bound.edges) {
    const gap = gapToEdge(probe, edge);
    if (gap < best.gap) {
      best.gap = gap;
      best.edge = edge;
    }
  }
  if (bound.halves.length === 0) return;
  const first = bound.halves[0];
  const second = bound.halves[1];
  const firstGap = gapTo(first, probe);
  const secondGap = gapTo(second, probe);
  if (secondGap < Math.min(firstGap, best.gap)) improve(second, probe, best);
  if (firstGap < best.gap) improve(first, probe, best);
  if (secondGap >= firstGap && secondGap < best.gap) improve(second, probe, best);
}

/** A polygon's edges in a tree of boxes, so that a question about a leg reads only the edges near it. */
export class Outline {
  readonly #root: Bound;
  readonly #edges: Edge[];

  constructor(readonly corners: readonly Point[]) {
    this.#edges = corners.map((corner, index) => [corner, corners[(index + 1) % corners.length]]);
    this.#root = boundOf(this.#edges);
  }

  /** Its box, and about the box's middle a radius that lies wholly inside it, or one that holds it. */
  sketch(inside: boolean): Box & { radius: number } {
    const { east, north, halfWidth, halfHeight } = this.#root;
    const middle = { east, north };
    const inner = (): number => (this.contains(middle) ? this.nearest(middle, middle).gap : 0);
    const radius = inside ? inner() : maxOf(this.corners.map((corner) => distance(middle, corner)));
    return { east, north, halfWidth, halfHeight, radius };
  }

  /** The edge nearest to a segment. If none is nearer than `within`, that is the gap. */
  nearest(a: Point, b: Point, within = Number.POSITIVE_INFINITY): Nearest {
    const best = { gap: within, edge: this.#edges[0] };
    improve(this.#root, probeOf(a, b), best);
    return best;
  }

  contains(point: Point): boolean {
    const beyond = { east: this.#root.east + this.#root.halfWidth, north: point.north };
    let inside = false;
    for (const { 0: a, 1: b } of collect(this.#root, probeOf(point, beyond), [])) {
      const rising = b.north > point.north;
      if (a.north > point.north !== rising && side(a, b, point) > 0 === rising) inside = !inside;
    }
    return inside;
  }

  /** The shares of the way from `a` to `b` at which it meets the line of a nearby edge. They include every crossing. */
  meetings(a: Point, b: Point): number[] {
    return collect(this.#root, probeOf(a, b), [])
      .map(({ 0: c, 1: d }) => side(c, d, a) / (side(c, d, a) - side(c, d, b)))
      .filter((share) => share > 0 && share < 1)
      .sort((first, second) => first - second);
  }

  crossesItself(): boolean {
    return this.#edges.some(([a, b]) => collect(this.#root, probeOf(a, b), []).some(([c, d]) => cross(a, b, c, d)));
  }
}
