// Where a drone may be: between two heights, within the radius, and on the right side of every zone.
import { type Finding, finding, metres, type ViolationCode, type Warning } from "./findings.js";
import { distance, HOME, inTriangle, type Point, TINY, tangentPoints } from "./geometry/plane.js";
import { projectionError } from "./geometry/projection.js";
import { DEPTH_PRECISION } from "./geometry/shapes.js";
import type { FullLimits } from "./limits.js";
import type { Leg, LegKind, Position } from "./path.js";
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

function subjectOf({ kind, alternative }: Leg): string {
  if (!alternative) return SUBJECTS[kind] ?? "The leg";
  return kind === "return" ? "The return leg to the nearest rally point" : "After a take-off straight up, the path";
}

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

export class Airspace {
  readonly #radius: number;
  /** For each fence, the room that a leg must keep. Touching is a breach even with no margin. */
  readonly #gaps: number[];
  #zoneBreaches = 0;

  /** Where home is a guess, it may be off by the radius, and only a place twice as far is surely outside. */
  constructor(
    readonly limits: FullLimits,
    readonly fences: readonly Fence[],
    readonly homeIsKnown = true,
  ) {
    this.#radius = (limits.geofence_radius_m - limits.margin_m) * (homeIsKnown ? 1 : 2);
    this.#gaps = fences.map(({ shape }) => Math.max(limits.margin_m - TINY, TINY) + projectionError(shape.reach));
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
    for (let fence = 0; fence < this.fences.length; fence++) {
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
    const subject = subjectOf(leg);
    const heights = checkHeight(index, to.up, this.limits, kind === "return" ? subject : "It");
    if (kind === "takeoff" && heights.length === 0 && to.up <= from.up) {
      const message = `It takes off to ${metres(to.up)}, but the drone already stands ${metres(from.up)} above home.`;
      heights.push(finding("altitude", index, to.up, from.up, message));
    }
    const setsHeight = kind === "takeoff" || kind === "fly" || to.up > from.up;
    return [
      ...(setsHeight ? heights : []),
      ...this.#checkRadius(
        index,
        leg,
        kind === "fly" ? "It is" : `${subject} ${kind === "takeoff" ? "is" : "reaches"}`,
      ),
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

  /** A lost link starts a straight return from wherever the drone is. This names the first leg where that is not clear. */
  checkFailsafe(legs: Iterable<Leg>): Warning[] {
    for (const { index, kind, from, to, home } of legs) {
      if (kind !== "fly" && kind !== "approach") continue;
      const { name } =
        this.fences.find(
          ({ shape }, fence) =>
            !shape.clears(to, home, this.#gaps[fence]) ||
            (!shape.inclusion && inTriangle(shape.anchor, from, to, home)),
        ) ?? {};
      if (name === undefined) continue;
      const message = `A failsafe return from this leg, straight home, would breach ${name}.`;
      return [{ ...finding("failsafe_return", index, null, null, message), zone: name }];
    }
    return [];
  }
}
