import { InputError, show } from "../base/errors.js";
import { normalize } from "../base/names.js";
import { sum } from "../base/statistics.js";
import { isObject } from "./json.js";
import { isQuestionType, MAX_LEVELS, MAX_OPTIONS, NOUL_KEYS, type QuestionType } from "./question.js";
import { forEachField, type State } from "./state.js";

export type Split = "train" | "val" | "test";

/** One labelled question about one state: what every source of training data becomes. */
export interface DecisionRecord {
  /** Where it came from, such as `game:flappy`. */
  src: string;
  t: QuestionType;
  /** The instructions. */
  ins: string;
  /** The rendered option texts. */
  opts: string[];
  state: State;
  /** A probability for each option. */
  target: number[];
  split: Split;
  /** The question's id. Records of one source with one id are wordings of one question. */
  id?: string;
  /** Each option's canonical key, in `opts` order. */
  keys?: string[];
  /** Records of one group stay on one side of any split that the trainer makes. */
  group?: string | number;
  /** How much the record counts in training. The default is 1. */
  weight?: number;
}

const SUM_TOLERANCE = 1e-3;

function fail(field: string, rule: string, value: unknown): never {
  throw new InputError(`"${field}" must be ${rule}, but is ${show(value)}.`);
}

const isStringList = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string");

function checkDistinct(field: string, names: readonly string[]): void {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(normalize(name))) throw new InputError(`"${field}" holds ${show(name)} twice. Keep one of them.`);
    seen.add(normalize(name));
  }
}

function checkOptions(type: QuestionType, options: unknown): asserts options is string[] {
  if (!isStringList(options)) fail("opts", "a list of option texts", options);
  const max = { choice: MAX_OPTIONS, score: MAX_LEVELS, noul: 2 }[type];
  if (options.length < 2 || options.length > max) {
    throw new InputError(`a ${type} needs ${max > 2 ? `2 to ${max}` : 2} options, but "opts" has ${options.length}.`);
  }
  checkDistinct("opts", options);
  if (type === "choice") return;
  options.forEach((option, index) => {
    const start = type === "score" ? `level ${index}: ` : `${NOUL_KEYS[index]}: `;
    if (!option.startsWith(start)) fail(`opts[${index}]`, `a text that starts with "${start}"`, option);
  });
}

/** Says what is wrong with a probability vector for `count` options, or nothing. */
export function probabilityFault(values: unknown, count: number): string | undefined {
  if (!Array.isArray(values) && !(values instanceof Float64Array) && !(values instanceof Float32Array)) {
    return `is ${show(values)}, not a list of ${count} probabilities`;
  }
  if (values.length !== count) return `has ${values.length} values for ${count} options`;
  for (let index = 0; index < count; index++) {
    const value: unknown = values[index];
    if (typeof value !== "number" || !(value >= 0 && value < Number.POSITIVE_INFINITY)) {
      return `holds ${show(value)}, which is not a probability`;
    }
  }
  const total = sum(values);
  return Math.abs(total - 1) > SUM_TOLERANCE ? `sums to ${Number(total.toPrecision(6))}, not to 1` : undefined;
}

/** Returns a well-formed record as it is, and throws an `InputError` that names the fault in any other. */
export function validateRecord(record: unknown): DecisionRecord {
  if (!isObject(record)) {
    throw new InputError("a record must be an object with src, t, ins, opts, state, target and split.");
  }
  const { src, t, ins, opts, state, target, split, id, keys, group, weight } = record as Record<string, unknown>;
  if (typeof src !== "string") fail("src", "a text that names the source", src);
  if (!isQuestionType(t)) fail("t", "choice, score or noul", t);
  if (typeof ins !== "string") fail("ins", "the question's text", ins);
  checkOptions(t, opts);
  if (typeof state !== "string" && !isObject(state)) fail("state", "a text or an object", state);
  forEachField(state, () => {});
  const fault = probabilityFault(target, opts.length);
  if (fault) throw new InputError(`"target" ${fault}. Give each option a probability, with a sum of 1.`);
  if (split !== "train" && split !== "val" && split !== "test") fail("split", "train, val or test", split);
  if (id != null && typeof id !== "string") fail("id", "a text", id);
  if (keys != null) {
    if (!isStringList(keys) || keys.length !== opts.length) fail("keys", `a list of ${opts.length} texts`, keys);
    checkDistinct("keys", keys);
  }
  if (group != null && typeof group !== "string" && typeof group !== "number") fail("group", "a text", group);
  if (weight != null && !(Number.isFinite(weight) && (weight as number) > 0)) fail("weight", "above 0", weight);
  return record as unknown as DecisionRecord;
}

export const LOG_SOURCE = "log";

const GAME_PREFIX = "game:";

export const gameSource = (name: string): string => GAME_PREFIX + name;

export const isGameSource = (source: string): boolean => source.startsWith(GAME_PREFIX);

/** `game:flappy` is `flappy`. */
export const sourceName = (source: string): string =>
  isGameSource(source) ? source.slice(GAME_PREFIX.length) : source;
