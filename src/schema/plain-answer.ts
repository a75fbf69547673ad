// Between a question's options and the answers that code gives and gets: a game's, or a veto's.
import { InputError, listNames, show } from "../base/errors.js";
import { sum } from "../base/statistics.js";
import type { LegalMask } from "./legal.js";
import type { RenderedQuestion } from "./question.js";
import { probabilityFault } from "./record.js";

/** A choice's key, a score's level or a noul's truth. */
export type PlainAnswer = string | number | boolean;

/** An option's index as code gets it. */
export function answerAt({ type, keys }: RenderedQuestion, option: number): PlainAnswer {
  return type === "choice" ? keys[option] : type === "score" ? option : option === 1;
}

/** The reverse of `answerAt`, or −1. */
export function optionIndex({ type, keys }: RenderedQuestion, answer: unknown): number {
  const fits = type === "noul" ? typeof answer === "boolean" : typeof answer === "string" || typeof answer === "number";
  return fits ? keys.indexOf(String(answer)) : -1;
}

export function checkAnswer(question: RenderedQuestion, answer: unknown): void {
  if (optionIndex(question, answer) >= 0) return;
  const wanted = question.type === "noul" ? "true or false" : `one of ${listNames(question.keys)}`;
  throw new InputError(`its answer to ${question.id} is ${show(answer)}. Give ${wanted}.`);
}

/** Whether it is a score's level, or lies between two. */
export const isLevel = ({ type, keys }: RenderedQuestion, answer: unknown): answer is number =>
  type === "score" && typeof answer === "number" && answer >= 0 && answer <= keys.length - 1;

/** All on the answer's option, or shared by the two levels around it. An answer that is no option gives zeros. */
export function certainOf(question: RenderedQuestion, answer: unknown): number[] {
  if (isLevel(question, answer)) return question.keys.map((_, level) => Math.max(0, 1 - Math.abs(level - answer)));
  const index = optionIndex(question, answer);
  return question.keys.map((_, option) => Number(option === index));
}

/** A game's own answer that is no option, such as `stop`, is always legal. */
export function isLegal(question: RenderedQuestion, answer: unknown, legal: LegalMask | undefined): boolean {
  if (!legal) return true;
  if (isLevel(question, answer)) return legal[Math.floor(answer)] === 1 && legal[Math.ceil(answer)] === 1;
  return legal[optionIndex(question, answer)] !== 0;
}

function probabilitiesOf(question: RenderedQuestion, label: unknown): ArrayLike<number> {
  const { id, type, keys } = question;
  if (typeof label === "object" && label !== null) {
    const fault = probabilityFault(label, keys.length);
    if (fault) throw new InputError(`its answer to ${id} ${fault}.`);
    return label as ArrayLike<number>;
  }
  if (type === "noul" && typeof label === "number" && label >= 0 && label <= 1) return [1 - label, label];
  if (isLevel(question, label) || optionIndex(question, label) >= 0) return certainOf(question, label);
  const wanted = type === "score" ? `a level from 0 to ${keys.length - 1}` : `one of ${listNames(keys)}`;
  throw new InputError(`its answer to ${id} is ${show(label)}. Give ${wanted}, or ${keys.length} probabilities.`);
}

/** An oracle's or a policy's answer as probabilities, among the legal options. */
export function readLabel(question: RenderedQuestion, label: unknown, legal: LegalMask | undefined): ArrayLike<number> {
  const probabilities = probabilitiesOf(question, label);
  if (!legal) return probabilities;
  const kept = Array.from(probabilities, (probability, option) => probability * legal[option]);
  const total = sum(kept);
  if (total > 0) return kept.map((probability) => probability / total);
  const allowed = listNames(question.keys.filter((_, option) => legal[option]));
  throw new InputError(`its answer to ${question.id} is not legal. Only these are: ${allowed}.`);
}
