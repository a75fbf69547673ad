import { fraction, InputError, show, wholeNumber } from "../base/errors.js";
import { Engine } from "../models/engine.js";
import type { UpstreamSettings } from "./upstream.js";

export interface HandlerOptions {
  /** The models. A function is called for each request, so it can swap them. */
  engines?: readonly Engine[] | (() => readonly Engine[]);
  /** The base URL of the server that gets what the engines cannot answer. */
  upstream?: string | URL;
  upstreamKey?: string;
  /** The `model` to ask the upstream for, in place of the caller's. */
  upstreamModel?: string;
  /** The default is 8,000, which is within the official client's own timeout. */
  upstreamTimeoutMs?: number;
  /** Forward every request, and run the engines only to measure them. */
  shadow?: boolean;
  /** The share of confident requests that also go upstream, after they are answered. The default is 0.02. */
  auditRate?: number;
  /** When the upstream fails, give the engines' answers, all marked as abstaining, in place of a 502. */
  fallback?: boolean;
  /** Gets a line of JSON, with no line break, for each response of the upstream. Its failure fails no request. */
  onLog?: (line: string) => unknown;
  /** Hears of failures of the upstream and of `onLog`. */
  onWarning?: (message: string) => void;
  /** What callers must send as a bearer token or as `X-Api-Key`. */
  apiKey?: string;
  /** The origins whose pages may call, or `*`. */
  cors?: string | readonly string[];
  /** The default is 1 MiB. */
  maxBodyBytes?: number;
}

export interface Settings extends Pick<HandlerOptions, "onLog" | "onWarning" | "apiKey" | "shadow" | "fallback"> {
  engines: () => readonly Engine[];
  upstream: UpstreamSettings | undefined;
  auditRate: number;
  origins: string[];
  maxBodyBytes: number;
}

export const DEFAULT_TIMEOUT_MS = 8000;
const DEFAULT_AUDIT_RATE = 0.02;
const DEFAULT_BODY_BYTES = 2 ** 20;
/** A line of the log holds a request and its response, and must stay short enough to be read back. */
const MAX_BODY_BYTES = 8 * 2 ** 20;
const MAX_RESPONSE_BYTES = 4 * 2 ** 20;

const NEED_UPSTREAM = {
  onLog: "a log holds the upstream's answers",
  shadow: "shadow mode forwards every request",
  fallback: "a fallback is for failures of the upstream",
  auditRate: "an audit compares with the upstream",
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

function readBaseUrl(given: string | URL): URL {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new InputError("the upstream must be a URL that starts with https:// or http://.");
  }
  if (url.username || url.password) {
    throw new InputError("the upstream's URL holds a user name or a password. Give its key apart from the URL.");
  }
  url.pathname = `${url.pathname.replace(/(\/v1(\/systemone)?)?\/*$/, "")}/`;
  return url;
}

function readUpstream(options: HandlerOptions): UpstreamSettings | undefined {
  const { upstream, upstreamKey, upstreamModel, upstreamTimeoutMs = DEFAULT_TIMEOUT_MS } = options;
  if (upstream === undefined) {
    for (const [option, purpose] of Object.entries(NEED_UPSTREAM)) {
      if (options[option as keyof HandlerOptions])
        throw new InputError(`${purpose}, but there is no upstream. Give its URL.`);
    }
    return undefined;
  }
  return {
    base: readBaseUrl(upstream),
    key: upstreamKey ? readKey("the upstream's key", upstreamKey) : undefined,
    model: upstreamModel,
    timeoutMs: wholeNumber("the upstream's timeout in milliseconds", upstreamTimeoutMs, 1, 3_600_000),
    maxBytes: MAX_RESPONSE_BYTES,
  };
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
  const {
    engines = [],
    apiKey,
    cors = [],
    auditRate = DEFAULT_AUDIT_RATE,
    maxBodyBytes = DEFAULT_BODY_BYTES,
  } = options;
  const current = typeof engines === "function" ? engines : () => engines;
  const first = current();
  if (!Array.isArray(first) || !first.every((engine) => engine instanceof Engine)) {
    throw new InputError(`"engines" must be a list of loaded models, such as [await Engine.load("s2-nano")].`);
  }
  const upstream = readUpstream(options);
  if (first.length === 0 && !upstream) throw new InputError(`there is nothing to serve. Give "engines" or "upstream".`);
  return {
    ...options,
    engines: current,
    upstream,
    auditRate: fraction("the audit rate", auditRate),
    // An unset variable is undefined, and must not open the server either.
    apiKey: "apiKey" in options ? readKey("the API key", apiKey) : undefined,
    origins: [cors].flat().map(readOrigin),
    maxBodyBytes: wholeNumber("the limit for a body in bytes", maxBodyBytes, 1, MAX_BODY_BYTES),
  };
}
