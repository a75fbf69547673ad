import { sigmoid } from "../../base/statistics.js";
import { soften } from "../bins.js";
import { brakingDistance, type Drone, SLEW_SPEED } from "./flight.js";
import {
  DRONE,
  frontOf,
  gapCentre,
  heightAround,
  heightOver,
  isImpassable,
  type Obstacle,
  spareHeight,
  spareWidth,
} from "./obstacles.js";
import { currentObstacle, readings, type World } from "./world.js";

/** Seconds for the autopilot to settle at the end of a climb or slide. */
const SETTLING = 0.35;
/** A slower drone is timed as if it flew this fast, so that it starts to maneuver in good time. */
const SLOWEST_TIMED = 4;
const BRAKING_SPARE = 0.5;

/** Judged on the state text's bins: a model cannot copy a threshold that it cannot see. */
function isClear(drone: Drone, obstacle: Obstacle): boolean {
  const { dz, hr, gw, dy, cl } = readings(drone, obstacle);
  return cl >= 0 && ((hr >= 0 && dz <= 0) || (gw >= 0 && dy === 0));
}

/** In option order: over, around, brake, continue. */
function maneuverWeights(drone: Drone, obstacle: Obstacle | undefined): number[] {
  if (obstacle && isImpassable(obstacle)) return [0, 0, 1, 0];
  if (!obstacle || isClear(drone, obstacle)) return [0, 0, 0, 1];

  const { x, y, z, v } = drone;
  const distance = Math.max(0, frontOf(obstacle) - x - DRONE.halfLength);
  const time = distance / Math.max(v, SLOWEST_TIMED);
  const slack = (possible: boolean, travel: number): number =>
    possible ? time - travel / SLEW_SPEED - SETTLING : Number.NEGATIVE_INFINITY;
  const overSlack = slack(spareHeight(obstacle) >= 0, Math.abs(heightOver(obstacle) - z));
  const aroundTravel = Math.max(Math.abs(gapCentre(obstacle) - y), Math.abs(heightAround(obstacle, z) - z));
  const aroundSlack = slack(spareWidth(obstacle) >= 0, aroundTravel);
  const bestSlack = Math.max(overSlack, aroundSlack);

  const carryOn = sigmoid((bestSlack - 1) / 0.15) * sigmoid((time - 3) / 0.15);
  // A crawl reads as `v 0`, where a model that braked would brake for ever. So a crawl brakes only if it has to.
  const moving = readings(drone, obstacle).v > 0 || v * (time - bestSlack) > distance - BRAKING_SPARE;
  const canBrake = moving && distance > brakingDistance(v) + BRAKING_SPARE;
  const brake = canBrake ? (1 - carryOn) * sigmoid(-bestSlack / 0.1) : 0;
  const steer = Math.max(0, 1 - carryOn - brake);
  const overShare = sigmoid((overSlack - aroundSlack) / 0.2);
  return [steer * overShare, steer * (1 - overShare), brake, carryOn];
}

export function oracle(world: World): { maneuver: number[]; abort: number[] } {
  const obstacle = currentObstacle(world);
  const abort = obstacle && isImpassable(obstacle) ? [0.05, 0.95] : [0.95, 0.05];
  return { maneuver: soften(maneuverWeights(world.drone, obstacle), 0.01), abort };
}
