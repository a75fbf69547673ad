// Two sides of a state, such as a query and a passage, as figures of how alike they are. A model reads each as a field.
import { getOrCreate } from "../base/collections.js";
import { timeOf } from "../data/dates.js";
import type { FieldValue } from "../schema/state.js";
import { cleanText } from "./clean-text.js";
import { Comparer, type Likeness, type Profile, type Rarities } from "./similarity.js";
import { splitWords } from "./text-features.js";

export const COMPARED_AS = ["text", "number", "date"] as const;

export interface Comparison {
  /** Codes, categories and lists are compared as texts. */
  kind: (typeof COMPARED_AS)[number];
  /** The columns of each side. Several are read as one text. */
  left: string[];
  right: string[];
}

const TEXT_FIGURES = [
  ...["words", "grams", "covers", "covered"],
  ...["codes", "left_codes", "right_codes", "longest_code", "left_words", "right_words"],
];
const NUMBER_FIGURES = ["equal", "distance", "difference"];

const DAY_MS = 86_400_000;
const GRAM_LENGTH = 3;
/** Each code is looked for in the other text, so both are bounded. */
const MAX_CODES = 64;
const MAX_CHARACTERS = 20_000;
const WORDS_SHOWN = 5;

export const comparisonName = ({ left, right }: Comparison): string => `${left.join(" + ")} ~ ${right.join(" + ")}`;

export const figureNames = (comparison: Comparison): string[] =>
  (comparison.kind === "text" ? TEXT_FIGURES : NUMBER_FIGURES).map((name) => `${comparisonName(comparison)}:${name}`);

export const comparedColumns = (comparisons: readonly Comparison[] = []): string[] => [
  ...new Set(comparisons.flatMap(({ left, right }) => [...left, ...right])),
];

/** A text's words, without its punctuation. */
export const comparedWords = (text: string): string[] =>
  splitWords(cleanText(text.slice(0, MAX_CHARACTERS))).filter((word) => word.length > 1 || /[\p{L}\p{N}]/u.test(word));

/** What stands between spaces and has a digit, such as a model number, as DVD-2930 and dvd2930 both spell it. */
const codesOf = (text: string): string[] =>
  (text.slice(0, MAX_CHARACTERS).match(/(?<![^\s,;])[^\s,;\d]*\d[^\s,;]*/g) ?? [])
    .slice(0, MAX_CODES)
    .map((code) => comparedWords(code.replace(/\.0+$/, "")).join(""));

interface Side {
  text: string;
  words: string[];
  /** The words with nothing between them. */
  joined: string;
  codes: Set<string>;
  profile: Profile;
}

/** Takes the values of a state's compared columns, and then gives their figures. */
export class Comparisons {
  /** Those that the present state has given. */
  readonly values = new Map<string, FieldValue>();
  readonly columns: ReadonlySet<string>;
  readonly #names: string[][];
  readonly #comparer: Comparer;
  readonly #likeness: Likeness = { words: 0, grams: 0, covers: 0, covered: 0 };
  /** The last text of each side. One query meets many passages, and one column several others. */
  readonly #sides = new Map<string, Side>();

  constructor(
    readonly all: readonly Comparison[],
    rarities: Rarities,
  ) {
    this.columns = new Set(comparedColumns(all));
    this.#names = all.map(figureNames);
    this.#comparer = new Comparer(rarities, GRAM_LENGTH);
  }

  textOf(columns: readonly string[]): string {
    return columns.flatMap((column) => this.values.get(column) ?? []).join("\n");
  }

  #side(columns: readonly string[]): Side {
    const [key, text] = [columns.join("\n"), this.textOf(columns)];
    if (this.#sides.get(key)?.text !== text) this.#sides.delete(key);
    return getOrCreate(this.#sides, key, () => {
      const parts = columns.length > 1 ? columns.map((column) => this.#side([column])) : undefined;
      const words = parts?.flatMap((part) => part.words) ?? comparedWords(text);
      const codes = new Set(parts?.flatMap((part) => [...part.codes]) ?? codesOf(text));
      return { text, words, joined: words.join(""), codes, profile: this.#comparer.read(words) };
    });
  }

  #textFigures(left: Side, right: Side): number[] {
    if (left.words.length === 0 || right.words.length === 0) return [];
    const { words, grams, covers, covered } = this.#comparer.hold(left.profile).compare(right.profile, this.#likeness);
    let [shared, longest] = [0, 0];
    for (const code of left.codes) {
      if (right.codes.has(code)) shared++;
      if (code.length > longest && right.joined.includes(code)) longest = code.length;
    }
    for (const code of right.codes) if (code.length > longest && left.joined.includes(code)) longest = code.length;
    // Rounded, so that equal texts have exactly 1.
    const shares = [words, grams, covers, covered].map((share) => Math.round(share * 1e4) / 1e4);
    const codes = [shared, left.codes.size - shared, right.codes.size - shared, longest];
    return [...shares, ...codes, left.words.length, right.words.length];
  }

  /** None where a side is a gap. */
  #figures({ kind, left, right }: Comparison): number[] {
    if (kind === "text") return this.#textFigures(this.#side(left), this.#side(right));
    const [first, second] = [left, right].map(([column]) => {
      const value = this.values.get(column);
      return kind === "date" && value !== undefined ? (timeOf(value) as number) / DAY_MS : value;
    });
    if (typeof first !== "number" || typeof second !== "number") return [];
    // Halving first keeps the differences of huge values finite.
    const half = first / 2 - second / 2;
    const size = kind === "date" ? 0.5 : Math.max(Math.abs(first), Math.abs(second)) / 2;
    return [Number(half === 0), Math.abs(half) / size || 0, Number.isFinite(2 * half) ? 2 * half : half];
  }

  forEachFigure(visit: (name: string, value: number) => void): void {
    for (const [index, comparison] of this.all.entries())
      for (const [figure, value] of this.#figures(comparison).entries()) visit(this.#names[index][figure], value);
  }

  /** The rarest words that both sides have, and that only one has, as they were written. Of numbers and dates, their values. */
  describe({ kind, left, right }: Comparison): { agreed: string[]; differed: string[] } {
    const texts = [left, right].map((columns) => this.textOf(columns).slice(0, MAX_CHARACTERS));
    if (kind !== "text")
      return texts[0] === texts[1] ? { agreed: [texts[0]], differed: [] } : { agreed: [], differed: texts };
    const words = texts.flatMap((text) => text.match(/[\p{L}\p{N}]([^\s,;]*[\p{L}\p{N}\p{M}])?/gu) ?? []);
    const written = new Map(words.toReversed().map((word) => [comparedWords(word).join(""), word]));
    // One side may write as one word what the other parts.
    const runs = [left, right].map((columns) => {
      const own = this.#side(columns).words;
      return new Set(own.flatMap((_, at) => [1, 2, 3, 4].map((length) => own.slice(at, at + length).join(""))));
    });
    const rarest = [...written].sort(([one], [other]) => this.#comparer.rarityOf(other) - this.#comparer.rarityOf(one));
    const shown = (isShared: boolean): string[] =>
      rarest
        .flatMap(([key, word]) => (runs.every((own) => own.has(key)) === isShared ? word : []))
        .slice(0, WORDS_SHOWN);
    return { agreed: shown(true), differed: shown(false) };
  }
}
