import { groupBy } from "../../base/collections.js";
import { InputError, show } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import { Airspace } from "../airspace.js";
import { Refusal } from "../field.js";
import { type Assessment, Findings, finding, type Violation } from "../findings.js";
import { type Limits, readLimits, type VehicleName } from "../limits.js";
import { type Result, type Review, reviewOrRefuse, type Scene } from "../review.js";
import { readSomeTelemetry, type Telemetry } from "../telemetry.js";
import { candidatesFor, vehicleNamed } from "../vehicles/candidates.js";
import type { Vehicle } from "../vehicles/vehicle.js";
import { buildFences } from "../zones.js";
import { readMission } from "./files.js";
import { type Flown, flyMission } from "./flown.js";
import { isEarthbound } from "./mavlink.js";
import { isMission, type Mission } from "./mission.js";
import { type Ground, groundOf } from "./site.js";

/** A mission is never corrected: that is for the ground station that drew it. */
export type MissionResult = Result<never>;

function missionOf(source: unknown): Mission {
  if (isMission(source)) return source;
  try {
    if (typeof source === "string") return readMission(source);
    throw new InputError(
      `a mission is a file's text, or comes from readMission or toMission, but this is ${show(source)}.`,
    );
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const { value = "unreadable", limit = "a mission file" } = error instanceof Refusal ? error.finding : {};
    throw new Refusal(finding("bad_mission", null, value, limit, error.message));
  }
}

const namesOf = (vehicles: readonly Vehicle[]): string => vehicles.map(({ name }) => name).join(", ");

/** The vehicle in the limits counts before the file's. A file for some other kind is flown as a multirotor, for its track. */
function vehiclesFor(mission: Mission, name: VehicleName | undefined, { violations, warnings }: Findings): Vehicle[] {
  const candidates = candidatesFor(mission);
  if (isEarthbound(mission.vehicle)) {
    const message = "It is for a rover, a boat or a submarine. Only its track is checked.";
    violations.add(finding("not_an_aircraft", null, mission.vehicle, "an aircraft", message));
  } else if (name === undefined && candidates.length === 0) {
    const kind = `firmwareType ${mission.firmware} and vehicleType ${mission.vehicle}`;
    const message = `How a vehicle of ${kind} flies is not known. Name another with ${option("vehicle")}.`;
    violations.add(finding("unknown_vehicle", null, kind, "a known vehicle", message));
  } else if (name !== undefined && !candidates.includes(vehicleNamed(name))) {
    const message = `The file is for ${namesOf(candidates) || "another vehicle"}, but is checked for ${name}.`;
    warnings.add(finding("other_vehicle", null, name, null, message));
  }
  return name === undefined && candidates.length > 0 ? candidates : [vehicleNamed(name ?? "arducopter")];
}

const keyOf = ({ code, index }: Violation): string => `${code} ${index}`;

/** A verdict stands if every vehicle gives it. The findings are the first vehicle's, and one reason from each of the others. */
function agree(flights: readonly Flown[]): Assessment {
  const [{ ok, verdict, violations, warnings }] = flights;
  const byVerdict = groupBy(flights, (flown) => flown.verdict);
  const isAgreed = byVerdict.size === 1;
  const listed = new Set(isAgreed ? violations.map(keyOf) : []);
  const reasons = flights.flatMap((flown) => {
    const reason = flown.violations.find((found) => found.verdict === flown.verdict);
    return reason && !listed.has(keyOf(reason)) ? { vehicle: flown.vehicle, reason } : [];
  });
  const others = [...groupBy(reasons, ({ reason }) => `${keyOf(reason)} ${reason.message}`).values()].map((same) => {
    const { reason } = same[0];
    const message = `On ${namesOf(same.map(({ vehicle }) => vehicle))}: ${reason.message}`;
    return { ...reason, message, verdict: isAgreed ? reason.verdict : ("unchecked" as const) };
  });
  if (isAgreed) return { ok, verdict, violations: [...violations, ...others], warnings };
  const split = [...byVerdict].map(([found, same]) => `${found} on ${namesOf(same.map(({ vehicle }) => vehicle))}`);
  const message = `It is ${split.join("; ")}. Name the vehicle with ${option("vehicle")}.`;
  const unknown = finding("unknown_vehicle", null, "not named", "a vehicle", message);
  return { ok: false, verdict: "unchecked", violations: [{ ...unknown, verdict: "unchecked" }, ...others], warnings };
}

const patternsOf = ({ mission, projection }: Ground): Scene["patterns"] =>
  mission.items.flatMap((item) =>
    "pattern" in item && item.outline.length > 0
      ? [{ index: item.index, corners: item.outline.map((corner) => projection.toPoint(corner)) }]
      : [],
  );

export function reviewMission(source: unknown, givenTelemetry?: unknown, givenLimits?: unknown): Review<never> {
  return reviewOrRefuse<never>(() => {
    const mission = missionOf(source);
    const telemetry = readSomeTelemetry(givenTelemetry ?? {});
    const limits = readLimits(givenLimits);
    const findings = new Findings();
    const vehicles = vehiclesFor(mission, limits.vehicle, findings);
    const ground = groundOf(mission, telemetry, limits, findings);
    const zones = [...mission.zones, ...limits.zones].filter(
      (zone) => ground.homeIsKnown || "polygon" in zone || zone.center !== "home",
    );
    const { fences, faults } = buildFences(zones, ground.projection);
    for (const found of [...faults, ...mission.doubts]) findings.violations.add(found);
    if (mission.items.length === 0) {
      const hint = mission.zones.length > 0 ? " It holds only a fence." : "";
      findings.violations.add(finding("empty", null, 0, 1, `The mission has no items.${hint}`));
    }
    // Ground stations take a text file's first row for home, whatever it holds.
    const items = mission.items.slice(Number(mission.doubts.some(({ code }) => code === "unknown_home")));
    const airspace = new Airspace(limits, fences, ground.homeIsKnown);
    const setting = { ground, items, telemetry, airspace, findings };
    const flights = vehicles.map((vehicle, rank) => flyMission(vehicle, setting, rank > 0));
    const scene = (): Scene => {
      const worst = flights.find(({ ok }) => !ok) ?? flights[0];
      const { legs, bounds, vehicle } = worst === flights[0] ? worst : flyMission(worst.vehicle, setting);
      const [projection, rally] = [ground.projection, ground.rally.flat()];
      const patterns = patternsOf(ground);
      return { airspace, projection, legs, bounds, vehicle: vehicle.name, rally, patterns, unit: "item" };
    };
    const names = vehicles.map(({ name }) => name);
    return { result: { ...agree(flights), corrected: null, summary: flights[0].summary, vehicles: names }, scene };
  });
}

/** Checks a mission, or the text of its file. It never throws: bad input is an "unchecked" verdict. */
export function validateMission(
  mission: Mission | string,
  telemetry?: Partial<Telemetry>,
  limits?: Limits,
): MissionResult {
  return reviewMission(mission, telemetry, limits).result;
}
