// A line of the traffic log: a request, with the upstream's answers and the way that it came to be forwarded.
import type { CheckedResponse } from "./foreign-answer.js";
import { parseJson, RawJson, stringifyJson } from "./json.js";
import type { DecisionRequest } from "./request-reader.js";

/** The first key of each line. Its value is the version of the format. */
export const LOG_KEY = "skycmd_log";
export const LOG_VERSION = 1;

/** Why the local models could not answer a request, or why it was forwarded although they might. */
export type ForwardReason = "unlearned" | "unreadable" | "busy" | "abstained" | "drifted" | "audit" | "shadow";

/** The reasons that choose the hard requests, which are no fair sample of the traffic. */
export const HARD_REASONS: readonly unknown[] = ["abstained", "busy", "drifted"];

/** `rate` is the chance that such a request had of being forwarded. A refused question is left out. */
export function logLine(
  { state, questions }: DecisionRequest,
  { model, answers, usage, checked }: CheckedResponse,
  reason: ForwardReason,
  rate: number,
): string {
  const answered = <Value>(all: ReadonlyMap<string, Value>) =>
    new Map(questions.list.flatMap(({ id }, index) => (checked[index] ? [[id, all.get(id)]] : [])));
  return stringifyJson({
    [LOG_KEY]: LOG_VERSION,
    time: new Date().toISOString(),
    reason,
    rate,
    model,
    state,
    questions: checked.includes(undefined)
      ? answered(parseJson(questions.text) as Map<string, unknown>)
      : // In JSON a line can only break between values.
        new RawJson(questions.text.replace(/[\r\n][\t\n\r ]*/g, "")),
    answers: answered(answers),
    usage,
  });
}
