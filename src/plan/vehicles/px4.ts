// PX4 with its default parameters, after its navigator (mission.cpp, mission_block.cpp, rtl.cpp) and mavlink_mission.cpp.

import type { ReturnRule } from "../failsafe.js";
import { CMD, FIRMWARE, FRAME, GOES_THERE, param, TYPE, VTOL_STATE } from "../mission/mavlink.js";
import type { Command } from "../mission/mission.js";
import type { Pilot } from "../mission/pilot.js";
import { flyReturn } from "../mission/return.js";
import { riseOf, verticalSeconds } from "../path.js";
import {
  ALL,
  COMMON,
  type Commands,
  inTurn,
  type Manoeuvre,
  moveHome,
  NO_CHANGE,
  stayForever,
  unknownParameter,
  unknownThrottle,
  type Vehicle,
} from "./vehicle.js";

const MPC_XY_CRUISE = 5;
const MPC_XY_VEL_MAX = 12;
const FW_AIRSPD_TRIM = 15;
const FW_AIRSPD_MIN = 10;
const FW_AIRSPD_MAX = 20;
const NAV_LOITER_RAD = 80;
/** A hold's clock starts at the acceptance radius, and the vehicle closes in at about this speed, in m/s. */
const CLOSING_SPEED = 2;

/** A multicopter's airframe lowers NAV_ACC_RAD from 10 m. */
const acceptanceOf = ({ airframe }: Pilot): number => (airframe.wingSpeed === undefined ? 2 : 10);

/** A multicopter goes on from the acceptance radius, and a wing from where its guidance turns. */
function pass(pilot: Pilot, radius: number, seconds: number): void {
  if (pilot.winged) pilot.accept(Math.max(radius, 1.25 * pilot.turnRadius));
  else pilot.accept(seconds * CLOSING_SPEED >= radius ? 0 : radius);
}

/** A wing that comes to a waypoint at the wrong height circles there until it has the right one. */
function reach(pilot: Pilot, item: Command): void {
  const leg = pilot.goTo(item, pilot.heightOf(item));
  if (leg && verticalSeconds(riseOf(leg), leg.pace) * pilot.groundSpeed > leg.metres) pilot.mayCircle();
}

function waypoint(pilot: Pilot, item: Command): void {
  reach(pilot, item);
  pass(pilot, param(item, 2) > 0 ? param(item, 2) : acceptanceOf(pilot), param(item, 1));
  // A VTOL that is found in the air is bounded as a wing, but may be hovering.
  if (pilot.airframe.hoverSpeed !== undefined) pilot.hold(param(item, 1));
}

/** A multicopter holds still. */
function loiter(pilot: Pilot, item: Command): void {
  pilot.goTo(item, pilot.heightOf(item));
  if (pilot.winged) pilot.circle(Math.abs(param(item, 3)) || pilot.loiterRadius);
}

function loiterTime(pilot: Pilot, item: Command): void {
  loiter(pilot, item);
  pass(pilot, acceptanceOf(pilot), param(item, 1));
  pilot.hold(param(item, 1));
}

/** Level to its position, and then to its height. */
function loiterToHeight(pilot: Pilot, item: Command): void {
  const { flight } = pilot;
  const [up, radius] = [pilot.heightOf(item), Math.abs(param(item, 2))];
  pilot.goTo(item, flight.airborne ? flight.at.up : up);
  pilot.climb(up);
  if (pilot.winged) pilot.circle(radius || pilot.loiterRadius);
  else pilot.accept(acceptanceOf(pilot) + radius);
}

function liftOff(pilot: Pilot, item: Command): void {
  if (!pilot.flight.airborne) pilot.climb(pilot.heightOf(item));
}

/** Straight up, and then to its position. In the air it is a waypoint. */
function takeOff(pilot: Pilot, item: Command): void {
  liftOff(pilot, item);
  reach(pilot, item);
  pass(pilot, acceptanceOf(pilot), 0);
}

