// Who may call.
import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import type { Caller } from "./call.js";
import { HttpError } from "./errors.js";

/** Its time depends on the length of what was sent, and on nothing in the key. */
function isKey(sent: string, key: string): boolean {
  let difference = sent.length ^ key.length;
  for (let at = 0; at < sent.length; at++) difference |= sent.charCodeAt(at) ^ key.charCodeAt(at % key.length);
  return difference === 0;
}

export function checkKey({ headers }: Caller, key: string | undefined): void {
  if (key === undefined) return;
  const bearer = headers.get("authorization")?.replace(/^bearer +/i, "") ?? "";
  if (isKey(bearer, key) || isKey(headers.get("x-api-key") ?? "", key)) return;
  throw new HttpError(401, "Invalid API Key", { "www-authenticate": "Bearer" });
}

/** Any content type will do, as `curl -d` sends JSON under another. */
export function checkContentType({ headers }: Caller, origins: readonly string[]): void {
  const origin = headers.get("origin");
  const type = headers.get("content-type")?.toLowerCase() ?? "";
  if (type.startsWith("multipart/")) {
    throw new HttpError(415, "multipart bodies and images are not supported. Send the request as JSON.");
  }
  // A browser asks before it sends JSON to another site, but not before it sends text, which could run up a bill.
  if (origin === null || type.startsWith("application/json") || origins.includes(origin) || origins.includes("*"))
    return;
  throw new HttpError(403, "a web page must send Content-Type: application/json, from an origin that CORS allows.");
}

const EXPOSED_HEADERS = [
  "x-skycmd-source",
  "x-skycmd-reason",
  "x-typesafe-request-id",
  "retry-after",
  "retry-after-ms",
];

export function allowOrigins(origins: string[]): MiddlewareHandler {
  const middleware = cors({
    origin: origins.includes("*") ? "*" : origins,
    allowMethods: ["GET", "POST"],
    exposeHeaders: EXPOSED_HEADERS,
    maxAge: 600,
  });
  return async (context, next) => {
    const preflight = await middleware(context, next);
    // llama.cpp answers a preflight with 200, where Hono says 204.
    return preflight && new Response(null, { headers: preflight.headers });
  };
}
