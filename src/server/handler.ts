import { Hono } from "hono";
import { allowOrigins, checkContentType, checkHost, checkKey } from "./access.js";
import { bodyBytes, bodyText, receive } from "./body.js";
import { type Background, type Caller, JSON_TYPE, type Reply, toResponse } from "./call.js";
import { Decider } from "./decider.js";
import { errorReply, HttpError } from "./errors.js";
import { Metrics } from "./metrics.js";
import { borrowedList, modelList } from "./model-list.js";
import { type HandlerOptions, readOptions } from "./options.js";
import { DecisionRoute } from "./route.js";
import { Upstream } from "./upstream.js";
import { decisionsRoute } from "./wire/decisions.js";
import { systemOneRoute } from "./wire/systemone.js";

type Fetch = (request: Request, environment?: unknown, background?: Background) => Promise<Response>;

/** A function from a request to its response. It is also its own `fetch`, for hosts that want an object. */
export type Handler = Fetch & {
  fetch: Fetch;
  /** @internal The paths that it answers. */
  paths?: readonly string[];
};

export interface Service {
  handler: Handler;
  /** A route of decisions by itself. `read` gives the body, or nothing if it has more than `maxBytes` bytes. */
  decide(
    path: string,
    caller: Caller,
    read: (maxBytes: number) => Promise<Uint8Array | undefined> | Uint8Array | undefined,
    background: Background | undefined,
  ): Promise<Reply>;
}

const FORMATS = { "/v1/systemone": systemOneRoute, "/v1/decisions": decisionsRoute };
export const DECISION_PATHS: readonly string[] = Object.keys(FORMATS);
const HEALTH_PATHS = ["/health", "/v1/health"];
const MODELS_PATHS = ["/models", "/v1/models"];
const METRICS_PATH = "/metrics";
const LEARNER_PATHS = { feedback: "/v1/feedback", status: "/status" };

export const PATHS: readonly string[] = [...DECISION_PATHS, ...HEALTH_PATHS, ...MODELS_PATHS, METRICS_PATH];

const json = (text: string): Response => new Response(text, { headers: { "content-type": JSON_TYPE } });

export interface Hosting {
  /** The text of `/metrics`, which may cover other processes too. */
  report?: () => string | Promise<string>;
  /** The name or address that the server listens on, where it has a port of its own. */
  host?: string;
}

export function buildService(options: HandlerOptions, metrics: Metrics, hosting: Hosting = {}): Service {
  const { report = () => metrics.text(), host } = hosting;
  const settings = readOptions(options);
  const { apiKey, origins, maxBodyBytes, learning } = settings;
  const decider = new Decider(settings, metrics);
  const upstream = settings.upstream && new Upstream(settings.upstream);
  const routes = new Map(
    Object.entries(FORMATS).map(([path, format]) => [path, new DecisionRoute(format(), decider, upstream)]),
  );
  const checkAccess = (caller: Caller, isPage = false): void => {
    if (apiKey === undefined && host !== undefined) checkHost(caller, host, origins);
    checkKey(caller, apiKey, isPage);
  };
  // workerd allows no random numbers before the first request.
  let [idPrefix, requests] = ["", 0];
  const nextId = (): string => {
    idPrefix ||= `req_${Math.random().toString(36).slice(2)}_`;
    return idPrefix + ++requests;
  };
  const fail = (error: unknown): Reply => {
    const reply = errorReply(error);
    metrics.count("errors_total", { status: reply.status });
    return reply;
  };
  const decide: Service["decide"] = async (path, caller, read, background) => {
    const route = routes.get(path) as DecisionRoute;
    let reply: Reply;
    try {
      const began = performance.now();
      checkAccess(caller);
      checkContentType(caller, origins);
      const bytes = await bodyBytes(caller, await read(maxBodyBytes), maxBodyBytes);
      const { source, body, headers } = await (/^multipart\//i.test(caller.headers.get("content-type") ?? "")
        ? route.passOn(bytes, undefined, caller)
        : route.answer(bodyText(bytes), caller, background));
      metrics.responded(source, (performance.now() - began) / 1000);
      reply = { status: 200, headers: { "content-type": JSON_TYPE, "x-skycmd-source": source, ...headers }, body };
    } catch (error) {
      reply = fail(error);
    }
    reply.headers[route.format.idHeader] ??= nextId();
    return reply;
  };

  const app = new Hono<{ Bindings: { background?: Background } }>();
  if (origins.length > 0) app.use(allowOrigins(origins));
  for (const path of DECISION_PATHS) {
    app.post(path, async ({ req: { raw: request }, env }) =>
      toResponse(await decide(path, request, (maxBytes) => receive(request, maxBytes), env.background)),
    );
  }
  app.on("GET", HEALTH_PATHS, () => json('{"status":"ok"}'));
  app.on("GET", MODELS_PATHS, async ({ req }) => {
    checkAccess(req.raw);
    const { engines, loadedAt } = decider.models;
    return json(
      upstream && engines.length === 0 ? borrowedList(await upstream.models(req.raw)) : modelList(engines, loadedAt),
    );
  });
  app.get(METRICS_PATH, async ({ req }) => {
    checkAccess(req.raw);
    return new Response(await report(), { headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" } });
  });
  if (learning) {
    app.post(LEARNER_PATHS.feedback, async ({ req: { raw: request } }) => {
      checkAccess(request);
      checkContentType(request, origins);
      await learning.correct(bodyText(await bodyBytes(request, await receive(request, maxBodyBytes), maxBodyBytes)));
      return json('{"status":"ok"}');
    });
    app.get(LEARNER_PATHS.status, async ({ req }) => {
      checkAccess(req.raw, true);
      const isJson = req.query("format") === "json";
      const headers = { "content-type": isJson ? JSON_TYPE : "text/html; charset=utf-8", "cache-control": "no-store" };
      return new Response(await learning.report(isJson), { headers });
    });
  }
  app.notFound(({ req }) =>
    req.method === "OPTIONS" ? new Response(null) : toResponse(fail(new HttpError(404, "File Not Found"))),
  );
  app.onError((error) => toResponse(fail(error)));

  const handle: Fetch = (request, _environment, background) => Promise.resolve(app.fetch(request, { background }));
  const paths = [...PATHS, ...(learning ? Object.values(LEARNER_PATHS) : [])];
  return { handler: Object.assign(handle, { fetch: handle, paths }), decide };
}

/** A server of `/v1/systemone` and `/v1/decisions`, for any host that speaks `Request` and `Response`. */
export const createHandler = (options: HandlerOptions): Handler => buildService(options ?? {}, new Metrics()).handler;
