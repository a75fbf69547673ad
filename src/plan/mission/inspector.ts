// Judges a mission's legs and bounds as they are flown.
import { getOrCreate } from "../../base/collections.js";
import type { Diversion } from "../airspace.js";
import type { Checker, Progress } from "../checker.js";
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
export class Inspector {
  readonly legs: Leg[] = [];
  readonly bounds: Bound[] = [];
  readonly #progress: Progress;
  readonly #isNewLeg = novelty(sameLeg);
  readonly #isNewBound = novelty(sameBound);
  /** The items with a leg that breaks a limit, and those that are flown before the drone is back within the limits. */
  readonly #breached = new Set<number>();
  readonly #recovering = new Set<number>();
  #checksFailsafe: boolean;

  constructor(
    readonly checker: Checker,
    readonly findings: Findings,
    readonly loops: boolean,
    readonly verdictOnly: boolean,
    readonly diversions: (leg: Leg) => Diversion[],
  ) {
    this.#progress = checker.start();
    this.#checksFailsafe = checker.airspace.homeIsKnown && !(verdictOnly && checker.limits.allow_failsafe_breach);
  }

  #checkAirspace(leg: Leg): void {
    const { checker, findings } = this;
    if (this.#progress.recovering) this.#recovering.add(leg.index);
    const breaches = checker.checkAirspace(leg, this.#progress);
    findings.violations.add(...breaches);
    if (breaches.length > 0) this.#breached.add(leg.index);
    if (!this.#checksFailsafe || this.#recovering.has(leg.index) || breaches.some(({ zone }) => zone)) return;
    const [failsafe] = checker.airspace.checkFailsafe(leg, this.diversions);
    if (!failsafe) return;
    (checker.limits.allow_failsafe_breach ? findings.warnings : findings.violations).add(failsafe);
    this.#checksFailsafe = false;
  }

  leg(leg: Leg): void {
    if (!this.loops || this.#isNewLeg(leg) || this.#progress.recovering) {
      this.#checkAirspace(leg);
      if (!this.verdictOnly) this.legs.push(leg);
    }
    this.findings.violations.add(...this.checker.checkEnergy(leg, this.#progress));
  }

  bound(bound: Bound): void {
    const { checker, findings } = this;
    if (this.verdictOnly && findings.violations.size > 0) return;
    if (this.loops && !this.#isNewBound(bound)) return;
    if (!this.verdictOnly) this.bounds.push(bound);
    if (this.#breached.has(bound.index) || this.#breached.has(bound.leg)) return;
    const excused = this.#recovering.has(bound.index) ? checker.breaches : [];
    findings.violations.add(...checker.airspace.checkBound(bound, excused));
  }
}
