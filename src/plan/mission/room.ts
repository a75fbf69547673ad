// The room that a vehicle may take beside its straight legs: cut corners, a wing's turns, and curves.
import { clamp } from "../../base/statistics.js";
import { type Disc, discAt } from "../geometry/hull.js";
import { between, distance, distanceToSegment, type Point } from "../geometry/plane.js";
import type { Bound, Leg, Position } from "../path.js";

/** A wing is back on its line after this many turning radii. */
const SETTLING = 8;

/** The most weight that a cubic Bézier curve gives to its two inner points together. */
const INNER_WEIGHT = 3 / 4;

/** Rounded up, so that the laps of a loop come to repeat exactly. */
const coarse = (metres: number): number => Math.ceil(metres * 100) / 100;

function angleBetween(a: Leg, b: Leg): number {
  const along =
    (a.to.east - a.from.east) * (b.to.east - b.from.east) + (a.to.north - a.from.north) * (b.to.north - b.from.north);
  return Math.acos(clamp(along / (distance(a.from, a.to) * distance(b.from, b.to)), -1, 1));
}

const NO_HEIGHTS: readonly number[] = [];

/** A third of the way from `tail` to `head`, counted from `start`. An unknown height counts as no change. */
const thirdFrom = (start: Position, tail: Position, head: Position): Position => ({
  east: start.east + (head.east - tail.east) / 3,
  north: start.north + (head.north - tail.north) / 3,
  up: start.up + ((head.up - tail.up) / 3 || 0),
});

function curveBound({ index, from, to, spread }: Leg, bulge: number, heights = NO_HEIGHTS): Bound {
  const discs = [discAt(from, bulge + spread), discAt(to, bulge + spread)];
  return { index, leg: index, cause: "curve", discs, heights };
}

/** At each end, a spline's tangent is at most the neighbouring leg, or that leg and its own together. */
function splineBound(leg: Leg, before: Position, after: Position): Bound {
  const { from, to } = leg;
  const inner = [
    thirdFrom(from, before, from),
    thirdFrom(from, before, to),
    thirdFrom(to, after, to),
    thirdFrom(to, after, from),
  ];
  const [low, high] = [Math.min(from.up, to.up), Math.max(from.up, to.up)];
  return curveBound(leg, INNER_WEIGHT * Math.max(...inner.map((point) => distanceToSegment(point, from, to))), [
    low - INNER_WEIGHT * Math.max(0, ...inner.map(({ up }) => low - up)),
    high + INNER_WEIGHT * Math.max(0, ...inner.map(({ up }) => up - high)),
  ]);
}

/** Follows a flight leg by leg, and keeps how far from the plan the vehicle may be. */
export class Room {
  readonly bounds: Bound[] = [];
  /** The last leg that went somewhere, and how far from its start and its end the vehicle may have been. */
  #last?: { leg: Leg; startOffset: number; endOffset: number };
  /** Where it may turn for the next leg, short of the item that it was flying to. */
  #cut?: { index: number; disc: Disc };
  /** Where it may be after a circle or a climb-out, with any heading. */
  #adrift?: Disc;
  /** A spline takes its shape from the next position too. */
  #spline?: { leg: Leg; before: Position };

  /** The vehicle counts its position as reached from `radius` metres away, and goes on. At 0 it stops there. */
  accept(index: number, radius: number): void {
    this.#cut = undefined;
    if (!this.#last || radius === 0) return;
    const { leg, startOffset } = this.#last;
    const length = distance(leg.from, leg.to);
    // It comes in from anywhere within the offset of the leg's start, and on a short leg from any side.
    const disc =
      length - startOffset > radius
        ? discAt(between(leg.to, leg.from, radius / length), 2 * radius * Math.sin(Math.asin(startOffset / length) / 2))
        : discAt(leg.to, Math.min(radius, length + startOffset));
    this.#cut = { index, disc };
  }

  /** It may fly anywhere within `radius` of a point, and goes on from there. A doubt about where it starts adds to that. */
  stray(index: number, cause: Bound["cause"], at: Point, center: Point, radius: number): void {
    const reach = (disc?: Disc): number => (disc ? distance(at, disc) + disc.radius : 0);
    const doubt = Math.max(this.#last?.endOffset ?? 0, reach(this.#cut?.disc), reach(this.#adrift));
    const disc = discAt(center, coarse(radius + doubt));
    this.bounds.push({ index, leg: index, cause, discs: [disc, disc], heights: NO_HEIGHTS });
    this.#adrift = disc;
  }

  /** After a landing, or a gap in the path. */
  forget(): void {
    this.#last = this.#cut = this.#adrift = undefined;
  }

  /**
   * Bounds a leg that goes somewhere, with `endRoom` more around its end. A multirotor's turning radius is 0. Returns the most
   * metres that this adds to the leg.
   */
  follow(leg: Leg, turnRadius: number, endRoom = 0): number {
    const last = this.#last;
    const cut = this.#cut;
    const adrift = this.#adrift;
    const { from, to } = leg;
    let angle = Math.PI;
    if (turnRadius > 0 && last && !adrift && last.startOffset < last.leg.metres) {
      // Its heading is in doubt too, by as much as it may have had to steer for the last point.
      angle = Math.min(angle, angleBetween(last.leg, leg) + Math.asin(last.startOffset / last.leg.metres));
    }
    // The chord of the arc that turns it through that angle.
    const swing = 2 * turnRadius * Math.sin(angle / 2);
    const discs = [discAt(from, coarse(swing + (last?.endOffset ?? 0))), discAt(to, endRoom)];
    let startOffset = discs[0].radius;
    for (const disc of [cut?.disc, adrift]) {
      if (!disc) continue;
      const radius = coarse(disc.radius + swing);
      discs.push(discAt(disc, radius));
      startOffset = Math.max(startOffset, distance(disc, from) + radius);
    }
    const unsettled = turnRadius > 0 ? Math.max(0, 1 - distance(from, to) / (SETTLING * turnRadius)) : 0;
    const endOffset = coarse(Math.min(startOffset, 2 * turnRadius) * unsettled);
    discs[1].radius += endOffset;
    if (startOffset > 0) {
      const isCorner = cut && turnRadius === 0 && !adrift;
      const index = isCorner ? cut.index : leg.index;
      this.bounds.push({ index, leg: leg.index, cause: isCorner ? "corner" : "turn", discs, heights: NO_HEIGHTS });
    }
    if (!leg.alternative) {
      this.forget();
      this.#last = { leg, startOffset: Math.max(startOffset, leg.spread), endOffset };
    }
    return angle * turnRadius + (adrift ? distance(adrift, leg.from) + adrift.radius : 0);
  }

  /** Either side of the chord may be meant. The leg's `metres` are those along the arc. */
  arc(leg: Leg, radians: number): void {
    this.bounds.push(curveBound(leg, (leg.metres / radians) * (1 - Math.cos(radians / 2))));
  }

  spline(leg: Leg, before: Position): void {
    this.#spline = { leg, before };
  }

  /** Tells a spline where the vehicle goes after it, if anywhere. */
  leadTo(next?: Position): void {
    if (!this.#spline) return;
    const { leg, before } = this.#spline;
    this.bounds.push(splineBound(leg, before, next ?? leg.to));
    this.#spline = undefined;
  }
}
