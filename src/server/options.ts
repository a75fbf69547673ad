import { fraction, InputError, show, wholeNumber } from "../base/errors.js";
import { option } from "../base/option-names.js";
import { Engine } from "../models/engine.js";
import type { Veto } from "../schema/veto.js";
import type { Policy } from "./decider.js";
import { LEARNING_AUDIT_RATE, type Learning, learningOf } from "./learning.js";
import type { UpstreamSettings } from "./upstream.js";
import { type Api, UPSTREAM_APIS } from "./wire/format.js";

export interface UpstreamOptions {
  /** The base URL of the server that gets what the engines cannot answer. */
  upstream?: string | URL;
  /** What it speaks: `systemone` by default, OpenAI's `decisions`, or the `chat` completions of any compatible server. */
  upstreamApi?: Api;
  upstreamKey?: string;
  /** The `model` to ask the upstream for, in place of the caller's. */
  upstreamModel?: string;
  /** A server's default is 8,000, which is within its clients' own timeouts. */
  upstreamTimeoutMs?: number;
}

export interface HandlerOptions extends UpstreamOptions {
  /** The models. A function is called for each request, so it can swap them. */
  engines?: readonly Engine[] | (() => readonly Engine[]);
  /** Has the last word on every answer, the upstream's too. It runs after any veto of the engines. */
  veto?: Veto;
  /** The most requests that may wait for the upstream at once. Any more get a 503. The default is 256. */
  maxForwards?: number;
  /** Forward every request, and run the engines only to measure them. */
  shadow?: boolean;
  /** The share of confident requests that also go upstream, after they are answered. The default is 0.02, or 0.05 with a learner. */
  auditRate?: number;
  /** When the upstream fails, give the engines' answers, all marked as abstaining, in place of an error. */
  fallback?: boolean;
  /** Gets a line of JSON, with no line break, for each response of the upstream. Its failure fails no request. */
  onLog?: (line: string) => unknown;
  /** Hears of failures of the upstream and of `onLog`, and that a question has drifted. */
  onWarning?: (message: string) => void;
  /** What callers must send as a bearer token or as `X-Api-Key`. */
  apiKey?: string;
  /** The origins whose pages may call, or `*`. */
  cors?: string | readonly string[];
  /** The default is 1 MiB. */
  maxBodyBytes?: number;
}

export interface Settings extends Policy, Pick<HandlerOptions, "apiKey"> {
  upstream: UpstreamSettings | undefined;
  origins: string[];
  maxBodyBytes: number;
}

export const DEFAULT_TIMEOUT_MS = 8000;
const DEFAULT_AUDIT_RATE = 0.02;
const DEFAULT_BODY_BYTES = 2 ** 20;
/** A line of the log holds a request and its response, and must stay short enough to be read back. */
const MAX_BODY_BYTES = 8 * 2 ** 20;
const DEFAULT_MAX_FORWARDS = 256;

const NEED_UPSTREAM = {
  onLog: "a log holds the upstream's answers",
  shadow: "shadow mode forwards every request",
  fallback: "a fallback is for failures of the upstream",
  auditRate: "an audit compares with the upstream",
  upstreamApi: "an upstream API is named",
  upstreamModel: "an upstream model is named",
  upstreamTimeoutMs: "an upstream timeout is set",
} as const;

/** A key never appears in a message. */
function readKey(name: string, key: unknown): string {
  if (typeof key !== "string" || key.trim() === "") {
    throw new InputError(`${name} is empty, as an unset variable would leave it. Set it, or leave it out.`);
  }
  if (/[^ -~]/.test(key.trim())) throw new InputError(`${name} must be printable ASCII, as it travels in a header.`);
  return key.trim();
}

function readBaseUrl(given: string | URL, api: Api): URL {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new InputError("the upstream must be a URL that starts with https:// or http://.");
  }
  if (url.username || url.password) {
    throw new InputError("the upstream's URL holds a user name or a password. Give its key apart from the URL.");
  }
  const path = url.pathname.replace(/(\/(systemone|decisions|chat\/completions))?\/*$/, "");
  // The clients of /v1/systemone take a base URL without /v1, and OpenAI's take one with it.
  const lacksVersion = api === "systemone" ? !path.endsWith("/v1") : path === "";
  url.pathname = `${path}${lacksVersion ? "/v1" : ""}/`;
  return url;
}

export function readUpstream(options: UpstreamOptions): UpstreamSettings {
  const {
    upstream = "",
    upstreamApi: api = "systemone",
    upstreamKey,
    upstreamTimeoutMs = DEFAULT_TIMEOUT_MS,
  } = options;
  if (!UPSTREAM_APIS.includes(api))
    throw new InputError(`${option("upstreamApi")} is ${show(api)}. Give one of: ${UPSTREAM_APIS.join(", ")}.`);
  return {
    api,
    base: readBaseUrl(upstream, api),
    key: upstreamKey ? readKey("the upstream's key", upstreamKey) : undefined,
    model: options.upstreamModel,
    timeoutMs: wholeNumber("the upstream's timeout in milliseconds", upstreamTimeoutMs, 1, 3_600_000),
  };
}

export const readAuditRate = (rate: number | undefined, learning: Learning | undefined): number =>
  fraction("the audit rate", rate ?? (learning ? LEARNING_AUDIT_RATE : DEFAULT_AUDIT_RATE));

export function readEngines(engines: NonNullable<HandlerOptions["engines"]>, name: string): () => readonly Engine[] {
  const current = typeof engines === "function" ? engines : () => engines;
  const first = current();
  if (Array.isArray(first) && first.every((engine) => engine instanceof Engine)) return current;
  throw new InputError(`${name} must be a list of loaded models, such as [await Engine.load("s2-nano")].`);
}

/** As a browser spells it: in lower case, with no path and no default port. */
function readOrigin(given: string): string {
  if (given === "*") return given;
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url?.host || url.host.includes("*")) {
    throw new InputError(`the origin ${show(given)} must be * or look like https://app.example.com.`);
  }
  return `${url.protocol}//${url.host}`;
}

export function readOptions(options: HandlerOptions): Settings {
  const { apiKey, cors = [], maxBodyBytes = DEFAULT_BODY_BYTES, maxForwards = DEFAULT_MAX_FORWARDS } = options;
  const engines = readEngines(options.engines ?? [], `"engines"`);
  const hasUpstream = options.upstream !== undefined;
  for (const [name, purpose] of hasUpstream ? [] : Object.entries(NEED_UPSTREAM)) {
    if (options[name as keyof HandlerOptions])
      throw new InputError(`${purpose}, but there is no upstream. Give its URL.`);
  }
  const learning = learningOf(options.engines);
  if (engines().length === 0 && !hasUpstream && !learning)
    throw new InputError(`there is nothing to serve. Give "engines" or "upstream".`);
  return {
    ...options,
    engines,
    learning,
    hasUpstream,
    upstream: hasUpstream ? readUpstream(options) : undefined,
    auditRate: readAuditRate(options.auditRate, learning),
    maxForwards: wholeNumber(option("maxForwards"), maxForwards, 1),
    // An unset variable is undefined, and must not open the server either.
    apiKey: "apiKey" in options ? readKey("the API key", apiKey) : undefined,
    origins: [cors].flat().map(readOrigin),
    maxBodyBytes: wholeNumber("the limit for a body in bytes", maxBodyBytes, 1, MAX_BODY_BYTES),
  };
}
