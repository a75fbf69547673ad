// MAVLink's numbers, as far as they bear on where a vehicle goes.
import { LARGEST } from "../field.js";
import type { Command } from "./mission.js";

export const CMD = {
  waypoint: 16,
  loiterForever: 17,
  loiterTurns: 18,
  loiterTime: 19,
  returnToLaunch: 20,
  land: 21,
  takeoff: 22,
  loiterToHeight: 31,
  arc: 36,
  spline: 82,
  vtolTakeoff: 84,
  vtolLand: 85,
  delay: 93,
  placePayload: 94,
  conditionDelay: 112,
  conditionDistance: 114,
  conditionYaw: 115,
  jump: 177,
  changeSpeed: 178,
  setHome: 179,
  terminate: 185,
  landStart: 189,
  enableFence: 207,
  parachute: 208,
  tag: 600,
  jumpToTag: 601,
  takePhoto: 2000,
  startVideo: 2500,
  stopVideo: 2501,
  transition: 3000,
  fenceReturnPoint: 5000,
  inclusionCorner: 5001,
  exclusionCorner: 5002,
  inclusionCircle: 5003,
  exclusionCircle: 5004,
  homeCircle: 5005,
  rallyPoint: 5100,
} as const;

/** Commands that leave the path as it is, even where they hold a position. */
export const HARMLESS: ReadonlySet<number> = new Set([
  // Markers that only a failsafe or a resumed mission uses.
  ...[188, CMD.landStart, 215],
  // Where the camera looks.
  ...[80, 195, 196, 197, 198, 201, 204, 205, 220, 1000, 1001],
  // The camera.
  ...[200, 202, 203, 206, 214, 260, 529, 530, 531, 532, 533, 534],
  ...[2000, 2001, 2003, 2004, 2005, 2010, 2500, 2501, 2502, 2503],
  // Relays, servos, a gripper, a sprayer, a light, a winch and the landing gear.
  ...[181, 182, 183, 184, 187, 211, 216, 405, 42600, 2520],
  // The log and the telemetry link.
  ...[511, 512, 2510, 2511, 2600],
]);

/** MAVLink counts parameters from 1. */
export const param = (item: Command, number: number): number =>
  Math.max(-LARGEST, Math.min(LARGEST, item.params[number - 1] ?? 0));

/** As opposed to a condition or an order, which runs beside one of these. */
export const isNavigation = (command: number): boolean => command <= 95;

export const TAKEOFFS: readonly number[] = [CMD.takeoff, CMD.vtolTakeoff];

/** Commands whose last three parameters are a place that the vehicle goes to. */
export const GOES_THERE: ReadonlySet<number> = new Set([
  ...TAKEOFFS,
  ...[CMD.waypoint, CMD.arc, CMD.spline, CMD.placePayload, CMD.land, CMD.vtolLand],
  ...[CMD.loiterForever, CMD.loiterTurns, CMD.loiterTime, CMD.loiterToHeight],
]);

export const FRAME = { seaLevel: 0, none: 2, relative: 3 } as const;

type Datum = "sea" | "home" | "terrain";

const DATUMS: Record<number, Datum> = { 0: "sea", 5: "sea", 3: "home", 6: "home", 10: "terrain", 11: "terrain" };

/** What a frame counts heights from. A frame with none has no latitude and longitude either. */
export const datumOf = (frame: number): Datum | undefined => DATUMS[frame];

export const FIRMWARE = { any: 0, ardupilot: 3, px4: 12 } as const;

export const TYPE = { any: 0, fixedWing: 1, quadrotor: 2, vtol: 20 } as const;

export const VTOL_STATE = { hover: 3, wing: 4 } as const;

/** Helicopters count too: they can hold still. */
export const isMultirotor = (vehicle: number): boolean => [2, 3, 4, 13, 14, 15, 29, 35, 43].includes(vehicle);

export const isWinged = (vehicle: number): boolean => vehicle === 1 || (vehicle >= 19 && vehicle <= 25);

/** A rover, a boat or a submarine. */
export const isEarthbound = (vehicle: number): boolean => vehicle >= 10 && vehicle <= 12;
