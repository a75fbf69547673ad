// Answers as JSON text, which unlike an object keeps integer-like keys in the order asked.
import { argmax } from "../base/statistics.js";
import { choiceConfidence, expectedLevel, marksOf, type RawAnswer, scoreConfidence } from "./answer.js";
import { stringifyJson } from "./json.js";

/** A choice of many options is mostly keys that never change, so those are written once. */
const keyTexts = new WeakMap<readonly string[], string[]>();

function pairsText(keys: readonly string[], values: ArrayLike<number | string>): string {
  let texts = keyTexts.get(keys);
  if (!texts) {
    texts = keys.map((key, index) => [index === 0 ? "{" : ",", JSON.stringify(key), ":"].join(""));
    keyTexts.set(keys, texts);
  }
  let text = "";
  for (let index = 0; index < keys.length; index++) text += texts[index] + values[index];
  return `${text}}`;
}

function standardMembers({ question: { type, keys, legend = [] }, probabilities: p }: RawAnswer): string {
  if (type === "noul") return `"noul":${p[1]}`;
  const probabilities = `"probabilities":${pairsText(keys, p)}`;
  if (type === "choice")
    return `"choice":${JSON.stringify(keys[argmax(p)])},${probabilities},"confidence":${choiceConfidence(p)}`;
  const levels = pairsText(keys, legend.map(stringifyJson));
  return `"score":${expectedLevel(p)},"legend":${levels},${probabilities},"confidence":${scoreConfidence(p)}`;
}

/** The text of `toAnswer(raw)`. `extra` is more members, each after a comma. */
export const answerText = (raw: RawAnswer, extra = ""): string =>
  `{"type":"${raw.question.type}",${standardMembers(raw)},${JSON.stringify(marksOf(raw)).slice(1, -1)}${extra}}`;

/** A `/v1/systemone` response. */
export function responseText(model: string, answers: readonly RawAnswer[], tokens: number): string {
  const members = answers.map((raw) => `${JSON.stringify(raw.question.id)}:${answerText(raw)}`);
  return `{"model":${JSON.stringify(model)},"answers":{${members}},"usage":{"input_tokens":${tokens},"output_tokens":0}}`;
}
