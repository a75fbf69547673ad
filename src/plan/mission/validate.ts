import { getOrCreate } from "../../base/collections.js";
import { InputError, show } from "../../base/errors.js";
import { Airspace } from "../airspace.js";
import { Checker } from "../checker.js";
import { type FlightSummary, summarize } from "../energy.js";
import { Refusal } from "../field.js";
import { Findings, finding, metres, rounded } from "../findings.js";
import { type FullLimits, type Limits, readLimits } from "../limits.js";
import { atHeight, Flight, type FlightState, type Leg, startState } from "../path.js";
import { type Result, type Review, reviewOrRefuse, type Scene } from "../review.js";
import { readSomeTelemetry, type Telemetry } from "../telemetry.js";
import { buildFences } from "../zones.js";
import { checkCurves } from "./curves.js";
import { readMission } from "./files.js";
import { isEarthbound } from "./mavlink.js";
import { isMission, type Mission } from "./mission.js";
import { Pilot } from "./pilot.js";
import { sequenceOf } from "./sequence.js";
import { Site } from "./site.js";

/** A mission is never corrected: that is for the ground station that drew it. */
export type MissionResult = Result<never>;

/** The higher of the two autopilots' defaults, which is PX4's. */
const USUAL_RETURN_HEIGHT = 60;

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

function startOf(site: Site, telemetry: Partial<Telemetry>, limits: FullLimits): FlightState {
  const { lat, lon = 0, alt_m = 0, airborne } = telemetry;
  return startState(
    limits,
    lat === undefined ? undefined : atHeight(site.projection.toPoint([lat, lon]), alt_m),
    airborne,
  );
}

/** Tells whether a leg is new. A loop flies the same ones again and again, and they need judging only once. */
function novelty(): (leg: Leg) => boolean {
  const seen = new Map<number, Leg[]>();
  const keys = ["east", "north", "up"] as const;
  return (leg) => {
    const earlier = getOrCreate(seen, leg.index, () => []);
    const repeats = earlier.some(
      (other) =>
        other.kind === leg.kind &&
        other.radius === leg.radius &&
        other.spread === leg.spread &&
        keys.every((key) => Object.is(other.from[key], leg.from[key]) && Object.is(other.to[key], leg.to[key])),
    );
    if (!repeats && earlier.push(leg) > 16) earlier.shift();
    return !repeats;
  };
}

/** What the file cannot tell, and the verdict therefore assumes. */
function addCaveats(pilot: Pilot, summary: FlightSummary, hasBattery: boolean): void {
  const { mission, findings } = pilot.site;
  const { legs, limits } = pilot.flight;
  const { warnings } = findings;
  if (!hasBattery && legs.length > 0) {
    const used = summary.battery_used_pct;
    const message = `The battery is unchecked. The flight takes about ${rounded(used)}% of it; give battery_pct to check it.`;
    warnings.add(finding("unknown_battery", null, used, null, message));
  }
  if (pilot.waits.length > 0) (hasBattery ? findings.violations : warnings).add(pilot.waits[0]);
  if (mission.speed_mps !== null && mission.speed_mps > limits.max_speed_mps) {
    const message = `The file assumes ${mission.speed_mps} m/s until a speed is set, over the limit of ${limits.max_speed_mps} m/s. Check the vehicle's own setting.`;
    warnings.add(finding("assumed_speed", null, mission.speed_mps, limits.max_speed_mps, message));
  }
  const returning = legs.find(({ kind }) => kind === "return");
  if (returning && limits.return_alt_m === undefined && limits.max_alt_m < USUAL_RETURN_HEIGHT) {
    const message = `The vehicle may climb over ${metres(limits.max_alt_m)} to return. Give its setting as return_alt_m in the limits.`;
    warnings.add(finding("return_height", returning.index, USUAL_RETURN_HEIGHT, limits.max_alt_m, message));
  }
  if (pilot.winged) {
    const message =
      "A wing cannot turn on the spot, but corners are checked as sharp. Set margin_m to its turning radius.";
    warnings.add(finding("winged", null, null, null, message));
  }
}

function flyMission(site: Site, flight: Flight): Pilot {
  const { mission, findings } = site;
  const pilot = new Pilot(flight, site);
  const { order, complete } = sequenceOf(mission.items, findings);
  for (const item of order) pilot.fly(item);
  if (mission.items.length === 0) {
    const hint = mission.zones.length > 0 ? " It holds only a fence." : "";
    findings.violations.add(finding("empty", null, 0, 1, `The mission has no items.${hint}`));
  } else if (isEarthbound(mission.vehicle)) {
    const message = "It is for a rover, a boat or a submarine. Only its track is checked.";
    findings.violations.add(finding("not_an_aircraft", null, mission.vehicle, "an aircraft", message));
  } else if (flight.airborne && complete && !pilot.lost && !pilot.stuck) {
    const message = "The mission ends in the air, with no landing or return.";
    findings.warnings.add(finding("no_landing", flight.index, "in the air", "on the ground", message));
  }
  return pilot;
}

const patternsOf = ({ mission, projection }: Site): Scene["patterns"] =>
  mission.items.flatMap((item) =>
    "pattern" in item && item.outline.length > 0
      ? [{ index: item.index, corners: item.outline.map((corner) => projection.toPoint(corner)) }]
      : [],
  );

export function reviewMission(source: unknown, givenTelemetry?: unknown, givenLimits?: unknown): Review<never> {
  return reviewOrRefuse<never>(() => {
    const mission = missionOf(source);
    const telemetry = readSomeTelemetry(givenTelemetry ?? {});
    const limits = readLimits(givenLimits, mission.speed_mps);
    const findings = new Findings();
    const site = new Site(mission, telemetry, findings);
    const start = startOf(site, telemetry, limits);
    const pilot = flyMission(site, new Flight(limits, start));
    const zones = [...mission.zones, ...limits.zones].filter(
      (zone) => site.homeIsKnown || "polygon" in zone || zone.center !== "home",
    );
    const { fences, faults } = buildFences(zones, site.projection);
    const airspace = new Airspace(limits, fences, site.homeIsKnown);
    const hasBattery = (telemetry.battery_pct ?? limits.battery_pct) !== undefined;
    const checker = new Checker(airspace, start, Math.min(telemetry.battery_pct ?? 100, limits.battery_pct ?? 100));
    findings.violations.add(...faults);
    if (site.homeIsKnown && mission.items.length > 0) findings.warnings.add(...checker.warnings);

    const { legs } = pilot.flight;
    const progress = checker.start();
    const isNew = novelty();
    const distinct: Leg[] = [];
    const clear: Leg[] = [];
    for (const leg of legs) {
      if (isNew(leg) || progress.recovering) {
        const breaches = checker.checkPlace(leg, progress);
        findings.violations.add(...breaches);
        distinct.push(leg);
        if (!breaches.some((breach) => breach.zone)) clear.push(leg);
      }
      (hasBattery ? findings.violations : findings.warnings).add(...checker.checkEnergy(leg, progress));
    }
    checkCurves(legs, pilot.curves, airspace, novelty(), findings);
    if (site.homeIsKnown) findings.warnings.add(...airspace.checkFailsafe(clear));
    const summary = summarize(legs, limits.energy);
    if (pilot.hasGaps) summary.highest_m = null;
    addCaveats(pilot, summary, hasBattery);
    return {
      result: { ...findings.judgement(), corrected: null, summary },
      scene: () => ({ airspace, legs: distinct, rally: pilot.rally, patterns: patternsOf(site), unit: "item" }),
    };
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
