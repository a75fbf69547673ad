// The vehicle shapes a curved leg itself. It passes if there is room for any curve that it could take.
import type { Airspace } from "../airspace.js";
import { type Findings, finding, metres } from "../findings.js";
import { distanceToSegment } from "../geometry/plane.js";
import { atHeight, type Leg, type Position } from "../path.js";

/** An arc is given by its angle, in radians. */
export type Curve = "spline" | number;

/** The most weight that a cubic Bézier curve gives to its two inner points together. */
const INNER_WEIGHT = 3 / 4;

/** How far a curve may stray from its chord, and between which heights. */
interface Room {
  bulge: number;
  lowest: number;
  highest: number;
}

/** A third of the way from `tail` to `head`, counted from `start`. An unknown height counts as no change. */
const thirdFrom = (start: Position, tail: Position, head: Position): Position => ({
  east: start.east + (head.east - tail.east) / 3,
  north: start.north + (head.north - tail.north) / 3,
  up: start.up + ((head.up - tail.up) / 3 || 0),
});

/** At each end, a spline's tangent is at most the neighbouring leg, or that leg and its own together. */
function roomOfSpline({ from, to }: Leg, before: Position, after: Position): Room {
  const inner = [
    thirdFrom(from, before, from),
    thirdFrom(from, before, to),
    thirdFrom(to, after, to),
    thirdFrom(to, after, from),
  ];
  const [low, high] = [Math.min(from.up, to.up), Math.max(from.up, to.up)];
  return {
    bulge: INNER_WEIGHT * Math.max(...inner.map((point) => distanceToSegment(point, from, to))),
    lowest: low - INNER_WEIGHT * Math.max(0, ...inner.map(({ up }) => low - up)),
    highest: high + INNER_WEIGHT * Math.max(0, ...inner.map(({ up }) => up - high)),
  };
}

/** The leg's `metres` are those along the arc. Either side of the chord may be meant. */
function roomOfArc({ metres: length, to }: Leg, angle: number): Room {
  return { bulge: (length / angle) * (1 - Math.cos(angle / 2)), lowest: to.up, highest: to.up };
}

/** `isNew` tells whether a leg has yet to be judged. */
export function checkCurves(
  legs: readonly Leg[],
  curves: ReadonlyMap<Leg, Curve>,
  airspace: Airspace,
  isNew: (leg: Leg) => boolean,
  { violations, warnings }: Findings,
): void {
  const route = legs.filter(({ kind }) => kind === "fly" || kind === "approach");
  let widest = { index: 0, bulge: -1 };
  for (const [place, leg] of route.entries()) {
    const curve = curves.get(leg);
    if (curve === undefined) continue;
    const before = route.slice(Math.max(0, place - 2), place).findLast((other) => other.to === leg.from)?.from;
    const after = route.slice(place + 1, place + 4).find((other) => other.index !== leg.index)?.to;
    const { bulge, lowest, highest } =
      curve === "spline" ? roomOfSpline(leg, before ?? leg.from, after ?? leg.to) : roomOfArc(leg, curve);
    // A leg's height and distance are judged at its end, so each end takes a turn at being that.
    const swollen = [
      { ...leg, to: atHeight(leg.to, highest), radius: bulge },
      { ...leg, from: leg.to, to: atHeight(leg.from, lowest), radius: bulge, spread: 0 },
    ];
    if (bulge > widest.bulge) widest = { index: leg.index, bulge };
    const [breach] = swollen.filter(isNew).flatMap((wide) => airspace.checkLeg(wide));
    if (!breach) continue;
    const limit = breach.zone ?? (breach.code === "altitude" ? "a limit of height" : "the radius");
    const message = `The file does not hold this leg's curve, which may breach ${limit}. Make it a plain waypoint, or give it more room.`;
    violations.add(finding("no_path", leg.index, "a curve", "a stored path", message));
  }
  if (widest.bulge < 0) return;
  const message = `The vehicle shapes curved legs itself. This one is taken to stray the most, by up to ${metres(widest.bulge)}.`;
  warnings.add(finding("curved_leg", widest.index, widest.bulge, null, message));
}
