import { InputError, listNames, show } from "../base/errors.js";
import type { Family } from "./family.js";
import { s2 } from "./s2/family.js";

/** s1 is loaded only by a run that trains one. */
export const loadFamily = async (name: Family["name"]): Promise<Family> =>
  name === "s1" ? (await import("./s1/family.js")).s1 : s2;

export async function familyOf(arch: string): Promise<Family> {
  if (s2.architectures.includes(arch)) return s2;
  const s1 = await loadFamily("s1");
  if (s1.architectures.includes(arch)) return s1;
  const names = listNames([...s2.architectures, ...s1.architectures]);
  throw new InputError(`there is no architecture ${show(arch)}. Use one of: ${names}.`);
}
