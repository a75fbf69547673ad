// Where to go next: A* to the goal, and then the farthest point of that path that lies in a straight line.
import { distance, type Point } from "./angles.js";
import { cellAt, centreOf, cornersOf, DOOR, FLOOR, type Grid, MOVEMENT, overlaps, sidesOf } from "./grid.js";
import type { Item, World } from "./world.js";

const COST = { straight: 10, diagonal: 14, door: 20 };
const LOW = { health: 40, ammo: 2 };
const LOOK_AHEAD = 8;
const BODY = { radius: 0.2125, sampleEvery: 0.1 };

/** The cheapest path, with both its ends, to an item's cell or to the floor beside the switch. Empty if there is none. */
export function findPath(grid: Grid, from: number, to: number): number[] {
  const { width, cells, stops } = grid;
  const [sides, corners] = [sidesOf(grid), cornersOf(grid)];
  const costs = new Map([[from, 0]]);
  const parents = new Map<number, number>();
  // An entry is estimate × size + cell, so the least one is the most promising, and ties go to the lower cell.
  const frontier: number[] = [];
  const estimate = (cell: number, cost: number): number => {
    const across = Math.abs((cell % width) - (to % width));
    const down = Math.abs(Math.floor(cell / width) - Math.floor(to / width));
    return (cost + 10 * Math.max(across, down) + 4 * Math.min(across, down)) * cells.length + cell;
  };
  const offer = (cell: number, parent: number, cost: number): void => {
    if (cost >= (costs.get(cell) ?? Infinity)) return;
    costs.set(cell, cost);
    parents.set(cell, parent);
    // Sorted from the worst, so that the best comes off the end. New entries mostly belong near there.
    const entry = estimate(cell, cost);
    let index = frontier.length;
    for (; index > 0 && frontier[index - 1] < entry; index--) frontier[index] = frontier[index - 1];
    frontier[index] = entry;
  };
  for (let entry: number | undefined = estimate(from, 0); entry !== undefined; entry = frontier.pop()) {
    const cell = entry % cells.length;
    const cost = costs.get(cell) as number;
    if (entry > estimate(cell, cost)) continue;
    if (cell === to || (cells[to] !== FLOOR && sides.includes(to - cell))) {
      const path = [cell];
      for (let back = parents.get(cell); back !== undefined; back = parents.get(back)) path.push(back);
      return path.reverse();
    }
    for (const side of sides) {
      const next = cell + side;
      if (cells[next] !== FLOOR && cells[next] !== DOOR) continue;
      offer(next, cell, cost + COST.straight + (stops[next] & MOVEMENT ? COST.door : 0));
    }
    if (cells[cell] !== FLOOR) continue;
    for (const [first, second] of corners) {
      const next = cell + first + second;
      if (cells[next] === FLOOR && cells[cell + first] === FLOOR && cells[cell + second] === FLOOR) {
        offer(next, cell, cost + COST.diagonal);
      }
    }
  }
  return [];
}

function neededItem({ player, items }: World): Item | undefined {
  if (player.health > LOW.health && player.ammo > LOW.ammo) return undefined;
  return items
    .filter(({ kind }) => (kind === "ammo") === player.health > LOW.health)
    .sort((first, second) => distance(player, first) - distance(player, second))[0];
}

/** Brings `world.route` up to date. Every item can be reached, since every room can. */
export function planRoute(world: World): void {
  const { grid, route } = world;
  const item = neededItem(world);
  const [from, to] = [cellAt(grid, world.player), item ? cellAt(grid, item) : world.exit];
  if (route?.grid === grid && route.from === from && route.to === to) return;
  world.route = { grid, from, to, cells: findPath(grid, from, to) };
}

function isStraightWalk(grid: Grid, from: Point, to: Point, door: number): boolean {
  const samples = Math.ceil(distance(from, to) / BODY.sampleEvery);
  for (let sample = 1; sample <= samples; sample++) {
    const share = sample / samples;
    const [x, y] = [from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)];
    if (overlaps(grid, x, y, BODY.radius, door)) return false;
  }
  return true;
}

export function waypointOf({ grid, player, route, exit }: World): Point {
  const { cells: path = [], to = exit } = route ?? {};
  if (path.length < 2) return centreOf(grid, to);
  let farthest = 1;
  while (farthest < Math.min(LOOK_AHEAD, path.length - 1) && !(grid.stops[path[farthest]] & MOVEMENT)) farthest++;
  const door = path[farthest];
  while (farthest > 1 && !isStraightWalk(grid, player, centreOf(grid, path[farthest]), door)) farthest--;
  return centreOf(grid, farthest === path.length - 1 ? to : path[farthest]);
}
