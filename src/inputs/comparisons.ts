// Two sides of a state, such as a query and a passage, as figures of how alike they are. A model reads each as a field.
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
  splitWords(cleanText(text)).filter((word) => word.length > 1 || /[\p{L}\p{N}]/u.test(word));

/** What stands between spaces and has a digit, such as a model number, as DVD-2930 and dvd2930 both spell it. */
function codesOf(text: string): string[] {
  const pieces = cleanText(text.slice(0, MAX_CHARACTERS)).match(/(?<![^\s,;])[^\s,;\d]*\d[^\s,;]*/g) ?? [];
  const codes = pieces
    .slice(0, MAX_CODES)
    .map((code) => code.toLowerCase().replace(/\.0{1,4}$|[^\p{L}\p{N}\p{M}]/gu, ""));
  return codes.filter((code, index) => codes.indexOf(code) === index);
}

interface Side {
  text: string;
  words: string[];
  /** The words with nothing between them. */
  joined: string;
  codes: string[];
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
  /** The last text of each column. One query meets many passages, and one column several others. */
  readonly #last = new Map<string, Side>();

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

  #read(text: string, words: string[], codes: string[]): Side {
    return { text, words, codes, joined: words.join(""), profile: this.#comparer.read(words) };
  }

  /** Nothing if it has no words. */
  #column(name: string): Side | undefined {
    const text = String(this.values.get(name) ?? "");
    if (text === "") return undefined;
    let side = this.#last.get(name);
    if (side?.text !== text) {
      side = this.#read(text, comparedWords(text), codesOf(text));
      this.#last.set(name, side);
    }
    return side.words.length > 0 ? side : undefined;
  }

  #side(columns: readonly string[]): Side | undefined {
    const parts = columns.map((name) => this.#column(name)).filter((part) => part !== undefined);
    if (parts.length < 2) return parts[0];
    const all = (key: "words" | "codes"): string[] => ([] as string[]).concat(...parts.map((part) => part[key]));
    return this.#read("", all("words"), [...new Set(all("codes"))]);
  }

  #textFigures(right: Side | undefined, left: Side | undefined): number[] {
    if (!left || !right) return [];
    const { words, grams, covers, covered } = this.#comparer.hold(left.profile).compare(right.profile, this.#likeness);
    let [shared, longest] = [0, 0];
    for (const code of left.codes) {
      if (right.codes.includes(code)) shared++;
      if (code.length > longest && right.joined.includes(code)) longest = code.length;
    }
    for (const code of right.codes) if (code.length > longest && left.joined.includes(code)) longest = code.length;
    // Rounded, so that equal texts have exactly 1.
    const figures = [words, grams, covers, covered].map((share) => Math.round(share * 1e4) / 1e4);
    figures.push(shared, left.codes.length - shared, right.codes.length - shared, longest);
    figures.push(left.words.length, right.words.length);
    return figures;
  }

  /** None where a side is a gap. */
  #figures({ kind, left, right }: Comparison): number[] {
    // The side that is read last is held already.
    if (kind === "text") return this.#textFigures(this.#side(right), this.#side(left));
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
    for (let index = 0; index < this.all.length; index++) {
      const figures = this.#figures(this.all[index]);
      for (let figure = 0; figure < figures.length; figure++) visit(this.#names[index][figure], figures[figure]);
    }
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
      const own = this.#side(columns)?.words ?? [];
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
