// Reading JSON strictly, with the place of whatever is wrong.
import { InputError, listNames, show } from "../base/errors.js";
import { entriesOf, isObject, type JsonObject, memberOf, parseJson } from "../schema/json.js";
import { type BadInputCode, type Finding, finding } from "./findings.js";
import type { LatLon } from "./geometry/projection.js";

/** The validators give this as a violation, and the readers throw it. */
export class Refusal extends InputError {
  constructor(readonly finding: Finding<BadInputCode>) {
    super(finding.message);
  }
}

/** No length, time or count may be larger, so that sums and squares of them stay finite. */
export const LARGEST = 1e12;

/** A value, and the path by which a user would find it. */
export class Field {
  constructor(
    readonly value: unknown,
    readonly path: string,
    readonly code: BadInputCode,
    readonly index: number | null = null,
  ) {}

  get given(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  refuse(expected: string, code = this.code): never {
    const { value, path } = this;
    const found =
      (typeof value === "number" && Number.isFinite(value)) || typeof value === "string" ? value : show(value);
    const shown = Array.isArray(value) ? `a list of ${value.length}` : show(value);
    throw new Refusal(finding(code, this.index, found, expected, `${path} must be ${expected}, but is ${shown}.`));
  }

  #object(): JsonObject {
    return isObject(this.value) ? this.value : this.refuse("an object");
  }

  member(key: string): Field {
    return new Field(memberOf(this.#object(), key), this.path ? `${this.path}.${key}` : key, this.code, this.index);
  }

  /** A misspelt field that was passed over would leave a limit at its default, or an order undone. */
  only(keys: readonly string[], code = this.code): this {
    for (const [key] of entriesOf(this.#object())) {
      if (keys.includes(key)) continue;
      const message = `${this.path} has an unknown field ${show(key)}. Its fields are ${listNames(keys)}.`;
      // A Map may have keys that are no text.
      throw new Refusal(finding(code, this.index, typeof key === "string" ? key : show(key), keys.join(", "), message));
    }
    return this;
  }

  list(min = 0, max = Number.POSITIVE_INFINITY): Field[] {
    const { value } = this;
    if (!Array.isArray(value)) this.refuse("a list");
    if (value.length < min) this.refuse(`a list of ${min === max ? "" : "at least "}${min}`);
    if (value.length > max) this.refuse(`a list of ${min === max ? "" : "at most "}${max}`);
    return Array.from(value, (item, index) => new Field(item, `${this.path}[${index}]`, this.code, this.index));
  }

  number(min = -Number.MAX_VALUE, max = Number.MAX_VALUE): number {
    const { value } = this;
    if (typeof value === "number" && value >= min && value <= max) return value;
    return this.refuse(max === Number.MAX_VALUE ? "a finite number" : `a number from ${min} to ${spell(max)}`);
  }

  whole(min: number, max: number): number {
    const { value } = this;
    if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
    return this.refuse(`a whole number from ${min} to ${spell(max)}`);
  }

  boolean(): boolean {
    return typeof this.value === "boolean" ? this.value : this.refuse("true or false");
  }

  text(): string {
    return typeof this.value === "string" ? this.value : this.refuse("a text");
  }

  latLon(): LatLon {
    const [lat, lon] = this.list(2, 3);
    return [lat.number(-90, 90), lon.number(-180, 180)];
  }
}

const spell = (max: number): string => (max >= 1e9 ? max.toExponential(0).replace("+", "") : String(max));

export function readJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // It is slower, but names the line.
    parseJson(text);
    throw error;
  }
}
