import { pick, type Random, uniformInt } from "../../base/random.js";
import { range } from "../../base/statistics.js";

export const SIDE = 12;
export const HIKERS = 3;
export const FULL_BATTERY = 40;
/** The battery that the oracle keeps in hand. */
export const RESERVE = 3;
export const UNREACHABLE = 999;

/** A direction is its index in this list. `direction ^ 1` is its opposite. */
export const DIRECTIONS = ["north", "south", "east", "west"] as const;
const SOUTH = 1;
const EAST = 2;

const EMPTY = 0;
const ROCK = 1;
/** The code of wind toward a direction is this plus the direction. */
export const WIND = 2;
const CELLS = range(SIDE * SIDE);
const OUTSIDE = -1;

export interface Terrain {
  cells: number[];
  base: number;
  hikers: number[];
  /** The cheapest cost from each cell to the base, and to each hiker. */
  toBase: number[];
  toHiker: number[][];
}

export const rowAndColumn = (cell: number): [number, number] => [Math.floor(cell / SIDE), cell % SIDE];

function neighbour(cell: number, direction: number): number {
  if (direction < EAST) {
    const next = cell + (direction === SOUTH ? SIDE : -SIDE);
    return next >= 0 && next < CELLS.length ? next : OUTSIDE;
  }
  if (direction === EAST) return cell % SIDE < SIDE - 1 ? cell + 1 : OUTSIDE;
  return cell % SIDE > 0 ? cell - 1 : OUTSIDE;
}

/** Where a move leads, unless a rock or the edge blocks it. */
export function destination(cells: readonly number[], cell: number, direction: number): number | undefined {
  const next = neighbour(cell, direction);
  return next === OUTSIDE || cells[next] === ROCK ? undefined : next;
}

export const entryCost = (cells: readonly number[], cell: number, direction: number): number =>
  cells[cell] === WIND + (direction ^ 1) ? 3 : 1;

/** Relaxes outward from the goal until no cost falls. On a grid this small, that beats a heap. */
function costsTo(cells: readonly number[], goal: number): number[] {
  const costs = CELLS.map(() => UNREACHABLE);
  costs[goal] = 0;
  const queue = [goal];
  for (const cell of queue) {
    for (let direction = 0; direction < DIRECTIONS.length; direction++) {
      const from = destination(cells, cell, direction ^ 1);
      const cost = costs[cell] + entryCost(cells, cell, direction);
      if (from === undefined || cost >= costs[from]) continue;
      costs[from] = cost;
      queue.push(from);
    }
  }
  return costs;
}

function drawCells(random: Random): number[] {
  const cells = CELLS.map(() => EMPTY);
  const anyDirection = (): number => uniformInt(random, 0, DIRECTIONS.length - 1);
  const lay = (code: number, length: number, heading: () => number): void => {
    for (let cell = pick(random, CELLS), laid = 0; laid < length && cell !== OUTSIDE; laid++) {
      cells[cell] = code;
      cell = neighbour(cell, heading());
    }
  };
  for (let streak = 0; streak < 3; streak++) {
    const wind = anyDirection();
    const across = wind < EAST ? EAST : SOUTH;
    const heading = random() < 0.5 ? wind : across;
    lay(WIND + wind, uniformInt(random, 4, 8), () => heading);
  }
  for (let cluster = 0; cluster < 4; cluster++) lay(ROCK, uniformInt(random, 2, 4), anyDirection);
  for (let rock = 0; rock < 8; rock++) cells[pick(random, CELLS)] = ROCK;
  return cells;
}

function manhattan(first: number, second: number): number {
  const [[row, column], [otherRow, otherColumn]] = [rowAndColumn(first), rowAndColumn(second)];
  return Math.abs(row - otherRow) + Math.abs(column - otherColumn);
}

/** Draws maps until every hiker can be fetched on one battery. */
export function drawTerrain(random: Random): Terrain {
  for (;;) {
    const cells = drawCells(random);
    const empty = CELLS.filter((cell) => cells[cell] === EMPTY);
    const base = pick(random, empty);
    const hikers: number[] = [];
    while (hikers.length < HIKERS) {
      const unused = empty.filter((cell) => cell !== base && !hikers.includes(cell));
      let hiker = pick(random, unused);
      for (let redraw = 0; redraw < 20 && manhattan(hiker, base) < 4; redraw++) hiker = pick(random, unused);
      hikers.push(hiker);
    }
    const toBase = costsTo(cells, base);
    const toHiker = hikers.map((hiker) => costsTo(cells, hiker));
    if (hikers.every((hiker, index) => toHiker[index][base] + toBase[hiker] + RESERVE <= FULL_BATTERY)) {
      return { cells, base, hikers, toBase, toHiker };
    }
  }
}
