import { InputError } from "../../base/errors.js";
import type { Action } from "../actions/actions.js";
import { Drone } from "../actions/expand.js";
import { validatePlan } from "../actions/validate.js";
import type { Projection } from "../geometry/projection.js";
import { type Limits, readLimits } from "../limits.js";
import type { Flight, Position } from "../path.js";
import { readTelemetry, type Telemetry } from "../telemetry.js";
import { CMD, FIRMWARE, FRAME, QUADROTOR } from "./mavlink.js";
import { type Command, type Mission, seal } from "./mission.js";

type Order = Pick<Command, "command" | "frame" | "params">;

const order = (command: number, ...params: number[]): Order => ({
  command,
  frame: FRAME.none,
  params: Array.from({ length: 7 }, (_, place) => params[place] ?? 0),
});

const speedOrder = (speed: number): Order => order(CMD.changeSpeed, 1, speed, -1);

function ordersOf(action: Action, flight: Flight, projection: Projection): Order[] {
  const place = (command: number, at: Position, first = 0, third = 0): Order => {
    const [lat, lon] = projection.toLatLon(at);
    // Exactly 0, 0 would mean the present position.
    const params = [
      first,
      0,
      third,
      command === CMD.loiterTurns ? 0 : null,
      lat || (lon === 0 ? 1e-14 : 0),
      lon,
      at.up,
    ];
    return { command, frame: FRAME.relative, params };
  };
  const { at, legs } = flight;
  switch (action.action) {
    case "takeoff":
      return [place(CMD.takeoff, at)];
    case "hover":
      return [place(CMD.loiterTime, at, action.s)];
    case "orbit":
      return [place(CMD.loiterTurns, at, action.turns, action.radius_m), place(CMD.waypoint, at)];
    case "set_speed":
      return [speedOrder(action.mps)];
    case "inspect":
    case "take_photo":
      return [order(CMD.takePhoto, 0, 0, 1)];
    case "start_video":
      return [order(CMD.startVideo)];
    case "stop_video":
      return [order(CMD.stopVideo)];
    case "return_home":
      return [order(CMD.returnToLaunch)];
    default:
      return legs.map((leg) => place(leg.kind === "land" ? CMD.land : CMD.waypoint, leg.to));
  }
}

/** The mission that flies a safe plan along the very legs that were checked. It holds the limits' zones as its fence. */
export function toMission(
  plan: { plan: readonly Action[] } | readonly Action[],
  telemetry: Telemetry,
  limits?: Limits,
): Mission {
  const { ok, violations, corrected } = validatePlan(plan, telemetry, limits);
  if (!ok || !corrected) throw new InputError(`only a safe plan becomes a mission. ${violations[0].message}`);
  const drone = new Drone(readTelemetry(telemetry), readLimits(limits));
  const orders: Order[] = [];
  let state = drone.start;
  // The vehicle's own speed may be any, so the one that was checked is set as soon as it flies.
  if (state.airborne) orders.push(speedOrder(state.pace.level));
  for (const [index, action] of corrected.plan.entries()) {
    const flight = drone.fly(state, action, index);
    if (action.action !== "set_speed" || state.airborne) orders.push(...ordersOf(action, flight, drone.projection));
    if (action.action === "takeoff") orders.push(speedOrder(state.pace.level));
    state = flight;
  }
  // A mission with no items is not accepted.
  if (orders.length === 0) orders.push(order(CMD.delay, 0, -1, -1, -1));
  return seal({
    home: drone.projection.home,
    home_amsl_m: drone.telemetry.home_amsl_m ?? null,
    items: orders.map((item, place) => ({ index: place + 1, ...item, autocontinue: true })),
    zones: drone.limits.zones,
    rally: [],
    firmware: FIRMWARE.any,
    vehicle: QUADROTOR,
    speed_mps: drone.start.pace.level,
  });
}
