import type { Random } from "../../base/random.js";
import { pairWriters } from "../bins.js";
import type { StepResult } from "../game.js";
import {
  DIRECTIONS,
  destination,
  drawTerrain,
  entryCost,
  FULL_BATTERY,
  HIKERS,
  rowAndColumn,
  SIDE,
  type Terrain,
  UNREACHABLE,
  WIND,
} from "./map.js";

const STEP_LIMIT = 240;
const DROPOUT = 0.12;

export type Move = (typeof DIRECTIONS)[number] | "hover" | "return_home" | "unknown";

export interface World extends Terrain {
  drone: number;
  previous: number;
  waiting: boolean[];
  rescued: number;
  battery: number;
  sensorOk: boolean;
  steps: number;
  lastMove: Move;
  crashed: boolean;
  completed: boolean;
}

export function createWorld(random: Random): World {
  const terrain = drawTerrain(random);
  return {
    ...terrain,
    drone: terrain.base,
    previous: terrain.base,
    waiting: terrain.hikers.map(() => true),
    rescued: 0,
    battery: FULL_BATTERY,
    sensorOk: true,
    steps: 0,
    lastMove: "hover",
    crashed: false,
    completed: false,
  };
}

export interface Route {
  cell: number;
  cost: number;
  /** The cost of flying home this way. */
  home: number;
  /** The cost of fetching the cheapest waiting hiker this way, and then flying home. */
  trip: number;
}

/** What a move in this direction leads to, unless it is blocked. */
export function route(world: World, direction: number): Route | undefined {
  const { cells, toBase, toHiker, hikers, waiting } = world;
  const cell = destination(cells, world.drone, direction);
  if (cell === undefined) return undefined;
  const cost = entryCost(cells, cell, direction);
  let trip = UNREACHABLE;
  for (let hiker = 0; hiker < HIKERS; hiker++) {
    if (waiting[hiker]) trip = Math.min(trip, cost + toHiker[hiker][cell] + toBase[hikers[hiker]]);
  }
  return { cell, cost, home: cost + toBase[cell], trip };
}

export const routes = (world: World): (Route | undefined)[] =>
  DIRECTIONS.map((_, direction) => route(world, direction));

/** Where a move ends and what it costs, or nothing if it is blocked. */
export function leg(world: World, move: Move): Pick<Route, "cell" | "cost"> | undefined {
  const direction = (DIRECTIONS as readonly Move[]).indexOf(move);
  if (direction >= 0) return route(world, direction);
  const atBase = world.drone === world.base;
  if (move !== "return_home" || atBase) return { cell: world.drone, cost: atBase ? 0 : 1 };
  return routes(world).find((way) => way?.home === world.toBase[world.drone]);
}

export function step(world: World, move: Move, random: Random): StepResult {
  const flown = leg(world, move);
  world.steps++;
  world.lastMove = move;
  world.previous = world.drone;
  if (flown) {
    world.drone = flown.cell;
    world.battery -= flown.cost;
  }
  const atBase = world.drone === world.base;
  if (!flown || world.battery < (atBase ? 0 : 1)) {
    world.crashed = true;
    world.battery = Math.max(0, world.battery);
    return { reward: -30, event: "crashed", outcome: "crash" };
  }

  let reward = -0.1;
  let event = "none";
  const hiker = world.hikers.indexOf(world.drone);
  if (hiker >= 0 && world.waiting[hiker]) {
    world.waiting[hiker] = false;
    world.rescued++;
    reward += 10;
    event = "rescued";
  }
  if (atBase) {
    if (world.battery < FULL_BATTERY) event = "recharged";
    world.battery = FULL_BATTERY;
    world.completed = world.rescued === HIKERS;
  }
  world.sensorOk = random() >= DROPOUT;
  if (world.completed) return { reward: reward + 10, event: "completed", outcome: "success" };
  return world.steps >= STEP_LIMIT ? { reward, event: "timeout", outcome: "timeout" } : { reward, event };
}

const PAIRS = pairWriters("nh nb sh sb eh eb wh wb bat wind hk sen");
const [BAT, WIND_HERE, HK, SEN] = PAIRS.slice(-4);

export function stateText(world: World): string {
  const left = HIKERS - world.rescued;
  let text = "";
  routes(world).forEach((way, direction) => {
    const trip = !way ? "x" : left === 0 ? "-" : world.sensorOk ? Math.min(way.trip, 99) : "?";
    text += PAIRS[2 * direction](trip) + PAIRS[2 * direction + 1](way ? Math.min(way.home, 99) : "x");
  });
  const ground = world.cells[world.drone];
  const wind = ground >= WIND ? DIRECTIONS[ground - WIND][0] : "0";
  return text + BAT(world.battery) + WIND_HERE(wind) + HK(left) + SEN(world.sensorOk ? "ok" : "?");
}

export function view(world: World, vetoed: string | null) {
  return {
    n: SIDE,
    cells: [...world.cells],
    drone: rowAndColumn(world.drone),
    prev: rowAndColumn(world.previous),
    base: rowAndColumn(world.base),
    hikers: world.hikers.map((cell, hiker) => [...rowAndColumn(cell), !world.waiting[hiker]]),
    battery: world.battery,
    battery_max: FULL_BATTERY,
    sensor_ok: world.sensorOk,
    rescued: world.rescued,
    steps: world.steps,
    last_action: world.lastMove,
    vetoed: vetoed !== null,
    crashed: world.crashed,
    completed: world.completed,
  };
}
