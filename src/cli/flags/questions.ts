import { at } from "../../base/errors.js";
import { readText } from "../../node/read.js";
import { isObject, memberOf, parseJson } from "../../schema/json.js";
import { type Questions, renderQuestions } from "../../schema/question.js";

/** A file of a request's `questions`, or of a whole request. */
export async function readQuestions(path: string): Promise<Questions> {
  let text = "";
  for await (const piece of readText(path)) text += piece;
  return at(path, () => {
    const json = parseJson(text);
    const inner = isObject(json) ? memberOf(json, "questions") : undefined;
    const questions = (isObject(inner) && typeof memberOf(inner, "type") !== "string" ? inner : json) as Questions;
    renderQuestions(questions);
    return questions;
  });
}
