// Judges a mission's legs and bounds as they are flown.
import { getOrCreate } from "../../base/collections.js";
import type { Diversion } from "../airspace.js";
import type { Checker } from "../checker.js";
import type { Findings } from "../findings.js";
import type { Bound, Leg } from "../path.js";

/** Tells whether a leg or a bound is new. A loop flies the same ones again and again, and they need judging only once. */
function novelty<Part extends { index: number }>(same: (a: Part, b: Part) => boolean): (part: Part) => boolean {
  const seen = new Map<number, Part[]>();
  return (part) => {
    const earlier = getOrCreate(seen, part.index, () => []);
    const repeats = earlier.some((other) => same(other, part));
    if (!repeats && earlier.push(part) > 16) earlier.shift();
    return !repeats;
  };
}

const AXES = ["east", "north", "up"] as const;

const sameLeg = (a: Leg, b: Leg): boolean =>
  a.kind === b.kind &&
  a.radius === b.radius &&
  a.spread === b.spread &&
  a.home === b.home &&
  AXES.every((axis) => Object.is(a.from[axis], b.from[axis]) && Object.is(a.to[axis], b.to[axis]));

const sameBound = (a: Bound, b: Bound): boolean =>
  a.discs.length === b.discs.length &&
  a.heights.length === b.heights.length &&
  a.discs.every(({ east, north, radius }, disc) => {
    const other = b.discs[disc];
    return east === other.east && north === other.north && radius === other.radius;
  }) &&
  a.heights.every((up, end) => Object.is(up, b.heights[end]));

/** It keeps each leg and bound once, for the map. One that is for the verdict only keeps none, and looks only for what could change the verdict. */
export function inspectorOf(
  checker: Checker,
  findings: Findings,
  loops: boolean,
  verdictOnly: boolean,
  diversions: (leg: Leg) => Diversion[],
) {
  const legs: Leg[] = [];
  const bounds: Bound[] = [];
  const isNewLeg = novelty(sameLeg);
  const isNewBound = novelty(sameBound);
  /** The items with a leg that breaks a limit, and those that are flown before the drone is back within the limits. */
  const breached = new Set<number>();
  const recovering = new Set<number>();
  const progress = checker.start();
  let checksFailsafe = checker.airspace.homeIsKnown && !(verdictOnly && checker.limits.allow_failsafe_breach);

  function checkAirspace(leg: Leg): void {
    if (progress.recovering) recovering.add(leg.index);
    const breaches = checker.checkAirspace(leg, progress);
    findings.violations.add(...breaches);
    if (breaches.length > 0) breached.add(leg.index);
    if (!checksFailsafe || recovering.has(leg.index) || breaches.some(({ zone }) => zone)) return;
    const [failsafe] = checker.airspace.checkFailsafe(leg, diversions);
    if (!failsafe) return;
    (checker.limits.allow_failsafe_breach ? findings.warnings : findings.violations).add(failsafe);
    checksFailsafe = false;
  }

  function inspectLeg(leg: Leg): void {
    if (!loops || isNewLeg(leg) || progress.recovering) {
      checkAirspace(leg);
      if (!verdictOnly) legs.push(leg);
    }
    findings.violations.add(...checker.checkEnergy(leg, progress));
  }

  function inspectBound(bound: Bound): void {
    if (verdictOnly && findings.violations.size > 0) return;
    if (loops && !isNewBound(bound)) return;
    if (!verdictOnly) bounds.push(bound);
    if (breached.has(bound.index) || breached.has(bound.leg)) return;
    const excused = recovering.has(bound.index) ? checker.breaches : [];
    findings.violations.add(...checker.airspace.checkBound(bound, excused));
  }

  return { legs, bounds, verdictOnly, leg: inspectLeg, bound: inspectBound };
}

export type Inspector = ReturnType<typeof inspectorOf>;
