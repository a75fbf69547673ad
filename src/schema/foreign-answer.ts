// Checks the answers of another model, before a caller acts on them or a model learns from them.
import { at, InputError, show } from "../base/errors.js";
import { argmax, sum } from "../base/statistics.js";
import { expectedLevel } from "./answer.js";
import { entriesOf, isObject, type JsonObject, memberOf, SpelledNumber } from "./json.js";
import type { RenderedQuestion } from "./question.js";

export interface ForeignAnswer {
  /** In the question's option order, with a sum of 1. */
  probabilities: number[];
  /** The option that it picks. */
  pick: number;
  abstain: boolean;
}

/** Another model's response, in the terms of /v1/systemone. */
export interface ForeignResponse {
  model: unknown;
  answers: ReadonlyMap<string, unknown>;
  usage: unknown;
}

export interface CheckedResponse extends ForeignResponse {
  /** In the order of the questions. A refused one has none. */
  checked: (ForeignAnswer | undefined)[];
}

/** Stands for an answer that the model declined to give. */
export const REFUSAL = Object.freeze({ type: "refusal" });

/** What single-precision arithmetic may add to a value, or to a sum of many. */
const NOISE = 1e-4;
/** Enough for the worst rounding of 80 options to two decimals. Past it, too little of the answer is left to trust. */
const MAX_ROUNDING = 0.4;

function numberUpTo(max: number, field: string, value: unknown): number {
  const number = value instanceof SpelledNumber ? value.valueOf() : value;
  if (typeof number === "number" && number >= 0 && number <= max + NOISE) return Math.min(number, max);
  throw new InputError(`${field} is ${show(value)}, and not a number from 0 to ${max}.`);
}

function roundingOf(values: readonly number[]): number {
  const isRoundedTo = (unit: number): boolean => values.every((p) => Math.abs(p / unit - Math.round(p / unit)) < NOISE);
  return [0.01, 0.001].find(isRoundedTo) ?? 0.0001;
}

/** Hosted models round, so a sum may be off by half the last decimal for each option. A 0 was never rounded up. */
function checkSum(values: readonly number[]): void {
  const total = sum(values);
  const rounded = total < 1 ? values.length : values.filter((p) => p > 0).length;
  if (Math.abs(total - 1) > Math.min(MAX_ROUNDING, (rounded * roundingOf(values)) / 2) + NOISE) {
    throw new InputError(`"probabilities" sum to ${Number(total.toPrecision(4))}, which rounding does not explain.`);
  }
}

function readProbabilities({ keys }: RenderedQuestion, answer: JsonObject): number[] {
  const given = memberOf(answer, "probabilities");
  if (!isObject(given)) throw new InputError(`"probabilities" is ${show(given)}, and not an object.`);
  const values = keys.map((key) => {
    const value = memberOf(given, key);
    return typeof value === "number" && value >= 0 && value <= 1
      ? value
      : numberUpTo(1, `the probability of ${show(key)}`, value);
  });
  const count = given instanceof Map ? given.size : entriesOf(given).length;
  if (count > keys.length) throw new InputError(`"probabilities" has ${count} values for ${keys.length} options.`);
  checkSum(values);
  return values;
}

function normalized(values: readonly number[]): number[] {
  const total = sum(values);
  return values.map((p) => p / total);
}

/** The answer to `question` among a response's `answers`. Throws an `InputError` if it is absent or cannot be right. */
export function readForeignAnswer(question: RenderedQuestion, answers: unknown): ForeignAnswer {
  const answer = isObject(answers) ? memberOf(answers, question.id) : undefined;
  if (!isObject(answer)) throw new InputError(`the answer is ${show(answer)}.`);
  const type = memberOf(answer, "type") ?? question.type;
  if (type !== question.type) throw new InputError(`"type" is ${show(type)}, but the question is a ${question.type}.`);
  const abstain = memberOf(answer, "abstain") === true;
  if (type === "noul") {
    const p = numberUpTo(1, `"noul"`, memberOf(answer, "noul"));
    return { probabilities: [1 - p, p], pick: Number(p > 0.5), abstain };
  }
  const choice = memberOf(answer, "choice");
  const pick = question.keys.indexOf(choice as string);
  if (type === "choice" && pick < 0) throw new InputError(`"choice" is ${show(choice)}, which is no option.`);
  const values = readProbabilities(question, answer);
  const top = argmax(values);
  if (type === "score") {
    numberUpTo(question.keys.length - 1, `"score"`, memberOf(answer, "score"));
    return { probabilities: normalized(values), pick: top, abstain };
  }
  if (values[top] - values[pick] > roundingOf(values) + NOISE) {
    throw new InputError(`"choice" is ${show(choice)}, but the likeliest option is ${show(question.keys[top])}.`);
  }
  // Rounding may tie the choice with another option, or put it just under one. It must lead, as it is the label.
  if (values.some((p, option) => option !== pick && p >= values[pick]))
    [values[top], values[pick]] = [values[pick], values[top] + 1e-9];
  return { probabilities: normalized(values), pick, abstain };
}

/** Throws an `InputError` unless every question has a sound answer or a refusal. */
export function checkResponse(questions: readonly RenderedQuestion[], response: ForeignResponse): CheckedResponse {
  const { answers } = response;
  const checked = questions.map((question) =>
    answers.get(question.id) === REFUSAL
      ? undefined
      : at(`answers.${question.id}`, () => readForeignAnswer(question, answers)),
  );
  return { ...response, checked };
}

/** An answer with these probabilities, or one that is certain of the option at this index. */
export function answerWith({ type, keys }: RenderedQuestion, given: readonly number[] | number): object {
  const p = typeof given === "number" ? keys.map((_, option) => Number(option === given)) : given;
  if (type === "noul") return { type, noul: p[1] };
  const probabilities = new Map(keys.map((key, option) => [key, p[option]]));
  return { type, ...(type === "choice" ? { choice: keys[argmax(p)] } : { score: expectedLevel(p) }), probabilities };
}

/** The input and output tokens in a response's `usage`. */
export function tokensOf(usage: unknown): [input: number, output: number] {
  const countOf = (key: string): number => (isObject(usage) && Number(memberOf(usage, key))) || 0;
  return [countOf("input_tokens"), countOf("output_tokens")];
}
