// The JSON files of a pretrained encoder. A setting that changes its vectors is either followed or refused by name.
import { InputError, show } from "../base/errors.js";
import type { Field } from "../schema/field.js";

export const unsupported = (what: string): InputError =>
  new InputError(
    `${what}. skycmd runs BERT sentence encoders, such as english and multilingual, and BERT cross-encoders.`,
  );

export const memberOf = (field: Field | undefined, name: string): Field | undefined => field?.member(name).optional();

/** Each of the settings must be left out, be empty, or have the one value that skycmd follows. */
export function requireSettings(where: string, field: Field | undefined, usual: Record<string, unknown>): void {
  for (const [name, expected] of Object.entries(usual)) {
    const value = memberOf(field, name)?.value;
    if (value === undefined || value === expected || (typeof value === "object" && !Object.keys(value ?? {}).length))
      continue;
    throw unsupported(`its ${where} sets ${name} to ${show(value)}`);
  }
}
