import type { Airspace } from "./airspace.js";
import type { FlightSummary } from "./energy.js";
import { Refusal } from "./field.js";
import { type Assessment, Findings } from "./findings.js";
import type { Point } from "./geometry/plane.js";
import type { Projection } from "./geometry/projection.js";
import type { VehicleName } from "./limits.js";
import type { Bound, Leg } from "./path.js";

export interface Result<Corrected> extends Assessment {
  corrected: Corrected | null;
  /** Of the corrected plan, or of the mission. */
  summary: FlightSummary | null;
  /** Those that a mission was checked for. The summary is the first one's. */
  vehicles?: VehicleName[];
}

/** What a map shows. */
export interface Scene {
  airspace: Airspace;
  projection: Projection;
  /** The one whose path this is. */
  vehicle?: VehicleName;
  bounds: readonly Bound[];
  /** As they were asked for. */
  legs: readonly Leg[];
  corrected?: readonly Leg[];
  rally: readonly Point[];
  /** The outlines of items with no stored path. */
  patterns: readonly { index: number; corners: readonly Point[] }[];
  /** What an index counts. */
  unit: "action" | "item";
}

export interface Review<Corrected> {
  result: Result<Corrected>;
  /** Missing where the input was refused. */
  scene?: () => Scene;
}

/** Bad input is a verdict and no exception: a loop that flies a drone must not stop for it. */
export function reviewOrRefuse<Corrected>(review: () => Review<Corrected>): Review<Corrected> {
  try {
    return review();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const findings = new Findings();
    findings.violations.add(error.finding);
    return { result: { ...findings.assessment(), corrected: null, summary: null } };
  }
}
