/** A mistake in what the caller supplied. The message says what, where, and how to fix it. */
export class InputError extends Error {
  override name = "InputError";
}

/** There is more work waiting than is allowed. The same request may succeed later. */
export class BusyError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Puts a location (a file, a line, a question) in front of an input error. Other errors are bugs, and stay as they are. */
export function locate(location: string, error: unknown): unknown {
  if (error instanceof InputError) error.message = `${location}: ${error.message}`;
  return error;
}

export function at<Result>(location: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw locate(location, error);
  }
}

/** A value as an error message shows it: short, on one line, with control characters escaped. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 80 ? `${value.slice(0, 79)}…` : value);
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return "a list";
  if (typeof value === "function") return "a function";
  if (value === undefined) return "missing";
  return typeof value === "object" && value !== null && !(value instanceof Number) ? "an object" : String(value);
}

/** Names for a message, cut off where the list would bury the message. */
export function listNames(names: Iterable<string>, max = 24): string {
  const all = [...names];
  const shown = all.slice(0, max).map((name) => (/^[\p{L}\p{N}_.:-]{1,80}$/u.test(name) ? name : show(name)));
  return all.length > max ? `${shown.join(", ")} and ${all.length - max} more` : shown.join(", ");
}

export function wholeNumber(name: string, value: unknown, min: number, max = Number.MAX_SAFE_INTEGER): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw new InputError(`${name} must be a whole number ${range}, but is ${show(value)}.`);
}

export function fraction(name: string, value: unknown): number {
  if (typeof value === "number" && value >= 0 && value <= 1) return value;
  throw new InputError(`${name} must be a number from 0 to 1, but is ${show(value)}.`);
}
