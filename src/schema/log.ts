// A line of the traffic log: a request, with the upstream's answers and the way that it came to be forwarded.
import { RawJson, stringifyJson } from "./json.js";
import type { ReadRequest } from "./request-reader.js";

/** The first key of each line. Its value is the version of the format. */
export const LOG_KEY = "skycmd_log";
export const LOG_VERSION = 1;

/** Why the local models could not answer a request, or why it was forwarded although they might. */
export type ForwardReason = "unlearned" | "unreadable" | "abstained" | "audit" | "shadow";

/** `rate` is the chance that such a request had of being forwarded. */
export function logLine(
  { state, questions }: ReadRequest,
  response: ReadonlyMap<string, unknown>,
  reason: ForwardReason,
  rate: number,
): string {
  return stringifyJson({
    [LOG_KEY]: LOG_VERSION,
    time: new Date().toISOString(),
    reason,
    rate,
    model: response.get("model"),
    state,
    // In JSON a line can only break between values.
    questions: new RawJson(questions.text.replace(/[\r\n][\t\n\r ]*/g, "")),
    answers: response.get("answers"),
    usage: response.get("usage"),
  });
}
