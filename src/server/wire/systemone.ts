// POST /v1/systemone, as a route and as an upstream.
import { InputError } from "../../base/errors.js";
import { answerText } from "../../schema/answer-text.js";
import type { ForeignResponse } from "../../schema/foreign-answer.js";
import { stringifyJson } from "../../schema/json.js";
import { type Members, type QuestionSet, RequestReader } from "../../schema/request-reader.js";
import type { Decision } from "../decider.js";
import { HttpError } from "../errors.js";
import { type Asker, creditText, dig, listAt, type RouteFormat } from "./format.js";

const MEDIA_PART = /^(input_)?(image|image_url|audio|audio_url|video|video_url|file)$/;

const unsupported = (what: string): InputError =>
  new InputError(`${what} is not supported: a model here reads only text and fields. Leave it out.`);

function imagesOf(members: Members, state: unknown): string[] | undefined {
  for (const field of ["files", "videos", "images"]) {
    const media = members.get(field) ?? [];
    if (Array.isArray(media) && media.length === 0) continue;
    const areUrls =
      Array.isArray(media) && media.every((url) => typeof url === "string" && /^(data|https?):/.test(url));
    if (field === "images" && areUrls) return media;
    throw unsupported(`"${field}"`);
  }
  if (typeof state === "string") return undefined;
  for (const message of Array.isArray(state) ? state : listAt(state, "messages")) {
    const kind = listAt(message, "content")
      .map((part) => String(dig(part, "type")))
      .find((type) => MEDIA_PART.test(type));
    if (kind) throw unsupported(`a message's ${kind}`);
  }
  return undefined;
}

function readResponse(response: Members): ForeignResponse {
  const answers = response.get("answers");
  return {
    model: response.get("model"),
    answers: answers instanceof Map ? answers : new Map(),
    usage: response.get("usage"),
  };
}

function writeResponse({ list }: QuestionSet, { model, answers, credits, tokens: [input, output] }: Decision): string {
  let text = "";
  for (const [index, { id }] of list.entries()) {
    const answer = answers[index];
    // This format has no refusal, and its clients would repeat a 5xx.
    if (!answer) throw new HttpError(422, `questions.${id}: the upstream refused to answer.`);
    text += `${index > 0 ? "," : ""}${JSON.stringify(id)}:${answerText(answer, creditText(credits[index]))}`;
  }
  return `{"model":${stringifyJson(model ?? "")},"answers":{${text}},"usage":{"input_tokens":${input},"output_tokens":${output}}}`;
}

export function systemOneRoute(): RouteFormat {
  const reader = new RequestReader();
  return {
    api: "systemone",
    idHeader: "x-typesafe-request-id",
    read(text) {
      const { members, state, questions, model } = reader.read(text);
      const write = (decision: Decision) => writeResponse(questions, decision);
      return { members, state, questions, model, images: imagesOf(members, state), write, read: readResponse };
    },
    mark(response) {
      for (const answer of readResponse(response).answers.values()) {
        if (answer instanceof Map) answer.set("abstain", answer.get("abstain") === true).set("source", "upstream");
      }
    },
  };
}

export const askSystemOne: Asker = async ({ model, state, questions, images }, post) =>
  readResponse(await post({ model, state, questions, images }));
