import { at, InputError, show } from "../base/errors.js";
import { correctedOption } from "../schema/feedback.js";
import { entriesOf, type JsonObject, parseJson, stringifyJson } from "../schema/json.js";
import { answerAt } from "../schema/plain-answer.js";
import { readRequest } from "../schema/request.js";
import { forEachField } from "../schema/state.js";
import { withNouls } from "../server/wire/ai-sdk.js";

/** The body of `POST /v1/feedback` as a line of corrections. What training could not use is refused now. */
export function feedbackLine(text: string): { line: string; state: unknown } {
  const body = parseJson(text) as Map<string, unknown>;
  if (body instanceof Map) withNouls(body.get("questions"));
  const { state, questions } = readRequest(body);
  forEachField(state, () => {});
  const given = body.get("answers");
  const answers = new Map<string, unknown>();
  for (const question of questions) {
    const option = at(`answers.${question.id}`, () => correctedOption(question, given));
    if (option !== undefined) answers.set(question.id, answerAt(question, option));
  }
  const stranger = entriesOf(given as JsonObject).find(([id]) => !questions.some((question) => question.id === id));
  if (stranger) throw new InputError(`"answers" has ${show(stranger[0])}, which is none of the questions.`);
  if (answers.size === 0) throw new InputError(`"answers" is empty. Give the right key, level or boolean for an id.`);
  return {
    state,
    line: stringifyJson({ time: new Date().toISOString(), state, questions: body.get("questions"), answers }),
  };
}
