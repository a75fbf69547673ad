// Works out from an input's values how they are written.
import { ranked } from "../base/collections.js";
import { nameKey } from "../base/names.js";
import { tally } from "../base/statistics.js";
import type { ColumnProfile } from "../data/profile.js";
import { type InputKind, isGap } from "../schema/state.js";
import { isNaValue, truthOf } from "./labels.js";
import type { ValueFormat } from "./values.js";

/** Yes and no may have a few other values beside them, such as "unknown". */
const MAX_OTHERS = 3;
const USUAL_GAPS = ["n/a", "#n/a", "nan", "null"];

function countAll<Key>(maps: readonly ReadonlyMap<Key, number>[]): Map<Key, number> {
  const counts = new Map<Key, number>();
  for (const map of maps) for (const [key, count] of map) tally(counts, key, count);
  return counts;
}

/** `spellings` are a column's different values, the commonest first. */
function truthWords(spellings: readonly string[], hasBlanks: boolean): [string, string] | undefined {
  const [no, yes] = [false, true].map((truth) => spellings.filter((text) => truthOf(nameKey(text)) === truth));
  // Two letters that could mean the same, such as x and y, are more likely codes.
  const areCodes = [no, yes].some((words) => new Set(words.map(nameKey).filter((key) => /^[a-z]$/.test(key))).size > 1);
  const others = spellings.length - no.length - yes.length;
  if (areCodes || yes.length === 0 || others > MAX_OTHERS) return undefined;
  if (no.length > 0) return [no[0], yes[0]];
  // A column of ticks leaves the other cells empty.
  return others === 0 && hasBlanks ? ["", yes[0]] : undefined;
}

/** `na` lists the gaps, where the user has. A spelling that the files leave open, or differ in, stays absent. */
export function inferFormat(
  name: string,
  kind: InputKind,
  profiles: readonly ColumnProfile[],
  na?: readonly string[],
): ValueFormat {
  const format: ValueFormat = { name, kind, ...(na && { gaps: [na].flat().map((text) => nameKey(String(text))) }) };
  const written = ranked(countAll(profiles.map(({ spellings }) => spellings)));
  const values = written.filter((text) => !isGap(text));
  const hasBlanks = profiles.some(({ blanks }) => blanks > 0);
  if (kind === "category") {
    const hasNa = written.some((text) => nameKey(text) === "na");
    if (!na && hasNa && isNaValue(written, hasBlanks))
      format.gaps = [...new Set([...USUAL_GAPS, ...written.filter(isGap).map(nameKey)])].filter((key) => key !== "na");
    format.truth = truthWords(values, hasBlanks);
  } else if (kind === "number") {
    format.unit = profiles.flatMap(({ units }) => [...units])[0] ?? "";
    if (values.every((text) => text === "0" || text === "1")) format.truth = ["0", "1"];
  } else if (kind === "date") {
    format.has_time = profiles.some(({ times }) => times > 0);
    format.offsets = ranked(countAll(profiles.map(({ offsets }) => offsets)));
  }
  return format;
}
