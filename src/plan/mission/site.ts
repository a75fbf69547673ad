// Where a mission's positions and heights lie, measured from home.

import type { Goal } from "../failsafe.js";
import { LARGEST } from "../field.js";
import { type Findings, finding, metres } from "../findings.js";
import { distance, HOME, type Point } from "../geometry/plane.js";
import { isOnEarth, type LatLon, Projection } from "../geometry/projection.js";
import type { FullLimits } from "../limits.js";
import { atHeight } from "../path.js";
import type { Telemetry } from "../telemetry.js";
import type { RallyPoint } from "../zones.js";
import { CMD, datumOf, FRAME, GOES_THERE, isEarthbound } from "./mavlink.js";
import type { Command, Mission } from "./mission.js";

/** Further than this from the planned home, its height says nothing of the real one's. */
const SAME_GROUND = 50;

const LANDING_STARTS: readonly number[] = [CMD.landStart, CMD.land, CMD.vtolLand];

const isZero = ([lat, lon]: LatLon): boolean => lat === 0 && lon === 0;

function firstPosition({ items }: Pick<Mission, "items">): LatLon | undefined {
  for (const item of items) {
    if (!("command" in item) || !GOES_THERE.has(item.command) || !datumOf(item.frame)) continue;
    const [lat, lon] = item.params.slice(4);
    if (lat !== null && lon !== null && isOnEarth([lat, lon]) && !isZero([lat, lon])) return [lat, lon];
  }
  return undefined;
}

/** Ground stations write 0, 0 for a home that is not set. It is believed only of a mission that is really there. */
function plannedHome(mission: Mission): LatLon | undefined {
  if (!mission.home || !isZero(mission.home)) return mission.home ?? undefined;
  return firstPosition(mission)?.every((degrees) => Math.abs(degrees) < 1) ? mission.home : undefined;
}

/** Metres above the first home, which is `elevation` above sea level, or NaN. `homeUp` is the height of the present one. */
function aboveHome(altitude: number, frame: number, elevation: number, homeUp = 0): number {
  const datum = datumOf(frame);
  const bounded = Math.max(-LARGEST, Math.min(LARGEST, altitude));
  if (datum === "sea") return bounded - elevation;
  return datum === "home" ? bounded + homeUp : Number.NaN;
}

export const rallyGoals = (points: readonly RallyPoint[], projection: Projection, elevation: number): Goal[] =>
  points.map(({ position, alt_m, frame }) => ({
    ...atHeight(projection.toPoint(position), aboveHome(alt_m, frame, elevation)),
    isRally: true,
  }));

export interface Ground {
  mission: Mission;
  projection: Projection;
  homeIsKnown: boolean;
  /** The file's, and those of the limits. */
  rally: readonly Goal[][];
  /** The first position of the mission's landing. */
  landing?: Point;
  /** Of home, above sea level, or NaN. */
  elevation: number;
}

export function groundOf(
  mission: Mission,
  telemetry: Partial<Telemetry>,
  limits: FullLimits,
  findings: Findings,
): Ground {
  const planned = plannedHome(mission);
  const { home_lat, home_lon } = telemetry;
  const home: LatLon | undefined = home_lat === undefined ? planned : [home_lat, home_lon as number];
  const projection = new Projection(home ?? firstPosition(mission) ?? [0, 0]);
  const moved = planned ? distance(HOME, projection.toPoint(planned)) : 0;
  // A height of exactly 0 is what is written where the ground station has no terrain data.
  const elevation = telemetry.home_amsl_m ?? ((planned && moved <= SAME_GROUND && mission.home_amsl_m) || Number.NaN);
  const lists = [mission.rally, limits.rally].filter(({ length }) => length > 0);
  const rally = lists.map((points) => rallyGoals(points, projection, elevation));
  const start = mission.items.findIndex((item) => "command" in item && LANDING_STARTS.includes(item.command));
  const first = start < 0 ? undefined : firstPosition({ items: mission.items.slice(start) });
  if (moved > SAME_GROUND) {
    const message = `The telemetry's home is ${metres(moved)} from the planned one, and is the one that counts.`;
    findings.warnings.add(finding("home_moved", null, moved, null, message));
  }
  if (!home && mission.items.length > 0) {
    const message = "The file has no home, so the radius and the way back are unchecked. Give one in the telemetry.";
    findings.violations.add(finding("unknown_home", null, "missing", "a home position", message));
  }
  return { mission, projection, homeIsKnown: !!home, rally, landing: first && projection.toPoint(first), elevation };
}

/** The ground as one flight finds it. It reports what it cannot place. */
export class Site {
  /** Changes when the mission moves home. */
  homeUp = 0;

  constructor(
    readonly ground: Ground,
    readonly findings: Findings,
    /** Of home, for the density of the air. */
    readonly elevation: number,
  ) {}

  get mission(): Mission {
    return this.ground.mission;
  }

  /** Where an item goes: "here" where it stays, and nothing, with a report, where that is not known. */
  locationOf({ index, command, frame, params }: Command, zeroIsHere: boolean): Point | "here" | undefined {
    const { 4: lat, 5: lon } = params;
    const report = (value: number | string, limit: string, message: string): undefined =>
      void this.findings.violations.add(finding("unknown_position", index, value, limit, message));
    // No autopilot takes a plain waypoint without a position.
    const isWaypoint = command === CMD.waypoint;
    const blank = lat === null && lon === null && !isWaypoint;
    const zero = lat === 0 && lon === 0 && (zeroIsHere || !isWaypoint);
    if (zero && !zeroIsHere)
      report("0, 0", "a position", "PX4 does not take 0, 0 for the present position. Give it one.");
    if ((blank || zero) && (datumOf(frame) || frame === FRAME.none)) return "here";
    if (!datumOf(frame))
      return report(
        frame,
        "frame 0, 3, 5, 6, 10 or 11",
        `Its frame ${frame} does not hold a latitude and a longitude.`,
      );
    if (lat !== null && lon !== null && isOnEarth([lat, lon])) return this.ground.projection.toPoint([lat, lon]);
    return report(`${lat}, ${lon}`, "±90, ±180", `Its position ${lat}, ${lon} is not a latitude and a longitude.`);
  }

  /** Metres above the first home, or NaN. */
  convert(altitude: number, frame: number): number {
    return aboveHome(altitude, frame, this.ground.elevation, this.homeUp);
  }

  /** The same, with a report where it is not known. */
  heightOf(index: number, altitude: number | null, frame: number): number {
    if (isEarthbound(this.mission.vehicle)) return Number.NaN;
    const up = altitude === null ? Number.NaN : this.convert(altitude, frame);
    if (!Number.isNaN(up)) return up;
    const datum = datumOf(frame);
    const { violations } = this.findings;
    let message = `Its frame ${frame} does not say what its height counts from.`;
    if (altitude === null) message = "It has no height.";
    else if (datum === "terrain") {
      message = `It is ${metres(altitude)} above the terrain, and the terrain's height is unknown.`;
      if (altitude <= 0) violations.add(finding("altitude", index, altitude, 0, "It is at or under the terrain."));
    } else if (datum === "sea") {
      message = `It is ${metres(altitude)} above sea level, and home's height is unknown. Give home_amsl_m in the telemetry.`;
    } else if (datum === "home") message = `It is ${metres(altitude)} above a home that was moved to another height.`;
    violations.add(finding("unknown_height", index, altitude, "a height above home", message));
    return up;
  }
}
