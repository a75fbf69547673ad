import { Field } from "./field.js";

export interface Telemetry {
  lat: number;
  lon: number;
  /** Above home. */
  alt_m: number;
  home_lat: number;
  home_lon: number;
  battery_pct: number;
  airborne: boolean;
  /** Home's height above sea level, for missions that count from there. */
  home_amsl_m?: number;
}

const RANGES = {
  lat: [-90, 90],
  lon: [-180, 180],
  alt_m: [-1e5, 1e5],
  home_lat: [-90, 90],
  home_lon: [-180, 180],
  battery_pct: [0, 100],
  home_amsl_m: [-1e5, 1e5],
} as const;

type Key = keyof Telemetry;

const HOME_KEYS: Key[] = ["home_lat", "home_lon"];
const POSITION_KEYS: Key[] = ["lat", "lon", "alt_m", "airborne"];
const KEYS: Key[] = [...POSITION_KEYS, ...HOME_KEYS, "battery_pct", "home_amsl_m"];

/** A mission needs no telemetry. But half a position is a mistake, and a position needs its home. */
export function readSomeTelemetry(value: unknown, needed: Key[] = []): Partial<Telemetry> {
  const root = new Field(value, "telemetry", "bad_telemetry").only(KEYS);
  const given = KEYS.filter((key) => root.member(key).value !== undefined);
  const wanted = new Set([
    ...needed,
    ...given.flatMap((key) => {
      if (POSITION_KEYS.includes(key)) return [...POSITION_KEYS, ...HOME_KEYS];
      return HOME_KEYS.includes(key) ? HOME_KEYS : [key];
    }),
  ]);
  return Object.fromEntries(
    [...wanted].map((key) => {
      const field = root.member(key);
      return [key, key === "airborne" ? field.boolean() : field.number(RANGES[key][0], RANGES[key][1])];
    }),
  );
}

export const readTelemetry = (value: unknown): Telemetry =>
  readSomeTelemetry(value, [...POSITION_KEYS, ...HOME_KEYS, "battery_pct"]) as Telemetry;
