// Where a drone may be: between two heights, within the radius, and on the right side of every zone.

import { type Finding, finding, metres, type ViolationCode } from "./findings.js";
import { type Disc, discAt, hullOf, inHull } from "./geometry/hull.js";
import { distance, distanceToSegment, HOME, inTriangle, type Point, TINY, tangentPoints } from "./geometry/plane.js";
import { projectionError } from "./geometry/projection.js";
import { DEPTH_PRECISION } from "./geometry/shapes.js";
import { type Sieve, sieveOf } from "./geometry/sieve.js";
import type { FullLimits } from "./limits.js";
import type { Bound, Leg, LegKind, Position } from "./path.js";
import type { Fence } from "./zones.js";

type Breach = Finding<ViolationCode>;

/** Beyond this many breaches of zones, a leg names only the first zone that it breaches. */
const MAX_ZONE_BREACHES = 1000;

const SUBJECTS: Partial<Record<LegKind, string>> = {
  takeoff: "The take-off",
  approach: "The approach to the landing",
  return: "The return leg",
  circle: "The circle",
};

const CAUSES: Record<Bound["cause"], string> = {
  corner: "The vehicle may cut this corner",
  turn: "The wing may swing wide as it turns onto this leg",
  curve: "The file does not hold this leg's curve",
  circle: "The wing may circle here, and swing wide",
  "take-off": "The file does not hold the path of the climb after take-off",
  transition: "The vehicle runs on while it transitions",
  landing: "The wing may overshoot the landing",
};

/** An unknown height breaks no limit here. Whoever made it unknown reports it. */
export function checkHeight(index: number | null, up: number, limits: FullLimits, subject = "It"): Breach[] {
  const { min_alt_m: floor, max_alt_m: ceiling } = limits;
  if (!(up > ceiling + TINY || up < floor - TINY)) return [];
  const where = `${subject} is ${metres(Math.abs(up), up > ceiling ? ceiling : floor)} ${up < 0 ? "below" : "above"} home`;
  return up > ceiling
    ? [finding("altitude", index, up, ceiling, `${where}, over the limit of ${metres(ceiling)}.`)]
    : [finding("altitude", index, up, floor, `${where}, under the least height of ${metres(floor)}.`)];
}

/** What a leg, or a position, covers on the ground. */
type Track = Pick<Leg, "from" | "to" | "radius" | "spread">;

/** A way other than home that a failsafe may take: the hull of some discs, and its height if the goal sets that. */
export interface Diversion {
  way: string;
  discs: Disc[];
  up?: number;
}

const farthest = (discs: readonly Disc[]): number =>
  discs.reduce((far, disc) => Math.max(far, distance(HOME, disc) + disc.radius), 0);

export class Airspace {
  readonly #radius: number;
  /** For each fence, the room that a leg must keep. Touching is a breach even with no margin. */
  readonly #gaps: number[];
  readonly #suspects: Sieve;
  readonly #exclusions: Fence[];
  #zoneBreaches = 0;

  /** Where home is a guess, it may be off by the radius, and only a place twice as far is surely outside. */
  constructor(
    readonly limits: FullLimits,
    readonly fences: readonly Fence[],
    readonly homeIsKnown = true,
  ) {
    this.#radius = (limits.geofence_radius_m - limits.margin_m) * (homeIsKnown ? 1 : 2);
    this.#gaps = fences.map(({ shape }) => Math.max(limits.margin_m - TINY, TINY) + projectionError(shape.reach));
    this.#exclusions = fences.filter(({ shape }) => !shape.inclusion);
    const shapes = fences.map(({ shape }) => shape);
    this.#suspects = sieveOf(shapes, this.#gaps);
  }

  /** How far a position is beyond each limit; 0 where it is within. */
  #excesses(at: Position): number[] {
    const { min_alt_m, max_alt_m } = this.limits;
    return [
      Math.max(at.up - max_alt_m, min_alt_m - at.up) - TINY || 0,
      distance(HOME, at) - this.#radius - TINY,
      ...this.fences.map(({ shape }, fence) => this.#gaps[fence] - shape.clearance(at, at)),
    ].map((excess) => Math.max(0, excess));
  }

  #checkRadius(index: number | null, { to, radius }: Track, subject: string): Breach[] {
    const far = distance(HOME, to) + radius;
    if (far <= this.#radius + TINY) return [];
    const limit = this.limits.geofence_radius_m - this.limits.margin_m;
    const origin = this.homeIsKnown ? "home" : "the first position";
    const message = `${subject} ${metres(far, limit)} from ${origin}, over the limit of ${metres(limit)}.`;
    return [finding("geofence", index, far, limit, message)];
  }

