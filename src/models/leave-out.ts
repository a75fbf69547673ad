// Why a model that reads whole texts answered as it did. It is asked again with each word or field left out.

import { argmax } from "../base/statistics.js";
import { PLAIN_TEXT } from "../inputs/inputs.js";
import type { Attribution } from "../schema/answer.js";
import { entriesOf, isObject } from "../schema/json.js";
import { logOdds, strongest } from "./attribution.js";
import type { BoundQuestion, Model } from "./definition.js";

type Omission = [part: Omit<Attribution, "effect">, state: unknown];

/** Each costs a pass through the network. */
const MAX_OMISSIONS = 256;

function* omitWords(input: string, text: string, rebuild: (text: string) => unknown): Generator<Omission> {
  const words = text.split(/\s+/).filter(Boolean);
  for (const word of new Set(words))
    yield [{ input, word }, rebuild(words.filter((other) => other !== word).join(" "))];
}

function* omissions(state: unknown): Generator<Omission> {
  if (typeof state === "string") yield* omitWords(PLAIN_TEXT, state, (text) => text);
  const fields = isObject(state) ? entriesOf(state) : [];
  for (const [input, value] of fields) {
    const replace = (other: unknown): unknown => new Map([...fields, [input, other]]);
    if (typeof value === "string" && /\S\s+\S/.test(value)) yield* omitWords(input, value, replace);
    else if (value !== undefined) yield [{ input }, replace(undefined)];
  }
}

export function explainByLeavingOut(
  model: Model,
  state: unknown,
  bound: readonly BoundQuestion[],
  max: number,
): Attribution[][] {
  const attributions = bound.map((): Attribution[] => []);
  for (const [part, without] of omissions(state)) {
    if (attributions[0].length === MAX_OMISSIONS) break;
    model.read(without);
    bound.forEach((question, index) => {
      const again = { ...question, probabilities: question.probabilities.slice() };
      const answer = argmax(question.probabilities);
      model.answer(again);
      attributions[index].push({
        ...part,
        effect: logOdds(question.probabilities, answer) - logOdds(again.probabilities, answer),
      });
    });
  }
  return attributions.map((list) => strongest(list, max));
}
