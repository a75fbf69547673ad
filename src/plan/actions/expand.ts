// What each action means, as legs.
import { LARGEST } from "../field.js";
import { type Finding, finding, type ViolationCode } from "../findings.js";
import { Projection } from "../geometry/projection.js";
import type { FullLimits } from "../limits.js";
import { atHeight, Flight, type FlightState, startState } from "../path.js";
import type { Telemetry } from "../telemetry.js";
import { type Action, needsAir } from "./actions.js";

const MAX_LANES = 1000;
const MIN_SPACING = 0.5;
const POSITIVE = ["radius_m", "turns", "w_m", "h_m", "spacing_m", "distance_m"];
const CLAMPED = ["alt_m", "dz_m", "mps"];
const BOUNDS: Record<string, number> = { lat: 90, lon: 180 };

/** Beyond this many legs, a plan that is already at fault is followed no further. */
export const MAX_FOLLOWED = 100_000;

type Survey = Extract<Action, { action: "survey_grid" }>;

/** Both edges get a lane. */
const gapsOf = ({ w_m, spacing_m }: Survey): number => Math.max(1, Math.ceil(w_m / spacing_m - 1e-9));

/** Why an action cannot be turned into legs at all. */
export function flawOf(action: Action, index: number, airborne: boolean): Finding<ViolationCode> | undefined {
  const name = action.action;
  const numbers = Object.entries<unknown>(action).filter(
    (entry): entry is [string, number] => typeof entry[1] === "number",
  );
  const refuse = (code: ViolationCode, key: string, value: number | string, limit: number | string, rule: string) =>
    finding(code, index, value, limit, `The ${key} of ${name} must be ${rule}, but is ${value}.`);
  for (const [key, value] of numbers) {
    if (!Number.isFinite(value)) return refuse("non_finite", key, String(value), "a finite number", "a finite number");
  }
  for (const [key, value] of numbers) {
    if (POSITIVE.includes(key) && value <= 0) return refuse("out_of_range", key, value, 0, "more than 0");
    const bound = BOUNDS[key] ?? LARGEST;
    if (!CLAMPED.includes(key) && Math.abs(value) > bound) {
      return refuse("out_of_range", key, value, Math.sign(value) * bound, `within ±${bound}`);
    }
  }
  if (name === "survey_grid" && (action.spacing_m < MIN_SPACING || gapsOf(action) > MAX_LANES)) {
    const minSpacing = Math.max(MIN_SPACING, action.w_m / MAX_LANES);
    const rule = `at least ${MIN_SPACING} and at least w_m / ${MAX_LANES}`;
    return refuse("out_of_range", "spacing_m", action.spacing_m, minSpacing, rule);
  }
  if (!airborne && needsAir(action)) {
    const message = `The drone is on the ground, and ${name} needs a takeoff before it.`;
    return finding("on_ground", index, "on the ground", "in the air", message);
  }
  if (airborne && name === "takeoff") {
    const message = "The drone is already in the air. Change its height with move or goto.";
    return finding("in_air", index, "in the air", "on the ground", message);
  }
  return undefined;
}

/** Lanes run north and south, from the south-west corner on. It ends back at the centre. */
function sweep(flight: Flight, survey: Survey): void {
  const center = atHeight(flight.at, survey.alt_m);
  const gaps = gapsOf(survey);
  if (flight.at.up !== center.up) flight.go("fly", center);
  for (let lane = 0; lane <= gaps; lane++) {
    const east = center.east + survey.w_m * (lane / gaps - 0.5);
    for (const end of lane % 2 === 0 ? [-0.5, 0.5] : [0.5, -0.5]) {
      flight.go("fly", { east, north: center.north + survey.h_m * end, up: center.up });
    }
  }
  flight.go("fly", center);
}

/** A drone as the telemetry finds it. */
export class Drone {
  readonly projection: Projection;
  readonly start: FlightState;

  constructor(
    readonly telemetry: Telemetry,
    readonly limits: FullLimits,
  ) {
    const { lat, lon, alt_m, home_lat, home_lon, airborne } = telemetry;
    this.projection = new Projection([home_lat, home_lon]);
    this.start = startState(limits, atHeight(this.projection.toPoint([lat, lon]), alt_m), airborne);
  }

  /** The action must have no flaw. The result holds its legs, and is the state after them. */
  fly(state: FlightState, action: Action, index: number): Flight {
    const flight = new Flight(this.limits, state);
    const { east, north, up } = state.at;
    flight.index = index;
    switch (action.action) {
      case "takeoff":
        flight.takeOff(action.alt_m);
        break;
      case "goto":
        flight.go("fly", atHeight(this.projection.toPoint([action.lat, action.lon]), action.alt_m));
        break;
      case "move":
        flight.go("fly", { east: east + action.dx_m, north: north + action.dy_m, up: up + action.dz_m });
        break;
      case "hover":
        flight.hold(action.s);
        break;
      case "set_speed":
        flight.setPace({ level: action.mps });
        break;
      case "orbit":
        flight.circle(action.radius_m, action.turns);
        break;
      case "survey_grid":
        sweep(flight, action);
        break;
      case "return_home":
        flight.returnHome();
        break;
      case "land":
      case "abort":
        flight.land();
    }
    return flight;
  }
}
