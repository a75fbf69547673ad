// Who may call.
import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { show } from "../base/errors.js";
import type { Caller } from "./call.js";
import { HttpError } from "./errors.js";

/** Its time depends on the length of what was sent, and on nothing in the key. */
function isKey(sent: string, key: string): boolean {
  let difference = sent.length ^ key.length;
  for (let at = 0; at < sent.length; at++) difference |= sent.charCodeAt(at) ^ key.charCodeAt(at % key.length);
  return difference === 0;
}

/** A browser asks its user for a password, and then sends that unasked. So only a page that changes nothing takes one. */
export function checkKey({ headers }: Caller, key: string | undefined, isPage = false): void {
  if (key === undefined) return;
  const basic = isPage && /^basic +((?:[\da-z+/]{4})*[\da-z+/]{2,4})=*$/i.exec(headers.get("authorization") ?? "");
  if (basic && isKey(atob(basic[1]).replace(/^[^:]*:/, ""), key)) return;
  const bearer = headers.get("authorization")?.replace(/^bearer +/i, "") ?? "";
  if (isKey(bearer, key) || isKey(headers.get("x-api-key") ?? "", key)) return;
  throw new HttpError(401, "Invalid API Key", { "www-authenticate": isPage ? 'Basic realm="skycmd"' : "Bearer" });
}

/** Any content type will do, as `curl -d` sends JSON under another. */
export function checkContentType({ headers }: Caller, origins: readonly string[]): void {
  const origin = headers.get("origin");
  const type = headers.get("content-type")?.toLowerCase() ?? "";
  // A browser asks before it sends JSON to another site, but not before it sends text, which could run up a bill.
  if (origin === null || type.startsWith("application/json") || origins.includes(origin) || origins.includes("*"))
    return;
  throw new HttpError(403, "a web page must send Content-Type: application/json, from an origin that CORS allows.");
}

/**
 * A site can point its own name at this machine (DNS rebinding), and its pages then count as this server's own. So a
 * browser must call by a name that no site can own, unless its origin is allowed.
 */
export function checkHost({ headers }: Caller, ownName: string, origins: readonly string[]): void {
  const origin = headers.get("origin");
  if (origin === null && !headers.get("user-agent")?.startsWith("Mozilla/")) return;
  const host = (headers.get("host") ?? "").toLowerCase();
  const name = host.replace(/\.?(:\d+)?$/, "");
  if (name === ownName.toLowerCase() || /^([\d.]*|\[.*\]|(.*\.)?localhost)$/.test(name)) return;
  if (
    origins.some((allowed) => allowed === "*" || (origin === null ? allowed.endsWith(`//${host}`) : allowed === origin))
  )
    return;
  throw new HttpError(
    403,
    `a browser may not call this server as ${show(name)}. Call it by its address, allow the page's origin with CORS, or set a key.`,
  );
}

const EXPOSED_HEADERS = [
  "x-skycmd-source",
  "x-skycmd-reason",
  "x-typesafe-request-id",
  "x-request-id",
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
