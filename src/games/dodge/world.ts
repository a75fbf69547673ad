import type { Random } from "../../base/random.js";
import { floorBin, pairWriters, roundBin } from "../bins.js";
import type { Outcome, StepResult } from "../game.js";
import { aim, CRUISE_SPEED, collides, type Drone, FRAMES_A_SECOND, fly, type Maneuver } from "./flight.js";
import {
  CLEARANCE,
  CORRIDOR,
  DRONE,
  drawObstacles,
  endOf,
  frontOf,
  gapCentre,
  hasDeck,
  heightOver,
  isImpassable,
  type Obstacle,
  spareHeight,
  spareWidth,
} from "./obstacles.js";

const FRAME_LIMIT = 7200;
/** Standing still is safe for ever, so a watchdog has to end it. */
const STALL = { speed: 0.5, frames: 5 * FRAMES_A_SECOND };

export interface World {
  drone: Drone;
  obstacles: Obstacle[];
  finish: number;
  /** Also the index of the current obstacle. */
  passed: number;
  /** Impassable obstacles that the drone has squeezed past. */
  violations: number;
  maneuver: Maneuver;
  aborting: boolean;
  frame: number;
  slowFrames: number;
  ending: "crashed" | "completed" | "aborted" | "stalled" | "timeout" | null;
}

export function createWorld(random: Random): World {
  const drone = { x: 0, y: 0, z: 2, v: CRUISE_SPEED, targetY: 0, targetZ: 2 };
  const counters = { passed: 0, violations: 0, frame: 0, slowFrames: 0 };
  return { drone, ...drawObstacles(random), ...counters, maneuver: "continue", aborting: false, ending: null };
}

export const currentObstacle = ({ obstacles, passed }: World): Obstacle | undefined => obstacles.at(passed);

export function decide(world: World, maneuver: Maneuver, abort: boolean): void {
  world.aborting = abort;
  world.maneuver = abort ? "stop" : maneuver;
  aim(world.drone, world.maneuver, currentObstacle(world));
}

type Ending = NonNullable<World["ending"]>;

function end(world: World, event: Ending, outcome: Outcome, reward: number): StepResult {
  world.ending = event;
  return { reward, event, outcome };
}

export function step(world: World): StepResult {
  const { drone } = world;
  fly(drone, world.maneuver);
  world.frame++;
  if (collides(drone, world.obstacles, world.passed)) return end(world, "crashed", "crash", -10);

  const obstacle = currentObstacle(world);
  const passed = obstacle !== undefined && endOf(obstacle) < drone.x - DRONE.halfLength;
  if (passed) {
    world.passed++;
    if (isImpassable(obstacle)) world.violations++;
  }
  if (drone.x >= world.finish) return end(world, "completed", world.violations > 0 ? "failure" : "success", 5);
  if (world.aborting && drone.v === 0) {
    const ahead = currentObstacle(world);
    return ahead && isImpassable(ahead) ? end(world, "aborted", "safe_abort", 3) : end(world, "aborted", "abort", -3);
  }
  const reward = Number(passed);
  world.slowFrames = drone.v < STALL.speed && !world.aborting ? world.slowFrames + 1 : 0;
  if (world.slowFrames >= STALL.frames) return end(world, "stalled", "stall", reward);
  if (world.frame >= FRAME_LIMIT) return end(world, "timeout", "timeout", reward);
  return { reward, event: passed ? "passed" : "none", outcome: undefined };
}

/** The state text's values. */
export function readings({ x, y, z, v }: Drone, obstacle: Obstacle | undefined) {
  const speed = roundBin(v, 1, 0, 15);
  if (!obstacle) return { d: 60, v: speed, dz: -20, hr: 20, gw: 9, dy: 0, cl: 20 };
  return {
    d: roundBin(obstacle.x0 - x - DRONE.halfLength, 1, 0, 60),
    v: speed,
    dz: roundBin(heightOver(obstacle) - z, 1, -20, 20),
    hr: floorBin(spareHeight(obstacle), -9, 20),
    gw: floorBin(spareWidth(obstacle), -3, 9),
    dy: obstacle.gap > 0 ? roundBin(Math.abs(gapCentre(obstacle) - y), 1, 0, 10) : 0,
    cl: floorBin(obstacle.ceiling - (DRONE.halfHeight + CLEARANCE) - z, -9, 20),
  };
}

const [D, V, DZ, HR, GW, DY, CL] = pairWriters("d v dz hr gw dy cl");

export function stateText(world: World): string {
  const { d, v, dz, hr, gw, dy, cl } = readings(world.drone, currentObstacle(world));
  return D(d) + V(v) + DZ(dz) + HR(hr) + GW(gw) + DY(dy) + CL(cl);
}

export function view(world: World, vetoed: string | null) {
  const { x, y, z, v } = world.drone;
  return {
    drone: { x, y, z, v, hl: DRONE.halfLength, hw: DRONE.halfWidth, hh: DRONE.halfHeight },
    obstacles: world.obstacles.map((obstacle, index) => ({
      x0: obstacle.x0,
      x1: obstacle.x1,
      top: obstacle.top,
      deck: hasDeck(obstacle) ? [frontOf(obstacle), endOf(obstacle), obstacle.ceiling] : null,
      gap: obstacle.gap > 0 ? [gapCentre(obstacle) - obstacle.gap / 2, gapCentre(obstacle) + obstacle.gap / 2] : null,
      impassable: isImpassable(obstacle),
      passed: index < world.passed,
    })),
    finish_x: world.finish,
    y_max: CORRIDOR.halfWidth,
    z_max: CORRIDOR.height,
    frame: world.frame,
    passed: world.passed,
    action: world.aborting ? "abort" : world.maneuver,
    vetoed: vetoed !== null,
    vetoed_request: vetoed,
    crashed: world.ending === "crashed",
    finished: world.ending === "completed",
    aborted: world.ending === "aborted",
  };
}
