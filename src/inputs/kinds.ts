import { nameKey } from "../base/names.js";
import { sum, tally } from "../base/statistics.js";
import type { ColumnProfile } from "../data/profile.js";
import { type InputKind, splitPieces } from "../schema/state.js";

const MAX_CATEGORIES = 256;
const MAX_COUNTED = 100_000;

/** Counts a column's strings, to tell free text from categories. */
export class StringCounts {
  readonly counts = new Map<string, number>();
  /** The first spelling of the first few. */
  readonly written = new Map<string, string>();
  total = 0;
  #words = 0;
  #characters = 0;

  add(value: string): void {
    // Past the cap it is text for certain, unless it is declared a category, and then the early values will do.
    const key = nameKey(value);
    if (this.counts.size < MAX_COUNTED && tally(this.counts, key) === 1 && this.counts.size <= MAX_CATEGORIES)
      this.written.set(key, value);
    this.total++;
    this.#characters += value.length;
    this.#words += value.includes(" ") ? splitPieces(value.slice(0, 200)).length : 1;
  }

  /** Whether no further value could make it anything but text. */
  get isSurelyText(): boolean {
    return this.counts.size > MAX_CATEGORIES;
  }

  get isText(): boolean {
    const { counts, total } = this;
    const readsLikeText = this.#words >= 2.5 * total || this.#characters >= 20 * total;
    return this.isSurelyText || (readsLikeText && counts.size > Math.min(12, total / 4));
  }
}

/** A name's words, whether it is written `created_at`, `createdAt` or `Created at`. */
export const wordsOfName = (name: string): string => nameKey(name.replace(/(?<=\p{Ll})(?=\p{Lu})|[_.:-]+/gu, " "));

const DATE_NAME = /\b(date|datum|fecha|day|created|updated|opened|closed|timestamp)\b|\b(at|on)$/;

/** A column is numbers or dates if most of its cells are, over all the files that have it, and lists if any is. */
export function numberOrDate(name: string, profiles: readonly ColumnProfile[]): InputKind | undefined {
  const total = (count: (profile: ColumnProfile) => number): number => sum(profiles.map(count));
  const values = total(({ values, fillers }) => values - fillers);
  const numbers = total((profile) => profile.numbers);
  if (total(({ lists }) => lists) > 0) return "list";
  const serials = DATE_NAME.test(wordsOfName(name)) && total((profile) => profile.serials) === numbers ? numbers : 0;
  if (total(({ dates }) => dates) + serials > 0.8 * values) return "date";
  const oneUnit = new Set(profiles.flatMap(({ units }) => [...units])).size <= 1;
  return numbers > values / 2 && oneUnit && total(({ zeroLed }) => zeroLed) <= 0.02 * numbers ? "number" : undefined;
}
