// A mission as one vehicle flies it, checked against the limits.

import { argmax } from "../../base/statistics.js";
import type { Airspace, Diversion } from "../airspace.js";
import { Checker } from "../checker.js";
import { type FlightSummary, summarize } from "../energy.js";
import { diversionsFrom } from "../failsafe.js";
import { type Assessment, Findings, finding, metres, rounded } from "../findings.js";
import { atHeight, type Bound, Flight, type Leg, startState } from "../path.js";
import type { Telemetry } from "../telemetry.js";
import { flyItem, type Vehicle } from "../vehicles/vehicle.js";
import { type Inspector, inspectorOf } from "./inspector.js";
import { isEarthbound } from "./mavlink.js";
import type { MissionItem } from "./mission.js";
import { Pilot } from "./pilot.js";
import { type Sequence, sequencesOf } from "./sequence.js";
import { type Ground, Site } from "./site.js";

/** What is the same for every vehicle. */
export interface Setting {
  ground: Ground;
  items: readonly MissionItem[];
  telemetry: Partial<Telemetry>;
  airspace: Airspace;
  /** What is wrong with the file, whoever flies it. */
  findings: Findings;
}

export interface Flown extends Assessment {
  vehicle: Vehicle;
  summary: FlightSummary;
  /** Each once, however often it is flown. */
  legs: Leg[];
  bounds: Bound[];
}

/** Yields the legs. Each item is judged as soon as it is flown, so that a check for the verdict only can stop early. */
function* fly(vehicle: Vehicle, { order, complete }: Sequence, pilot: Pilot, inspector: Inspector): Generator<Leg> {
  const { flight, room, site } = pilot;
  const inspect = (): Leg[] => {
    for (const leg of flight.legs) inspector.leg(leg);
    for (const bound of room.bounds.splice(0)) inspector.bound(bound);
    return flight.legs.splice(0);
  };
  for (const item of order) {
    flyItem(vehicle, pilot, item);
    yield* inspect();
    if (inspector.verdictOnly && site.findings.violations.hasUnsafe) return;
  }
  if (flight.airborne && complete && !pilot.lost && !pilot.stuck && !isEarthbound(site.mission.vehicle)) {
    vehicle.finish?.(pilot);
    if (!pilot.stuck) pilot.stayUp("no_landing", "The mission ends in the air.");
  }
  room.leadTo();
  yield* inspect();
}

/** What the file cannot tell, and the verdict therefore assumes. */
function addAssumptions(pilot: Pilot, bounds: readonly Bound[], summary: FlightSummary, hasBattery: boolean): void {
  const { warnings } = pilot.site.findings;
  if (!hasBattery && summary.duration_s > 0) {
    const used = summary.battery_used_pct;
    const message = `The battery is taken to be full, and the flight needs about ${rounded(used)}% of it. Give battery_pct to check the real charge.`;
    warnings.add(finding("unknown_battery", null, used, null, message));
  }
  if (pilot.widestTurn > 0) {
    const message = `A wing cannot turn on the spot. Its turns are given room for a radius of up to ${metres(pilot.widestTurn)}.`;
    warnings.add(finding("winged", null, pilot.widestTurn, null, message));
  }
  const curves = bounds.filter(({ cause }) => cause === "curve");
  if (curves.length === 0) return;
  const { index, discs } = curves[argmax(curves.map((curve) => curve.discs[0].radius))];
  const message = `The vehicle shapes curved legs itself. This one is given the most room, ${metres(discs[0].radius)} to each side.`;
  warnings.add(finding("curved_leg", index, discs[0].radius, null, message));
}

/** A VTOL that has been on its wing is taken to be on it still. */
function diversionsOf(vehicle: Vehicle, pilot: Pilot, leg: Leg): Diversion[] {
  const { rally, landing } = pilot.site.ground;
  if (rally.length === 0 && !vehicle.returns.joinsLanding) return [];
  const turnRadius = Math.max(pilot.widestTurn, pilot.turnRadius);
  const circlingRoom = pilot.circlingRoom(pilot.loiterRadius, leg.to.up, turnRadius);
  return diversionsFrom(leg, { rule: vehicle.returns, rally, turnRadius, circlingRoom }, pilot.flight.limits, landing);
}

/** Where home's height is unknown, a wing must be safe from sea level up to this many metres. */
const HIGH_GROUND = 4000;

/** With `verdictOnly` it gives the same verdict, but stops at its first reason and keeps no path. */
export function flyMission(vehicle: Vehicle, setting: Setting, verdictOnly = false): Flown {
  const { ground, items, telemetry, airspace } = setting;
  const { limits } = airspace;
  const findings = new Findings(setting.findings);
  const { lat, lon = 0, alt_m = 0, airborne, battery_pct } = telemetry;
  const at = lat === undefined ? undefined : atHeight(ground.projection.toPoint([lat, lon]), alt_m);
  const start = startState(limits, at, airborne);
  const checker = new Checker(airspace, start, Math.min(battery_pct ?? 100, limits.battery_pct ?? 100));
  if (ground.homeIsKnown && items.length > 0) findings.warnings.add(...checker.warnings);
  // Every order that its versions may take must pass. The first is the one that is shown.
  const flyAll = (found: Findings, elevation: number, verdictOnly: boolean) =>
    sequencesOf(items, vehicle, found).map((sequence, variant) => {
      const pilot = new Pilot(vehicle, new Flight(limits, start), new Site(ground, found, elevation));
      const diversions = (leg: Leg): Diversion[] => diversionsOf(vehicle, pilot, leg);
      const inspector = inspectorOf(checker, found, sequence.loops, verdictOnly, diversions);
      const summary = summarize(fly(vehicle, sequence, pilot, inspector), limits.energy);
      if (pilot.hasGaps) summary.highest_m = null;
      const { legs, bounds } = inspector;
      if (variant === 0) addAssumptions(pilot, bounds, summary, (battery_pct ?? limits.battery_pct) !== undefined);
      return { summary, legs, bounds };
    });
  const [shown] = flyAll(findings, ground.elevation || 0, verdictOnly);
  if (Number.isNaN(ground.elevation) && vehicle.wingSpeed !== undefined && findings.violations.size === 0) {
    const high = new Findings();
    flyAll(high, HIGH_GROUND, true);
    for (const { index, code } of high.violations.list().slice(0, 1)) {
      const message = `On high ground the thin air would cause a violation (${code}), and home's height is unknown. Give home_amsl_m in the telemetry.`;
      findings.violations.add(finding("unknown_height", index, "missing", "home's height", message));
    }
  }
  return { ...findings.assessment(), vehicle, ...shown };
}