function setSpeed(pilot: Pilot, speed: number, isSure: boolean): void {
  if (pilot.winged) pilot.speed.set(speed, isSure, FW_AIRSPD_MIN, FW_AIRSPD_MAX);
  else pilot.speed.set(speed, isSure, undefined, MPC_XY_VEL_MAX);
}

/** A speed of any type is the level one, and one that is not positive brings back the default. */
function changeSpeed(pilot: Pilot, item: Command): void {
  const speed = param(item, 2);
  if (speed > 0) setSpeed(pilot, speed, true);
  else {
    // MAVLink defines -1 as no change, so either may hold.
    pilot.speed.useOwn(pilot.ownSpeed, speed === -2);
    if (pilot.winged) unknownThrottle(pilot, item);
  }
}

function setHome(pilot: Pilot, item: Command): void {
  if (param(item, 1) === 1 && !(pilot.winged && pilot.flight.airborne)) moveHome(pilot, pilot.flight.at);
  else pilot.report("unknown_home", "moved", "a home position", "It moves home to a place that is not known.");
}

function delay(pilot: Pilot, item: Command): void {
  if (param(item, 1) < 0) pilot.waitUnknown("until a time of day");
  if (param(item, 1) > 0) pilot.mayCircle();
  pilot.hold(param(item, 1));
}

/** A rally point's altitude is the ground's, and the return height counts from there. */
const returnRule = (height: number, changes: Partial<ReturnRule>): ReturnRule => ({
  parameter: "RTL_RETURN_ALT",
  height,
  rallyWithin: Number.POSITIVE_INFINITY,
  heightTo: (above, goal, present) => Math.max(present, goal.up + above),
  climbsFirst: true,
  lands: true,
  ...changes,
});

// The parameter's own default is 60 m, which the standard airframes lower.
const MULTICOPTER_RETURN = returnRule(30, { otherHeight: 60 });
// RTL_LAND_DELAY is -1, so it circles and does not land.
const PLANE_RETURN = returnRule(100, { lands: false, joinsLanding: true });
const VTOL_RETURN = returnRule(60, { joinsLanding: true });

/** Airframes with a wing set RTL_TYPE to 1: the mission's landing or a rally point comes before home. */
function returnWithWing(pilot: Pilot, rule: ReturnRule): void {
  const landings: number[] = [CMD.land, CMD.vtolLand];
  const hasLanding = pilot.site.mission.items.some((item) => "command" in item && landings.includes(item.command));
  if (hasLanding && pilot.flight.airborne) {
    const message = "This vehicle may return by way of the mission's landing. Fly to the landing without a return.";
    pilot.report("no_path", "a return", "a stored path", message);
  }
  flyReturn(pilot, { ...rule, lands: rule.lands || hasLanding });
}

const COMMANDS: Commands = {
  ...COMMON,
  [CMD.conditionDistance]: NO_CHANGE,
  [CMD.conditionYaw]: NO_CHANGE,
  [CMD.takeoff]: [[1, 3, 4], takeOff],
  [CMD.waypoint]: [ALL, waypoint],
  [CMD.loiterTime]: [ALL, loiterTime],
  [CMD.loiterToHeight]: [[1, 2, 4], loiterToHeight],
  [CMD.loiterForever]: [[3, 4], inTurn(loiter, stayForever)],
  // Param 2 asks for a precision landing, which searches for a beacon and follows it.
  [CMD.land]: [[1, 4], (pilot, item) => pilot.land(item)],
  [CMD.delay]: [ALL, delay],
  [CMD.changeSpeed]: [[1, 2, 3], changeSpeed],
  [CMD.setHome]: [ALL, setHome],
};

/** The commands with no position that pass both its parser and its check of a mission. */
const ORDERS = new Set([
  ...[CMD.returnToLaunch, CMD.delay, CMD.jump, CMD.changeSpeed, CMD.setHome, CMD.transition],
  ...[187, 189, 196, 197, 200, 201, 203, 204, 205, 206, 211, 214, 260, 530, 531, 532, 534],
  ...[1000, 1001, 2000, 2001, 2003, 2500, 2501, 42600],
]);
const CAMERA_TARGETS = [80, 195, 201];

