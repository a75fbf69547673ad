// The floor plan: what blocks sight and movement, and how bodies slide along it. x is east and y is south, in cells.
import { clamp } from "../../base/statistics.js";
import { lengthOf, type Point } from "./angles.js";

export const FLOOR = ".";
export const DOOR = "D";
export const SWITCH = "X";

export const MOVEMENT = 1;
export const SIGHT = 2;

/** Its border is all wall. A grid is replaced and never changed, so copies of a world can share it. */
export interface Grid {
  width: number;
  height: number;
  /** Row by row: a floor, a door, the switch, or a wall's texture from 1 to 5. */
  cells: string;
  /** For each cell, what it stops now: `MOVEMENT`, `SIGHT`, both or neither. */
  stops: readonly number[];
}

export const gridOf = (width: number, cells: string): Grid => ({
  width,
  height: cells.length / width,
  cells,
  stops: [...cells].map((cell) => (cell === FLOOR ? 0 : MOVEMENT | SIGHT)),
});

export const cellAt = ({ width }: Grid, { x, y }: Point): number => Math.floor(y) * width + Math.floor(x);

export const centreOf = ({ width }: Pick<Grid, "width">, cell: number): Point => ({
  x: (cell % width) + 0.5,
  y: Math.floor(cell / width) + 0.5,
});

export const sidesOf = ({ width }: Pick<Grid, "width">): number[] => [-width, -1, 1, width];

/** Each diagonal as its two straight parts. */
export const cornersOf = ({ width }: Pick<Grid, "width">): [number, number][] => [
  [-width, -1],
  [-width, 1],
  [width, -1],
  [width, 1],
];

/** The cell that the latest `cast` ended in, or −1 if it met nothing. */
let struck = -1;

/** How far a ray along a unit vector gets, up to `reach`, before a cell that stops it. `target` stops nothing. */
export function cast(
  grid: Grid,
  from: Point,
  dx: number,
  dy: number,
  reach: number,
  what: number,
  target = -1,
): number {
  let cell = cellAt(grid, from);
  const [strideX, strideY] = [Math.abs(1 / dx), Math.abs(1 / dy)];
  let nextX = dx === 0 ? Infinity : strideX * (dx > 0 ? 1 - (from.x % 1) : from.x % 1);
  let nextY = dy === 0 ? Infinity : strideY * (dy > 0 ? 1 - (from.y % 1) : from.y % 1);
  struck = -1;
  while (cell !== target) {
    const travelled = Math.min(nextX, nextY);
    if (travelled > reach) break;
    if (nextX < nextY) {
      nextX += strideX;
      cell += dx > 0 ? 1 : -1;
    } else {
      nextY += strideY;
      cell += dy > 0 ? grid.width : -grid.width;
    }
    if (cell !== target && grid.stops[cell] & what) {
      struck = cell;
      return travelled;
    }
  }
  return reach;
}

/** The first cell within reach that stops movement, or −1. */
export function cellAhead(grid: Grid, from: Point, dx: number, dy: number, reach: number): number {
  cast(grid, from, dx, dy, reach, MOVEMENT);
  return struck;
}

/** The two end cells are not tested. */
export function inSight(grid: Grid, from: Point, to: Point): boolean {
  const length = lengthOf(to.x - from.x, to.y - from.y);
  if (length === 0) return true;
  cast(grid, from, (to.x - from.x) / length, (to.y - from.y) / length, length, SIGHT, cellAt(grid, to));
  return struck < 0;
}

/** Whether a circle touches a cell that stops movement, other than `open`. */
export function overlaps({ width, stops }: Grid, x: number, y: number, radius: number, open = -1): boolean {
  for (let row = Math.floor(y - radius); row <= y + radius; row++) {
    for (let column = Math.floor(x - radius); column <= x + radius; column++) {
      const cell = row * width + column;
      if (cell === open || !(stops[cell] & MOVEMENT)) continue;
      if (lengthOf(x - clamp(x, column, column + 1), y - clamp(y, row, row + 1)) < radius) return true;
    }
  }
  return false;
}

const PUSH_PASSES = 3;
const PUSH_SPARE = 0.0001;

/** Pushes a circle out of the cells that it touches. */
export function pushOut(grid: Grid, spot: Point, radius: number): void {
  for (let pass = 0; pass < PUSH_PASSES && overlaps(grid, spot.x, spot.y, radius); pass++) {
    for (let row = Math.floor(spot.y - radius); row <= spot.y + radius; row++) {
      for (let column = Math.floor(spot.x - radius); column <= spot.x + radius; column++) {
        if (!(grid.stops[row * grid.width + column] & MOVEMENT)) continue;
        const [dx, dy] = [spot.x - clamp(spot.x, column, column + 1), spot.y - clamp(spot.y, row, row + 1)];
        const gap = lengthOf(dx, dy);
        if (gap === 0 || gap >= radius) continue;
        spot.x += (dx / gap) * (radius + PUSH_SPARE - gap);
        spot.y += (dy / gap) * (radius + PUSH_SPARE - gap);
      }
    }
  }
}

export const UNREACHED = 9999;

/** Steps from `start` to each cell, breadth first. A diagonal step cuts no corner. */
export function walkingSteps(
  grid: Pick<Grid, "width" | "height">,
  start: number,
  isOpen: (cell: number) => boolean,
  diagonals: boolean,
): number[] {
  const steps = new Array<number>(grid.width * grid.height).fill(UNREACHED);
  const [sides, corners] = [sidesOf(grid), diagonals ? cornersOf(grid) : []];
  const queue = [start];
  steps[start] = 0;
  const reach = (cell: number, from: number): void => {
    if (steps[cell] !== UNREACHED || !isOpen(cell)) return;
    steps[cell] = steps[from] + 1;
    queue.push(cell);
  };
  for (const cell of queue) {
    for (const side of sides) reach(cell + side, cell);
    for (const [first, second] of corners) {
      if (isOpen(cell + first) && isOpen(cell + second)) reach(cell + first + second, cell);
    }
  }
  return steps;
}
