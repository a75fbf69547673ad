// Parquet has no zones and no durations. Its writers keep them beside it, in Arrow's schema or in pandas' own.
import { type DataType, type Field, Type, tableFromIPC } from "@uwdata/flechette";
import type { FileMetaData, SchemaElement } from "hyparquet";
import { getOrCreate } from "../base/collections.js";
import { offsetOf } from "./dates.js";
import { clockText, SECONDS_A_DAY } from "./durations.js";

const instantType = (timezone: string) => ({ typeId: Type.Timestamp, timezone }) as DataType;

/** Each column's Arrow type, as far as the file tells it. */
export function arrowTypes({ key_value_metadata }: FileMetaData, elements: readonly SchemaElement[]) {
  const [arrow, pandas] = ["ARROW:schema", "pandas"].map((name) => key_value_metadata?.find(({ key }) => key === name));
  const types = new Map<string, DataType>();
  for (const { name, logical_type: logical, converted_type: converted } of elements) {
    if (logical?.type === "TIMESTAMP" ? logical.isAdjustedToUTC : converted?.startsWith("TIMESTAMP"))
      types.set(name, instantType("UTC"));
  }
  if (arrow?.value) {
    const { fields } = tableFromIPC(Uint8Array.from(atob(arrow.value), (byte) => byte.charCodeAt(0))).schema;
    for (const { name, type } of fields) types.set(name, type);
  } else if (pandas?.value) {
    for (const { field_name, metadata } of JSON.parse(pandas.value).columns)
      if (metadata?.timezone) types.set(field_name, instantType(metadata.timezone));
  }
  return types;
}

const zones = new Map<string, Intl.DateTimeFormat>();

/** As pandas writes it to a CSV file: what the zone's clock showed, with its offset. */
function zonedText(date: Date, timeZone: string): string {
  const makeFormat = () => new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  const named = /^UTC$|[+-]\d\d:\d\d$/.test(timeZone)
    ? timeZone
    : getOrCreate(zones, timeZone, makeFormat).format(date);
  const zone = /[+-]\d\d:\d\d/.exec(named)?.[0] ?? "+00:00";
  const clock = new Date(date.getTime() + 60_000 * (offsetOf(zone.padStart(22)) as number));
  return clock
    .toISOString()
    .replace("T", " ")
    .replace(/(\.000)?Z$/, zone);
}

/** A value with its instants and durations, however deep, as the texts that a CSV file would hold. */
export function withTimes(value: unknown, type: DataType | undefined): unknown {
  if (value === null || value === undefined || !type) return value;
  if (type.typeId === Type.Dictionary) return withTimes(value, type.dictionary);
  if (type.typeId === Type.Duration) return clockText(Number(value), 3 * type.unit);
  if (type.typeId === Type.Timestamp)
    return type.timezone && value instanceof Date && value.toJSON() ? zonedText(value, type.timezone) : value;
  if (!("children" in type) || typeof value !== "object") return value;
  const children: readonly Field[] = type.children;
  if (Array.isArray(value)) return value.map((item) => withTimes(item, children[0].type));
  const typeOf = (key: string): DataType | undefined =>
    type.typeId === Type.Map
      ? (children[0].type as typeof type).children.at(1)?.type
      : children.find(({ name }) => name === key)?.type;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withTimes(member, typeOf(key))]));
}

/** An interval is months, days and milliseconds. A month counts as 30 days, as in DuckDB. */
export function intervalText(bytes: Uint8Array): string {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const [months, days, milliseconds] = [0, 4, 8].map((offset) => view.getUint32(offset, true));
  return clockText((30 * months + days) * SECONDS_A_DAY * 1000 + milliseconds, 3);
}
