// Rooms joined by corridors. Any step that fails starts the level again.
import { pick, type Random, uniformInt } from "../../base/random.js";
import { argmax, range } from "../../base/statistics.js";
import { distance } from "./angles.js";
import { centreOf, DOOR, FLOOR, SWITCH, sidesOf, UNREACHED, walkingSteps } from "./grid.js";
import type { Level, Span, ThingKind } from "./level.js";

const ROOM_TRIES = 300;
const MIN_ROOMS = 4;
const ROOM_SPACING = 2;
const DOOR_SHARE = 0.45;
const PLACING_TRIES = 30;
const NEAREST_THING = 6;
const ROCK = "1";

interface Room {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Plan {
  width: number;
  height: number;
  cells: string[];
  rooms: Room[];
}

const middleX = ({ x, width }: Room): number => x + (width >> 1);
const middleY = ({ y, height }: Room): number => y + (height >> 1);
const middleOf = (plan: Plan, room: Room): number => middleY(room) * plan.width + middleX(room);

/** A room's cells, and those of a rim around it. */
const cellsOf = (plan: Plan, { x, y, width, height }: Room, rim = 0): number[] =>
  range(height + 2 * rim).flatMap((row) =>
    range(width + 2 * rim).map((column) => (y - rim + row) * plan.width + x - rim + column),
  );

const isOpen = ({ cells }: Plan, cell: number): boolean => cells[cell] === FLOOR || cells[cell] === DOOR;

function placeRooms(random: Random): Plan {
  const [width, height] = [uniformInt(random, 24, 32), uniformInt(random, 18, 24)];
  const wanted = uniformInt(random, 5, 7);
  const rooms: Room[] = [];
  for (let tries = 0; tries < ROOM_TRIES && rooms.length < wanted; tries++) {
    const size = { width: uniformInt(random, 4, 8), height: uniformInt(random, 4, 7) };
    const [x, y] = [uniformInt(random, 1, width - size.width - 2), uniformInt(random, 1, height - size.height - 2)];
    const isApart = (other: Room): boolean =>
      Math.max(x - other.x - other.width, other.x - x - size.width) >= ROOM_SPACING ||
      Math.max(y - other.y - other.height, other.y - y - size.height) >= ROOM_SPACING;
    if (rooms.every(isApart)) rooms.push({ x, y, ...size });
  }
  rooms.sort((first, second) => 4 * (middleX(first) - middleX(second)) + middleY(first) - middleY(second));
  const plan = { width, height, rooms, cells: new Array<string>(width * height).fill(ROCK) };
  for (const room of rooms) for (const cell of cellsOf(plan, room)) plan.cells[cell] = FLOOR;
  return plan;
}

function digCorridors(plan: Plan, random: Random): void {
  const { rooms, cells, width } = plan;
  const dig = (from: number, to: number): void => {
    const stride = Math.abs(to - from) < width ? 1 : width;
    for (let cell = Math.min(from, to); cell <= Math.max(from, to); cell += stride) cells[cell] = FLOOR;
  };
  const join = (first: Room, second: Room): void => {
    const elbow = random() < 0.5 ? middleY(first) * width + middleX(second) : middleY(second) * width + middleX(first);
    dig(middleOf(plan, first), elbow);
    dig(elbow, middleOf(plan, second));
  };
  for (let room = 1; room < rooms.length; room++) join(rooms[room - 1], rooms[room]);
  if (random() < 0.5) {
    const room = uniformInt(random, 0, rooms.length - 3);
    join(rooms[room], rooms[room + 2]);
  }
}

function hangDoors(plan: Plan, random: Random): void {
  const { cells, width } = plan;
  const indoors = new Set(plan.rooms.flatMap((room) => cellsOf(plan, room)));
  for (const [cell, mark] of cells.entries()) {
    if (mark !== FLOOR || indoors.has(cell)) continue;
    const runs = (along: number, across: number): boolean =>
      [along, -along].every((side) => cells[cell + side] === FLOOR) &&
      [across, -across].every((side) => !isOpen(plan, cell + side));
    const touchesRoom = sidesOf(plan).some((side) => indoors.has(cell + side));
    if (touchesRoom && (runs(1, width) || runs(width, 1)) && random() < DOOR_SHARE) cells[cell] = DOOR;
  }
}

function paintWalls(plan: Plan, random: Random): void {
  for (const room of plan.rooms) {
    const texture = String(uniformInt(random, 1, 5));
    for (const cell of cellsOf(plan, room, 1)) if (!isOpen(plan, cell)) plan.cells[cell] = texture;
  }
}

/** Puts the switch in the room that is the longest walk away, and says whether it could. */
function fitSwitch(plan: Plan, random: Random): boolean {
  const steps = walkingSteps(plan, middleOf(plan, plan.rooms[0]), (cell) => isOpen(plan, cell), false);
  const walks = plan.rooms.map((room) => steps[middleOf(plan, room)]);
  if (walks.includes(UNREACHED)) return false;
  const room = plan.rooms[argmax(walks)];
  const inside = new Set(cellsOf(plan, room));
  const spots = cellsOf(plan, room, 1).filter((cell) => {
    const floors = sidesOf(plan).filter((side) => isOpen(plan, cell + side));
    return !isOpen(plan, cell) && floors.length === 1 && inside.has(cell + floors[0]);
  });
  if (spots.length > 0) plan.cells[pick(random, spots)] = SWITCH;
  return spots.length > 0;
}

function scatterThings(plan: Plan, monsters: Span, random: Random): Level["things"] {
  const several = (kind: ThingKind, min: number, max: number): ThingKind[] =>
    new Array(uniformInt(random, min, max)).fill(kind);
  const kinds = [
    ...range(uniformInt(random, ...monsters)).map((): ThingKind => (random() < 0.5 ? "imp" : "zombie")),
    ...several("health", 2, 3),
    ...several("medikit", 0, 1),
    ...several("ammo", 2, 3),
  ];
  const start = centreOf(plan, middleOf(plan, plan.rooms[0]));
  const rooms = plan.rooms.slice(1).map((room) => cellsOf(plan, room));
  const taken = new Set<number>();
  return kinds.flatMap((kind) => {
    for (let tries = 0; tries < PLACING_TRIES; tries++) {
      const cell = pick(random, pick(random, rooms));
      if (taken.has(cell) || distance(start, centreOf(plan, cell)) < NEAREST_THING) continue;
      taken.add(cell);
      return [{ kind, ...centreOf(plan, cell) }];
    }
    return [];
  });
}

export function generatedLevel(random: Random, monsters: Span): Level {
  for (;;) {
    const plan = placeRooms(random);
    if (plan.rooms.length < MIN_ROOMS) continue;
    digCorridors(plan, random);
    hangDoors(plan, random);
    paintWalls(plan, random);
    if (!fitSwitch(plan, random)) continue;
    const [first, second] = plan.rooms;
    const [east, south] = [middleX(second) - middleX(first), middleY(second) - middleY(first)];
    const heading = Math.abs(east) >= Math.abs(south) ? (east > 0 ? 0 : 180) : south > 0 ? 90 : 270;
    return {
      name: `Generated ${plan.width}x${plan.height}`,
      width: plan.width,
      cells: plan.cells.join(""),
      start: { ...centreOf(plan, middleOf(plan, first)), heading },
      things: scatterThings(plan, monsters, random),
    };
  }
}
