// What the player senses, in the bins of the state text, and the rule that acts on it.
import { sigmoid } from "../../base/statistics.js";
import { roundBin } from "../bins.js";
import { bearing, distance, lengthOf, type Point, stepX, stepY } from "./angles.js";
import { cast, inSight, MOVEMENT } from "./grid.js";
import { FIREBALL } from "./monsters.js";
import { isAimedAt, monstersInSight, usable } from "./player.js";
import type { Action } from "./questions.js";
import { waypointOf } from "./route.js";
import type { Fireball, World } from "./world.js";

export const VISIBLE_RANGE = 14;
const WALL_RANGE = 3;
const INCOMING = { miss: 0.47, ticks: 60 };

/** Of the fireballs in sight that would come close to the player's present spot, the first to do so. */
export function incomingFireball(world: World): { fireball: Fireball; ticks: number } | undefined {
  const { grid, player, fireballs } = world;
  let first: ReturnType<typeof incomingFireball>;
  for (const fireball of fireballs) {
    const { x, y, dx, dy } = fireball;
    const ticks = ((player.x - x) * dx + (player.y - y) * dy) / (FIREBALL.speed * FIREBALL.speed);
    if (ticks < 0 || ticks > (first?.ticks ?? INCOMING.ticks)) continue;
    const miss = lengthOf(x + ticks * dx - player.x, y + ticks * dy - player.y);
    if (miss <= INCOMING.miss && inSight(grid, player, fireball)) first = { fireball, ticks };
  }
  return first;
}

export function readings(world: World) {
  const { grid, player } = world;
  const bearingBin = (to: Point | undefined): number => (to ? roundBin(bearing(player, to), 10, -18, 18) : 0);
  const wall = (turn: number): number => {
    const heading = player.heading + turn;
    return roundBin(cast(grid, player, stepX(heading), stepY(heading), WALL_RANGE, MOVEMENT), 0.25, 0, 12);
  };
  const enemies = monstersInSight(world, VISIBLE_RANGE);
  const enemy = enemies.at(0);
  const within = usable(world);
  const waypoint = waypointOf(world);
  const fireball = incomingFireball(world)?.fireball;
  return {
    ea: bearingBin(enemy),
    ed: enemy ? roundBin(distance(player, enemy), 1, 1, 20) : 0,
    al: Number(enemy !== undefined && isAimedAt(player, enemy)),
    en: Math.min(9, enemies.length),
    hp: Math.ceil(player.health / 10),
    am: Math.min(30, player.ammo),
    wf: wall(0),
    wl: wall(270),
    wr: wall(90),
    dr: within === "switch" ? 2 : within ? 1 : 0,
    gb: bearingBin(waypoint),
    gd: roundBin(distance(player, waypoint), 1, 0, 20),
    pb: bearingBin(fireball),
    pd: fireball ? roundBin(distance(player, fireball), 0.5, 1, 20) : 0,
  };
}

export type Readings = ReturnType<typeof readings>;

export type Weights = Partial<Record<Action, number>>;

const turnToward = (bin: number): Action => (bin > 0 ? "turn_right" : "turn_left");

/** Leave, fight, open, walk. It reads only the bins, since a model cannot copy a threshold that it cannot see. */
export function baseRule({ ea, al, en, am, dr, gb }: Readings): Weights {
  if (dr === 2) return { use: 1 };
  if (en > 0 && am > 0) return al ? { shoot: 1 } : { [turnToward(ea)]: 1 };
  if (dr === 1 && Math.abs(gb) <= 3) return { use: 1 };
  const turn = sigmoid((Math.abs(gb) - 2.5) / 0.2);
  return { forward: 1 - turn, [turnToward(gb)]: turn };
}

export const likeliestOf = (weights: Weights): Action =>
  (Object.entries(weights) as [Action, number][]).reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0];
