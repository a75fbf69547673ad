import { InputError, listNames, show } from "../base/errors.js";
import type { Family } from "./family.js";
import { s1 } from "./s1/family.js";
import { s2 } from "./s2/family.js";

export const FAMILIES: Readonly<Record<Family["name"], Family>> = { s2, s1 };

export function familyOf(arch: string): Family {
  const all = Object.values(FAMILIES);
  const family = all.find(({ architectures }) => architectures.includes(arch));
  if (family) return family;
  const names = listNames(all.flatMap(({ architectures }) => architectures));
  throw new InputError(`there is no architecture ${show(arch)}. Use one of: ${names}.`);
}
