// The model that this server stands in front of, over HTTP.
import { InputError, messageOf, show } from "../base/errors.js";
import { version } from "../base/version.js";
import { type CheckedResponse, checkResponse, type ForeignResponse } from "../schema/foreign-answer.js";
import { JsonSyntaxError, parseJson, stringifyJson } from "../schema/json.js";
import type { DecisionRequest, Members, QuestionSet } from "../schema/request-reader.js";
import { readAtMost } from "./body.js";
import type { Caller } from "./call.js";
import { HttpError, StateRefused, UnsoundResponse } from "./errors.js";
import { FRAGMENT, forwardedHeaders, withoutSecrets } from "./secrets.js";
import { failureIn } from "./upstream-errors.js";
import { chatAsker } from "./wire/chat.js";
import { NoAnswer } from "./wire/chat-reply.js";
import { askDecisions } from "./wire/decisions.js";
import type { Api, Asker } from "./wire/format.js";
import { askSystemOne } from "./wire/systemone.js";

export interface UpstreamSettings {
  api: Api;
  /** Ends in a slash, which the name of a route follows. */
  base: URL;
  key: string | undefined;
  model: string | undefined;
  timeoutMs: number;
}

type HeaderValues = Record<string, string>;

export interface Received {
  members: Members;
  /** Those that the caller gets too. */
  headers: HeaderValues;
}

/** Counts the servers that a request has passed, so that an upstream that leads back here ends in an error. */
const HOPS_HEADER = "x-skycmd-hops";
const MAX_HOPS = 4;
const MAX_RESPONSE_BYTES = 4 * 2 ** 20;
const RELAYED_HEADER = /^(x-typesafe-request-id|x-request-id|retry-after(-ms)?|x-should-retry|x-ratelimit-.*)$/;

const APIS: Record<Api, { route: string; asker(): Asker }> = {
  systemone: { route: "systemone", asker: () => askSystemOne },
  decisions: { route: "decisions", asker: () => askDecisions },
  chat: { route: "chat/completions", asker: chatAsker },
};

export class Upstream {
  readonly #ask: Asker;
  readonly #secrets: string[];

  constructor(readonly settings: UpstreamSettings) {
    this.#ask = APIS[settings.api].asker();
    const inUrl = [...settings.base.searchParams].filter(([name]) => /key|token|secret|sig|code|auth/i.test(name));
    this.#secrets = [settings.key ?? "", ...inUrl.map(([, value]) => value)].filter(Boolean);
  }

  async #fetch(route: string, init: RequestInit): Promise<[Response, string]> {
    const { base, timeoutMs } = this.settings;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    try {
      const url = new URL(route + base.search, base);
      const response = await fetch(url, { ...init, redirect: "manual", signal: deadline.signal });
      const bytes = await readAtMost(response.body, MAX_RESPONSE_BYTES);
      if (bytes) return [response, new TextDecoder().decode(bytes)];
    } catch (error) {
      if (deadline.signal.aborted) throw new HttpError(502, `the upstream timed out after ${timeoutMs / 1000} s.`);
      const { cause = error } = error as Error;
      const fault = (cause as { code?: string }).code ?? withoutSecrets(messageOf(cause), this.#secrets);
      throw new HttpError(502, `the upstream cannot be reached (${fault}).`);
    } finally {
      clearTimeout(timer);
    }
    throw new HttpError(502, `the upstream's response has more than the limit of ${MAX_RESPONSE_BYTES} bytes.`);
  }

  async #call(
    route: string,
    body: string | Uint8Array | undefined,
    caller: Caller | undefined,
    isOwnClient = true,
  ): Promise<Received> {
    const { key, base } = this.settings;
    const hops = Math.max(0, Number(caller?.headers.get(HOPS_HEADER)) || 0);
    if (hops >= MAX_HOPS) throw new HttpError(502, "the upstream leads back to this server. Check its URL.");
    const [response, sent] = await this.#fetch(route, {
      method: body === undefined ? "GET" : "POST",
      headers: {
        ...(caller && forwardedHeaders(caller)),
        accept: "application/json",
        "content-type": (typeof body === "object" && caller?.headers.get("content-type")) || "application/json",
        "user-agent": `skycmd/${version}`,
        [HOPS_HEADER]: String(hops + 1),
        ...(key && { authorization: `Bearer ${key}` }),
        // Azure's dated routes look for a key here, and take a bearer for one of its tokens, which are JWTs.
        ...(key && base.searchParams.has("api-version") && !key.startsWith("eyJ") && { "api-key": key }),
      },
      body: body as BodyInit | undefined,
    });
    const headers: HeaderValues = {};
    response.headers.forEach((value, name) => {
      if (RELAYED_HEADER.test(name)) headers[name] = withoutSecrets(value, this.#secrets);
    });
    const failure = failureIn({ status: response.status, text: sent, headers }, this.#secrets, isOwnClient);
    if (failure) throw failure;
    // A short key, as a local server takes, may be a word of the answers.
    const long = this.#secrets.filter(({ length }) => length > FRAGMENT);
    return this.#trusting(headers, () => {
      const members = parseJson(long.reduce((text, secret) => text.replaceAll(secret, "[key]"), sent));
      if (members instanceof Map) return { members, headers };
      throw new InputError(`it is ${show(members)}, and not an object.`);
    });
  }

  /** What cannot be read in a response is the upstream's fault, and not the caller's. */
  async #trusting<Result>(headers: HeaderValues, read: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // A parser's excerpt could hold a small part of the key.
      const fault = error instanceof JsonSyntaxError ? "it is not JSON." : withoutSecrets(error.message, this.#secrets);
      const Failure = error instanceof NoAnswer ? StateRefused : UnsoundResponse;
      throw new Failure(502, `the upstream's response cannot be used: ${fault}`, headers);
    }
  }

  /** Sends a body that is in the upstream's own format. Bytes go as they are, under the caller's content type. */
  send(body: string | Uint8Array, members: Members | undefined, caller: Caller): Promise<Received> {
    const { api, model } = this.settings;
    const renamed = model !== undefined && members && stringifyJson(new Map(members).set("model", model));
    return this.#call(APIS[api].route, renamed || body, caller);
  }

  /** Throws an `HttpError` unless every question has a sound answer or a refusal. */
  check({ list }: QuestionSet, headers: HeaderValues, read: () => ForeignResponse | Promise<ForeignResponse>) {
    return this.#trusting<CheckedResponse & Pick<Received, "headers">>(headers, async () => ({
      ...checkResponse(list, await read()),
      headers,
    }));
  }

  /** Puts a request into the upstream's format, and its response into ours. */
  ask({ state, questions, model, images }: DecisionRequest, caller?: Caller) {
    const headers: HeaderValues = {};
    const request = { state, questions, images, model: this.settings.model ?? model };
    const post = async (body: unknown): Promise<Members> => {
      const received = await this.#call(APIS[this.settings.api].route, stringifyJson(body), caller, false);
      Object.assign(headers, received.headers);
      return received.members;
    };
    return this.check(questions, headers, () => this.#ask(request, post));
  }

  async models(caller: Caller): Promise<Members> {
    return (await this.#call("models", undefined, caller)).members;
  }
}
