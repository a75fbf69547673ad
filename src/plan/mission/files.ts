import { InputError, show } from "../../base/errors.js";
import { readJson } from "../field.js";
import { CMD } from "./mavlink.js";
import { type Command, isMission, type Mission, seal } from "./mission.js";
import { readQgcPlan, writeQgcPlan } from "./qgc-plan.js";
import { HEADER, readWaypoints, writeWaypoints } from "./waypoints.js";

export const MAX_CHARACTERS = 128 * 2 ** 20;

export type MissionFormat = "plan" | "waypoints";

export const isJsonText = (text: string): boolean => /^\s*[{[]/.test(text);

export const missionOfJson = (json: unknown): Mission => seal(readQgcPlan(json));

/** Reads a QGroundControl `.plan` or a `QGC WPL 110` file, whichever the text is. */
export function readMission(text: string): Mission {
  if (typeof text !== "string")
    throw new InputError(`a mission is read from a file's text, but this is ${show(text)}.`);
  if (text.length > MAX_CHARACTERS) throw new InputError(`it has more than ${MAX_CHARACTERS / 2 ** 20} MiB. Split it.`);
  if (isJsonText(text)) return missionOfJson(readJson(text.replace(/^\uFEFF/, "")));
  if (HEADER.test(text)) return seal(readWaypoints(text));
  const found = text.trim() === "" ? "it is empty" : `it starts with ${show(text.trimStart().slice(0, 24))}`;
  throw new InputError(`${found}. A mission is a QGroundControl .plan, or a text that starts with QGC WPL 110.`);
}

/** Both formats number their items from 1, and a vehicle takes a jump's target for that number. */
function renumbered({ items }: Mission): Command[] {
  const numbers = new Map<number | null, number>();
  for (const [offset, { index }] of items.entries()) numbers.set(index, numbers.has(index) ? 0 : offset + 1);
  return items.map((item, offset) => {
    if ("pattern" in item)
      throw new InputError(`item ${item.index} (${show(item.pattern)}) has no stored path to write.`);
    const [target, ...rest] = item.params;
    const params = item.command === CMD.jump ? [numbers.get(target) ?? 0, ...rest] : item.params;
    return { ...item, index: offset + 1, params };
  });
}

/** A "waypoints" text has no place for zones or rally points, and leaves them out. */
export function writeMission(mission: Mission, format: MissionFormat = "plan"): string {
  if (!isMission(mission)) throw new InputError("the mission must come from readMission or toMission.");
  if (format === "plan") return writeQgcPlan(mission, renumbered(mission));
  if (format === "waypoints") return writeWaypoints(mission, renumbered(mission));
  throw new InputError(`the format must be "plan" or "waypoints", but is ${show(format)}.`);
}
