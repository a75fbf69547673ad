// A return to launch, which may end at a rally point.
import { checkHeight } from "../airspace.js";
import { metres } from "../findings.js";
import { distance } from "../geometry/plane.js";
import { atHeight, type Position } from "../path.js";
import type { Pilot } from "./pilot.js";

/** How a vehicle returns with its default parameters. */
export interface ReturnRule {
  /** The parameter's name, and its default in metres. */
  parameter: string;
  height: number;
  /** A higher default that some airframes of this kind have. */
  otherHeight?: number;
  /** The nearest rally point is taken if it is within this many metres. */
  rallyWithin: number;
  /** Whether home is taken where it is nearer than that point. */
  homeCompetes: boolean;
  /** The height that it flies at, from the parameter's value, the goal, its present height and home's. */
  heightTo(height: number, goal: Goal, present: number, home: number): number;
  /** Whether it gains that height before it sets off. */
  climbsFirst: boolean;
  lands: boolean;
}

export interface Goal extends Position {
  isRally: boolean;
}

/** When it chooses, it may be this many metres from its last position, or two turning radii on a wing. */
const NEAR_TIE = 5;

/** The goal that it takes, and then those that it might: a near tie, and home, as rally points are uploaded apart. */
function goalsOf({ flight, site, turnRadius }: Pilot, rule: ReturnRule): Goal[] {
  const home = { ...atHeight(flight.home, site.homeUp), isRally: false };
  const far = (goal: Goal): number => distance(flight.at, goal);
  const rally = site.ground.rally.map((point) => ({ ...point, isRally: true })).sort((a, b) => far(a) - far(b));
  const reach = Math.min(rule.rallyWithin, rule.homeCompetes ? far(home) : Number.POSITIVE_INFINITY);
  const slack = 2 * Math.max(NEAR_TIE, 2 * turnRadius);
  const likely = rally.filter((goal) => far(goal) <= Math.min(reach, far(rally[0])) + slack);
  return likely.length > 0 && far(likely[0]) < reach ? [...likely, home] : [home, ...likely];
}

function heightTo(pilot: Pilot, goal: Goal, rule: ReturnRule): number {
  const { at, limits } = pilot.flight;
  const up = rule.heightTo(limits.return_alt_m ?? rule.height, goal, at.up, pilot.site.homeUp);
  if (Number.isNaN(goal.up)) {
    const what = goal.isRally ? "a rally point" : "a moved home";
    pilot.report("unknown_height", what, "a height above home", `It may return to ${what} whose height is unknown.`);
  }
  const other = rule.heightTo(limits.return_alt_m ?? rule.otherHeight ?? rule.height, goal, at.up, pilot.site.homeUp);
  if (other > up && checkHeight(null, up, limits).length === 0 && other > limits.max_alt_m) {
    const message = `The vehicle may climb to ${metres(other)} to return. Give its ${rule.parameter} as return_alt_m in the limits.`;
    pilot.report("return_height", other, limits.max_alt_m, message);
  }
  return up;
}

const nameOf = ({ isRally }: Goal): string => (isRally ? "The return leg to a rally point" : "The return leg");

/** On the ground it does nothing. */
export function flyReturn(pilot: Pilot, rule: ReturnRule): void {
  const { flight, site, room, turnRadius } = pilot;
  if (!flight.airborne) return;
  const { home } = flight;
  if (site.ground.homeIsKnown) {
    // Newer autopilots go back to their own speed here, and older ones do not.
    pilot.speed.useOwn(pilot.ownSpeed, false);
    const [goal, ...others] = goalsOf(pilot, rule);
    const up = heightTo(pilot, goal, rule);
    // The reserve is what is left at the goal.
    flight.home = goal;
    if (rule.climbsFirst && up > flight.at.up) {
      pilot.mayCircle();
      flight.go("return", atHeight(flight.at, up)).name = nameOf(goal);
    }
    for (const other of pilot.lost ? [] : others) {
      const leg = flight.mayGo("return", atHeight(other, heightTo(pilot, other, rule)));
      leg.name = nameOf(other);
      room.follow(leg, turnRadius, pilot.circlingRoom(pilot.loiterRadius));
    }
    pilot.travel("return", atHeight(goal, up)).name = nameOf(goal);
    if (pilot.winged) pilot.circle(pilot.loiterRadius);
  } else pilot.lost = true;
  if (rule.lands) pilot.touchDown();
  else pilot.stayUp("no_landing", "This vehicle circles at the end of a return, and does not land.");
  flight.home = home;
}
