// What the player can do, and the doors and items that answer to it.
import { type Random, uniformInt } from "../../base/random.js";
import { bearing, distance, headingOf, stepX, stepY } from "./angles.js";
import { cellAhead, inSight, MOVEMENT, SIGHT } from "./grid.js";
import { hearShot, wound } from "./monsters.js";
import type { Action } from "./questions.js";
import { type Door, FULL_HEALTH, type Monster, move, type Player, type World } from "./world.js";

const TURN = 4;
const GAITS: Partial<Record<Action, { speed: number; turn: number }>> = {
  forward: { speed: 0.11, turn: 0 },
  strafe_right: { speed: 0.1, turn: 90 },
  back: { speed: 0.08, turn: 180 },
  strafe_left: { speed: 0.1, turn: 270 },
};
const WEAPON = { ticks: 18, range: 24, minCone: 9, targetRadius: 0.3 };
const USE_REACH = 1;
const PICKUP_REACH = 0.55;
const MAX_AMMO = 50;
const HEALING = { health: 10, medikit: 25 };
const AMMO_BOX = 10;
export const DOOR_TICKS = 24;

export function moveDoors(world: World): void {
  for (const door of world.doors) {
    if (door.opened < 0 || door.opened === DOOR_TICKS) continue;
    const share = ++door.opened / DOOR_TICKS;
    const stopped = (share < 0.95 ? MOVEMENT : 0) | (share < 0.6 ? SIGHT : 0);
    if (stopped === world.grid.stops[door.cell]) continue;
    world.grid = { ...world.grid, stops: world.grid.stops.map((old, cell) => (cell === door.cell ? stopped : old)) };
  }
}

export function walk(world: World, action: Action): void {
  const { player } = world;
  const gait = GAITS[action];
  if (gait) {
    const heading = player.heading + gait.turn;
    move(world, player, gait.speed * stepX(heading), gait.speed * stepY(heading));
  } else if (action === "turn_left") player.heading = (player.heading + 360 - TURN) % 360;
  else if (action === "turn_right") player.heading = (player.heading + TURN) % 360;
}

export function isAimedAt(player: Player, monster: Monster): boolean {
  const cone = Math.max(WEAPON.minCone, headingOf(Math.max(distance(player, monster), 0.1), WEAPON.targetRadius));
  return Math.abs(bearing(player, monster)) <= cone;
}

/** The live monsters in sight within `range`, in any direction, nearest first. */
export const monstersInSight = ({ grid, player, monsters }: World, range: number): Monster[] =>
  monsters
    .filter(
      (monster) => monster.state !== "dead" && distance(player, monster) <= range && inSight(grid, player, monster),
    )
    .sort((first, second) => distance(player, first) - distance(player, second));

export function shoot(world: World, random: Random): void {
  const { player } = world;
  if (player.cooldown > 0 || player.ammo === 0) return;
  player.ammo--;
  player.cooldown = WEAPON.ticks;
  world.firedAt = world.tick;
  const target = monstersInSight(world, WEAPON.range).find((monster) => isAimedAt(player, monster));
  if (target) wound(world, target, uniformInt(random, 25, 45), random);
  hearShot(world, random);
}

/** What `use` would work now. */
export function usable({ grid, player, exit, doors }: World): Door | "switch" | undefined {
  const cell = cellAhead(grid, player, stepX(player.heading), stepY(player.heading), USE_REACH);
  return cell === exit ? "switch" : doors.find((door) => door.cell === cell && door.opened < 0);
}

export function use(world: World): void {
  const found = usable(world);
  if (found === "switch") world.ending = "completed";
  else if (found) found.opened = 0;
}

/** An item stays where it is if that stock is full. */
export function pickUp(world: World): void {
  const { player } = world;
  for (const item of world.items) {
    if (distance(player, item) > PICKUP_REACH) continue;
    if (item.kind === "ammo" ? player.ammo === MAX_AMMO : player.health === FULL_HEALTH) continue;
    if (item.kind === "ammo") player.ammo = Math.min(MAX_AMMO, player.ammo + AMMO_BOX);
    else player.health = Math.min(FULL_HEALTH, player.health + HEALING[item.kind]);
    world.items = world.items.filter((other) => other !== item);
  }
}
