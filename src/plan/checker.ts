// The one judge of paths. It takes a leg at a time, so that a plan can be cut where it goes wrong.
import type { Airspace, Diversion } from "./airspace.js";
import { costOf, costOfReturn } from "./energy.js";
import { type Finding, finding, rounded, type ViolationCode, type Warning } from "./findings.js";
import { TINY } from "./geometry/plane.js";
import { type FullLimits, MIN_SPEED } from "./limits.js";
import type { FlightState, Leg } from "./path.js";

/** What the checker carries from leg to leg. A copy of it is a point to go back to. */
export interface Progress {
  /** Percent left. */
  battery: number;
  /** It was found in the air outside the limits, and is not back yet. */
  recovering: boolean;
  /** It was found in the air without the charge to get home with the reserve, and is not down yet. */
  short: boolean;
  /** Running out has been reported, which once is enough. */
  exhausted: boolean;
}

const percent = (value: number, limit?: number): string => `${rounded(value, limit)}%`;

export function checkSpeed(index: number, speed: number, { max_speed_mps: max }: FullLimits): Finding<"speed">[] {
  const what = `It sets a speed of ${speed} m/s`;
  if (speed > max) return [finding("speed", index, speed, max, `${what}, over the limit of ${max} m/s.`)];
  if (speed >= MIN_SPEED) return [];
  return [finding("speed", index, speed, MIN_SPEED, `${what}, under the least of ${MIN_SPEED} m/s.`)];
}

export class Checker {
  readonly limits: FullLimits;
  /** What is wrong before any order is given. No plan is to blame for it, so these are warnings. */
  readonly warnings: Warning[];
  /** The same, with the code of each limit that the start breaks. */
  readonly breaches: Finding<ViolationCode>[];
  readonly #start: Progress;

  constructor(
    readonly airspace: Airspace,
    state: FlightState,
    battery: number,
  ) {
    this.limits = airspace.limits;
    this.breaches = airspace.checkPosition(state.at, state.airborne);
    this.warnings = this.breaches.map((breach) => ({ ...breach, code: "outside_limits" }));
    const recovering = state.airborne && this.warnings.length > 0;
    const needed = this.limits.min_battery_pct + (state.airborne ? costOfReturn(state, this.limits) : 0);
    const low = battery < needed - TINY;
    this.#start = { battery, recovering, short: low && state.airborne, exhausted: false };
    if (low) {
      const purpose = state.airborne ? "getting home with the reserve takes" : "the reserve is";
      const message = `The battery is at ${battery}%, and ${purpose} ${percent(needed, battery)}.`;
      this.warnings.push(finding("low_battery", null, battery, needed, message));
    }
  }

  start(): Progress {
    return { ...this.#start };
  }

  /** For an order that a drone which is short of charge may not follow. */
  refuseWhileShort(index: number): Finding<"low_battery"> {
    const { value, limit, message } = this.warnings.at(-1) as Warning;
    const allowed = this.#start.short ? "It may only return or land." : "It must stay on the ground.";
    return finding("low_battery", index, value, limit, `${message} ${allowed}`);
  }

  /** What is used grows evenly along a leg, and the cost of the way home is convex, so the worst is at an end. */
  checkEnergy(leg: Leg, progress: Progress): Finding<"energy" | "low_battery">[] {
    if (leg.alternative) return [];
    const { index, kind, to, pace, home } = leg;
    const { min_battery_pct, critical_battery_pct, energy } = this.limits;
    progress.battery -= costOf(leg, energy);
    if (kind === "land") progress.short = false;
    if (kind === "land" || progress.exhausted || (kind === "speed" && progress.short)) return [];
    const left = progress.battery - costOfReturn({ at: to, pace, home }, this.limits);
    const reserve = progress.short ? critical_battery_pct : min_battery_pct;
    const mayNotFly = progress.short ? kind !== "return" : this.#start.battery < min_battery_pct - TINY;
    if (!mayNotFly && left >= reserve - TINY) return [];
    progress.exhausted = true;
    if (mayNotFly) return [this.refuseWhileShort(index)];
    const message = progress.short
      ? `Returning would leave ${percent(left, reserve)} of the battery, under the critical ${percent(reserve)}. It must land where it is.`
      : `Flying home after this would leave ${percent(left, reserve)} of the battery, under the reserve of ${percent(reserve)}.`;
    return [finding(progress.short ? "low_battery" : "energy", index, left, reserve, message)];
  }

  checkAirspace(leg: Leg, progress: Progress): Finding<ViolationCode>[] {
    if (!progress.recovering) return this.airspace.checkLeg(leg);
    const breaches = this.airspace.checkRecovery(leg);
    if (!leg.alternative) {
      progress.recovering = leg.kind !== "land" && this.airspace.checkPosition(leg.to, true).length > 0;
    }
    return breaches;
  }

  /** For a command plan. It has a failsafe to allow for only where it is for a named autopilot. */
  check(legs: readonly Leg[], progress: Progress, diversionsFrom: (leg: Leg) => Diversion[]): Finding<ViolationCode>[] {
    const hasFailsafe = this.limits.vehicle !== undefined && !this.limits.allow_failsafe_breach;
    return legs.flatMap((leg) => {
      const { recovering } = progress;
      const breaches = this.checkAirspace(leg, progress);
      if (hasFailsafe && !recovering && breaches.length === 0)
        breaches.push(...this.airspace.checkFailsafe(leg, diversionsFrom));
      return [...breaches, ...this.checkEnergy(leg, progress)];
    });
  }
}
