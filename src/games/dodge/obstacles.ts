// Metres. x is forward, y is to the left, z is up.
import { type Random, uniform, uniformInt } from "../../base/random.js";
import { clamp } from "../../base/statistics.js";

export const CORRIDOR = { halfWidth: 5, height: 18 };
export const DRONE = { halfLength: 0.5, halfWidth: 0.5, halfHeight: 0.3 };
/** The distance that the drone should keep from everything. */
export const CLEARANCE = 0.5;
/** How far above a block, or under a deck, the autopilot aims. */
const AIM_OFFSET = 1.05;
const LOWEST_AIM = 1;
const HIGHEST_AIM = 17.2;
const OVERHANG = 1;
const OBSTACLES = 10;

/** A block across the corridor, up to `top`. It may have a gap against one wall, and a deck above `ceiling`. */
export interface Obstacle {
  x0: number;
  x1: number;
  top: number;
  ceiling: number;
  gap: number;
  side: 1 | -1;
}

export const hasDeck = ({ ceiling }: Obstacle): boolean => ceiling < CORRIDOR.height;
export const frontOf = (obstacle: Obstacle): number => obstacle.x0 - (hasDeck(obstacle) ? OVERHANG : 0);
export const endOf = (obstacle: Obstacle): number => obstacle.x1 + (hasDeck(obstacle) ? OVERHANG : 0);

/** What is left between block and deck, and in the gap, once the drone and its clearance are taken off. */
export const spareHeight = ({ ceiling, top }: Obstacle): number => ceiling - top - 2 * (DRONE.halfHeight + CLEARANCE);
export const spareWidth = ({ gap }: Obstacle): number => gap - 2 * (DRONE.halfWidth + CLEARANCE);
export const isImpassable = (obstacle: Obstacle): boolean => spareHeight(obstacle) < 0 && spareWidth(obstacle) < 0;

export const heightOver = ({ top, ceiling }: Obstacle): number =>
  clamp(Math.min(top + AIM_OFFSET, (top + ceiling) / 2), LOWEST_AIM, HIGHEST_AIM);

/** The height for the gap: the present one, unless the deck is in the way. */
export const heightAround = ({ ceiling }: Obstacle, z: number): number =>
  Math.max(LOWEST_AIM, Math.min(z, ceiling - AIM_OFFSET));

export const gapCentre = ({ side, gap }: Obstacle): number => side * (CORRIDOR.halfWidth - gap / 2);

/** `opening` is the height from the block to its deck, if it has one. */
function drawKind(random: Random, wall: boolean): { top: number; opening?: number; gap: number } {
  const between = (low: number, high: number): number => uniform(random, low, high);
  if (wall) return { top: between(12, 16), opening: between(0.3, 1), gap: random() < 0.5 ? between(0.8, 1.4) : 0 };
  const kind = random();
  // In turn: a tower, a tall wall with a gap, a low block, a low bridge.
  if (kind < 0.3) return { top: between(3, 10), gap: random() < 0.3 ? between(1, 1.8) : 0 };
  if (kind < 0.55) return { top: between(9, 15), opening: between(0.4, 1.4), gap: between(2.6, 4) };
  if (kind < 0.75)
    return { top: between(2.5, 6), opening: random() < 0.5 ? between(3, 6) : undefined, gap: between(2.6, 4) };
  return { top: between(1.2, 3), opening: between(2.2, 3.5), gap: 0 };
}

export function drawObstacles(random: Random): { obstacles: Obstacle[]; finish: number } {
  const wall = random() < 0.2 ? uniformInt(random, 3, OBSTACLES - 1) : -1;
  const obstacles: Obstacle[] = [];
  for (let x0 = 35; obstacles.length < OBSTACLES; ) {
    const x1 = x0 + uniform(random, 3, 6);
    const side = random() < 0.5 ? 1 : -1;
    const { top, opening, gap } = drawKind(random, obstacles.length === wall);
    obstacles.push({ x0, x1, top, ceiling: opening === undefined ? CORRIDOR.height : top + opening, gap, side });
    x0 = x1 + (random() < 0.25 ? uniform(random, 16, 22) : uniform(random, 26, 44));
  }
  return { obstacles, finish: obstacles[OBSTACLES - 1].x1 + 25 };
}
