// POST /v1/systemone, as a route and as an upstream.
import { InputError } from "../../base/errors.js";
import type { RawAnswer } from "../../schema/answer.js";
import { answerText } from "../../schema/answer-text.js";
import type { CheckedResponse, ForeignResponse } from "../../schema/foreign-answer.js";
import { RawJson, stringifyJson } from "../../schema/json.js";
import { type Members, type QuestionSet, type ReadRequest, RequestReader } from "../../schema/request-reader.js";
import { HttpError } from "../errors.js";
import type { Verdict } from "../local.js";
import { type Asker, dig, type Exchange, listAt, type RouteFormat } from "./format.js";

const MEDIA_PART = /^(input_)?(image|image_url|audio|audio_url|video|video_url|file)$/;

const unsupported = (what: string): InputError =>
  new InputError(`${what} is not supported: a model here reads only text and fields. Leave it out.`);

function imagesOf({ members, state }: ReadRequest): string[] | undefined {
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

class SystemOneExchange implements Exchange {
  readonly members: Members;
  readonly state: unknown;
  readonly questions: QuestionSet;
  readonly model: unknown;
  readonly images: string[] | undefined;
  readonly read = readResponse;

  constructor(request: ReadRequest) {
    ({ members: this.members, state: this.state, questions: this.questions, model: this.model } = request);
    this.images = imagesOf(request);
  }

  local({ answers, tokens, route: { nameText, keys, credits } }: Verdict): string {
    let text = `{"model":${nameText},"answers":{`;
    for (let index = 0; index < answers.length; index++) {
      text += keys[index] + answerText(answers[index] as RawAnswer, credits[index]);
    }
    return `${text}},"usage":{"input_tokens":${tokens},"output_tokens":0}}`;
  }

  translate({ model, usage, checked }: CheckedResponse): string {
    const answers = this.questions.list.map((question, index) => {
      const answer = checked[index];
      // This format has no refusal, and its clients would repeat a 5xx.
      if (!answer) throw new HttpError(422, `questions.${question.id}: the upstream refused to answer.`);
      const raw = { question, probabilities: answer.probabilities, abstain: undefined };
      return [question.id, new RawJson(answerText(raw, ',"source":"upstream"'))] as const;
    });
    return stringifyJson({ model, answers: new Map(answers), usage });
  }
}

export function systemOneRoute(): RouteFormat {
  const reader = new RequestReader();
  return {
    api: "systemone",
    idHeader: "x-typesafe-request-id",
    read: (text) => new SystemOneExchange(reader.read(text)),
    mark(response) {
      for (const answer of readResponse(response).answers.values()) {
        if (answer instanceof Map) answer.set("abstain", answer.get("abstain") === true).set("source", "upstream");
      }
    },
  };
}

export const askSystemOne: Asker = async ({ model, state, questions, images }, post) =>
  readResponse(await post({ model, state, questions, images }));
