// How the drone moves and what it can hit. The game and its veto both fly with these functions.
import { clamp } from "../../base/statistics.js";
import { CORRIDOR, DRONE, endOf, frontOf, gapCentre, heightAround, heightOver, type Obstacle } from "./obstacles.js";

export const FRAMES_A_SECOND = 60;
export const FRAMES_A_DECISION = 6;
export const CRUISE_SPEED = 11;
export const SLEW_SPEED = 4;
const ACCELERATION = 3;
const BRAKING = 7;
const GAIN = 3;
const WIDEST_AIM = 4.45;

/** `stop` is no option: it is how the veto and an abort brake, with no further climb or slide. */
export type Maneuver = "over" | "around" | "brake" | "continue" | "stop";

export interface Drone {
  x: number;
  y: number;
  z: number;
  v: number;
  targetY: number;
  targetZ: number;
}

export const brakingDistance = (v: number): number => (v * v) / (2 * BRAKING);

/** Sets the autopilot's targets. */
export function aim(drone: Drone, maneuver: Maneuver, obstacle: Obstacle | undefined): void {
  if (maneuver === "continue" || maneuver === "stop") {
    drone.targetY = drone.y;
    drone.targetZ = drone.z;
  } else if (maneuver === "over" && obstacle) drone.targetZ = heightOver(obstacle);
  else if (maneuver === "around" && obstacle && obstacle.gap > 0) {
    drone.targetY = clamp(gapCentre(obstacle), -WIDEST_AIM, WIDEST_AIM);
    drone.targetZ = heightAround(obstacle, drone.targetZ);
  }
}

const slew = (from: number, to: number): number => clamp(GAIN * (to - from), -SLEW_SPEED, SLEW_SPEED) / FRAMES_A_SECOND;

export function fly(drone: Drone, maneuver: Maneuver): void {
  if (maneuver === "continue") drone.v = Math.min(CRUISE_SPEED, drone.v + ACCELERATION / FRAMES_A_SECOND);
  else if (maneuver === "brake" || maneuver === "stop") drone.v = Math.max(0, drone.v - BRAKING / FRAMES_A_SECOND);
  drone.z += slew(drone.z, drone.targetZ);
  drone.y += slew(drone.y, drone.targetY);
  drone.x += drone.v / FRAMES_A_SECOND;
}

function touches({ x, y, z }: Drone, obstacle: Obstacle, reach: number): boolean {
  const nose = x + DRONE.halfLength + reach;
  const tail = x - DRONE.halfLength;
  if (nose <= frontOf(obstacle) || tail >= endOf(obstacle)) return false;
  if (z + DRONE.halfHeight > obstacle.ceiling) return true;
  const insideGap = obstacle.side * y - DRONE.halfWidth >= CORRIDOR.halfWidth - obstacle.gap;
  return nose > obstacle.x0 && tail < obstacle.x1 && z - DRONE.halfHeight < obstacle.top && !insideGap;
}

/** Whether the drone's box, stretched forward by `reach`, meets a wall or an obstacle next to the current one. */
export function collides(drone: Drone, obstacles: readonly Obstacle[], current: number, reach = 0): boolean {
  const { y, z } = drone;
  if (Math.abs(y) + DRONE.halfWidth > CORRIDOR.halfWidth) return true;
  if (z < DRONE.halfHeight || z + DRONE.halfHeight > CORRIDOR.height) return true;
  const end = Math.min(obstacles.length, current + 2);
  for (let index = Math.max(0, current - 1); index < end; index++)
    if (touches(drone, obstacles[index], reach)) return true;
  return false;
}
