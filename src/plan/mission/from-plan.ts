// A command plan as a mission for a multirotor, in commands that both autopilots take and read alike.

import { InputError } from "../../base/errors.js";
import type { Action, GivenPlan } from "../actions/actions.js";
import { Drone } from "../actions/expand.js";
import { validatePlan } from "../actions/validate.js";
import type { Violation } from "../findings.js";
import type { Projection } from "../geometry/projection.js";
import { type Limits, MULTIROTORS, readLimits } from "../limits.js";
import { atHeight, type Flight, type Leg, type Position } from "../path.js";
import { readTelemetry, type Telemetry } from "../telemetry.js";
import { vehicleNamed } from "../vehicles/candidates.js";
import { CMD, FIRMWARE, FRAME, GOES_THERE, TYPE } from "./mavlink.js";
import { type Command, MAX_ITEMS, type Mission, seal } from "./mission.js";
import { validateMission } from "./validate.js";

type Order = Pick<Command, "command" | "frame" | "params">;

const CORNERS_A_TURN = 24;
const MIN_SIDE = 0.5;

const order = (command: number, ...params: number[]): Order => ({
  command,
  frame: FRAME.none,
  params: Array.from({ length: 7 }, (_, offset) => params[offset] ?? 0),
});

const speedOrder = (speed: number): Order => order(CMD.changeSpeed, 1, speed, -1);

/** A polygon inside the circle. PX4 has no command for turns, and ArduPilot's keeps only whole metres. */
function orbit({ to, radius }: Leg, turns: number): Position[] {
  const sweep = 2 * Math.PI * turns;
  const sides = Math.ceil(Math.min(CORNERS_A_TURN * turns, (sweep * radius) / MIN_SIDE, MAX_ITEMS)) || 1;
  const corners = Array.from({ length: sides + 1 }, (_, corner) => {
    const angle = (sweep * corner) / sides;
    return atHeight({ east: to.east + radius * Math.sin(angle), north: to.north + radius * Math.cos(angle) }, to.up);
  });
  return [...corners, to];
}

function ordersOf(action: Action, { at, legs }: Flight, projection: Projection, mayTakeOff: boolean): Order[] {
  const positioned = (command: number, to: Position, seconds = 0): Order => {
    const [lat, lon] = projection.toLatLon(to);
    // MAVLink counts in 1e-7°, and 0, 0 would mean the present position.
    const isZero = Math.abs(lat) < 1e-7 && Math.abs(lon) < 1e-7;
    return { command, frame: FRAME.relative, params: [seconds, 0, 0, null, isZero ? 1e-7 : lat, lon, to.up] };
  };
  switch (action.action) {
    case "takeoff":
      // ArduCopter before 4.5 loses a speed that is set between a take-off and the next waypoint.
      return [...(mayTakeOff ? [positioned(CMD.takeoff, at)] : []), positioned(CMD.waypoint, at)];
    case "hover":
      return [positioned(CMD.waypoint, at, action.s)];
    case "orbit":
      return orbit(legs[0], action.turns).map((corner) => positioned(CMD.waypoint, corner));
    case "set_speed":
      return [speedOrder(action.mps)];
    case "inspect":
    case "take_photo":
      return [order(CMD.takePhoto, 0, 0, 1)];
    case "start_video":
      return [order(CMD.startVideo)];
    case "stop_video":
      return [order(CMD.stopVideo)];
    default:
      // A landing flies level to its position. The vehicle's own return would pick its own height, speed and goal.
      return legs
        .filter(({ kind, from, to }) => kind !== "return" || to.up > from.up)
        .map((leg) => positioned(leg.kind === "land" ? CMD.land : CMD.waypoint, leg.to));
  }
}

function missionOf(actions: readonly Action[], drone: Drone): Mission {
  const { vehicle, zones, rally } = drone.limits;
  const firmware = vehicle ? vehicleNamed(vehicle).firmware : FIRMWARE.any;
  const orders: Order[] = [];
  let state = drone.start;
  // The vehicle's own speed may be any, so the one that was checked is set as soon as it flies.
  if (state.airborne) orders.push(speedOrder(state.pace.level));
  for (const [index, action] of actions.entries()) {
    const flight = drone.fly(state, action, index);
    // PX4 refuses a take-off after any other position, and climbs to a waypoint without one.
    const mayTakeOff = firmware === FIRMWARE.ardupilot || !orders.some(({ command }) => GOES_THERE.has(command));
    if (action.action !== "set_speed" || state.airborne) {
      for (const next of ordersOf(action, flight, drone.projection, mayTakeOff)) orders.push(next);
    }
    if (action.action === "takeoff") orders.push(speedOrder(state.pace.level));
    state = flight;
  }
  // A mission with no items is not accepted.
  if (orders.length === 0) orders.push(order(CMD.delay, 0, -1, -1, -1));
  return seal({
    home: drone.projection.home,
    home_amsl_m: drone.telemetry.home_amsl_m ?? null,
    items: orders.map((item, offset) => ({ index: offset + 1, ...item, autocontinue: true })),
    zones,
    rally,
    firmware,
    vehicle: TYPE.quadrotor,
    speed_mps: drone.start.pace.level,
    doubts: [],
  });
}

/** A second's hold keeps a vehicle from cutting a corner. */
function withStops(mission: Mission, corners: ReadonlySet<number | null>): Mission {
  const items = (mission.items as Command[]).map((item) =>
    corners.has(item.index) && item.command === CMD.waypoint
      ? { ...item, params: [Math.max(1, item.params[0] ?? 0), ...item.params.slice(1)] }
      : item,
  );
  return seal({ ...mission, items });
}

/**
 * The mission that flies a safe plan along the legs that were checked, with the limits' zones and rally points. It is safe on
 * the limits' vehicle, or on both multirotors where they name none.
 */
export function toMission(plan: GivenPlan, telemetry: Telemetry, limits?: Limits): Mission {
  const { ok, violations, corrected } = validatePlan(plan, telemetry, limits);
  if (!ok || !corrected) throw new InputError(`only a safe plan becomes a mission. ${violations[0].message}`);
  const drone = new Drone(readTelemetry(telemetry), readLimits(limits));
  const vehicles = drone.limits.vehicle ? [drone.limits.vehicle] : MULTIROTORS;
  const faultsOf = (mission: Mission): Violation[] =>
    vehicles.flatMap(
      (vehicle) => validateMission(mission, telemetry, { ...limits, vehicle, zones: [], rally: [] }).violations,
    );
  const mission = missionOf(corrected.plan, drone);
  const faults = faultsOf(mission);
  if (faults.length === 0) return mission;
  const cutCorners = new Set(faults.filter(({ code }) => code === "no_path").map(({ index }) => index));
  const stopping = withStops(mission, cutCorners);
  const [fault] = faultsOf(stopping);
  if (fault) throw new InputError(`the plan is safe, but an autopilot would not fly it safely. ${fault.message}`);
  return stopping;
}
