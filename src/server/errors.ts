// Errors in llama.cpp's shape.
import { BusyError, InputError } from "../base/errors.js";
import { PromptTooLongError } from "../models/too-long.js";
import { VetoError } from "../schema/veto.js";
import { JSON_TYPE, type Reply } from "./call.js";

const TYPES = new Map([
  [401, "authentication_error"],
  [403, "permission_error"],
  [404, "not_found_error"],
  [429, "rate_limit_error"],
  [503, "unavailable_error"],
]);

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
    /** The upstream's own error as JSON, which the caller gets in place of ours. */
    readonly body?: string,
  ) {
    super(message);
  }
}

/** The upstream answered, but with nothing that can be used. */
export class UnsoundResponse extends HttpError {}

/** The upstream gives this state no answer, and would not if it were asked again. */
export class StateRefused extends HttpError {}

/** Any other error of the upstream's. */
export class UpstreamError extends HttpError {
  /** All that it says of the cause. */
  said = "";
}

/** The request is to blame. Any other fault is ours or the upstream's. */
export const isCallersFault = (error: unknown): boolean =>
  error instanceof StateRefused
    ? error.status < 500
    : error instanceof HttpError && [400, 413, 415, 422].includes(error.status);

/** Any error but ours is a bug, and what it says is not for callers. */
function asHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof BusyError) return new HttpError(503, error.message, { "retry-after": "1" });
  if (error instanceof InputError) return new HttpError(error instanceof VetoError ? 500 : 400, error.message);
  console.error("skycmd: this is a bug in skycmd.", error);
  return new HttpError(500, "this is a bug in skycmd. The server has printed the details.");
}

export function errorReply(error: unknown): Reply {
  const { status, message, headers, body: relayed } = asHttpError(error);
  const details =
    error instanceof PromptTooLongError
      ? { type: "exceed_context_size_error", n_prompt_tokens: error.tokens, n_ctx: error.limit }
      : { type: TYPES.get(status) ?? (status < 500 ? "invalid_request_error" : "server_error") };
  const body = relayed ?? JSON.stringify({ error: { code: status, message, ...details } });
  return { status, headers: { "content-type": JSON_TYPE, ...headers }, body };
}
