// The AI SDK's decision models, as a way in and as an upstream. The types are those of its DecisionModelV4, written out
// so that no user needs the SDK to compile against this package.
import { InputError, messageOf } from "../../base/errors.js";
import { argmax, clamp } from "../../base/statistics.js";
import { expectedLevel, pairAsObject, type RawAnswer } from "../../schema/answer.js";
import { answerWith, type CheckedResponse, checkResponse, REFUSAL } from "../../schema/foreign-answer.js";
import { parseJson } from "../../schema/json.js";
import type { RenderedQuestion } from "../../schema/question.js";
import { type DecisionRequest, QuestionSet } from "../../schema/request-reader.js";
import { dig, stateOfParts } from "./format.js";

export type SdkQuestionType = "choice" | "score" | "boolean" | "box";

export interface SdkCall {
  state: readonly { type: string; text?: string; value?: unknown }[];
  questions: Readonly<Record<string, { type: string }>>;
  abortSignal?: AbortSignal;
}

export type SdkAnswer =
  | { type: "choice"; choice: string; probabilities?: Record<string, number> }
  | { type: "score"; score: number; probabilities?: Record<string, number> }
  | { type: "boolean"; probability: number }
  | { type: "box"; box: { top: number; bottom: number; left: number; right: number } }
  | { type: "refusal" };

export interface SdkResult {
  answers: Record<string, SdkAnswer>;
  rounding?: { probabilityDecimals?: number; scoreDecimals?: number };
  usage?: { inputTokens?: number; outputTokens?: number };
  // biome-ignore lint/suspicious/noExplicitAny: the fallback's own are passed on, and must fit the SDK's type.
  warnings: any[];
  // biome-ignore lint/suspicious/noExplicitAny: as above.
  providerMetadata?: Record<string, Record<string, any>>;
  response?: { modelId?: string };
}

export interface DecisionModel {
  readonly specificationVersion: "v4";
  readonly provider: string;
  readonly modelId: string;
  readonly supportedQuestionTypes: readonly SdkQuestionType[];
  doDecide(options: SdkCall): PromiseLike<SdkResult>;
}

const MAX_REMEMBERED = 64;

/** Renames the SDK's booleans in parsed questions. */
export function withNouls(questions: unknown): unknown {
  for (const question of questions instanceof Map ? questions.values() : [])
    if (dig(question, "type") === "boolean") question.set("type", "noul");
  return questions;
}

export class SdkReader {
  /** By their text, as callers write their questions anew for each call, or change them in place. */
  readonly #remembered = new Map<string, QuestionSet>();

  /** Throws an `InputError` for a call that has no meaning in the core's terms. */
  read({ state, questions }: SdkCall): DecisionRequest {
    if (state.some(({ type }) => type !== "text" && type !== "json"))
      throw new InputError(
        "the state has a file, and a skycmd model reads only text and JSON. Give it a fallback, and no veto.",
      );
    const text = JSON.stringify(questions);
    let set = this.#remembered.get(text);
    if (!set) {
      set = new QuestionSet(withNouls(parseJson(text)));
      if (this.#remembered.size >= MAX_REMEMBERED) this.#remembered.clear();
      this.#remembered.set(text, set);
    }
    return { state: stateOfParts(state.map(({ text, value }) => text ?? value)), questions: set };
  }
}

export function toSdkAnswer(answer: RawAnswer | undefined): SdkAnswer {
  if (!answer || answer.abstain) return { type: "refusal" };
  const [{ type, keys }, p] = [answer.question, answer.probabilities];
  if (type === "noul") return { type: "boolean", probability: p[1] };
  const probabilities = pairAsObject(keys, p);
  if (type === "choice") return { type, choice: keys[argmax(p)], probabilities };
  return { type, score: Math.min(expectedLevel(p), keys.length - 1), probabilities };
}

function fromSdkAnswer(question: RenderedQuestion, answer: SdkAnswer | undefined): unknown {
  if (answer?.type === "refusal") return REFUSAL;
  if (answer?.type === "boolean") return { type: "noul", noul: answer.probability };
  if (answer?.type !== question.type || answer.probabilities) return answer;
  // A language model gives no probabilities. A score between two levels is shared by them.
  if (answer.type === "choice") return { ...answerWith(question, question.keys.indexOf(answer.choice)), ...answer };
  const shares = question.keys.map((_, level) => clamp(1 - Math.abs(level - answer.score), 0, 1));
  return { ...answerWith(question, shares), score: answer.score };
}

/** The SDK checks the result for its caller. Here an unsound one only teaches nothing. */
export function readSdkResult(
  { list }: QuestionSet,
  { answers, usage, response }: SdkResult,
  onUnsound: (fault: string) => void,
): CheckedResponse {
  const ours = {
    model: response?.modelId,
    answers: new Map(list.map((question) => [question.id, fromSdkAnswer(question, answers?.[question.id])])),
    usage: { input_tokens: usage?.inputTokens, output_tokens: usage?.outputTokens },
  };
  try {
    return checkResponse(list, ours);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    onUnsound(messageOf(error));
    return { ...ours, checked: list.map(() => undefined) };
  }
}
