import { rm } from "node:fs/promises";
import { basename, extname } from "node:path";
import { at, InputError } from "../../base/errors.js";
import { withFile } from "../../node/file-errors.js";
import { nameOfPath, readText } from "../../node/read.js";
import { destinationOf, writeAtomically } from "../../node/write.js";
import { type Plan, readActions } from "../../plan/actions/actions.js";
import { reviewPlan } from "../../plan/actions/validate.js";
import { Field, readJson } from "../../plan/field.js";
import { type Limits, MULTIROTORS, readLimits, VEHICLES } from "../../plan/limits.js";
import { drawReview } from "../../plan/map/map.js";
import { readFence } from "../../plan/mission/fence-file.js";
import {
  isJsonText,
  MAX_CHARACTERS,
  type MissionFormat,
  missionOfJson,
  readMission,
  writeMission,
} from "../../plan/mission/files.js";
import { toMission } from "../../plan/mission/from-plan.js";
import { isMission, type Mission } from "../../plan/mission/mission.js";
import { reviewMission, validateMission } from "../../plan/mission/validate.js";
import { readSomeTelemetry, readTelemetry, type Telemetry } from "../../plan/telemetry.js";
import { isObject, memberOf } from "../../schema/json.js";
import { emit, type JsonFlag, note } from "../print/output.js";
import { formatResult } from "../print/plan-table.js";

interface Flags extends JsonFlag {
  vehicle?: string;
  telemetry?: string;
  limits?: string;
  fence?: string;
  out?: string;
  map?: string;
}

const FORMATS = new Map<string, MissionFormat>([
  [".plan", "plan"],
  [".waypoints", "waypoints"],
  [".txt", "waypoints"],
]);

/** Reads a file, and names it in whatever is wrong with its content. */
async function load<Result>(path: string, read: (text: string) => Result): Promise<Result> {
  let text = "";
  for await (const piece of readText(path)) {
    text += piece;
    if (text.length > MAX_CHARACTERS) {
      throw new InputError(`${nameOfPath(path)}: it has more than ${MAX_CHARACTERS / 2 ** 20} MiB. Split it.`);
    }
  }
  return at(nameOfPath(path), () => read(text));
}

function readFlight(text: string): Plan | Mission {
  if (!isJsonText(text)) return readMission(text);
  const json = readJson(text);
  const isQgcPlan = isObject(json) && ["fileType", "mission", "groundStation"].some((key) => memberOf(json, key));
  return isQgcPlan ? missionOfJson(json) : { plan: readActions(json) };
}

function checked(limits: unknown): Limits {
  readLimits(limits);
  return limits as Limits;
}

async function loadLimits({ limits: path, vehicle, fence }: Flags): Promise<Limits> {
  const limits = path === undefined ? {} : await load(path, (text) => checked(readJson(text)));
  if (vehicle !== undefined) limits.vehicle = new Field(vehicle, "--vehicle", "bad_limits").among(VEHICLES);
  if (fence === undefined) return limits;
  return load(fence, (text) => {
    const { zones, rally, items } = readFence(text);
    if (items.length > 0) note(`only the zones and rally points of ${nameOfPath(fence)} are used, and not its items`);
    const { zones: ownZones = [], rally: ownRally = [] } = limits;
    return checked({ ...limits, zones: [...ownZones, ...zones], rally: [...ownRally, ...rally] });
  });
}

/** The output of an earlier run would pass for this one's, so it goes. */
async function writeNothing(out: string, why: string): Promise<void> {
  const { target, found, isStream } = await destinationOf(out);
  const isStale = found !== undefined && !isStream;
  if (isStale) await withFile(out, () => rm(target));
  note(`${out} was not written${isStale ? ", and the older one was removed" : ""}: ${why}`);
  process.exitCode = 1;
}

async function writeCorrected(out: string, plan: Plan | null, telemetry: Telemetry, limits: Limits): Promise<void> {
  if (!plan) return writeNothing(out, "nothing is safe.");
  const format = FORMATS.get(extname(out).toLowerCase());
  let mission: Mission | undefined;
  try {
    mission = format && toMission(plan, telemetry, limits);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return writeNothing(out, error.message);
  }
  await writeAtomically(out, mission ? writeMission(mission, format) : `${JSON.stringify(plan, null, 2)}\n`);
  note(`wrote ${out}`);
  if (format === "waypoints") {
    note(`that format names no vehicle, so check it with --vehicle ${limits.vehicle ?? MULTIROTORS.join(" or ")}`);
    if (limits.zones?.length || limits.rally?.length)
      note("that format holds no zones or rally points, so they are left out");
  }
  if (mission && !validateMission(mission, undefined, limits).ok) {
    note("it is safe only from where the drone is now, so check it with the same --telemetry");
  }
}

export async function planCommand(file: string, flags: Flags): Promise<void> {
  const piped = [file, flags.telemetry, flags.limits, flags.fence].filter((path) => path === "-");
  if (piped.length > 1) throw new InputError("only one file can be standard input.");
  const name = nameOfPath(file);
  const flight = await load(file, readFlight);
  if (isMission(flight) && flags.out !== undefined) {
    throw new InputError(`${name} is a mission, and --out corrects only command plans. Mend it in its ground station.`);
  }
  if (!isMission(flight) && flags.telemetry === undefined) {
    throw new InputError(
      `${name} is a command plan, which starts from where the drone is. Give --telemetry a JSON file with lat, lon, alt_m, home_lat, home_lon, battery_pct and airborne.`,
    );
  }
  const read = isMission(flight) ? readSomeTelemetry : readTelemetry;
  const telemetry = flags.telemetry === undefined ? {} : await load(flags.telemetry, (text) => read(readJson(text)));
  const limits = await loadLimits(flags);
  const review = (isMission(flight) ? reviewMission : reviewPlan)(flight, telemetry, limits);
  const { result } = review;
  if (!result.ok) process.exitCode = 1;
  if (flags.out !== undefined) await writeCorrected(flags.out, result.corrected, telemetry as Telemetry, limits);
  if (flags.map !== undefined) {
    await writeAtomically(flags.map, drawReview(review, basename(name)));
    note(`wrote ${flags.map}`);
  }
  await emit(result, flags, () => formatResult(name, result, isMission(flight) ? "item" : "action"));
}
