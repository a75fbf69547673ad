import { type Random, uniformInt } from "../../base/random.js";
import { clamp } from "../../base/statistics.js";
import { bearing, distance, headingOf, type Point } from "./angles.js";
import { cellAt, centreOf, cornersOf, inSight, MOVEMENT, SIGHT, sidesOf, UNREACHED, walkingSteps } from "./grid.js";
import { SKILLS, type Span } from "./level.js";
import { hurt, type Monster, move, type World } from "./world.js";

const KINDS = {
  imp: { speed: 0.06, nearest: 0.6, strikeTick: 6 },
  zombie: { speed: 0.05, nearest: 2.5, strikeTick: 5 },
};
const ATTACK_TICKS = 12;
const PAIN_TICKS = 8;
const PAIN_CHANCE = 0.78;
const ATTACK_RANGE = 14;
const CLAW_RANGE = 0.9;
const NOTICE = { every: 4, ahead: 16, behind: 5 };
const EARSHOT = 12;
export const FIREBALL = { speed: 0.17, start: 0.4, reach: 0.37 };

const draw = (random: Random, span: Span): number => uniformInt(random, ...span);

function enter(monster: Monster, state: Monster["state"]): void {
  monster.state = state;
  monster.timer = 0;
}

function wake(monster: Monster, random: Random): void {
  enter(monster, "chase");
  monster.cooldown = uniformInt(random, 12, 30);
}

export function wound(world: World, monster: Monster, damage: number, random: Random): void {
  monster.hitPoints -= damage;
  if (monster.hitPoints <= 0) {
    enter(monster, "dead");
    world.kills++;
    return;
  }
  if (monster.state === "idle") {
    enter(monster, "chase");
    monster.cooldown = uniformInt(random, 8, 20);
  }
  if (random() < PAIN_CHANCE) enter(monster, "pain");
}

export function hearShot({ grid, player, monsters }: World, random: Random): void {
  const sleepers = monsters.filter(({ state }) => state === "idle");
  if (sleepers.length === 0) return;
  const steps = walkingSteps(grid, cellAt(grid, player), (cell) => !(grid.stops[cell] & SIGHT), false);
  for (const monster of sleepers) if (steps[cellAt(grid, monster)] <= EARSHOT) wake(monster, random);
}

function face(monster: Monster, target: Point): void {
  monster.heading = headingOf(target.x - monster.x, target.y - monster.y);
}

function walkToward(world: World, monster: Monster, target: Point): void {
  const share = KINDS[monster.kind].speed / distance(monster, target);
  move(world, monster, share * (target.x - monster.x), share * (target.y - monster.y));
}

/** Each cell's steps to the player, for a body that opens no doors. */
function scentOf(world: World): readonly number[] {
  const { grid, scent } = world;
  const to = cellAt(grid, world.player);
  if (scent?.grid === grid && scent.to === to) return scent.cells;
  const cells = walkingSteps(grid, to, (cell) => !(grid.stops[cell] & MOVEMENT), true);
  world.scent = { grid, from: to, to, cells };
  return cells;
}

function track(world: World, monster: Monster): void {
  const { grid } = world;
  const steps = scentOf(world);
  const here = cellAt(grid, monster);
  let best = here;
  for (const side of sidesOf(grid)) if (steps[here + side] < steps[best]) best = here + side;
  for (const [first, second] of cornersOf(grid)) {
    const isClear = steps[here + first] !== UNREACHED && steps[here + second] !== UNREACHED;
    if (isClear && steps[here + first + second] < steps[best]) best = here + first + second;
  }
  if (best === here) return;
  face(monster, centreOf(grid, best));
  walkToward(world, monster, centreOf(grid, best));
}

function strike(world: World, monster: Monster, random: Random): void {
  const { player } = world;
  const { claw, rifle, fireball } = SKILLS[world.skill];
  const range = distance(monster, player);
  if (monster.kind === "zombie") {
    if (random() < clamp(0.9 - 0.04 * range, 0.25, 0.9)) hurt(world, draw(random, rifle));
  } else if (range <= CLAW_RANGE) hurt(world, draw(random, claw));
  else {
    const [east, south] = [(player.x - monster.x) / range, (player.y - monster.y) / range];
    world.fireballs.push({
      id: world.nextId++,
      x: monster.x + FIREBALL.start * east,
      y: monster.y + FIREBALL.start * south,
      dx: FIREBALL.speed * east,
      dy: FIREBALL.speed * south,
      damage: draw(random, fireball),
    });
  }
}

function notices({ grid, player, tick }: World, monster: Monster): boolean {
  if ((tick + monster.id) % NOTICE.every !== 0) return false;
  const range = distance(monster, player);
  if (range > NOTICE.ahead || !inSight(grid, monster, player)) return false;
  return range < NOTICE.behind || Math.abs(bearing(monster, player)) <= 90;
}

function chase(world: World, monster: Monster): void {
  const { grid, player } = world;
  monster.cooldown = Math.max(0, monster.cooldown - 1);
  if (!inSight(grid, monster, player)) {
    track(world, monster);
    return;
  }
  face(monster, player);
  const range = distance(monster, player);
  if (monster.cooldown === 0 && range <= ATTACK_RANGE) enter(monster, "attack");
  else if (range > KINDS[monster.kind].nearest) walkToward(world, monster, player);
}

function attack(world: World, monster: Monster, random: Random): void {
  face(monster, world.player);
  if (monster.timer === KINDS[monster.kind].strikeTick && inSight(world.grid, monster, world.player)) {
    strike(world, monster, random);
  }
  if (monster.timer < ATTACK_TICKS) return;
  enter(monster, "chase");
  monster.cooldown = draw(random, SKILLS[world.skill][monster.kind]);
}

export function moveMonsters(world: World, random: Random): void {
  for (const monster of world.monsters) {
    monster.timer++;
    if (monster.state === "idle" && notices(world, monster)) wake(monster, random);
    else if (monster.state === "chase") chase(world, monster);
    else if (monster.state === "attack") attack(world, monster, random);
    else if (monster.state === "pain" && monster.timer >= PAIN_TICKS) enter(monster, "chase");
  }
}

export function moveFireballs(world: World): void {
  if (world.fireballs.length === 0) return;
  const { grid, player } = world;
  world.fireballs = world.fireballs.filter((fireball) => {
    for (let half = 0; half < 2; half++) {
      fireball.x += fireball.dx / 2;
      fireball.y += fireball.dy / 2;
      if (grid.stops[cellAt(grid, fireball)] & SIGHT) return false;
      if (distance(fireball, player) > FIREBALL.reach) continue;
      hurt(world, fireball.damage);
      return false;
    }
    return true;
  });
}
