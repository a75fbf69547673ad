// Checks the answers of another model, before a caller acts on them or a model learns from them.
import { InputError, show } from "../base/errors.js";
import { argmax, sum } from "../base/statistics.js";
import { entriesOf, isObject, type JsonObject, memberOf, SpelledNumber } from "./json.js";
import type { RenderedQuestion } from "./question.js";

export interface ForeignAnswer {
  /** In the question's option order, with a sum of 1. */
  probabilities: number[];
  /** The option that it picks. */
  pick: number;
  abstain: boolean;
}

/** What single-precision arithmetic may add to a value, or to a sum of many. */
const NOISE = 1e-4;
/** Enough for the worst rounding of 80 options to two decimals. Past it, too little of the answer is left to trust. */
const MAX_ROUNDING = 0.4;

function numberUpTo(max: number, field: string, value: unknown): number {
  const number = value instanceof SpelledNumber ? value.valueOf() : value;
  if (typeof number === "number" && number >= 0 && number <= max + NOISE) return Math.min(number, max);
  throw new InputError(`${field} is ${show(value)}, and not a number from 0 to ${max}.`);
}

/** Hosted models round, so a sum may be off by half the last decimal for each option. A 0 was never rounded up. */
function checkSum(values: readonly number[]): void {
  const total = sum(values);
  const isRoundedTo = (unit: number): boolean => values.every((p) => Math.abs(p / unit - Math.round(p / unit)) < NOISE);
  const unit = [0.01, 0.001].find(isRoundedTo) ?? 0.0001;
  const rounded = total < 1 ? values.length : values.filter((p) => p > 0).length;
  if (Math.abs(total - 1) > Math.min(MAX_ROUNDING, (rounded * unit) / 2) + NOISE) {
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
  const probabilities = readProbabilities(question, answer);
  const top = argmax(probabilities);
  if (type === "score") {
    numberUpTo(question.keys.length - 1, `"score"`, memberOf(answer, "score"));
    return { probabilities, pick: top, abstain };
  }
  const choice = memberOf(answer, "choice");
  const pick = question.keys.indexOf(choice as string);
  if (probabilities[pick] !== probabilities[top]) {
    throw new InputError(`"choice" is ${show(choice)}, but the likeliest option is ${show(question.keys[top])}.`);
  }
  return { probabilities, pick, abstain };
}
