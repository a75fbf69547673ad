import { headingOf, type Point, RADIANS, wrap } from "./angles.js";
import { inSight } from "./grid.js";
import { DOOR_TICKS } from "./player.js";
import { waypointOf } from "./route.js";
import { NO_TICK, PLAYER_RADIUS, TICKS_A_SECOND, type World } from "./world.js";

/** Angles are in radians. A door or the exit has the column and row of its cell. */
export function view(world: World, vetoed: string | null) {
  const { grid, player, tick, kills, ending } = world;
  const index = (cell: number): Point => ({ x: cell % grid.width, y: Math.floor(cell / grid.width) });
  const sprite = (thing: Point & { id: number }, kind: string, heading: number, state = "none", anim = tick) => {
    const { id, x, y } = thing;
    return { id, kind, x, y, state, angle: RADIANS * wrap(heading), anim, visible: inSight(grid, player, thing) };
  };
  const since = (then: number): number => (then === NO_TICK ? 9999 : tick - then);
  const items = world.itemsTotal - world.items.length;
  const completed = ending === "completed";
  const bonus = completed ? 1000 + 5 * Math.max(0, 120 - Math.floor(tick / TICKS_A_SECOND)) : 0;
  const { x, y, heading, health, ammo } = player;
  return {
    map: world.name,
    skill: world.skill,
    width: grid.width,
    height: grid.height,
    cells: grid.cells,
    doors: world.doors.map(({ cell, opened }) => ({ ...index(cell), open: Math.max(0, opened) / DOOR_TICKS })),
    exit: { ...index(world.exit), pressed: completed },
    player: { x, y, angle: RADIANS * wrap(heading), health, ammo, radius: PLAYER_RADIUS },
    sprites: [
      ...world.monsters.map((monster) => sprite(monster, monster.kind, monster.heading, monster.state, monster.timer)),
      ...world.items.map((item) => sprite(item, item.kind, 0)),
      ...world.fireballs.map((fireball) => sprite(fireball, "fireball", headingOf(fireball.dx, fireball.dy))),
    ],
    waypoint: ending ? null : waypointOf(world),
    tick,
    kills,
    monsters: world.monsters.length,
    items,
    items_total: world.itemsTotal,
    score: 100 * kills + 25 * items + bonus,
    fire_tick: since(world.firedAt),
    hurt_tick: since(world.hurtAt),
    action: world.action === "wait" ? null : world.action,
    vetoed: vetoed !== null,
    vetoed_request: vetoed,
    dead: ending === "died",
    completed,
  };
}
