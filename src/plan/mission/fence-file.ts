// Files that are given for their fence alone.

import { at, InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import type { LatLon } from "../geometry/projection.js";
import { MAX_CORNERS, type Zone } from "../zones.js";
import { isJsonText, readMission } from "./files.js";
import type { Command, Mission } from "./mission.js";
import { HEADER, latLonOf, linesOf, numberOf, splitCells } from "./waypoints.js";

function readPoint(line: string): LatLon {
  const cells = splitCells(line, 2);
  if (cells.length !== 2) throw new InputError("a point of a fence is a latitude and a longitude, and nothing else.");
  return latLonOf(numberOf(cells[0]), numberOf(cells[1]));
}

/** A .fen of ArduPilot's starts with a return point, and a .poly of Mission Planner's does not. The closing corner tells which. */
function readPointList(text: string): Zone {
  const points = linesOf(text).map(({ content, line }) => at(`line ${line}`, () => readPoint(content)));
  if (points.length === 0) throw new InputError("it is empty. Give a file with a fence.");
  const last = String(points.at(-1));
  const first = [1, 0].find((start) => points.length >= start + 4 && String(points[start]) === last);
  if (first === undefined) {
    throw new InputError("a list of points needs three corners or more, and must end with its first corner again.");
  }
  if (points.length > MAX_CORNERS)
    throw new InputError(`a polygon may have ${count(MAX_CORNERS)} corners. Simplify it.`);
  return { inclusion: true, polygon: points.slice(first, -1) };
}

/** Reads a .plan, a `QGC WPL 110` fence, or a list of points. */
export function readFence(text: string): Pick<Mission, "zones" | "rally" | "items"> {
  const isPlan = isJsonText(text);
  if (!isPlan && !HEADER.test(text)) return { zones: [readPointList(text)], rally: [], items: [] };
  const { zones, items, rally } = readMission(text);
  if (!isPlan && items.length > 0) {
    const [{ index, command }] = items as Command[];
    throw new InputError(`row ${index} has command ${command}, which is no known part of a fence. Remove it.`);
  }
  if (zones.length + rally.length === 0) throw new InputError("it holds no zones. Give a file with a fence.");
  return { zones, rally, items };
}
