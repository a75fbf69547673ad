// A return to launch, which may end at a rally point.
import { checkHeight } from "../airspace.js";
import { type Goal, type ReturnRule, rallyFrom } from "../failsafe.js";
import { metres } from "../findings.js";
import { distance } from "../geometry/plane.js";
import { atHeight } from "../path.js";
import type { Pilot } from "./pilot.js";

/** The goal that it takes, and then those that it might: a near tie, and home, as rally points are uploaded apart. */
function goalsOf({ flight, site, turnRadius, winged }: Pilot, rule: ReturnRule): Goal[] {
  const { at } = flight;
  const home = { ...atHeight(flight.home, site.homeUp), isRally: false };
  const far = (goal: Goal): number => distance(at, goal);
  const likely = rallyFrom({ from: at, to: at, radius: 0, home }, { rule, rally: site.ground.rally, turnRadius })
    .map(([goal]) => goal)
    .sort((a, b) => far(a) - far(b));
  const reach = Math.min(rule.rallyWithin, winged ? Number.POSITIVE_INFINITY : far(home));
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
      room.follow(leg, turnRadius, pilot.circlingRoom(pilot.loiterRadius, leg.to.up));
    }
    pilot.travel("return", atHeight(goal, up)).name = nameOf(goal);
    if (pilot.winged) pilot.circle(pilot.loiterRadius);
  } else pilot.lost = true;
  if (rule.lands) pilot.touchDown();
  else pilot.stayUp("no_landing", "This vehicle circles at the end of a return, and does not land.");
  flight.home = home;
}
