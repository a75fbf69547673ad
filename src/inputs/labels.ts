// A label column as a question: its type, its options, and which option a cell means.

import { getOrCreate, ranked } from "../base/collections.js";
import { InputError, listNames, show } from "../base/errors.js";
import { nameKey, normalize } from "../base/names.js";
import { option } from "../base/option-names.js";
import { sum, tally } from "../base/statistics.js";
import { readNumber } from "../data/numbers.js";
import { isQuestionType, MAX_LEVELS, MAX_OPTIONS, type QuestionType } from "../schema/question.js";
import { asNumber, isGap } from "../schema/state.js";
import { wordsOfName } from "./kinds.js";

/** `Billing`, `billing.` and `billing` are one label, and so are `3` and `3.0`, but not `1` and `1.000`. */
export const labelKey = (text: string): string =>
  nameKey(text).replace(/(?<=^-?\d+)[.,](00?|0{4,})$|(?<=[\p{L}\p{N}])\.$/u, "");

const TRUE_WORDS = "true t yes y 1 oui sí si sim ja wahr vrai verdadero да はい 是 x ✓".split(" ");
const FALSE_WORDS = "false f no n 0 non não nein nee falsch faux falso нет いいえ 否".split(" ");

export const truthOf = (key: string): boolean | undefined =>
  TRUE_WORDS.includes(key) ? true : FALSE_WORDS.includes(key) ? false : undefined;

const SCALES = [
  "none,lowest,very low,low,medium,moderate,normal,high,very high,highest,urgent,critical",
  "trivial,minor,moderate,major,severe,critical,blocker",
  "very negative,negative,neutral,positive,very positive",
  "very poor,very bad,poor,bad,fair,average,good,very good,excellent",
  "strongly disagree,disagree,neutral,agree,strongly agree",
  "never,rarely,sometimes,often,always",
].map((scale) => scale.split(","));

const RANKED_NAME =
  /\b(rating|stars?|score|level|grade|priority|severity|quality|rank|urgency|satisfaction|risk|hurry)\b/;

/** Whether every value is a yes or a no. An `x` is a tick only if nothing else says yes, and a third letter is a code. */
function areTruths(keys: readonly string[]): boolean {
  const letters = keys.filter((key) => /^[a-z]$/.test(key));
  const isCode = letters.length === 3 || (keys.includes("x") && keys.filter(truthOf).length > 1);
  return !isCode && keys.every((key) => truthOf(key) !== undefined);
}

/** Counts labels by `labelKey`, and remembers how each is most often written. */
export class LabelCounts {
  readonly counts = new Map<string, number>();
  readonly #spellings = new Map<string, Map<string, number>>();
  readonly #keys = new Map<string, string>();

