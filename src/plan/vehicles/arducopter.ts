// ArduCopter with its default parameters, after ArduCopter/mode_auto.cpp and mode_rtl.cpp.

import { checkSpeed } from "../checker.js";
import type { ReturnRule } from "../failsafe.js";
import { MIN_SPEED } from "../limits.js";
import { CMD, GOES_THERE, param, TAKEOFFS, TYPE } from "../mission/mavlink.js";
import type { Command } from "../mission/mission.js";
import type { Pilot } from "../mission/pilot.js";
import { flyReturn } from "../mission/return.js";
import { atHeight } from "../path.js";
import { ARDUPILOT, ARDUPILOT_COMMANDS, secondsOf } from "./ardupilot.js";
import { ALL, inTurn, type Manoeuvre, NO_CHANGE, stayForever, unknownParameter, type Vehicle } from "./vehicle.js";

const WPNAV_SPEED = 10;
const WPNAV_SPEED_MIN = 0.2;
const WPNAV_RADIUS = 2;
/** CIRCLE_RATE is 20° a second. */
const SECONDS_A_TURN = 18;

const RETURN: ReturnRule = {
  parameter: "RTL_ALT",
  height: 15,
  rallyWithin: 300,
  heightTo: (height, goal, present, home) => Math.max(present, goal.up, home + height),
  climbsFirst: true,
  lands: true,
};

const stop: Manoeuvre = (pilot) => pilot.accept(0);
const goTo: Manoeuvre = (pilot, item) => pilot.goTo(item, pilot.heightOrPresent(item));
const stopAt = inTurn(goTo, stop);

/** Straight up, whatever its position says, and never down. */
function takeOff(pilot: Pilot, item: Command): void {
  const { airborne, at } = pilot.flight;
  pilot.accept(0);
  pilot.climb(airborne ? Math.max(at.up, pilot.heightOf(item)) : pilot.heightOf(item));
}

/** It rounds the corner unless it holds there for a whole second. */
function pass(pilot: Pilot, item: Command): void {
  const seconds = secondsOf(pilot, item);
  pilot.accept(seconds >= 1 ? 0 : WPNAV_RADIUS);
  pilot.hold(seconds);
}

const waypoint = inTurn(goTo, pass);
const spline = inTurn((pilot, item) => pilot.splineTo(item, pilot.heightOrPresent(item)), pass);

function arc(pilot: Pilot, item: Command): void {
  const degrees = Math.abs(param(item, 1));
  const leg = pilot.goTo(item, pilot.heightOrPresent(item));
  pilot.accept(WPNAV_RADIUS);
  if (degrees >= 360) pilot.report("no_path", degrees, "under 360", `An arc of ${degrees}° has no known size.`);
  if (!leg || degrees < 1e-6 || degrees >= 360) return;
  const radians = (degrees * Math.PI) / 180;
  leg.metres *= radians / 2 / Math.sin(radians / 2);
  leg.seconds = Math.max(leg.seconds, leg.metres / leg.pace.level);
  pilot.room.arc(leg, radians);
}

/** The radius is stored in whole metres. With none, versions differ: CIRCLE_RADIUS, the last circle's, or a turn on the spot. */
function circle(pilot: Pilot, item: Command): void {
  const { flight } = pilot;
  const [turns, written] = [Math.abs(param(item, 1)), Math.abs(param(item, 3))];
  const radius = written >= 1 ? written : flight.limits.loiter_radius_m;
  if (param(item, 1) < 0) unknownParameter(pilot, item, 1);
  pilot.accept(0);
  stopAt(pilot, item);
  if (radius === undefined) {
    const message = "Its circle has no radius in the file. Give the vehicle's own as loiter_radius_m in the limits.";
    pilot.report("unknown_radius", written, "a radius", message);
  } else pilot.circle(radius, turns, SECONDS_A_TURN);
}

