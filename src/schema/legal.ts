// The options that one decision may take.
import { InputError, listNames, show } from "../base/errors.js";
import { entriesOf, isObject } from "./json.js";
import type { ChoiceQuestion, Questions, RenderedQuestion, ScoreQuestion } from "./question.js";

/** By question id: a choice's keys, a score's levels or a noul's truth values. A question that is left out takes any. */
export type Legal<Asked extends Questions = Questions> = {
  readonly [Id in keyof Asked]?: readonly (Asked[Id] extends infer One
    ? One extends ChoiceQuestion<infer Key>
      ? Key | (Key extends `${infer Numeric extends number}` ? Numeric : string extends Key ? number : never)
      : One extends ScoreQuestion
        ? number
        : boolean
    : never)[];
};

/** 1 for each legal option. */
export type LegalMask = Uint8Array;

/** A mask for each question that has a list. */
export function readLegal(questions: readonly RenderedQuestion[], given: unknown): (LegalMask | undefined)[] {
  if (!isObject(given))
    throw new InputError(`the legal options are ${show(given)}. Give an object, from a question's id to its list.`);
  const masks: (LegalMask | undefined)[] = [];
  for (const [id, options] of entriesOf(given)) {
    const index = questions.findIndex((question) => question.id === id);
    if (index < 0) {
      const ids = listNames(questions.map((question) => question.id));
      throw new InputError(`the legal options name ${show(id)}, which is none of the questions: ${ids}.`);
    }
    if (options === undefined) continue;
    if (!Array.isArray(options) || options.length === 0)
      throw new InputError(`the legal options of ${id} must be a list of at least one.`);
    const { keys } = questions[index];
    const mask = new Uint8Array(keys.length);
    for (const option of options) {
      const position = keys.indexOf(String(option));
      if (position < 0) throw new InputError(`${show(option)} is no option of ${id}. Use some of: ${listNames(keys)}.`);
      mask[position] = 1;
    }
    masks[index] = mask;
  }
  return masks;
}

/** Leaves the illegal options no chance. An option past the mask's end, such as the one for out of scope, is kept. */
export function maskLogits(logits: Float64Array, legal: LegalMask | undefined): Float64Array {
  if (legal) for (let option = 0; option < legal.length; option++) if (!legal[option]) logits[option] = -Infinity;
  return logits;
}