  #breachOf(fence: number, index: number | null, a: Point, b: Point, radius: number, subject: string): Breach {
    const { name, shape } = this.fences[fence];
    const { margin_m } = this.limits;
    const clearance = shape.clearance(a, b) - radius || 0;
    const wrongSide = `${shape.inclusion ? "outside" : "inside"} ${name}`;
    const length = distance(a, b) * shape.trespasses(a, b).reduce((sum, [start, end]) => sum + end - start, 0);
    let what = `comes within ${metres(clearance, margin_m)} of the edge of ${name}, and the margin is ${metres(margin_m)}`;
    if (Math.abs(clearance) < DEPTH_PRECISION) what = `touches the edge of ${name}`;
    else if (clearance < 0 && length > 0)
      what = `runs ${metres(length)} ${wrongSide}, up to ${metres(-clearance)} deep`;
    else if (clearance < 0) what = `${radius > 0 ? "reaches" : "is"} ${metres(-clearance)} ${wrongSide}`;
    else if (clearance >= margin_m)
      what = `comes within ${metres(clearance)} of ${name}, too near to tell so far from home`;
    const code = shape.inclusion ? "inclusion_zone" : "exclusion_zone";
    return { ...finding(code, index, clearance, margin_m, `${subject} ${what}.`), zone: name };
  }

  #checkZones(index: number | null, { from, to, radius, spread }: Track, subject: string, everyZone = false): Breach[] {
    const breaches: Breach[] = [];
    const exits = spread > 0 ? tangentPoints(from, spread, to) : [];
    const bend = projectionError(Math.min(Math.max(distance(HOME, from), distance(HOME, to)), this.#radius));
    for (const fence of this.#suspects(from, to, bend + radius + spread)) {
      const { shape } = this.fences[fence];
      const gap = this.#gaps[fence] + bend;
      if (!shape.clears(from, to, gap + radius)) breaches.push(this.#breachOf(fence, index, from, to, radius, subject));
      else if (exits.length > 0) {
        // Any line from the circle may be flown. A zone among them meets an outermost one, or lies between the two.
        const enclosed = !shape.inclusion && inTriangle(shape.anchor, exits[0], exits[1], to);
        const exit = exits.find((point) => !shape.clears(point, to, gap)) ?? (enclosed ? shape.anchor : undefined);
        if (exit) breaches.push(this.#breachOf(fence, index, exit, to, 0, "A way out of the circle before it"));
      }
      if (!everyZone && breaches.length > 0 && this.#zoneBreaches > MAX_ZONE_BREACHES) break;
    }
    this.#zoneBreaches += breaches.length;
    return breaches;
  }

  checkPosition(at: Position, airborne: boolean): Breach[] {
    const track = { from: at, to: at, radius: 0, spread: 0 };
    return [
      ...(airborne ? checkHeight(null, at.up, this.limits, "The drone") : []),
      ...this.#checkRadius(null, track, "The drone is"),
      ...this.#checkZones(null, track, "The drone"),
    ];
  }

  /** The heights and the radius enclose a convex space, so for them a leg's end is enough: its start ended another. */
  checkLeg(leg: Leg, everyZone = false): Breach[] {
    const { index, kind, from, to } = leg;
    if (kind === "land" || kind === "hold" || kind === "speed") return [];
    const subject = leg.name ?? SUBJECTS[kind] ?? "The leg";
    const heights = checkHeight(index, to.up, this.limits, kind === "return" ? subject : "It");
    if (kind === "takeoff" && heights.length === 0 && to.up <= from.up) {
      const message = `It takes off to ${metres(to.up)}, but the drone already stands ${metres(from.up)} above home.`;
      heights.push(finding("altitude", index, to.up, from.up, message));
    }
    const reaches = kind === "fly" ? "It is" : `${subject} ${kind === "takeoff" ? "is" : "reaches"}`;
    const setsHeight = kind === "takeoff" || kind === "fly" || to.up !== from.up;
    return [
      ...(setsHeight ? heights : []),
      ...this.#checkRadius(index, leg, reaches),
      ...this.#checkZones(index, leg, subject, everyZone),
    ];
  }

  /** For a drone that was found outside the limits: no breach may grow, and one must shrink unless it comes down. */
  checkRecovery(leg: Leg): Breach[] {
    const { index, kind, from, to } = leg;
    if (kind === "land" || kind === "speed") return [];
    const [before, after] = [this.#excesses(from), this.#excesses(to)];
    const tolerated = ({ code, zone }: Breach): boolean => {
      const fence = this.fences.findIndex(({ name }) => name === zone);
      const limit = code === "altitude" ? 0 : code === "geofence" ? 1 : 2 + fence;
      if (before[limit] === 0 || after[limit] > before[limit] + TINY || leg.radius > 0) return false;
      if (code === "altitude") return from.up > this.limits.max_alt_m === to.up > this.limits.max_alt_m;
      if (code === "geofence") return true;
      const { shape } = this.fences[fence];
      const entersAgain = shape.trespasses(from, to).some(([start]) => start * leg.metres > DEPTH_PRECISION);
      return !entersAgain && shape.clearance(from, to) >= shape.clearance(from, from) - TINY;
    };
    // One that is tolerated must not hide the rest.
    const breaches = this.checkLeg(leg, true).filter((breach) => !tolerated(breach));
    const shrinks = before.some((excess, limit) => after[limit] < excess - TINY);
    if (breaches.length > 0 || shrinks || kind === "return") return breaches;
    const [{ value, limit, message }] = this.checkPosition(from, true);
    return [finding("outside_limits", index, value, limit, `${message} This does not bring it back.`)];
  }

  /** The first fence that does not leave the convex hull of some discs clear, but for those that are `excused`. */
  #fenceAcross(discs: readonly Disc[], excused: readonly Finding[] = []): Fence | undefined {
    const { 0: a, 1: b } = discs;
    let reach = 0;
    for (const disc of discs) reach = Math.max(reach, distanceToSegment(disc, a, b) + disc.radius);
    const bend = projectionError(Math.min(Math.max(distance(HOME, a), distance(HOME, b)) + reach, this.#radius));
    let hull: Point[] | undefined;
    const across = this.#suspects(a, b, bend + reach).find((fence) => {
      const { name, shape } = this.fences[fence];
      const gap = this.#gaps[fence] + bend;
      if (shape.clears(a, b, gap + reach) || excused.some(({ zone }) => zone === name)) return false;
      hull ??= hullOf(discs);
      if (!shape.inclusion && inHull(shape.anchor, hull)) return true;
      return hull.some((corner, index, all) => !shape.clears(corner, all[(index + 1) % all.length], gap));
    });
    return across === undefined ? undefined : this.fences[across];
  }

  /** A breach of a bound is not sure, so it leaves the flight unchecked. What the drone was found to breach is `excused`. */
  checkBound({ index, cause, discs, heights }: Bound, excused: readonly Finding[]): Breach[] {
    const breach = (value: number | string, limit: number | string, what: string): Breach =>
      finding("no_path", index, value, limit, `${CAUSES[cause]}, and it may ${what}. Give it more room.`);
    const [height] = heights.flatMap((up) => checkHeight(index, up, this.limits));
    if (height)
      return [breach(height.value as number, height.limit as number, `be ${metres(height.value as number)} high`)];
    const far = farthest(discs);
    if (far > this.#radius + TINY && !excused.some(({ code }) => code === "geofence")) {
      const limit = this.limits.geofence_radius_m - this.limits.margin_m;
      return [breach(far, limit, `be ${metres(far, limit)} from home, over the limit of ${metres(limit)}`)];
    }
    const zone = this.#fenceAcross(discs, excused)?.name;
    return zone ? [{ ...breach(cause, "room", `breach ${zone}`), zone }] : [];
  }

  /** The first fence between a leg and home. The way home from its start was judged with the leg before. */
  #fenceBehind(from: Point, to: Point, home: Point): Fence | undefined {
    const crossed = this.#suspects(to, home, 0).find(
      (fence) => !this.fences[fence].shape.clears(to, home, this.#gaps[fence]),
    );
    if (crossed !== undefined) return this.fences[crossed];
    return this.#exclusions.find(({ shape }) => inTriangle(shape.anchor, from, to, home));
  }

  #limitAgainst({ discs, up }: Diversion): string | undefined {
    if (farthest(discs) > this.#radius + TINY) return "the radius";
    const isClear = up === undefined || (!Number.isNaN(up) && checkHeight(null, up, this.limits).length === 0);
    return isClear ? undefined : "the limits of height";
  }

  /** A lost link starts a straight return from wherever the drone is. This tells if that is not clear from a leg. */
  checkFailsafe(leg: Leg, diversionsFrom: (leg: Leg) => Diversion[]): Finding<"failsafe_return">[] {
    const { index, kind, from, to, radius, home } = leg;
    if (kind === "land" || kind === "speed") return [];
    const breach = (way: string, zone?: string, limit = zone): Finding<"failsafe_return">[] => {
      const advice = this.limits.allow_failsafe_breach
        ? ""
        : " If the vehicle lands or steers around instead, set allow_failsafe_breach in the limits.";
      const message = `A failsafe return from this leg, ${way}, may breach ${limit}.${advice}`;
      return [{ ...finding("failsafe_return", index, "a breach", "a clear way", message), ...(zone && { zone }) }];
    };
    const fence =
      kind !== "return" &&
      (radius > 0 ? this.#fenceAcross([discAt(to, radius), discAt(home, 0)]) : this.#fenceBehind(from, to, home));
    if (fence) return breach("straight home", fence.name);
    for (const diversion of diversionsFrom(leg)) {
      const zone = this.#fenceAcross(diversion.discs)?.name;
      const limit = zone ?? this.#limitAgainst(diversion);
      if (limit) return breach(diversion.way, zone, limit);
    }
    return [];
  }
}
