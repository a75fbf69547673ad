// Allows a maneuver only if the drone could still stop afterwards. Its box, stretched by its braking distance, then
// meets nothing. A stop keeps that true, as it freezes height and side and never moves the stopping point forward.

import { aim, brakingDistance, collides, FRAMES_A_DECISION, fly, type Maneuver } from "./flight.js";
import { DRONE, frontOf, isImpassable } from "./obstacles.js";
import { currentObstacle, type World } from "./world.js";

const STOPPING_SPARE = 0.05;

/** Flies a copy of the drone up to the next decision, and says why the maneuver is unsafe, if it is. */
function hazardOf(world: World, maneuver: Maneuver): string | undefined {
  const { obstacles, passed } = world;
  const drone = { ...world.drone };
  aim(drone, maneuver, currentObstacle(world));
  for (let frame = 0; frame < FRAMES_A_DECISION; frame++) {
    fly(drone, maneuver);
    if (collides(drone, obstacles, passed)) return "it would crash";
  }
  const reach = brakingDistance(drone.v) + STOPPING_SPARE;
  if (collides(drone, obstacles, passed, reach)) return "the drone could no longer stop in time";
  // The drone fits through many walls, but not with its clearance, so they count as solid.
  const wall = obstacles.slice(passed, passed + 2).find(isImpassable);
  return wall && drone.x + DRONE.halfLength + reach > frontOf(wall) ? "the wall ahead leaves no clearance" : undefined;
}

export function veto(world: World, maneuver: Maneuver, abort: boolean) {
  // An abort is a stop, and a stop is safe from every state that this veto lets the drone reach.
  const reason = abort || maneuver === "stop" ? undefined : hazardOf(world, maneuver);
  if (reason === undefined) return undefined;
  // Braking comes first because it lets a climb go on.
  const fallback: Maneuver = maneuver !== "brake" && hazardOf(world, "brake") === undefined ? "brake" : "stop";
  return { answers: { maneuver: fallback }, reason };
}
