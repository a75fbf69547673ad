import { distance, HOME } from "./geometry/plane.js";
import type { EnergyModel, FullLimits } from "./limits.js";
import { type FlightState, type Leg, returnHeight, riseOf, verticalSeconds } from "./path.js";

const cost = (model: EnergyModel, seconds: number, metres: number, rise: number): number =>
  (model.pct_per_min * seconds) / 60 +
  (model.pct_per_km * metres) / 1000 +
  (model.pct_per_100m_climb * Math.max(0, rise)) / 100;

/** Percent of a full battery. */
export const costOf = (leg: Leg, model: EnergyModel): number => cost(model, leg.seconds, leg.metres, riseOf(leg));

/** The cost of the legs of `Flight.returnHome`, worked out without them because it is needed after every leg. */
export function costOfReturn({ at, pace, home }: Omit<FlightState, "airborne">, limits: FullLimits): number {
  const up = at.up || 0;
  const top = returnHeight(up, limits);
  const metres = distance(at, home);
  const seconds = verticalSeconds(top - up, pace) + metres / pace.level + verticalSeconds(-top, pace);
  return cost(limits.energy, seconds, metres, top - up);
}

export interface FlightSummary {
  /** Over the ground. */
  length_m: number;
  duration_s: number;
  battery_used_pct: number;
  /** From home. */
  farthest_m: number;
  /** Null where a height is unknown, or nothing flies. */
  highest_m: number | null;
}

/** Adds up a flight, a leg at a time. */
export function summarize(legs: Iterable<Leg>, model: EnergyModel): FlightSummary {
  const sum = { length_m: 0, duration_s: 0, battery_used_pct: 0, farthest_m: 0 };
  let highest = Number.NEGATIVE_INFINITY;
  for (const leg of legs) {
    if (leg.alternative) continue;
    const { from, to, kind } = leg;
    sum.length_m += leg.metres;
    sum.duration_s += leg.seconds;
    sum.battery_used_pct += costOf(leg, model);
    sum.farthest_m = Math.max(sum.farthest_m, distance(HOME, from), distance(HOME, to) + leg.radius);
    highest = Math.max(highest, kind === "takeoff" ? to.up : from.up, kind === "land" ? from.up : to.up);
  }
  return { ...sum, highest_m: Number.isFinite(highest) ? highest : null };
}
