// Why a model that reads whole texts answered as it did. It is asked again with each word or field left out.

import { argmax } from "../base/statistics.js";
import type { Attribution } from "../schema/answer.js";
import { entriesOf, isObject } from "../schema/json.js";
import { logOdds } from "./attribution.js";
import { rescore } from "./decide.js";
import type { BoundQuestion, Scores } from "./scores.js";

type Omission = [part: Omit<Attribution, "effect">, state: unknown];

/** Each costs a pass through the network. */
const MAX_OMISSIONS = 256;

function* omitWords(input: string, text: string, rebuild: (text: string) => unknown): Generator<Omission> {
  const words = text.split(/\s+/).filter(Boolean);
  for (const word of new Set(words))
    yield [{ input, word }, rebuild(words.filter((other) => other !== word).join(" "))];
}

function* omissions(state: unknown, plainText: string): Generator<Omission> {
  if (typeof state === "string") yield* omitWords(plainText, state, (text) => text);
  const fields = isObject(state) ? entriesOf(state) : [];
  for (const [input, value] of fields) {
    const replace = (other: unknown): unknown => new Map([...fields, [input, other]]);
    if (typeof value === "string" && /\S\s+\S/.test(value)) yield* omitWords(input, value, replace);
    else if (value !== undefined) yield [{ input }, replace(undefined)];
  }
}

/** `plainText` is the input that a state which is a text fills. */
export function explainByLeavingOut(
  scores: Scores,
  state: unknown,
  bound: readonly BoundQuestion[],
  plainText: string,
): Attribution[][] {
  const attributions = bound.map((): Attribution[] => []);
  for (const [part, without] of omissions(state, plainText)) {
    if (attributions[0].length === MAX_OMISSIONS) break;
    scores.read(without);
    bound.forEach((question, index) => {
      const answer = argmax(question.probabilities);
      const effect = logOdds(question.probabilities, answer) - logOdds(rescore(scores, question), answer);
      attributions[index].push({ ...part, effect });
    });
  }
  return attributions;
}
