// A person's answers, which may be whole answers or bare keys, levels and booleans.
import { InputError, listNames, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { readForeignAnswer } from "./foreign-answer.js";
import { isObject, memberOf, SpelledNumber } from "./json.js";
import type { RenderedQuestion } from "./question.js";

/** The option with this key, or the level with this description. Letter case and spacing count only among rivals. */
export function optionNamed({ type, keys, descriptions }: RenderedQuestion, name: string): number {
  const names = type === "score" ? [...keys, ...descriptions.map(String)] : keys;
  const index = names.includes(name) ? names.indexOf(name) : names.map(nameKey).indexOf(nameKey(name));
  return index % keys.length;
}

/** The option that `answers` says is right, if it has the question. Throws an `InputError` if it names none. */
export function correctedOption(question: RenderedQuestion, answers: unknown): number | undefined {
  if (!isObject(answers)) throw new InputError(`"answers" is ${show(answers)}, and not an object.`);
  const { id, type, keys } = question;
  const answer = memberOf(answers, id);
  if (answer == null) return undefined;
  const isWhole = isObject(answer) && !(answer instanceof SpelledNumber);
  // Whoever mends a whole answer changes its choice, and not its probabilities.
  const given = isWhole ? memberOf(answer, type) : answer;
  const value = given instanceof SpelledNumber && type !== "choice" ? given.valueOf() : given;
  if (type === "noul" && typeof value === "number" && value >= 0 && value <= 1) return Number(value > 0.5);
  if (type === "score" && isWhole && !Number.isInteger(value)) return readForeignAnswer(question, answers).pick;
  const option = value == null || Array.isArray(value) ? -1 : optionNamed(question, String(value));
  if (option < 0) throw new InputError(`${show(value)} is no option. Give one of: ${listNames(keys, 12)}.`);
  return option;
}
