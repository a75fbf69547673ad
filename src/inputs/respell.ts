import { entriesOf, isObject, type JsonObject } from "../schema/json.js";
import { asNumber, Unreadable } from "../schema/state.js";
import type { Inputs } from "./inputs.js";
import { readValue } from "./values.js";

/** For a model that reads a state as text: the state with `true` as `yes` and `4.250` as 4250, if training had them so. */
export function respell({ formats }: Pick<Inputs, "formats">, state: unknown): unknown {
  if (formats.length === 0 || !isObject(state)) return state;
  const walk = (object: JsonObject, prefix: string): Map<string, unknown> =>
    new Map(entriesOf(object).map(([key, value]) => [key, respellValue(prefix + key, value)]));
  const respellValue = (path: string, value: unknown): unknown => {
    if (value instanceof Unreadable) return value.text;
    if (isObject(value) && !(value instanceof Date))
      return path.split(".").length < 16 ? walk(value, `${path}.`) : value;
    const format = formats.find(({ name }) => name === path);
    if (!format || !["string", "number", "boolean"].includes(typeof value)) return value;
    const given = typeof value === "number" ? value : String(value);
    const reading = readValue(format, given);
    return reading === undefined || reading instanceof Unreadable || reading === given || reading === asNumber(given)
      ? value
      : reading;
  };
  return walk(state, "");
}
