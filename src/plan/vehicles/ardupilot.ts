// What ArduPilot's vehicles share, after its library AP_Mission.
import { CMD, FIRMWARE, param } from "../mission/mavlink.js";
import type { Command } from "../mission/mission.js";
import type { Pilot } from "../mission/pilot.js";
import { atHeight } from "../path.js";
import { ALL, COMMON, type Commands, moveHome, NO_CHANGE, unknownParameter } from "./vehicle.js";

const MAX_SECONDS = 65_535;

/** A time is stored in 16 bits with no sign, so any other is not the one that was written. */
export function secondsOf(pilot: Pilot, item: Command): number {
  const seconds = param(item, 1);
  if (seconds <= -1 || seconds > MAX_SECONDS) unknownParameter(pilot, item, 1);
  return seconds;
}

/** The vehicle flies on meanwhile. */
function holdBack(pilot: Pilot): void {
  pilot.conditional = true;
}

/** With no time, it waits for the time of day in the other three, unless each is -1. A wing flies on, but is charged the time. */
function delay(pilot: Pilot, item: Command): void {
  if (!pilot.winged) pilot.accept(0);
  if (param(item, 1) > 0) pilot.hold(param(item, 1));
  else if ([2, 3, 4].some((number) => param(item, number) !== -1)) pilot.waitUnknown("until a time of day");
}

function setHome(pilot: Pilot, item: Command): void {
  const { flight, site } = pilot;
  const [lat, lon, altitude] = [5, 6, 7].map((number) => param(item, number));
  const isHere = param(item, 1) === 1 || (lat === 0 && lon === 0 && altitude === 0);
  if (pilot.conditional || (isHere ? pilot.winged && flight.airborne : lat === 0 && lon === 0)) {
    pilot.report("unknown_home", "moved", "a home position", "It moves home to a place that is not known.");
  } else if (isHere) moveHome(pilot, flight.at);
  else {
    const location = pilot.locationOf(item);
    if (location) moveHome(pilot, atHeight(location, site.convert(altitude, item.frame)));
  }
}

export const ARDUPILOT_COMMANDS: Commands = {
  ...COMMON,
  [CMD.tag]: NO_CHANGE,
  [CMD.jumpToTag]: NO_CHANGE,
  [CMD.conditionDelay]: [ALL, holdBack],
  [CMD.conditionDistance]: [ALL, holdBack],
  [CMD.conditionYaw]: [ALL, holdBack],
  [CMD.delay]: [ALL, delay],
  [CMD.setHome]: [ALL, setHome],
};

/** The parameters that may be NaN. */
const MAY_BE_NULL: Record<number, number[]> = {
  [CMD.waypoint]: [4],
  [CMD.land]: [4],
  [CMD.takeoff]: [4],
  [CMD.vtolTakeoff]: [4],
  [CMD.vtolLand]: [3, 4],
};

export const ARDUPILOT = {
  firmware: FIRMWARE.ardupilot,
  zeroIsHere: true,
  waitsForOperator: false,
  // From version 4.7, a jump that has run out starts afresh when it is next met. Small boards count only 15 jumps.
  mayRestartJumps: true,
  maxJumps: 15,
  refusal({ command, params }: Command): string | undefined {
    const number = ALL.find((other) => params[other - 1] === null && !MAY_BE_NULL[command]?.includes(other));
    return number === undefined ? undefined : `ArduPilot wants a number in its param ${number}`;
  },
};
