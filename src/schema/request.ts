import { InputError } from "../base/errors.js";
import type { AnyAnswer } from "./answer.js";
import { isObject, type Json, memberOf } from "./json.js";
import { type Questions, type RenderedQuestion, renderQuestions } from "./question.js";
import type { State } from "./state.js";

/** The body of `POST /v1/systemone`. */
export interface SystemOneRequest {
  /** Ignored: an engine answers to any name. */
  model?: string;
  state: State | NonNullable<Json>;
  questions: Questions;
}

export interface SystemOneResponse {
  model: string;
  answers: Record<string, AnyAnswer>;
  usage: { input_tokens: number; output_tokens: number };
}

export function checkState(state: unknown): void {
  if (state === undefined || state === null) throw new InputError(`"state" must be provided, as a text or an object.`);
}

export function readRequest(request: unknown): { state: unknown; questions: RenderedQuestion[] } {
  if (!isObject(request)) throw new InputError(`a request must be an object with "state" and "questions".`);
  const state = memberOf(request, "state");
  checkState(state);
  return { state, questions: renderQuestions(memberOf(request, "questions")) };
}

/** Returns a well-formed request as it is, and throws an `InputError` that names the fault in any other. */
export function validateRequest(request: unknown): SystemOneRequest {
  readRequest(request);
  return request as SystemOneRequest;
}
