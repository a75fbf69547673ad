import { LARGEST } from "../field.js";
import type { Leg } from "../path.js";
import { type Action, isTerminal, staysPut } from "./actions.js";
import { type Drone, flawOf, MAX_FOLLOWED } from "./expand.js";

/** The legs of a plan as it was written, with nothing clamped, for as long as it means anything. */
export function askedLegs(actions: readonly Action[], drone: Drone): Leg[] {
  const legs: Leg[] = [];
  let state = drone.start;
  // One more than the limit, to show the action that is too many.
  for (const [index, action] of actions.slice(0, drone.limits.max_actions + 1).entries()) {
    if (flawOf(action, index, state.airborne)) {
      if (staysPut(action)) continue;
      break;
    }
    const flight = drone.fly(state, action, index);
    if (Math.abs(flight.at.up) > LARGEST || legs.length > MAX_FOLLOWED) break;
    legs.push(...flight.legs);
    state = flight;
    if (isTerminal(action)) break;
  }
  return legs;
}
