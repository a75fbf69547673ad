import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { type Handler, PATHS } from "../../server/handler.js";

/** What Express and its body parsers add to a request. Hono reads `rawBody` in place of the stream. */
type Incoming = IncomingMessage & { body?: unknown; rawBody?: unknown };

/** Puts back a body that a parser has taken from the stream, and unpacked. */
function restoreBody(incoming: Incoming): void {
  const { body = "", headers } = incoming;
  if (!Buffer.isBuffer(incoming.rawBody)) {
    incoming.rawBody = Buffer.from(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  }
  delete headers["content-encoding"];
}

/**
 * A handler as a listener for `node:http`, or as middleware for Express, where it passes on any path but its own.
 * It takes only `object`s, so that its type asks for no other package's.
 */
export function toNodeListener(handler: Handler): (request: object, response: object, next?: () => void) => void {
  const listener = getRequestListener((request) => handler(request), { overrideGlobalObjects: false });
  return (request, response, next) => {
    const incoming = request as Incoming;
    if (next && !(handler.paths ?? PATHS).includes(incoming.url?.split("?")[0] ?? "")) return next();
    if (incoming.readableDidRead) restoreBody(incoming);
    void listener(incoming, response as ServerResponse);
  };
}
