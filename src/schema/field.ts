// Reading untrusted JSON strictly, with the path of whatever is wrong.
import { InputError, listNames, show } from "../base/errors.js";
import { entriesOf, isObject, type JsonObject, memberOf } from "./json.js";

export interface FieldFault {
  found: string | number;
  expected: string;
  /** A sentence with the path, less its full stop. */
  message: string;
}

const spell = (max: number): string => (max >= 1e9 ? max.toExponential(0).replace("+", "") : String(max));

/** A value, and the path by which a user would find it. A subclass gives its faults another kind of error. */
export class Field {
  constructor(
    readonly value: unknown,
    readonly path = "",
  ) {}

  protected child(value: unknown, path: string): this {
    return new (this.constructor as typeof Field)(value, path) as this;
  }

  protected error({ message }: FieldFault): Error {
    return new InputError(`${message}.`);
  }

  get given(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  refuse(expected: string): never {
    const { value, path } = this;
    const found =
      (typeof value === "number" && Number.isFinite(value)) || typeof value === "string" ? value : show(value);
    const shown = Array.isArray(value) ? `a list of ${value.length}` : show(value);
    throw this.error({ found, expected, message: `${path} must be ${expected}, but is ${shown}` });
  }

  object(): JsonObject {
    return isObject(this.value) ? this.value : this.refuse("an object");
  }

  member(key: string): this {
    return this.child(memberOf(this.object(), key), this.path ? `${this.path}.${key}` : key);
  }

  /** This field, unless it is missing or null. */
  optional(): this | undefined {
    return this.given ? this : undefined;
  }

  /** A misspelt field that was passed over would leave a limit at its default, or an order undone. */
  only(keys: readonly string[]): this {
    for (const [key] of entriesOf(this.object())) {
      if (keys.includes(key)) continue;
      const message = `${this.path} has an unknown field ${show(key)}. Its fields are ${listNames(keys)}`;
      // A Map may have keys that are no text.
      throw this.error({ found: typeof key === "string" ? key : show(key), expected: keys.join(", "), message });
    }
    return this;
  }

  list(min = 0, max = Number.POSITIVE_INFINITY): this[] {
    const { value } = this;
    if (!Array.isArray(value)) this.refuse("a list");
    if (value.length < min) this.refuse(`a list of ${min === max ? "" : "at least "}${min}`);
    if (value.length > max) this.refuse(`a list of ${min === max ? "" : "at most "}${max}`);
    return Array.from(value, (item, index) => this.child(item, `${this.path}[${index}]`));
  }

  number(min = -Number.MAX_VALUE, max = Number.MAX_VALUE): number {
    const { value } = this;
    if (typeof value === "number" && value >= min && value <= max) return value;
    return this.refuse(max === Number.MAX_VALUE ? "a finite number" : `a number from ${min} to ${spell(max)}`);
  }

  whole(min = 0, max = Number.MAX_SAFE_INTEGER): number {
    const { value } = this;
    if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
    const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${spell(max)}`;
    return this.refuse(`a whole number ${range}`);
  }

  among<Word extends string>(words: readonly Word[]): Word {
    return words.find((word) => word === this.value) ?? this.refuse(`one of ${words.join(", ")}`);
  }

  boolean(): boolean {
    return typeof this.value === "boolean" ? this.value : this.refuse("true or false");
  }

  text(): string {
    return typeof this.value === "string" ? this.value : this.refuse("a text");
  }

  texts(min?: number): string[] {
    return this.list(min).map((item) => item.text());
  }
}
