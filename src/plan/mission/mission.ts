import { InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import type { Finding } from "../findings.js";
import type { LatLon } from "../geometry/projection.js";
import type { RallyPoint, Zone } from "../zones.js";

/** A MAVLink mission item. */
export interface Command {
  /** The row index of a text file, or the `doJumpId` of a plan. */
  readonly index: number;
  readonly command: number;
  readonly frame: number;
  /** Seven. Null is MAVLink's NaN: a default, or no change. */
  readonly params: readonly (number | null)[];
  readonly autocontinue: boolean;
}

/** A pattern that the ground station works out only when it uploads, such as a structure scan. */
export interface Pattern {
  readonly index: number;
  readonly pattern: string;
  /** What it is drawn around, which is not its path. It may be empty. */
  readonly outline: readonly LatLon[];
}

export type MissionItem = Command | Pattern;

/** It comes from `readMission` or `toMission`, and cannot be changed. */
export interface Mission {
  readonly home: LatLon | null;
  /** Above sea level. */
  readonly home_amsl_m: number | null;
  readonly items: readonly MissionItem[];
  readonly zones: readonly Zone[];
  readonly rally: readonly RallyPoint[];
  /** MAV_AUTOPILOT: 0 is any, 3 ArduPilot and 12 PX4. */
  readonly firmware: number;
  /** MAV_TYPE, or 0 where the file does not say. */
  readonly vehicle: number;
  /** What the ground station assumes until a command sets one. */
  readonly speed_mps: number | null;
  /** Where the programs that upload a text file read it in different ways. */
  readonly doubts: readonly Finding<"unknown_home" | "bad_jump">[];
}

export const MAX_ITEMS = 200_000;

const sealed = new WeakSet<object>();

function freeze(value: unknown): void {
  if (typeof value !== "object" || value === null) return;
  for (const member of Object.values(value)) freeze(member);
  Object.freeze(value);
}

/** What the readers checked stays true, so the validator need not check it again. */
export function seal(mission: Mission): Mission {
  if (mission.items.length > MAX_ITEMS) {
    throw new InputError(`the mission has more than ${count(MAX_ITEMS)} items. Split it.`);
  }
  freeze(mission);
  sealed.add(mission);
  return mission;
}

export const isMission = (value: unknown): value is Mission => sealed.has(value as object);
