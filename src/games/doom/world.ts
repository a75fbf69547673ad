// What a level holds while it is played, and how bodies move in it.
import { type Random, uniform, uniformInt } from "../../base/random.js";
import { lengthOf, type Point, RADIANS } from "./angles.js";
import { drawnLevel } from "./drawn-levels.js";
import { generatedLevel } from "./generated-levels.js";
import { DOOR, type Grid, gridOf, overlaps, pushOut, SWITCH } from "./grid.js";
import { type ItemKind, type Level, type MonsterKind, SKILLS, type Skill } from "./level.js";
import type { Action } from "./questions.js";

export const TICKS_A_SECOND = 35;
export const PLAYER_RADIUS = 0.25;
export const FULL_HEALTH = 100;
export const NO_TICK = -9999;
const MONSTER_RADIUS = 0.3;
const APART = { fromPlayer: 0.55, fromMonster: 0.54 };
const DRAWN_SHARE = 0.3;
const HIT_POINTS = { imp: 60, zombie: 20 };

export interface Player extends Point {
  /** In whole degrees from 0 to 359. East is 0, and turning right raises it. */
  heading: number;
  health: number;
  ammo: number;
  cooldown: number;
}

export interface Monster extends Point {
  id: number;
  kind: MonsterKind;
  heading: number;
  hitPoints: number;
  state: "idle" | "chase" | "attack" | "pain" | "dead";
  /** Ticks in this state. */
  timer: number;
  cooldown: number;
}

export interface Item extends Point {
  id: number;
  kind: ItemKind;
}

export interface Fireball extends Point {
  id: number;
  /** A tick's travel. */
  dx: number;
  dy: number;
  damage: number;
}

export interface Door {
  cell: number;
  /** The ticks since it was used, up to `DOOR_TICKS`, or −1 before that. */
  opened: number;
}

/** A search's result, kept for as long as its grid and its two ends stay the same. */
export interface Search {
  grid: Grid;
  from: number;
  to: number;
  cells: readonly number[];
}

export interface World {
  name: string;
  skill: Skill;
  grid: Grid;
  exit: number;
  doors: Door[];
  player: Player;
  monsters: Monster[];
  items: Item[];
  fireballs: Fireball[];
  nextId: number;
  tick: number;
  kills: number;
  itemsTotal: number;
  firedAt: number;
  hurtAt: number;
  action: Action;
  /** Where the player last got somewhere, and the ticks of effort since. */
  progress: Point & { ticks: number };
  ending: "died" | "completed" | "stalled" | "timeout" | null;
  /** The player's path to the goal, and each cell's steps to the player. */
  route: Search | null;
  scent: Search | null;
}

export function worldOf({ name, width, cells, start, things }: Level, skill: Skill, random: Random): World {
  const monsters: Monster[] = [];
  const items: Item[] = [];
  for (const { kind, x, y } of things) {
    if (kind !== "imp" && kind !== "zombie") continue;
    const heading = 90 * uniformInt(random, 0, 3) + uniform(random, -0.4, 0.4) / RADIANS;
    const id = monsters.length + 1;
    monsters.push({ id, kind, x, y, heading, hitPoints: HIT_POINTS[kind], state: "idle", timer: 0, cooldown: 0 });
  }
  for (const { kind, x, y } of things) {
    if (kind !== "imp" && kind !== "zombie") items.push({ id: monsters.length + items.length + 1, kind, x, y });
  }
  return {
    name,
    skill,
    grid: gridOf(width, cells),
    exit: cells.indexOf(SWITCH),
    doors: [...cells].flatMap((mark, cell) => (mark === DOOR ? [{ cell, opened: -1 }] : [])),
    player: { ...start, health: FULL_HEALTH, ammo: SKILLS[skill].ammo, cooldown: 0 },
    monsters,
    items,
    fireballs: [],
    nextId: things.length + 1,
    tick: 0,
    kills: 0,
    itemsTotal: items.length,
    firedAt: NO_TICK,
    hurtAt: NO_TICK,
    action: "wait",
    progress: { x: start.x, y: start.y, ticks: 0 },
    ending: null,
    route: null,
    scent: null,
  };
}

export function createWorld(random: Random, skill: Skill): World {
  const level = random() < DRAWN_SHARE ? drawnLevel(random) : generatedLevel(random, SKILLS[skill].monsters);
  return worldOf(level, skill, random);
}

/** A world to look ahead in. It shares all that a tick replaces rather than changes. */
export const copyOf = (world: World): World => ({
  ...world,
  doors: world.doors.map((door) => ({ ...door })),
  player: { ...world.player },
  monsters: world.monsters.map((monster) => ({ ...monster })),
  fireballs: world.fireballs.map((fireball) => ({ ...fireball })),
});

export function hurt(world: World, damage: number): void {
  world.player.health = Math.max(0, world.player.health - damage);
  world.hurtAt = world.tick;
}

function isCrowded({ player, monsters }: World, body: Point, x: number, y: number): boolean {
  const isPlayer = body === player;
  if (!isPlayer && lengthOf(x - player.x, y - player.y) < APART.fromPlayer) return true;
  const min = isPlayer ? APART.fromPlayer : APART.fromMonster;
  return monsters.some((other) => other !== body && other.state !== "dead" && lengthOf(x - other.x, y - other.y) < min);
}

function tryMove(world: World, body: Point, dx: number, dy: number): boolean {
  const radius = body === world.player ? PLAYER_RADIUS : MONSTER_RADIUS;
  const spot = { x: body.x + dx, y: body.y + dy };
  pushOut(world.grid, spot, radius);
  if (lengthOf(spot.x - body.x, spot.y - body.y) > 2 * lengthOf(dx, dy) + 0.02) return false;
  if (overlaps(world.grid, spot.x, spot.y, radius) || isCrowded(world, body, spot.x, spot.y)) return false;
  body.x = spot.x;
  body.y = spot.y;
  return true;
}

/** Moves the player or a monster, sliding along whatever is in the way. */
export function move(world: World, body: Point, dx: number, dy: number): void {
  if (!tryMove(world, body, dx, dy) && !tryMove(world, body, dx, 0)) tryMove(world, body, 0, dy);
}