const PX4 = {
  firmware: FIRMWARE.px4,
  zeroIsHere: false,
  waitsForOperator: true,
  mayRestartJumps: false,
  maxJumps: Number.POSITIVE_INFINITY,
  refusal({ command, frame }: Command): string | undefined {
    if (GOES_THERE.has(command) || CAMERA_TARGETS.includes(command)) return undefined;
    if (!ORDERS.has(command)) return `PX4 does not take command ${command}`;
    return frame === FRAME.none ? undefined : `PX4 takes command ${command} only in frame ${FRAME.none}`;
  },
};

export const PX4_MULTICOPTER: Vehicle = {
  ...PX4,
  name: "px4-multicopter",
  type: TYPE.quadrotor,
  returns: MULTICOPTER_RETURN,
  hoverSpeed: MPC_XY_CRUISE,
  commands: { ...COMMANDS, [CMD.returnToLaunch]: [ALL, (pilot) => flyReturn(pilot, MULTICOPTER_RETURN)] },
};

const WING = {
  ...PX4,
  wingSpeed: FW_AIRSPD_TRIM,
  loiterRadius: NAV_LOITER_RAD,
  finish(pilot: Pilot): void {
    if (pilot.winged) pilot.circle(pilot.loiterRadius);
  },
};

const launch: Manoeuvre = (pilot, item) =>
  pilot.flight.airborne ? takeOff(pilot, item) : pilot.launch(pilot.heightOf(item), pilot.locationOf(item));

export const PX4_PLANE: Vehicle = {
  ...WING,
  name: "px4-plane",
  type: TYPE.fixedWing,
  returns: PLANE_RETURN,
  commands: {
    ...COMMANDS,
    [CMD.takeoff]: [[1, 3, 4], launch],
    [CMD.land]: [[1, 2, 4], (pilot, item) => pilot.glide(item)],
    [CMD.returnToLaunch]: [ALL, (pilot) => returnWithWing(pilot, PLANE_RETURN)],
  },
};

/** It runs on while it gains or loses speed. */
function transition(pilot: Pilot, winged: boolean): void {
  const before = pilot.turnRadius;
  if (winged === pilot.winged) return;
  pilot.setMode(winged);
  // Whether a speed that was set outlasts a transition differs by version.
  if (pilot.speed.asked !== undefined) setSpeed(pilot, pilot.speed.asked, false);
  if (pilot.flight.airborne) pilot.stray("transition", 2 * Math.max(before, pilot.turnRadius));
}

const toHover: Manoeuvre = (pilot) => transition(pilot, false);
const landVertically = inTurn((pilot, item) => pilot.land(item), toHover);

function changeMode(pilot: Pilot, item: Command): void {
  const state = param(item, 1);
  if (state === VTOL_STATE.hover || state === VTOL_STATE.wing) transition(pilot, state === VTOL_STATE.wing);
  else unknownParameter(pilot, item, 1);
}

/** It hovers until a VTOL take-off or a transition puts it on its wing. NAV_FORCE_VT makes every landing a vertical one. */
export const PX4_VTOL: Vehicle = {
  ...WING,
  name: "px4-vtol",
  type: TYPE.vtol,
  returns: VTOL_RETURN,
  hoverSpeed: MPC_XY_CRUISE,
  commands: {
    ...COMMANDS,
    [CMD.vtolTakeoff]: [[2, 4], inTurn(liftOff, (pilot) => transition(pilot, true), takeOff)],
    [CMD.transition]: [[1, 2], changeMode],
    [CMD.land]: [[1, 4], landVertically],
    [CMD.vtolLand]: [[4], landVertically],
    [CMD.returnToLaunch]: [ALL, inTurn((pilot) => returnWithWing(pilot, VTOL_RETURN), toHover)],
  },
};
