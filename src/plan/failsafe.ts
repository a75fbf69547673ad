// Where a return goes other than home: a lost link starts one from any point of the flight.
import type { Diversion } from "./airspace.js";
import { discAt } from "./geometry/hull.js";
import { between, distance, distanceToSegment, HOME, type Point, shareNearest } from "./geometry/plane.js";
import type { FullLimits } from "./limits.js";
import type { Leg, Position } from "./path.js";

/** How a vehicle returns with its default parameters. */
export interface ReturnRule {
  /** The parameter's name, and its default in metres. */
  parameter: string;
  height: number;
  /** A higher default that some airframes of this kind have. */
  otherHeight?: number;
  /** The nearest rally point is taken if it is within this many metres. A hovering vehicle takes home if that is nearer. */
  rallyWithin: number;
  /** The height that it flies at, from the parameter's value, the goal, its present height and home's. */
  heightTo(height: number, goal: Goal, present: number, home: number): number;
  /** Whether it gains that height before it sets off. */
  climbsFirst: boolean;
  lands: boolean;
  /** Whether it may head for the start of the mission's landing. */
  joinsLanding?: boolean;
}

export interface Goal extends Position {
  isRally: boolean;
}

/** A vehicle as it chooses where to return. */
export interface Returning {
  rule: ReturnRule;
  /** The lists that it may hold, as each upload replaces the one before. */
  rally: readonly (readonly Goal[])[];
  /** Both are 0 unless it is on its wing. */
  turnRadius?: number;
  circlingRoom?: number;
}

/** When it chooses, it may be this many metres from its track, or two turning radii on a wing. */
const NEAR_TIE = 5;

type Track = Pick<Leg, "from" | "to" | "radius" | "home">;

/** Each rally point that it may take, with the ends of the part of the track from which it may. */
export function rallyFrom({ from, to, radius, home }: Track, vehicle: Returning): [Goal, Point, Point][] {
  const { rule, rally, turnRadius = 0 } = vehicle;
  const doubt = radius + Math.max(NEAR_TIE, 2 * turnRadius);
  return rally.flatMap((list) => {
    const rivals: Point[] = turnRadius > 0 ? [...list] : [...list, home];
    const surely = Math.min(...rivals.map((point) => Math.max(distance(from, point), distance(to, point))));
    const reach = Math.min(rule.rallyWithin, surely + doubt) + doubt;
    const isNear = (point: Point): boolean => distanceToSegment(point, from, to) < reach;
    const near = rivals.filter(isNear);
    return list.filter(isNear).flatMap((goal): [Goal, Point, Point][] => {
      const middle = shareNearest(goal, from, to);
      const half = Math.sqrt(reach ** 2 - distance(goal, between(from, to, middle)) ** 2) / distance(from, to);
      let [start, end] = [Math.max(0, middle - half), Math.min(1, middle + half)];
      for (const rival of near) {
        // How far each end lies on the rival's side of the line halfway between the two.
        const [a, b] = [from, to].map(
          (point) => (shareNearest(point, goal, rival) - 0.5) * distance(goal, rival) - doubt,
        );
        if (a > 0) start = Math.max(start, b > 0 ? Infinity : a / (a - b));
        else if (b > 0) end = Math.min(end, a / (a - b));
        if (start > end) return [];
      }
      return [[goal, between(from, to, start), between(from, to, end)]];
    });
  });
}

/** The ways other than home that a failsafe may take from a leg. A return that has begun keeps its goal. */
export function diversionsFrom(leg: Leg, vehicle: Returning, limits: FullLimits, landing?: Point): Diversion[] {
  if (leg.name !== undefined) return [];
  const { rule, circlingRoom = 0 } = vehicle;
  const heightTo = (goal: Goal): number =>
    rule.heightTo(limits.return_alt_m ?? rule.otherHeight ?? rule.height, goal, leg.to.up || 0, 0);
  const fan = (goal: Point, ...ends: Point[]) => [...ends.map((end) => discAt(end, leg.radius)), discAt(goal, 0)];
  const ways = rallyFrom(leg, vehicle).flatMap(([goal, from, to]): Diversion[] => {
    const [way, circle] = ["to a rally point", discAt(goal, circlingRoom)];
    const up = heightTo(goal) === heightTo({ ...HOME, up: 0, isRally: false }) ? undefined : heightTo(goal);
    return [
      { way, discs: fan(goal, from, to), up },
      { way, discs: [circle, circle] },
    ];
  });
  return landing && rule.joinsLanding
    ? [...ways, { way: "to the mission's landing", discs: fan(landing, leg.from, leg.to) }]
    : ways;
}
