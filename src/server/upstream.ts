// The model that this server stands in front of.
import { at, InputError, messageOf, show } from "../base/errors.js";
import { version } from "../base/version.js";
import { type ForeignAnswer, readForeignAnswer } from "../schema/foreign-answer.js";
import { JsonSyntaxError, parseJson, stringifyJson } from "../schema/json.js";
import type { ReadRequest } from "../schema/request-reader.js";
import { readAtMost } from "./body.js";
import { HttpError } from "./errors.js";

export interface UpstreamSettings {
  /** Ends in a slash, before `v1/`. */
  base: URL;
  key: string | undefined;
  model: string | undefined;
  timeoutMs: number;
  maxBytes: number;
}

export interface Forwarded {
  response: Map<string, unknown>;
  /** In the order of the request's questions. */
  answers: ForeignAnswer[];
  headers: Record<string, string>;
}

interface Reply {
  status: number;
  text: string;
  headers: Record<string, string>;
}

/** Counts the servers that a request has passed, so that an upstream that leads back here ends in an error. */
export const HOPS_HEADER = "x-skycmd-hops";
const MAX_HOPS = 4;

const RELAYED_HEADERS = ["x-typesafe-request-id", "retry-after", "retry-after-ms"];
/** The statuses that blame the request, which is the caller's. Any other fault is ours or the upstream's. */
const CALLERS_FAULTS = [400, 413, 422];
const MAX_QUOTED = 500;

function complaintOf({ status, text }: Reply): string {
  if (status === 401 || status === 403) return "Check the upstream's key.";
  if (status >= 300 && status < 400) return "Redirects are not followed: give the final URL as the upstream.";
  if (status === 404) return "Check the upstream's URL.";
  try {
    const { error, detail, message } = JSON.parse(text);
    const said = error?.message ?? error ?? message ?? detail?.message ?? detail ?? "";
    return (typeof said === "string" ? said : JSON.stringify(said)).slice(0, MAX_QUOTED);
  } catch {
    return "";
  }
}

export class Upstream {
  constructor(private readonly settings: UpstreamSettings) {}

  async #call(route: string, body: string | undefined, hops: number): Promise<Reply> {
    const { base, key, timeoutMs, maxBytes } = this.settings;
    if (hops >= MAX_HOPS) throw new HttpError(502, "the upstream leads back to this server. Check its URL.");
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs);
    let response: Response;
    let bytes: Uint8Array | undefined;
    try {
      response = await fetch(new URL(route + base.search, base), {
        method: body === undefined ? "GET" : "POST",
        headers: {
          accept: "application/json",
          "content-type": "application/json",
          "user-agent": `skycmd/${version}`,
          [HOPS_HEADER]: String(hops + 1),
          ...(key && { authorization: `Bearer ${key}` }),
        },
        body,
        redirect: "manual",
        signal: deadline.signal,
      });
      bytes = await readAtMost(response.body, maxBytes);
    } catch (error) {
      if (deadline.signal.aborted) throw new HttpError(502, `the upstream timed out after ${timeoutMs / 1000} s.`);
      const { cause = error } = error as Error;
      throw new HttpError(
        502,
        `the upstream cannot be reached (${(cause as { code?: string }).code ?? messageOf(cause)}).`,
      );
    } finally {
      clearTimeout(timer);
    }
    if (!bytes) throw new HttpError(502, `the upstream's response has more than the limit of ${maxBytes} bytes.`);
    const relayed = RELAYED_HEADERS.flatMap((name) => {
      const value = response.headers.get(name);
      return value === null ? [] : [[name, value]];
    });
    return { status: response.status, text: new TextDecoder().decode(bytes), headers: Object.fromEntries(relayed) };
  }

  /** Some servers quote the key in their errors. */
  #withoutKey(text: string): string {
    const { key } = this.settings;
    return key ? text.replaceAll(key, "[key]") : text;
  }

  /** `text` is the request as it was sent. Throws an `HttpError` unless every question has a sound answer. */
  async ask(text: string, { members, questions }: ReadRequest, hops: number): Promise<Forwarded> {
    const { model } = this.settings;
    const body = model === undefined ? text : stringifyJson(new Map(members).set("model", model));
    const reply = await this.#call("v1/systemone", body, hops);
    const { status, headers } = reply;
    if (status !== 200) {
      const complaint = complaintOf({ ...reply, text: this.#withoutKey(reply.text) });
      const message = this.#withoutKey(`the upstream answered ${status}. ${complaint}`.trim());
      throw new HttpError(CALLERS_FAULTS.includes(status) ? status : 502, message, headers);
    }
    const check = (json: string): Forwarded => {
      const response = parseJson(json);
      if (!(response instanceof Map)) throw new InputError(`it is ${show(response)}, and not an object.`);
      const answers = questions.list.map((question) =>
        at(`answers.${question.id}`, () => readForeignAnswer(question, response.get("answers"))),
      );
      return { response, answers, headers };
    };
    try {
      return check(reply.text);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // A parser's excerpt could hold a part of the key, which no search for the whole would find.
      const fault = error instanceof JsonSyntaxError ? "it is not JSON." : this.#withoutKey(error.message);
      throw new HttpError(502, `the upstream's response cannot be used: ${fault}`, headers);
    }
  }

  /** The upstream's list of models as JSON text, if it gives one. */
  async models(hops: number): Promise<string | undefined> {
    try {
      const { status, text } = await this.#call("v1/models", undefined, hops);
      return status === 200 && Array.isArray(JSON.parse(text).models) ? text : undefined;
    } catch {
      return undefined;
    }
  }
}
