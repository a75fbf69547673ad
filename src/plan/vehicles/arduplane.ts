// ArduPlane with its default parameters, after ArduPlane/commands_logic.cpp and mode_rtl.cpp, and its quadplane after quadplane.cpp.

import type { ReturnRule } from "../failsafe.js";
import { CMD, datumOf, param, TYPE, VTOL_STATE } from "../mission/mavlink.js";
import type { Command } from "../mission/mission.js";
import type { Pilot } from "../mission/pilot.js";
import { flyReturn } from "../mission/return.js";
import { ARDUPILOT, ARDUPILOT_COMMANDS, secondsOf } from "./ardupilot.js";
import {
  ALL,
  inTurn,
  type Manoeuvre,
  stayForever,
  unknownParameter,
  unknownThrottle,
  type Vehicle,
} from "./vehicle.js";

const AIRSPEED_CRUISE = 12;
const AIRSPEED_MIN = 9;
const AIRSPEED_MAX = 22;
const WP_RADIUS = 90;
const WP_LOITER_RAD = 60;
const Q_WP_SPEED = 5;
/** A waypoint's distances are stored in a byte each. */
const MAX_DISTANCE = 255;

/** With RTL_AUTOLAND and Q_RTL_MODE off, it circles over the goal. It climbs or descends on the way. */
const RETURN: ReturnRule = {
  parameter: "RTL_ALTITUDE",
  height: 100,
  rallyWithin: 5000,
  heightTo: (height, goal) => (goal.isRally ? goal.up : goal.up + height),
  climbsFirst: false,
  lands: false,
};

/** Param 2 is the distance from which it turns, and param 3 how far it flies past the point. It holds nowhere. */
function waypoint(pilot: Pilot, item: Command): void {
  const isHere = param(item, 5) === 0 && param(item, 6) === 0;
  const [early, past] = [2, 3].map((number) => (param(item, number) < 0 ? MAX_DISTANCE : param(item, number)));
  pilot.goTo(item, isHere ? pilot.heightOrPresent(item) : pilot.heightOf(item));
  pilot.accept(
    early >= 1 ? Math.min(early, MAX_DISTANCE) : Math.min(WP_RADIUS * pilot.airRatio() ** 2, 1.25 * pilot.turnRadius),
  );
  if (past >= 1) pilot.stray("turn", Math.min(past, MAX_DISTANCE));
}

/** A radius of 1 or less gives only the direction. */
function loiter(pilot: Pilot, item: Command, radius: number, turns = 0): void {
  pilot.goTo(item, datumOf(item.frame) === "sea" ? pilot.heightOf(item) : pilot.heightOrPresent(item));
  pilot.circle(Math.abs(radius) >= 2 ? Math.abs(radius) : pilot.loiterRadius, turns);
}

function loiterTurns(pilot: Pilot, item: Command): void {
  if (param(item, 1) < 0) unknownParameter(pilot, item, 1);
  loiter(pilot, item, param(item, 3), Math.abs(param(item, 1)));
}

/** There is no room to store its radius, so it circles at the vehicle's own. A wider one that was asked for counts too. */
function loiterTime(pilot: Pilot, item: Command): void {
  loiter(pilot, item, Math.max(Math.abs(param(item, 3)), pilot.loiterRadius));
  pilot.hold(secondsOf(pilot, item));
}

/** Type 0 is an airspeed, which is ignored outside the vehicle's range. Type 1 is only a least ground speed. */
function changeSpeed(pilot: Pilot, item: Command): void {
  const [type, speed] = [param(item, 1), param(item, 2)];
  const isTaken = type === 0 && speed >= AIRSPEED_MIN && speed <= AIRSPEED_MAX;
  if (type === 0 && speed === -2) pilot.speed.useOwn(pilot.ownSpeed, !pilot.conditional);
  else if (type !== 1 && !isTaken) unknownThrottle(pilot, item);
  if (speed > 0) pilot.speed.set(speed, isTaken && !pilot.conditional, AIRSPEED_MIN, AIRSPEED_MAX);
}

const returnToLaunch = (pilot: Pilot): void => flyReturn(pilot, RETURN);

export const ARDUPLANE: Vehicle = {
  ...ARDUPILOT,
  name: "arduplane",
  type: TYPE.fixedWing,
  wingSpeed: AIRSPEED_CRUISE,
  loiterRadius: WP_LOITER_RAD,
  widensCircles: true,
  returns: RETURN,
  finish: returnToLaunch,
  // It approaches a landing at its own airspeed, whatever was set.
  prepare(pilot, { command }) {
    if (command === CMD.land || command === CMD.vtolLand) pilot.speed.useOwn(pilot.ownSpeed, false);
  },
  commands: {
    ...ARDUPILOT_COMMANDS,
    // It holds the heading that it was launched on, whatever the position says.
    [CMD.takeoff]: [[1, 3, 4], (pilot, item) => pilot.launch(pilot.heightOf(item))],
    [CMD.waypoint]: [ALL, waypoint],
    [CMD.loiterTurns]: [ALL, loiterTurns],
    [CMD.loiterTime]: [ALL, loiterTime],
    [CMD.loiterToHeight]: [[1, 2, 4], (pilot, item) => loiter(pilot, item, param(item, 2))],
    [CMD.loiterForever]: [[3, 4], inTurn((pilot, item) => loiter(pilot, item, param(item, 3)), stayForever)],
    [CMD.land]: [[1, 2, 4], (pilot, item) => pilot.glide(item)],
    [CMD.returnToLaunch]: [ALL, returnToLaunch],
    [CMD.changeSpeed]: [[1, 2, 3], changeSpeed],
  },
};

/** It adds the number to its present height, whatever the frame, and then transitions on any heading. */
function takeOffVertically(pilot: Pilot, item: Command): void {
  pilot.climb(item.params[6] === null ? pilot.heightOf(item) : pilot.flight.at.up + param(item, 7));
  pilot.stray("transition", pilot.turnRadius);
}

/** A hovering quadplane stays within the room of a wing, so only its lower speed has to be added, for the rest of the flight. */
function transition(pilot: Pilot, item: Command): void {
  if (param(item, 1) === VTOL_STATE.hover) pilot.speed.cap(Q_WP_SPEED);
  else if (param(item, 1) !== VTOL_STATE.wing) unknownParameter(pilot, item, 1);
  if (pilot.flight.airborne) pilot.stray("transition", pilot.turnRadius);
}

const landVertically: Manoeuvre = (pilot, item) => pilot.land(item);

/** With Q_OPTIONS at 0, a plain take-off or landing is a vertical one too. */
export const QUADPLANE: Vehicle = {
  ...ARDUPLANE,
  name: "quadplane",
  type: TYPE.vtol,
  commands: {
    ...ARDUPLANE.commands,
    [CMD.takeoff]: [[1, 3, 4], takeOffVertically],
    [CMD.vtolTakeoff]: [[2, 4], takeOffVertically],
    [CMD.land]: [[1, 2, 4], landVertically],
    // Param 1 may ask for a spiral approach, whose direction hangs on the wind.
    [CMD.vtolLand]: [[4], landVertically],
    [CMD.transition]: [[1], transition],
  },
};
