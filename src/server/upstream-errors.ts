// An upstream's error, however it is wrapped, and whether it is one that the same state would meet again.
import { type HttpError, StateRefused, UpstreamError } from "./errors.js";
import { withoutSecrets } from "./secrets.js";

// biome-ignore lint/suspicious/noExplicitAny: each server has its own shape.
type Body = Record<string, any> | undefined;

const MAX_QUOTED = 500;
const FILTERED = /content[ _](filter|management|policy)|usage polic|flagged|prohibited_content/i;
const TOO_LONG = /context[ _](length|size|window)|(prompt|input) is too long|input token count|request.too.large/i;
/** For an error that comes under status 200, with no number of its own. */
const STATUS_BY_WORDS = [
  [429, /rate.?limit|too many requests|quota|exhausted/i],
  [401, /authentication|api.key/i],
  [400, /invalid|unsupported|not supported/i],
] as const;

function adviceOn(status: number): string {
  if (status === 401 || status === 403) return "Check the upstream's key.";
  if (status >= 300 && status < 400) return "Redirects are not followed: give the final URL as the upstream.";
  return status === 404 ? "Check the upstream's URL, its API and the model's name." : "";
}

function parsed(text: string, secrets: readonly string[]): Body {
  try {
    return JSON.parse(text, (_key, value) => (typeof value === "string" ? withoutSecrets(value, secrets) : value));
  } catch {
    // A page from a proxy says nothing that the status does not.
    return undefined;
  }
}

/**
 * The error in a response, if it has one. The caller gets a 4xx as the upstream gave it, and any other as a 502. Every
 * client reads OpenAI's shape of an error. Another is only for the upstream's own clients.
 */
export function failureIn(
  response: { status: number; text: string; headers: Record<string, string> },
  secrets: readonly string[],
  isOwnClient: boolean,
): HttpError | undefined {
  const { text, headers } = response;
  if (response.status === 200 && !text.includes('"error"')) return undefined;
  // Gemini puts it in a list, OpenRouter may put it in a choice, and an older vLLM wraps it in nothing.
  const [body] = [parsed(text, secrets)].flat();
  const wrapped = body?.error || body?.choices?.[0]?.error;
  const error = wrapped || (response.status !== 200 || body?.object === "error" ? (body?.detail ?? body ?? "") : null);
  if (error === null) return undefined;
  // OpenRouter's own message is only that a provider failed.
  const complaint = [error.message ?? (error === body ? "" : error), error.metadata?.raw]
    .map((part) => (typeof part === "object" ? JSON.stringify(part) : part))
    .filter(Boolean)
    .join(": ");
  const said = [complaint, error.code, error.type, error.param].join(" ");
  const ownStatus = [error.code, error.status].map(Number).find((code) => code >= 400 && code < 600);
  const status =
    response.status !== 200
      ? response.status
      : (ownStatus ?? STATUS_BY_WORDS.find(([, words]) => words.test(said))?.[0] ?? 502);
  const isLasting = status === 413 || FILTERED.test(said) || TOO_LONG.test(said);
  const quoted = complaint.slice(0, MAX_QUOTED).replace(/\w$/, "$&.");
  const message = [`the upstream answered ${status}.`, quoted, !isLasting && adviceOn(status)]
    .filter(Boolean)
    .join(" ");
  const isRelayed = status >= 400 && status < 500;
  const relayed = isRelayed ? JSON.stringify(isOwnClient ? body : wrapped ? { error } : undefined) : undefined;
  // Gemini says how long to wait in its body alone.
  const delay = /"retryDelay"\s*:\s*"(\d+)/.exec(text)?.[1];
  if (delay) headers["retry-after"] ??= String(Number(delay) + 1);
  if (isLasting) return new StateRefused(isRelayed ? status : 400, message, headers, relayed);
  return Object.assign(new UpstreamError(isRelayed ? status : 502, message, headers, relayed), { said });
}
