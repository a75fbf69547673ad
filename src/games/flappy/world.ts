// Pixels and seconds. y is the height above the ground.
import { type Random, uniform } from "../../base/random.js";
import { pairWriters, roundBin } from "../bins.js";
import type { StepResult } from "../game.js";

export const WIDTH = 480;
export const HEIGHT = 512;
export const DRONE = { x: 120, halfWidth: 14, halfHeight: 10 };
export const PIPE = { width: 64, halfGap: 75, spacing: 230, firstX: 420, kept: 4 };
export const GAP_CENTRE = { lowest: 115, highest: 397, longestJump: 150 };
export const FRAMES_A_SECOND = 60;
export const SCROLL = 130;
const GRAVITY_A_FRAME = 15;
const THRUST_SPEED = 320;
const FASTEST_FALL = -380;
const NOSE = DRONE.x + DRONE.halfWidth;
const TAIL = DRONE.x - DRONE.halfWidth;
const DROP_BEYOND = -16;

export interface Pipe {
  /** Its left edge at frame 0. */
  x: number;
  centre: number;
}

export interface Drone {
  frame: number;
  y: number;
  vy: number;
}

export interface World extends Drone {
  pipes: Pipe[];
  passed: number;
  thrusting: boolean;
  alive: boolean;
  maxPipes: number;
  shield: boolean;
}

function addPipe(pipes: Pipe[], random: Random): void {
  const { x, centre } = pipes.at(-1) ?? { x: PIPE.firstX - PIPE.spacing, centre: HEIGHT / 2 };
  const low = Math.max(GAP_CENTRE.lowest, centre - GAP_CENTRE.longestJump);
  const high = Math.min(GAP_CENTRE.highest, centre + GAP_CENTRE.longestJump);
  pipes.push({ x: x + PIPE.spacing, centre: uniform(random, low, high) });
}

export function createWorld(random: Random, maxPipes: number, shield: boolean): World {
  const pipes: Pipe[] = [];
  while (pipes.length < PIPE.kept) addPipe(pipes, random);
  return { frame: 0, y: HEIGHT / 2, vy: 0, pipes, passed: 0, thrusting: false, alive: true, maxPipes, shield };
}

/** Computed from the frame and not summed, so any future frame is exact. */
const screenX = (pipe: Pipe, frame: number): number => pipe.x - (frame * SCROLL) / FRAMES_A_SECOND;

/** The index of the first pipe that is not wholly behind the drone. */
export function upcoming(pipes: readonly Pipe[], frame: number): number {
  let index = 0;
  while (index < pipes.length - 1 && screenX(pipes[index], frame) + PIPE.width <= TAIL) index++;
  return index;
}

/** The gap that the drone is inside at this frame, if any. */
function gapAround(pipes: readonly Pipe[], frame: number): Pipe | undefined {
  const pipe = pipes[upcoming(pipes, frame)];
  return screenX(pipe, frame) < NOSE ? pipe : undefined;
}

/** The drone's centre is safe within `room` of `middle`. Gaps lie well inside the world, so a gap alone decides. */
export function safeBand(pipes: readonly Pipe[], frame: number): { middle: number; room: number } {
  const gap = gapAround(pipes, frame);
  return { middle: gap ? gap.centre : HEIGHT / 2, room: (gap ? PIPE.halfGap : HEIGHT / 2) - DRONE.halfHeight };
}

/** The distance to the nearest thing that the drone could hit. Below 0 it has. */
export function margin(pipes: readonly Pipe[], { frame, y }: Drone): number {
  const { middle, room } = safeBand(pipes, frame);
  return room - Math.abs(y - middle);
}

export function fly(drone: Drone, thrust: boolean): void {
  drone.vy = Math.max((thrust ? THRUST_SPEED : drone.vy) - GRAVITY_A_FRAME, FASTEST_FALL);
  drone.y += drone.vy / FRAMES_A_SECOND;
  drone.frame++;
}

export function step(world: World, thrust: boolean, random: Random): StepResult {
  const { pipes } = world;
  fly(world, thrust);
  world.thrusting = thrust;
  const dropped = (pipes[0].x - PIPE.firstX) / PIPE.spacing;
  const passed = screenX(pipes[world.passed - dropped], world.frame) + PIPE.width < TAIL;
  if (passed) world.passed++;
  if (screenX(pipes[0], world.frame) + PIPE.width < DROP_BEYOND) {
    pipes.shift();
    addPipe(pipes, random);
  }
  if (margin(pipes, world) < 0) {
    world.alive = false;
    return { reward: -1, done: true, event: "crashed", outcome: "crash" };
  }
  const done = world.passed >= world.maxPipes;
  return { reward: passed ? 1.01 : 0.01, done, event: passed ? "passed" : "none", outcome: undefined };
}

const [VY, DX, UP, DN, NXT, ALT] = pairWriters("vy dx up dn nxt alt");

export function stateText({ pipes, frame, y, vy }: World): string {
  const index = upcoming(pipes, frame);
  const { centre } = pipes[index];
  const dx = roundBin(screenX(pipes[index], frame) - NOSE, 8, -12, 60);
  const up = roundBin(centre + PIPE.halfGap - (y + DRONE.halfHeight), 8, -20, 20);
  const dn = roundBin(y - DRONE.halfHeight - (centre - PIPE.halfGap), 8, -20, 20);
  const nxt = roundBin(pipes[index + 1].centre - centre, 8, -20, 20);
  return VY(roundBin(vy, 25, -16, 16)) + DX(dx) + UP(up) + DN(dn) + NXT(nxt) + ALT(roundBin(y, 8, 0, 64));
}

export function view({ pipes, frame, y, vy, thrusting, passed, alive }: World) {
  return {
    width: WIDTH,
    height: HEIGHT,
    drone: { x: DRONE.x, y, w: 2 * DRONE.halfWidth, h: 2 * DRONE.halfHeight, vy, thrusting },
    pipes: pipes.map((pipe) => ({
      x: screenX(pipe, frame),
      w: PIPE.width,
      gap_top: pipe.centre + PIPE.halfGap,
      gap_bottom: pipe.centre - PIPE.halfGap,
    })),
    pipes_passed: passed,
    frame,
    alive,
  };
}
