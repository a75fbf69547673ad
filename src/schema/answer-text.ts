// Local answers as JSON text. A choice of many options is mostly keys that never change, so those are written once.
import { argmax } from "../base/statistics.js";
import type { Answer, Pairing } from "./answer.js";
import { stringifyJson } from "./json.js";

/** Keys with their values, which are only written out if the answer is sent. */
export class Pairs<Value = unknown> {
  readonly values: Value[] = [];

  constructor(
    readonly keys: readonly string[],
    values: ArrayLike<Value>,
  ) {
    // A model writes its next answer over this one.
    for (let index = 0; index < values.length; index++) this.values.push(values[index]);
  }
}

export const pairLazily: Pairing = (keys, values) => new Pairs(keys, values);

const openings = new WeakMap<readonly string[], string[]>();

function pairsText({ keys, values }: Pairs): string {
  let opening = openings.get(keys);
  if (!opening) {
    opening = keys.map((key, index) => [index === 0 ? "{" : ",", JSON.stringify(key), ":"].join(""));
    openings.set(keys, opening);
  }
  let text = "";
  for (let index = 0; index < values.length; index++) text += opening[index] + valueText(values[index]);
  return `${text}}`;
}

function valueText(value: unknown): string {
  if (typeof value === "number" || typeof value === "boolean") return `${value}`;
  return value instanceof Pairs ? pairsText(value) : stringifyJson(value);
}

/** `extra` is more members, each after a comma. */
export function answerText(answer: Answer, extra: string): string {
  let text = "";
  for (const field in answer) {
    const value = answer[field as keyof Answer];
    if (value !== undefined) text += `${text === "" ? "{" : ","}"${field}":${valueText(value)}`;
  }
  return `${text}${extra}}`;
}

/** The index of the likeliest option. */
export const pickOf = (answer: Answer): number =>
  answer.type === "noul"
    ? Number(answer.noul > 0.5)
    : argmax((answer.probabilities as unknown as Pairs<number>).values);
