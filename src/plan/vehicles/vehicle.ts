// What a vehicle is: its default parameters, and a table of the commands that it takes. A command outside the table is unchecked.
import { show } from "../../base/errors.js";
import type { ReturnRule } from "../failsafe.js";
import { metres } from "../findings.js";
import { distance } from "../geometry/plane.js";
import type { VehicleName } from "../limits.js";
import { CMD, GOES_THERE, HARMLESS, isNavigation, param } from "../mission/mavlink.js";
import type { Command, MissionItem } from "../mission/mission.js";
import { type Airframe, type Pilot, SAME_POSITION } from "../mission/pilot.js";
import type { JumpRule } from "../mission/sequence.js";
import { atHeight, type Position } from "../path.js";

export type Manoeuvre = (pilot: Pilot, item: Command) => void;

/** Those of the first four parameters that are modelled or that the autopilot drops, and what the command does. */
export type Reading = readonly [known: readonly number[], fly: Manoeuvre];

export type Commands = Readonly<Record<number, Reading>>;

export interface Vehicle extends Airframe, JumpRule {
  name: VehicleName;
  /** MAV_AUTOPILOT and MAV_TYPE, as a .plan names it. */
  firmware: number;
  type: number;
  commands: Commands;
  returns: ReturnRule;
  /** Whether it stops after an item whose `autocontinue` is off. */
  waitsForOperator: boolean;
  /** Why it would refuse the upload of an item that is otherwise understood. */
  refusal(item: Command): string | undefined;
  /** What it does before any command that it takes. */
  prepare?(pilot: Pilot, item: Command): void;
  /** What it does when the mission ends in the air, if not hover. */
  finish?(pilot: Pilot): void;
}

export const ALL = [1, 2, 3, 4];

/** For a command that leaves the path as it is, or that the order of items has already taken into account. */
export const NO_CHANGE: Reading = [ALL, () => {}];

export function moveHome(pilot: Pilot, home: Position): void {
  const moved = distance(home, pilot.flight.home);
  pilot.flight.home = atHeight(home, 0);
  // A leg that has already begun keeps the old height, so after more than a small change no relative height is sure.
  pilot.site.homeUp = Math.abs(home.up) <= 1 ? home.up : Number.NaN;
  const message = `It moves home by ${metres(moved)}. Returns go there; the radius stays where it was.`;
  if (!(moved <= SAME_POSITION)) pilot.warn("home_moved", moved, message);
}

export function unknownParameter(pilot: Pilot, item: Command, number: number): void {
  const value = param(item, number);
  const message = `What a param ${number} of ${value} does to command ${item.command} is not known.`;
  pilot.report("unknown_parameter", value, 0, message);
}

export function unknownThrottle(pilot: Pilot, item: Command): void {
  const throttle = param(item, 3);
  if (throttle > 0)
    pilot.report("unknown_speed", throttle, "a speed", `It sets the throttle to ${throttle}%, and no speed.`);
}

/** One manoeuvre after another. */
export function inTurn(...manoeuvres: Manoeuvre[]): Manoeuvre {
  return (pilot, item) => {
    for (const fly of manoeuvres) fly(pilot, item);
  };
}

export const stayForever: Manoeuvre = (pilot) => pilot.stayUp("endless", "It loiters until the battery gives out.");

function terminate(pilot: Pilot, item: Command): void {
  if (param(item, 1) > 0.5) pilot.report("termination", param(item, 1), 0.5, "It stops the motors in flight.");
}

function parachute(pilot: Pilot, item: Command): void {
  if (param(item, 1) >= 2) pilot.report("termination", param(item, 1), 1, "It releases the parachute.");
}

function enableFence(pilot: Pilot, item: Command): void {
  const action = param(item, 1);
  if (action !== 1) pilot.warn("fence_disabled", action, "It turns the vehicle's own fence, or its floor, off.");
}

/** These mean the same on any vehicle that takes them. */
export const COMMON: Commands = {
  ...Object.fromEntries([...HARMLESS, CMD.jump].map((command) => [command, NO_CHANGE])),
  [CMD.terminate]: [ALL, terminate],
  [CMD.parachute]: [[1], parachute],
  [CMD.enableFence]: [[1, 2], enableFence],
};

export function flyItem(vehicle: Vehicle, pilot: Pilot, item: MissionItem): void {
  pilot.flight.index = item.index;
  if ("pattern" in item) {
    const message = `The file does not hold the path of this ${show(item.pattern)}.`;
    pilot.report("no_path", item.pattern, "a stored path", message);
    pilot.lose();
    return;
  }
  const { command } = item;
  const reading = vehicle.commands[command];
  if (reading) {
    const { 0: known, 1: fly } = reading;
    for (const number of ALL) if (!known.includes(number) && param(item, number)) unknownParameter(pilot, item, number);
    const refusal = vehicle.refusal(item);
    if (refusal) pilot.warn("refused", command, `${refusal}, so the upload may fail.`);
    vehicle.prepare?.(pilot, item);
    fly(pilot, item);
  } else {
    const message = `The vehicle does not take command ${command}, or what that does to the path is not known.`;
    pilot.report("unknown_command", command, "a known command", message);
    // Its position is still worth checking.
    if (command === CMD.vtolLand) pilot.land(item);
    else if (GOES_THERE.has(command)) pilot.goTo(item, pilot.heightOf(item));
  }
  if (isNavigation(command)) pilot.conditional = false;
  if (!item.autocontinue && vehicle.waitsForOperator) pilot.waitUnknown("until the operator lets it go on");
}
