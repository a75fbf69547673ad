// The model that this server stands in front of, over HTTP.
import { InputError, messageOf, show } from "../base/errors.js";
import { version } from "../base/version.js";
import { type CheckedResponse, checkResponse, type ForeignResponse } from "../schema/foreign-answer.js";
import { JsonSyntaxError, parseJson, stringifyJson } from "../schema/json.js";
import type { Members, QuestionSet } from "../schema/request-reader.js";
import { readAtMost } from "./body.js";
import type { Caller } from "./call.js";
import { HttpError, UnsoundResponse } from "./errors.js";
import { FRAGMENT, forwardedHeaders, withoutSecrets } from "./secrets.js";
import { chatAsker } from "./wire/chat.js";
import { askDecisions } from "./wire/decisions.js";
import type { Api, Asker, WireRequest } from "./wire/format.js";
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
const MAX_QUOTED = 500;
const RELAYED_HEADER = /^(x-typesafe-request-id|x-request-id|retry-after(-ms)?|x-should-retry|x-ratelimit-.*)$/;

const APIS: Record<Api, { route: string; asker(): Asker }> = {
  systemone: { route: "systemone", asker: () => askSystemOne },
  decisions: { route: "decisions", asker: () => askDecisions },
  chat: { route: "chat/completions", asker: chatAsker },
};

function adviceOn(status: number): string {
  if (status === 401 || status === 403) return "Check the upstream's key.";
  if (status >= 300 && status < 400) return "Redirects are not followed: give the final URL as the upstream.";
  return status === 404 ? "Check the upstream's URL, its API and the model's name." : "";
}

export class Upstream {
  readonly #ask: Asker;
  readonly #secrets: string[];

  constructor(readonly settings: UpstreamSettings) {
    this.#ask = APIS[settings.api].asker();
    const inUrl = [...settings.base.searchParams].filter(([name]) => /key|token|secret|sig|code|auth/i.test(name));
    this.#secrets = [settings.key ?? "", ...inUrl.map(([, value]) => value)].filter(Boolean);
  }

  /** The caller gets a 4xx as the upstream gave it. Any other failure is a 502. */
  #failure(status: number, text: string, headers: HeaderValues, isOwnClient: boolean): HttpError {
    const hide = (_key: string, value: unknown) =>
      typeof value === "string" ? withoutSecrets(value, this.#secrets) : value;
    let body: Record<string, { message?: unknown } | undefined> | undefined;
    try {
      body = JSON.parse(text, hide) ?? undefined;
    } catch {
      // A page from a proxy says nothing that the status does not.
    }
    const said = body?.error?.message ?? body?.error ?? body?.message ?? body?.detail?.message ?? body?.detail ?? "";
    const complaint = (typeof said === "string" ? said : JSON.stringify(said)).slice(0, MAX_QUOTED);
    const message = [`the upstream answered ${status}.`, complaint.replace(/\w$/, "$&."), adviceOn(status)]
      .filter(Boolean)
      .join(" ");
    if (status < 400 || status >= 500) return new HttpError(502, message, headers);
    // Every client reads OpenAI's shape of an error. Another is only for the upstream's own clients.
    return new HttpError(status, message, headers, isOwnClient || body?.error ? JSON.stringify(body) : undefined);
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
    const { key } = this.settings;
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
      },
      body: body as BodyInit | undefined,
    });
    const headers: HeaderValues = {};
    response.headers.forEach((value, name) => {
      if (RELAYED_HEADER.test(name)) headers[name] = withoutSecrets(value, this.#secrets);
    });
    if (response.status !== 200) throw this.#failure(response.status, sent, headers, isOwnClient);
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
      throw new UnsoundResponse(502, `the upstream's response cannot be used: ${fault}`, headers);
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
  ask({ state, questions, model, images }: WireRequest, caller?: Caller) {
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
