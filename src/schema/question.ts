import { InputError, locate, show } from "../base/errors.js";
import { isObject, type Json, type JsonObject, keysOf, memberOf, SpelledNumber, valueText } from "./json.js";

export type QuestionType = "choice" | "score" | "noul";

/** Pick one key. */
export interface ChoiceQuestion<Key extends string = string> {
  type: "choice";
  instructions: Json;
  criteria: Readonly<Record<Key, Json>>;
}

/** Rate on ordered levels, lowest first. */
export interface ScoreQuestion {
  type: "score";
  instructions: Json;
  criteria: readonly Json[];
}

/** Say how likely a statement is to hold. */
export interface NoulQuestion {
  type: "noul";
  instructions: Json;
  criteria?: { readonly true?: Json; readonly false?: Json } | null;
}

export type Question = ChoiceQuestion | ScoreQuestion | NoulQuestion;

/** Questions by id. */
export type Questions = Readonly<Record<string, Question>>;

export function choice<const Key extends string | number>(
  instructions: Json,
  criteria: Readonly<Record<Key, Json>>,
): ChoiceQuestion<`${Key}`> {
  return { type: "choice", instructions, criteria: criteria as Record<string, Json> as Record<`${Key}`, Json> };
}

export function score(instructions: Json, levels: readonly Json[]): ScoreQuestion {
  return { type: "score", instructions, criteria: levels };
}

export function noul(instructions: Json, criteria?: NoulQuestion["criteria"]): NoulQuestion {
  return criteria === undefined ? { type: "noul", instructions } : { type: "noul", instructions, criteria };
}

export const MAX_OPTIONS = 4096;
/** As in llama.cpp, for a model that reads the options in its prompt. */
export const MAX_PROMPT_OPTIONS = 255;
export const MAX_LEVELS = 10;
export const NOUL_KEYS: readonly string[] = ["false", "true"];
const NOUL_DEFAULTS = ["no, the statement does not hold", "yes, the statement holds"];

export const isQuestionType = (value: unknown): value is QuestionType =>
  value === "choice" || value === "score" || value === "noul";

/** A checked question as a model reads it. `keys`, `descriptions` and `options` run in option order. */
export interface RenderedQuestion {
  id: string;
  type: QuestionType;
  instructions: string;
  keys: readonly string[];
  descriptions: readonly (string | null)[];
  options: readonly string[];
  /** A score's levels, as the JSON values that were sent. */
  legend?: readonly unknown[];
  /** What `identityOf` gives, kept where the same object is asked again and again. */
  identity?: string;
}

/** A text that two questions share only if a model reads them alike. */
export const identityOf = ({ identity, id, type, instructions, options }: RenderedQuestion): string =>
  identity ?? JSON.stringify([id, type, instructions, options]);

export const isSameQuestion = (first: RenderedQuestion, second: RenderedQuestion): boolean =>
  first === second ||
  (first.id === second.id &&
    first.type === second.type &&
    first.instructions === second.instructions &&
    first.keys.length === second.keys.length &&
    first.keys.every((key, at) => key === second.keys[at] && first.descriptions[at] === second.descriptions[at]));

export function renderOption(type: QuestionType, key: string, description: string | null): string {
  if (type === "score") return `level ${key}: ${description}`;
  if (type === "noul") return `${key}: ${description ?? NOUL_DEFAULTS[NOUL_KEYS.indexOf(key)]}`;
  return description === null ? key : `${key}: ${description}`;
}

/** Null for the values that llama.cpp's template takes for no description: those that are false in Python. */
function descriptionText(value: unknown): string | null {
  if (!value || (value instanceof SpelledNumber && value.valueOf() === 0)) return null;
  const text = valueText(value);
  return typeof value === "object" && (text === "[]" || text === "{}") ? null : text;
}

export function checkOptionCount(count: number, max = MAX_OPTIONS): void {
  if (count > max) throw new InputError(`too many options (${count}), this model supports at most ${max}.`);
}

type Options = Pick<RenderedQuestion, "keys" | "descriptions" | "legend">;

function readOptions(type: QuestionType, criteria: unknown): Options {
  if (type === "score") {
    if (!Array.isArray(criteria) || criteria.length < 2 || criteria.length > MAX_LEVELS) {
      const found = Array.isArray(criteria) ? `has ${criteria.length}` : `is ${show(criteria)}`;
      throw new InputError(`"criteria" must be an array of 2 to ${MAX_LEVELS} levels, but ${found}.`);
    }
    const legend = Array.from(criteria, (level) => level ?? null);
    return { keys: legend.map((_, level) => String(level)), descriptions: legend.map(valueText), legend };
  }
  if (type === "noul") {
    const given = criteria ?? {};
    if (!isObject(given)) {
      throw new InputError(`"criteria" must be an object that describes "true" and "false", but is ${show(given)}.`);
    }
    return { keys: NOUL_KEYS, descriptions: NOUL_KEYS.map((key) => descriptionText(memberOf(given, key))) };
  }
  const keys = isObject(criteria) ? keysOf(criteria) : [];
  if (keys.length === 0) {
    throw new InputError(`"criteria" must be a non-empty object, from each option's key to its description or null.`);
  }
  checkOptionCount(keys.length);
  return { keys, descriptions: keys.map((key) => descriptionText(memberOf(criteria as JsonObject, key))) };
}

/** Checks a question in its wire form and renders its texts. */
export function renderQuestion(id: string, question: unknown): RenderedQuestion {
  try {
    if (!isObject(question)) throw new InputError(`must be an object with "type" and "instructions".`);
    const type = memberOf(question, "type");
    if (!isQuestionType(type)) throw new InputError(`"type" must be one of: choice, score, noul. It is ${show(type)}.`);
    const { keys, descriptions, legend } = readOptions(type, memberOf(question, "criteria"));
    const instructions = valueText(memberOf(question, "instructions") ?? "");
    const options = keys.map((key, index) => renderOption(type, key, descriptions[index]));
    return { id, type, instructions, keys, descriptions, options, legend };
  } catch (error) {
    throw locate(`questions.${id}`, error);
  }
}

export function renderQuestions(questions: unknown): RenderedQuestion[] {
  const ids = isObject(questions) ? keysOf(questions) : [];
  if (ids.length === 0) throw new InputError(`"questions" must be a non-empty object, from id to question.`);
  return ids.map((id) => renderQuestion(id, memberOf(questions as JsonObject, id)));
}
