// The QGC WPL 110 text files of Mission Planner, MAVProxy and older ground stations.
import { at, InputError, show } from "../../base/errors.js";
import { Field } from "../field.js";
import { finding } from "../findings.js";
import type { LatLon } from "../geometry/projection.js";
import { MAX_CORNERS, MAX_ZONES, type RallyPoint, readRadius, type Zone } from "../zones.js";
import { CMD, datumOf, FIRMWARE, FRAME, GOES_THERE, TAKEOFFS, TYPE } from "./mavlink.js";
import type { Command, Mission } from "./mission.js";

/** A spreadsheet may quote it, or pad it to the width of the rows. */
export const HEADER = /^[^\S\r\n]*"?QGC[^\S\r\n]+WPL[^\S\r\n]+(\d+)"?(?:[,;"]|[^\S\r\n])*$/im;

const COLUMNS = [
  ...["the index", "the current flag", "the frame", "the command"],
  ...["param 1", "param 2", "param 3", "param 4"],
  ...["the latitude", "the longitude", "the altitude", "autocontinue"],
];

const NUMBER = /^[+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

type Doubt = Mission["doubts"][number];

interface Row extends Command {
  line: number;
}

const trim = (line: string): string => line.replace(/^\s+|(?<![\s,;])[\s,;]+$/g, "");

/** The split that gives so many cells, or else the longest. An empty cell between tabs is kept, so that it cannot shift the rest. */
export function splitCells(line: string, wanted: number): string[] {
  const trimmed = trim(line);
  let longest: string[] = [];
  for (const separator of [/\s+/, /\t/, /;/, /,/]) {
    const cells = trimmed.split(separator).map((cell) => cell.trim());
    if (cells.length === wanted && !/[,;]$/.test(cells[0])) return cells.map((cell) => cell.replace(/^"(.*)"$/, "$1"));
    if (cells.length > longest.length) longest = cells;
  }
  return longest;
}

function cellsOf(line: string, isLast: boolean): string[] {
  const cells = splitCells(line, COLUMNS.length);
  const [found, trimmed] = [cells.length, trim(line)];
  if (found === COLUMNS.length) return cells;
  if (!/^"?\d/.test(trimmed)) throw new InputError(`${show(trimmed)} is not an item. Remove it, or start it with #.`);
  let cause = isLast ? "The file may be cut short. Save it again." : "Fill in those that are missing.";
  if (found > COLUMNS.length) cause = "Put each item on its own line.";
  throw new InputError(`an item has ${COLUMNS.length} fields, but this has ${found}. ${cause}`);
}

/** Where a comma is not the separator it is a decimal mark: no writer of these formats groups thousands. Other text is kept. */
export function numberOf(cell: string): number | string | null {
  return NUMBER.test(cell) ? Number(cell.replace(",", ".")) : /^[+-]?nan$/i.test(cell) ? null : cell;
}

const fieldOf = (cell: string, column: number): Field => new Field(numberOf(cell), COLUMNS[column], "bad_mission");

/** The lines that hold something, without their comments. A spreadsheet's #N/A or #REF! is a bad cell, and starts none. */
export function linesOf(text: string): { content: string; line: number }[] {
  return text
    .split(/\r\n|\n|\r/)
    .map((line, offset) => ({ content: line.split(/^#|#(?![A-Z][A-Z/0]+[!?A]\s)/, 1)[0], line: offset + 1 }))
    .filter(({ content }) => !/^[\s,;"]*$/.test(content));
}

function readRow(text: string, line: number, isLast: boolean): Row {
  const [index, current, frame, command, ...rest] = cellsOf(text, isLast).map(fieldOf);
  current.whole(0, 255);
  return {
    line,
    index: index.whole(0, 1e9),
    frame: frame.whole(0, 255),
    command: command.whole(0, 65535),
    params: rest.slice(0, 7).map((field) => (field.given ? field.number() : null)),
    autocontinue: rest[7].whole(0, 255) !== 0,
  };
}

export const latLonOf = (lat: unknown, lon: unknown): LatLon => [
  new Field(lat, "the latitude", "bad_mission").number(-90, 90),
  new Field(lon, "the longitude", "bad_mission").number(-180, 180),
];

const positionOf = ({ line, params }: Row): LatLon => at(`line ${line}`, () => latLonOf(params[4], params[5]));

const firstParam = ({ line, params }: Row, name: string): Field =>
  new Field(params[0], `line ${line}: ${name}`, "bad_mission");

/** Takes the fence and the rally points out of the rows. ArduPilot's tools save each list in a file of this format. */
function sortRows(rows: readonly Row[]): Pick<Mission, "items" | "zones" | "rally"> {
  const items: Command[] = [];
  const zones: Zone[] = [];
  const rally: RallyPoint[] = [];
  for (let next = 0; next < rows.length; next++) {
    const row = rows[next];
    const { line, ...item } = row;
    const { command, params, frame } = item;
    if (command === CMD.inclusionCorner || command === CMD.exclusionCorner) {
      const size = firstParam(row, "the number of corners").whole(3, MAX_CORNERS);
      const corners = rows.slice(next, next + size);
      if (corners.length < size || corners.some((other) => other.command !== command || other.params[0] !== size)) {
        throw new InputError(`line ${line}: this polygon has ${size} corners, but fewer follow. Save the fence again.`);
      }
      zones.push({ inclusion: command === CMD.inclusionCorner, polygon: corners.map(positionOf) });
      next += size - 1;
    } else if (command === CMD.inclusionCircle || command === CMD.exclusionCircle) {
      const radius_m = readRadius(firstParam(row, "the radius"));
      zones.push({ inclusion: command === CMD.inclusionCircle, center: positionOf(row), radius_m });
    } else if (command === CMD.homeCircle) {
      zones.push({ inclusion: true, center: "home", radius_m: readRadius(firstParam(row, "the radius")) });
    } else if (command === CMD.rallyPoint) rally.push({ position: positionOf(row), alt_m: params[6] ?? 0, frame });
    // A vehicle goes to the return point only after a breach.
    else if (command !== CMD.fenceReturnPoint) items.push(item);
    if (Math.max(zones.length, rally.length) > MAX_ZONES) {
      throw new InputError(`line ${line}: a file may have ${MAX_ZONES} zones, and as many rally points. Split it.`);
    }
  }
  return { items, zones, rally };
}

/** ArduPilot keeps home in row 0. A waypoint there before the take-off is home in whatever frame. */
function isHomeRow([first, ...others]: readonly Row[]): boolean {
  if (first?.index !== 0) return false;
  if (first.command === 0) return first.params.every((param) => !param);
  const firstMove = others.find(({ command }) => GOES_THERE.has(command));
  return (
    first.command === CMD.waypoint && (datumOf(first.frame) === "sea" || TAKEOFFS.includes(firstMove?.command ?? 0))
  );
}

/** Ground stations upload the rows in their order, so a jump's target is a position in the file, whatever the first column says. */
function aimJumps(rows: readonly Row[], doubts: Doubt[]): Row[] {
  if (rows[0]?.index !== 0) return [...rows];
  return rows.map((row) => {
    const [target, ...rest] = row.params;
    if (row.command !== CMD.jump || target === null || rows[target]?.index === target) return row;
    const reached = rows[target] ? `the row numbered ${rows[target].index}` : "no row";
    const message = `It jumps to ${target}. Ground stations count the rows from 0, which leads to ${reached}. Number the rows in order, and check the jump.`;
    doubts.push(finding("bad_jump", row.index, target, "one item", message));
    return { ...row, params: [rows[target]?.index ?? target, ...rest] };
  });
}

function readRows(text: string): Row[] {
  const lines = linesOf(text);
  const header = lines.find(({ content }) => HEADER.test(content)) ?? { content: "", line: 1 };
  const version = HEADER.exec(header.content)?.[1];
  if (version !== "110") {
    throw new InputError(`line ${header.line}: this is version ${show(version)} of QGC WPL. Save it as version 110.`);
  }
  return lines.flatMap(({ content, line }, offset) => {
    if (line > header.line) return at(`line ${line}`, () => readRow(content, line, offset === lines.length - 1));
    if (!/^\s*(?:[-\d.]+[\s,;]+){11}/.test(content)) return [];
    throw new InputError(`line ${line}: this item stands above the line QGC WPL 110. Move that line to the top.`);
  });
}

export function readWaypoints(text: string): Mission {
  const doubts: Doubt[] = [];
  const rows = aimJumps(readRows(text), doubts);
  const home = isHomeRow(rows) ? rows.shift() : undefined;
  const sorted = sortRows(rows);
  if (!home && sorted.items.length > 0) {
    const message =
      "The first row does not look like home, but ground stations take it for that and never fly it. Put a row 0 for home before it.";
    doubts.push(finding("unknown_home", sorted.items[0].index, "an item", "a row for home", message));
  }
  return {
    home: home && home.params[4] !== null ? positionOf(home) : null,
    home_amsl_m: home && datumOf(home.frame) === "sea" ? home.params[6] : null,
    ...sorted,
    firmware: FIRMWARE.any,
    vehicle: TYPE.any,
    speed_mps: null,
    doubts,
  };
}

export function writeWaypoints(mission: Mission, commands: readonly Command[]): string {
  const position = [...(mission.home ?? [0, 0]), mission.home_amsl_m ?? 0];
  const home = [0, 1, FRAME.seaLevel, CMD.waypoint, 0, 0, 0, 0, ...position, 1];
  const rows = commands.map(({ index, frame, command, params, autocontinue }) => [
    ...[index, 0, frame, command],
    // ArduPilot refuses a NaN in most of the first four. In a position it must stay, as 0 means something else.
    ...params.map((param, column) => param ?? (column < 4 || !GOES_THERE.has(command) ? 0 : "nan")),
    Number(autocontinue),
  ]);
  return `QGC WPL 110\n${[home, ...rows].map((row) => `${row.join("\t")}\n`).join("")}`;
}
