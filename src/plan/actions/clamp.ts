import { clamp as within } from "../../base/statistics.js";
import { checkHeight } from "../airspace.js";
import { checkSpeed } from "../checker.js";
import { type Finding, type Findings, finding, metres } from "../findings.js";
import type { FullLimits } from "../limits.js";
import type { Action } from "./actions.js";

export interface Heights {
  /** Where the drone is. */
  actual: number;
  /** Where it would be, had nothing been clamped. A `move` counts from here, and so keeps its meaning. */
  asked: number;
}

/** The height that an action asks for, if it names one. */
export function targetOf(action: Action, asked: number): number | undefined {
  if (action.action === "move") return within(asked + action.dz_m, -Number.MAX_VALUE, Number.MAX_VALUE);
  return "alt_m" in action ? action.alt_m : undefined;
}

function clampHeight(index: number, target: number, { actual }: Heights, airborne: boolean, limits: FullLimits) {
  const breaches = checkHeight(index, target, limits);
  const allowed = within(target, limits.min_alt_m, limits.max_alt_m);
  // A drone that was found too high or too low may come back in steps.
  const comesBack =
    airborne && (target - allowed) * (actual - target) > 0 && checkHeight(index, actual, limits).length > 0;
  return breaches.length === 0 || comesBack ? { up: target, breaches: [] } : { up: allowed, breaches };
}

/** Brings a height, a speed or a time into its range, and reports each change. */
export function clamp(
  action: Action,
  index: number,
  heights: Heights,
  airborne: boolean,
  limits: FullLimits,
  { violations, warnings }: Findings,
): Action {
  if (action.action === "hover" && action.s < 0) {
    const message = `It hovers for ${action.s} s, which is less than 0.`;
    violations.add(finding("negative_duration", index, action.s, 0, message));
    return { ...action, s: 0 };
  }
  if (action.action === "set_speed") {
    const breaches: Finding<"speed">[] = checkSpeed(index, action.mps, limits);
    violations.add(...breaches);
    if (breaches.length === 0) return action;
    // At the least speed it would hardly arrive either.
    return { ...action, mps: action.mps > limits.max_speed_mps ? limits.max_speed_mps : limits.energy.cruise_mps };
  }
  const target = targetOf(action, heights.asked);
  if (target === undefined) return action;
  const { up, breaches } = clampHeight(index, target, heights, airborne, limits);
  violations.add(...breaches);
  if (action.action !== "move") return { ...action, alt_m: up } as Action;
  if (up === target && heights.asked === heights.actual) return action;
  const dz_m = up - heights.actual;
  if (breaches.length === 0) {
    const message = `An earlier height was clamped, so dz_m becomes ${metres(dz_m)} to end at the ${metres(up)} that was meant.`;
    warnings.add(finding("adjusted", index, action.dz_m, dz_m, message));
  }
  return { ...action, dz_m };
}
