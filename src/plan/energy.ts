import { distance } from "./geometry/plane.js";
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

export function summarize(legs: readonly Leg[], model: EnergyModel): FlightSummary {
  const summary: FlightSummary = { length_m: 0, duration_s: 0, battery_used_pct: 0, farthest_m: 0, highest_m: null };
  let highest = Number.NEGATIVE_INFINITY;
  for (const leg of legs) {
    if (leg.alternative) continue;
    const { from, to } = leg;
    summary.length_m += leg.metres;
    summary.duration_s += leg.seconds;
    summary.battery_used_pct += costOf(leg, model);
    summary.farthest_m = Math.max(
      summary.farthest_m,
      Math.hypot(from.east, from.north),
      Math.hypot(to.east, to.north) + leg.radius,
    );
    highest = Math.max(highest, leg.kind === "takeoff" ? to.up : from.up, leg.kind === "land" ? from.up : to.up);
  }
  return { ...summary, highest_m: Number.isFinite(highest) ? highest : null };
}