/** Here an altitude of 0 is home's level. */
function loiterToHeight(pilot: Pilot, item: Command): void {
  const up = pilot.heightOf(item);
  pilot.accept(0);
  pilot.goTo(item, pilot.flight.airborne ? pilot.flight.at.up : up);
  pilot.accept(0);
  pilot.climb(up);
}

function land(pilot: Pilot, item: Command): void {
  const location = pilot.locationOf(item);
  // A spline before it bends towards its altitude, though the landing itself does not use that.
  if (location && param(item, 7) !== 0)
    pilot.room.leadTo(atHeight(location, pilot.site.convert(param(item, 7), item.frame)));
  pilot.accept(0);
  pilot.land(item);
}

/** Level to its position, down, and back up. */
function placePayload(pilot: Pilot, item: Command): void {
  const { flight } = pilot;
  pilot.goTo(item, flight.airborne ? flight.at.up : pilot.heightOf(item));
  const { up } = flight.at;
  pilot.touchDown();
  pilot.climb(up);
}

/** Any speed that is not positive changes nothing, the -2 that MAVLink defines as "back to the default" included. */
function changeSpeed(pilot: Pilot, item: Command): void {
  const { flight, site } = pilot;
  const [type, speed] = [param(item, 1), param(item, 2)];
  if (speed <= 0) return;
  if (type !== 2 && type !== 3) {
    // Older versions take any other type for a level speed, and newer ones ignore it.
    pilot.speed.set(speed, !pilot.conditional && (type === 0 || type === 1) && speed >= WPNAV_SPEED_MIN);
    return;
  }
  const key = type === 2 ? "climb" : "descent";
  site.findings.violations.add(...checkSpeed(item.index, speed, flight.limits));
  if (speed >= MIN_SPEED) flight.setPace({ [key]: pilot.conditional ? Math.min(speed, flight.pace[key]) : speed });
}

/** After these, and on the ground, the waypoint navigator has stopped. */
const IDLE_AFTER: readonly number[] = [...TAKEOFFS, CMD.loiterTurns, CMD.loiterToHeight, CMD.placePayload];

/** Before version 4.5 the navigator starts again at the default speeds, whatever was set before. */
function startNavigator(pilot: Pilot, { command }: Command): void {
  const { flight } = pilot;
  if (!GOES_THERE.has(command)) return;
  if (pilot.isNavigatorIdle || !flight.airborne) {
    const { climb_mps, descent_mps } = flight.limits.energy;
    pilot.speed.useOwn(pilot.ownSpeed, false);
    const { level, climb, descent } = flight.pace;
    flight.pace = { level, climb: Math.min(climb, climb_mps), descent: Math.min(descent, descent_mps) };
  }
  pilot.isNavigatorIdle = IDLE_AFTER.includes(command);
}

export const ARDUCOPTER: Vehicle = {
  ...ARDUPILOT,
  name: "arducopter",
  type: TYPE.quadrotor,
  hoverSpeed: WPNAV_SPEED,
  returns: RETURN,
  prepare: startNavigator,
  commands: {
    ...ARDUPILOT_COMMANDS,
    [CMD.takeoff]: [[1, 3, 4], takeOff],
    [CMD.vtolTakeoff]: [[2, 4], takeOff],
    [CMD.waypoint]: [ALL, waypoint],
    [CMD.spline]: [ALL, spline],
    [CMD.arc]: [[1], arc],
    [CMD.loiterTurns]: [ALL, circle],
    [CMD.loiterTime]: [ALL, waypoint],
    [CMD.loiterToHeight]: [[1, 2, 4], loiterToHeight],
    [CMD.loiterForever]: [[3, 4], inTurn(stopAt, stayForever)],
    [CMD.land]: [[1, 2, 4], land],
    [CMD.vtolLand]: [[1, 4], land],
    [CMD.placePayload]: [[1], placePayload],
    [CMD.returnToLaunch]: [ALL, inTurn(stop, (pilot) => flyReturn(pilot, RETURN))],
    [CMD.changeSpeed]: [[1, 2, 3], changeSpeed],
    [CMD.transition]: NO_CHANGE,
  },
};