  /** Returns the label's key. */
  add(text: string): string {
    const key = getOrCreate(this.#keys, text, () => labelKey(text));
    tally(this.counts, key);
    const spellings = getOrCreate(this.#spellings, key, () => new Map());
    tally(spellings, normalize(text));
    return key;
  }

  has(text: string): boolean {
    return this.counts.has(this.#keys.get(text) ?? labelKey(text));
  }

  spellings(key: string): string[] {
    return ranked(this.#spellings.get(key) ?? new Map<string, number>());
  }

  /** In the order of their numbers if they all are numbers, and else of their text, so that the order of rows does not matter. */
  keys(): string[] {
    const keys = [...this.counts.keys()];
    return keys.every((key) => asNumber(key) !== undefined)
      ? keys.sort((first, second) => Number(first) - Number(second))
      : keys.sort();
  }
}

const REGION = /^(europe|asia|africa|oceania|emea|apac|latam)\b/i;

/** `NA` is a value among codes or regions, and among words where gaps are written another way. */
export function isNaValue(spellings: readonly string[], hasBlanks: boolean): boolean {
  const others = spellings.filter((text) => !isGap(text));
  if (spellings.find((text) => labelKey(text) === "na") !== "NA" || areTruths(others.map(labelKey))) return false;
  if (others.every((text) => asNumber(text) !== undefined)) return false;
  return hasBlanks || others.every((text) => /^[A-Z]{2,5}$/.test(text)) || others.some((text) => REGION.test(text));
}

/** Among the codes of classes, -1 is no label. Beside just 0 and 1 it is as often "negative", unless it is rare. */
function isMinusOneGap(column: string, labels: LabelCounts): boolean {
  const codes = labels.keys().filter((key) => !isGap(key) && key !== "-1");
  const rows = (key: string): number => labels.counts.get(key) ?? 0;
  const areCodes = codes.length >= 2 && codes.every((_, code) => rows(String(code)) > 0);
  if (!areCodes || rows("-1") === 0 || !/^labels?$/.test(nameKey(column))) return false;
  return codes.length > 2 || codes.every((key) => 3 * rows("-1") < rows(key));
}

/** The keys of the texts in a column that mean no label. */
export function inferGaps(column: string, labels: LabelCounts, hasBlanks: boolean): string[] {
  const written = labels.keys().map((key) => labels.spellings(key)[0]);
  const gaps = labels.keys().filter((key) => isGap(key) && !(key === "na" && isNaValue(written, hasBlanks)));
  return isMinusOneGap(column, labels) ? [...gaps, "-1"] : gaps;
}

export interface LabelOverrides {
  type?: QuestionType;
  /** A score's values, lowest first. */
  levels?: readonly (string | number)[];
  /** The value that makes a noul true. */
  trueValue?: string | number | boolean;
}

export interface LabelPlan {
  type: QuestionType;
  /** For each option, how the column writes it. */
  values: string[];
  /** For each option, what else means it. */
  aliases: string[][];
  /** Why this type, and what else it could be. */
  reason: string;
}

function scaleOrder(keys: readonly string[]): string[] | undefined {
  const plain = (key: string): string => key.replace(/[_-]/g, " ");
  const scale = SCALES.find((words) => keys.every((key) => words.includes(plain(key))));
  return scale && keys.toSorted((first, second) => scale.indexOf(plain(first)) - scale.indexOf(plain(second)));
}

function planNoul(column: string, labels: LabelCounts, trueValue: LabelOverrides["trueValue"]): LabelPlan {
  const keys = labels.keys();
  const write = (key: string): string => labels.spellings(key)[0];
  const negates = (key: string, other: string): boolean => /^(not|non|no|un)[ _-]?(.*)$/.exec(key)?.[2] === other;
  const rarest = ranked(labels.counts).at(-1) as string;
  const isPlain = areTruths(keys);
  let [truths, reason] = [keys.filter(truthOf), "its values are plainly true and false"];
  if (trueValue !== undefined) {
    const wanted = labelKey(String(trueValue));
    const isSynonym = (key: string): boolean =>
      truthOf(key) !== undefined &&
      truthOf(key) === truthOf(wanted) &&
      (isPlain || (key.length > 1 && wanted.length > 1));
    truths = keys.filter((key) => key === wanted || isSynonym(key));
    if (truths.length === 0)
      throw new InputError(
        `the column ${show(column)} never holds ${show(String(trueValue))}. Set ${option("trueValue")} to one of ${listNames(keys.map(write))}.`,
      );
    reason = "as asked";
  } else if (!isPlain) {
    if (keys.length > 2) {
      throw new InputError(
        `a yes-or-no question has two values, and the column ${show(column)} has ${listNames(keys.map(write))}. Name the true one with ${option("trueValue")}, and the others will be false.`,
      );
    }
    const isNegated = (key: string): boolean => keys.some((other) => negates(other, key));
    const named = keys.find((key) => isNegated(key) || wordsOfName(column).split(" ").includes(key));
    truths = [named ?? rarest];
    reason = `${show(write(truths[0]))} is taken for true${named ? "" : ", being the rarer"}; ${option("trueValue")} changes that`;
  }
  const sides = [false, true].map((truth) => ranked(labels.counts).filter((key) => truths.includes(key) === truth));
  if (sides.some((side) => side.length === 0))
    throw new InputError(`every value of the column ${show(column)} means the same. A model needs rows of both kinds.`);
  const several = sides[0].length > 1 && !isPlain;
  return {
    type: "noul",
    values: [several ? ANY_OTHER : write(sides[0][0]), write(sides[1][0])],
    // The other labels are the rows' own words, which the file need not give away.
    aliases: [several ? sides[0].filter(isGap) : sides[0].slice(1), sides[1].slice(1)],
    reason,
  };
}

/** The false value of a noul that is true for one label of many. */
export const ANY_OTHER = "(any other)";

function scoreLevels(column: string, labels: LabelCounts, given: LabelOverrides["levels"]): string[] {
  const keys = labels.keys();
  const ordered = keys.every((key) => asNumber(key) !== undefined) ? keys : scaleOrder(keys);
  const levels =
    given?.map((level) => normalize(String(level).trim())) ?? ordered?.map((key) => labels.spellings(key)[0]);
  if (!levels)
    throw new InputError(
      `the order of ${listNames(keys)} in the column ${show(column)} is not plain. Give it with ${option("levels")}, lowest first.`,
    );
  const levelKeys = levels.map(labelKey);
  const stranger = keys.find((key) => !levelKeys.includes(key));
  if (stranger !== undefined)
    throw new InputError(
      `the column ${show(column)} holds ${show(labels.spellings(stranger)[0])}, which ${option("levels")} leaves out. Add it.`,
    );
  if (new Set(levelKeys).size < levels.length)
    throw new InputError(`${option("levels")} names a level of ${show(column)} twice. Name each once.`);
  if (levels.length > MAX_LEVELS) {
    throw new InputError(
      `a score has up to ${MAX_LEVELS} levels, and the column ${show(column)} has ${levels.length}. Put them into bands, or set ${option("type", "choice")}.`,
    );
  }
  return levels;
}

function inferType(column: string, keys: readonly string[]): [QuestionType, string] {
  if (areTruths(keys) && new Set(keys.map(truthOf)).size === 2) return ["noul", ""];
  if (keys.length < 3 || keys.length > MAX_LEVELS)
    return ["choice", keys.length === 2 ? `for one probability, set ${option("type", "noul")}` : ""];
  if (scaleOrder(keys)) return ["score", "its values are a known scale"];
  if (!keys.every((key) => asNumber(key) !== undefined)) return ["choice", ""];
  // Numbers are as often the codes of classes.
  return RANKED_NAME.test(wordsOfName(column))
    ? ["score", "it is named like a rating"]
    : ["choice", `if these numbers are in order, set ${option("type", "score")}`];
}

const MAX_LONE_NUMBERS = 20;
/** More values than this are taken for amounts if they are numbers, and for names or ids if few of them repeat. */
const MANY_VALUES = 255;

/** Too many labels for a choice, or numbers of which few repeat. */
function checkClosedSet(column: string, labels: LabelCounts, isAsked: boolean): void {
  const keys = labels.keys();
  const areMostlyLone = keys.length > sum([...labels.counts.values()]) / 2;
  const isTooMany = keys.length > MAX_OPTIONS;
  const areNumbers = keys.filter((key) => readNumber(key)).length > 0.9 * keys.length;
  const limit = areNumbers && areMostlyLone ? MAX_LONE_NUMBERS : MANY_VALUES;
  if (!isTooMany && (isAsked || keys.length <= limit || !(areNumbers || areMostlyLone))) return;
  const insist = isTooMany ? "" : ` If they are the labels that you mean, set ${option("type", "choice")}.`;
  if (areNumbers) {
    throw new InputError(
      `the label column ${show(column)} holds ${keys.length} different numbers. A model picks from a closed set of options, and cannot predict a number. Cut it into 2 to ${MAX_LEVELS} levels in a new column, and train on that with ${option("levels", "low,medium,high")}.${insist}`,
    );
  }
  const fix = areMostlyLone ? "Check that it is the column to predict." : "Merge the rare ones.";
  throw new InputError(
    `the label column ${show(column)} has ${keys.length} different values, and ${isTooMany ? `the limit is ${MAX_OPTIONS}` : "few of them repeat"}. ${fix}${insist}`,
  );
}

export function planLabels(
  column: string,
  labels: LabelCounts,
  { type: given, levels, trueValue }: LabelOverrides,
): LabelPlan {
  const keys = labels.keys();
  if (keys.length < 2) {
    const found = keys.length === 0 ? "is empty" : `holds only ${show(labels.spellings(keys[0])[0])}`;
    throw new InputError(`the label column ${show(column)} ${found}. A model needs rows of at least two labels.`);
  }
  const asked = given?.toLowerCase() ?? (levels ? "score" : trueValue === undefined ? undefined : "noul");
  if (asked !== undefined && !isQuestionType(asked))
    throw new InputError(`the type must be choice, score or noul, but is ${show(given)}.`);
  const [type, reason] = asked ? [asked, "as asked"] : inferType(column, keys);
  if (type === "noul") return planNoul(column, labels, trueValue);
  if (type === "choice") checkClosedSet(column, labels, asked !== undefined);
  const values = type === "score" ? scoreLevels(column, labels, levels) : keys.map((key) => labels.spellings(key)[0]);
  return { type, values, aliases: values.map(() => []), reason };
}
