const membersOf = (value: object): Record<string, unknown> =>
  (value instanceof Map || value instanceof Set ? [...value] : value instanceof Date ? [+value] : value) as never;

/** The path at which two values first differ, in content or in class, or undefined if they do not. */
export function firstDifference(first: unknown, second: unknown, seen = new Set<unknown>()): string | undefined {
  if (Object.is(first, second)) return undefined;
  if (typeof first !== "object" || typeof second !== "object" || !first || !second) return "";
  // By name, since a clone may come from another realm.
  if ((first.constructor?.name ?? "Object") !== (second.constructor?.name ?? "Object")) return "";
  if (seen.has(first)) return undefined;
  seen.add(first);
  const [ours, theirs] = [membersOf(first), membersOf(second)];
  const [keys, theirKeys] = [Object.keys(ours), Object.keys(theirs)];
  for (const key of keys.length < theirKeys.length ? theirKeys : keys) {
    const path = firstDifference(ours[key], theirs[key], seen);
    if (path !== undefined) return `.${key}${path}`;
  }
  return undefined;
}

/** A copy of a world that is plain data. An instance of a class has none, as a copy would lose its methods. */
export function copyIfPlain(world: unknown): unknown {
  try {
    const copy = structuredClone(world);
    return firstDifference(world, copy) === undefined ? copy : undefined;
  } catch {
    return undefined;
  }
}
