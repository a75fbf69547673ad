import { Field, LARGEST } from "./field.js";
import { MAX_ZONES, type RallyPoint, readRallyPoint, readZone, type Zone } from "./zones.js";

/** What flying costs, in percent of a full battery, and how fast it goes. */
export interface EnergyModel {
  /** For all the time in the air. */
  pct_per_min: number;
  /** On top of that, for the distance over the ground. */
  pct_per_km: number;
  /** On top of that, for the height gained. */
  pct_per_100m_climb: number;
  /** The speed until one is set. */
  cruise_mps: number;
  climb_mps: number;
  descent_mps: number;
}

/** The vehicles that can fly a command plan. */
export const MULTIROTORS = ["arducopter", "px4-multicopter"] as const;

export const VEHICLES = [...MULTIROTORS, "arduplane", "quadplane", "px4-plane", "px4-vtol"] as const;

export type VehicleName = (typeof VEHICLES)[number];

export interface Limits {
  /** What will fly it. Without this a mission must be safe on every vehicle that its file could be for. */
  vehicle?: VehicleName;
  max_alt_m?: number;
  min_alt_m?: number;
  max_speed_mps?: number;
  geofence_radius_m?: number;
  /** Room to keep from the radius and from every zone. */
  margin_m?: number;
  zones?: readonly Zone[];
  /** Those that the vehicle holds, as a mission lists them. */
  rally?: readonly RallyPoint[];
  /** The reserve: what must be left after flying home and landing, from any point of the flight. */
  min_battery_pct?: number;
  /** A drone that is already short may return if this much would be left. Otherwise it lands where it is. */
  critical_battery_pct?: number;
  /** The charge at the start. Where telemetry has one too, the lower counts. */
  battery_pct?: number;
  energy?: Partial<EnergyModel>;
  /** The height to which the vehicle climbs before it returns. */
  return_alt_m?: number;
  /** The radius that the vehicle takes where a mission's circle gives none. */
  loiter_radius_m?: number;
  max_actions?: number;
  /** Lets a flight end in the air, for an operator or a program that takes over. */
  allow_hover?: boolean;
  /** Lets a flight go where a failsafe's straight return would breach a zone. */
  allow_failsafe_breach?: boolean;
}

type Unset = "vehicle" | "battery_pct" | "return_alt_m" | "loiter_radius_m";

export type FullLimits = Required<Omit<Limits, Unset | "energy">> &
  Pick<Limits, Unset> & {
    energy: EnergyModel;
    /** `cruise_mps` as it was given. A plan is held to the speed limit, but a mission is flown at the vehicle's own speed. */
    own_speed_mps?: number;
  };

export const MIN_SPEED = 0.1;
export const DEFAULT_CRUISE = 5;
const MAX_ACTIONS = 10_000;

/** How a field is read, and its default. */
type Rule = readonly [read: (field: Field) => unknown, usual?: unknown];

const number = (min: number, max: number, usual?: number): Rule => [(field) => field.number(min, max), usual];
const list = (read: (item: Field) => unknown): Rule => [(field) => field.list(0, MAX_ZONES).map(read), []];
const SWITCH: Rule = [(field) => field.boolean(), false];

/** Only a missing field takes the default: JSON writes a NaN as null. */
function readAll(parent: Field, rules: Record<string, Rule>): object {
  parent.only(Object.keys(rules));
  const entries = Object.entries(rules).map(([key, [read, usual]]) => {
    const field = parent.member(key);
    return [key, field.value === undefined ? usual : read(field)];
  });
  return Object.fromEntries(entries);
}

const ENERGY: Record<keyof EnergyModel, Rule> = {
  pct_per_min: number(0.001, 100, 4),
  pct_per_km: number(0, 1000, 1),
  pct_per_100m_climb: number(0, 100, 1),
  cruise_mps: number(MIN_SPEED, 1000, DEFAULT_CRUISE),
  climb_mps: number(MIN_SPEED, 1000, 2.5),
  descent_mps: number(MIN_SPEED, 1000, 1.5),
};

const LIMITS: Record<keyof Limits, Rule> = {
  max_alt_m: number(0.1, 1e9, 120),
  min_alt_m: number(0.1, 1e9, 2),
  max_speed_mps: number(MIN_SPEED, 1e9, 15),
  geofence_radius_m: number(0.1, LARGEST, 500),
  margin_m: number(0, 1e9, 0),
  min_battery_pct: number(0, 100, 25),
  critical_battery_pct: number(0, 100, 5),
  battery_pct: number(0, 100),
  return_alt_m: number(0, 1e9),
  loiter_radius_m: number(0, 1e9),
  vehicle: [(field) => field.among(VEHICLES)],
  zones: list(readZone),
  rally: list(readRallyPoint),
  energy: [(field) => readAll(field, ENERGY), readAll(new Field({}, "", "bad_limits"), ENERGY)],
  max_actions: [(field) => field.whole(1, MAX_ACTIONS), 6],
  allow_hover: SWITCH,
  allow_failsafe_breach: SWITCH,
};

export function readLimits(value: unknown = {}): FullLimits {
  const root = new Field(value, "limits", "bad_limits");
  const limits = readAll(root, LIMITS) as FullLimits;
  const { min_alt_m, geofence_radius_m, energy } = limits;
  if (min_alt_m > limits.max_alt_m) root.member("max_alt_m").refuse(`at least min_alt_m (${min_alt_m})`);
  if (limits.margin_m >= geofence_radius_m)
    root.member("margin_m").refuse(`less than geofence_radius_m (${geofence_radius_m})`);
  limits.critical_battery_pct = Math.min(limits.critical_battery_pct, limits.min_battery_pct);
  if (root.member("energy").optional()?.member("cruise_mps").given) limits.own_speed_mps = energy.cruise_mps;
  return { ...limits, energy: { ...energy, cruise_mps: Math.min(energy.cruise_mps, limits.max_speed_mps) } };
}
