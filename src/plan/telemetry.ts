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

const neededWith = (key: Key): Key[] =>
  POSITION_KEYS.includes(key) ? [...POSITION_KEYS, ...HOME_KEYS] : HOME_KEYS.includes(key) ? HOME_KEYS : [key];

/** A mission needs no telemetry. But half a position is a mistake, and a position needs its home. */
export function readSomeTelemetry(value: unknown, needed: Key[] = []): Partial<Telemetry> {
  const root = new Field(value, "telemetry", "bad_telemetry").only(KEYS);
  const given = KEYS.filter((key) => root.member(key).value !== undefined);
  const wanted = new Set([...needed, ...given.flatMap(neededWith)]);
  const read = (key: Key) =>
    key === "airborne" ? root.member(key).boolean() : root.member(key).number(RANGES[key][0], RANGES[key][1]);
  return Object.fromEntries([...wanted].map((key) => [key, read(key)]));
}

export const readTelemetry = (value: unknown): Telemetry =>
  readSomeTelemetry(value, [...POSITION_KEYS, ...HOME_KEYS, "battery_pct"]) as Telemetry;
