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

type Range = readonly [min: number, max: number, usual?: number];

const RANGES: Record<string, Range> = {
  max_alt_m: [0.1, 1e9, 120],
  min_alt_m: [0.1, 1e9, 2],
  max_speed_mps: [MIN_SPEED, 1e9, 15],
  geofence_radius_m: [0.1, LARGEST, 500],
  margin_m: [0, 1e9, 0],
  min_battery_pct: [0, 100, 25],
  critical_battery_pct: [0, 100, 5],
  battery_pct: [0, 100],
  return_alt_m: [0, 1e9],
  loiter_radius_m: [0, 1e9],
};

const ENERGY_RANGES: Record<keyof EnergyModel, Range> = {
  pct_per_min: [0.001, 100, 4],
  pct_per_km: [0, 1000, 1],
  pct_per_100m_climb: [0, 100, 1],
  cruise_mps: [MIN_SPEED, 1000, DEFAULT_CRUISE],
  climb_mps: [MIN_SPEED, 1000, 2.5],
  descent_mps: [MIN_SPEED, 1000, 1.5],
};

/** Only a missing field takes the default: JSON writes a NaN as null. */
function optional<Result>(field: Field, read: (field: Field) => Result, usual: Result): Result {
  return field.value === undefined ? usual : read(field);
}

function numbers(parent: Field, ranges: Record<string, Range>): object {
  return Object.fromEntries(
    Object.entries(ranges).map(([key, [min, max, usual]]) => [
      key,
      optional(parent.member(key), (field) => field.number(min, max), usual),
    ]),
  );
}

export function readLimits(value: unknown = {}): FullLimits {
  const root = new Field(value, "limits", "bad_limits");
  root.only([
    ...Object.keys(RANGES),
    "vehicle",
    "zones",
    "rally",
    "energy",
    "max_actions",
    "allow_hover",
    "allow_failsafe_breach",
  ]);
  const energy = optional(root.member("energy"), (field) => field, new Field({}, "", "bad_limits"));
  const limits = {
    ...numbers(root, RANGES),
    energy: numbers(energy.only(Object.keys(ENERGY_RANGES)), ENERGY_RANGES),
    zones: optional<readonly Zone[]>(root.member("zones"), (field) => field.list(0, MAX_ZONES).map(readZone), []),
    rally: optional<readonly RallyPoint[]>(
      root.member("rally"),
      (field) => field.list(0, MAX_ZONES).map(readRallyPoint),
      [],
    ),
    max_actions: optional(root.member("max_actions"), (field) => field.whole(1, MAX_ACTIONS), 6),
    allow_hover: optional(root.member("allow_hover"), (field) => field.boolean(), false),
    allow_failsafe_breach: optional(root.member("allow_failsafe_breach"), (field) => field.boolean(), false),
    vehicle: optional(root.member("vehicle"), (field) => field.oneOf(VEHICLES), undefined),
  } as FullLimits;
  if (limits.min_alt_m > limits.max_alt_m) root.member("max_alt_m").refuse(`at least min_alt_m (${limits.min_alt_m})`);
  if (limits.margin_m >= limits.geofence_radius_m) {
    root.member("margin_m").refuse(`less than geofence_radius_m (${limits.geofence_radius_m})`);
  }
  limits.critical_battery_pct = Math.min(limits.critical_battery_pct, limits.min_battery_pct);
  if (energy.member("cruise_mps").given) limits.own_speed_mps = limits.energy.cruise_mps;
  limits.energy.cruise_mps = Math.min(limits.energy.cruise_mps, limits.max_speed_mps);
  return limits;
}
