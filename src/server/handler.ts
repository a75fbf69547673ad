import { Hono } from "hono";
import { allowOrigins, checkContentType, checkKey } from "./access.js";
import { bodyText, receive } from "./body.js";
import { type Background, type Caller, JSON_TYPE, type Reply, toResponse } from "./call.js";
import { Decider, hopsOf } from "./decider.js";
import { errorReply, HttpError } from "./errors.js";
import { Metrics } from "./metrics.js";
import { modelList } from "./model-list.js";
import { type HandlerOptions, readOptions } from "./options.js";

type Fetch = (request: Request, environment?: unknown, background?: Background) => Promise<Response>;

/** A function from a request to its response. It is also its own `fetch`, for hosts that want an object. */
export type Handler = Fetch & { fetch: Fetch };

export interface Service {
  handler: Handler;
  /** The route of decisions by itself. `read` gives the body, or nothing if it has more than `maxBytes` bytes. */
  decide(
    caller: Caller,
    read: (maxBytes: number) => Promise<Uint8Array | undefined> | Uint8Array | undefined,
    background: Background | undefined,
  ): Promise<Reply>;
}

export const DECISION_PATH = "/v1/systemone";
const HEALTH_PATHS = ["/health", "/v1/health"];
const MODELS_PATHS = ["/models", "/v1/models"];
const METRICS_PATH = "/metrics";

export const PATHS: readonly string[] = [DECISION_PATH, ...HEALTH_PATHS, ...MODELS_PATHS, METRICS_PATH];

const json = (text: string): Response => new Response(text, { headers: { "content-type": JSON_TYPE } });

/** `report` gives the text of `/metrics`, which may cover other processes too. */
export function buildService(
  options: HandlerOptions,
  metrics: Metrics,
  report: () => string | Promise<string> = () => metrics.text(),
): Service {
  const settings = readOptions(options);
  const { apiKey, origins, maxBodyBytes } = settings;
  const decider = new Decider(settings, metrics);
  const fail = (error: unknown): Reply => {
    const reply = errorReply(error);
    metrics.count("errors_total", { status: reply.status });
    return reply;
  };
  const decide: Service["decide"] = async (caller, read, background) => {
    try {
      const began = performance.now();
      checkKey(caller, apiKey);
      checkContentType(caller, origins);
      const text = await bodyText(caller, await read(maxBodyBytes), maxBodyBytes);
      const { source, body, headers } = await decider.decide(text, caller, background);
      metrics.responded(source, (performance.now() - began) / 1000);
      return { status: 200, headers: { "content-type": JSON_TYPE, "x-skycmd-source": source, ...headers }, body };
    } catch (error) {
      return fail(error);
    }
  };

  const app = new Hono<{ Bindings: { background?: Background } }>();
  if (origins.length > 0) app.use(allowOrigins(origins));
  app.post(DECISION_PATH, async ({ req: { raw: request }, env }) =>
    toResponse(await decide(request, (maxBytes) => receive(request, maxBytes), env.background)),
  );
  app.on("GET", HEALTH_PATHS, () => json('{"status":"ok"}'));
  app.on("GET", MODELS_PATHS, async ({ req }) => {
    checkKey(req.raw, apiKey);
    const { infos, loadedAt } = decider.models;
    const borrowed = infos.length === 0 ? await decider.upstream?.models(hopsOf(req.raw)) : undefined;
    return json(borrowed ?? JSON.stringify(modelList(infos, loadedAt)));
  });
  app.get(METRICS_PATH, async ({ req }) => {
    checkKey(req.raw, apiKey);
    return new Response(await report(), { headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" } });
  });
  app.notFound(({ req }) =>
    req.method === "OPTIONS" ? new Response(null) : toResponse(fail(new HttpError(404, "File Not Found"))),
  );
  app.onError((error) => toResponse(fail(error)));

  const handle: Fetch = (request, _environment, background) => Promise.resolve(app.fetch(request, { background }));
  return { handler: Object.assign(handle, { fetch: handle }), decide };
}

/** A `/v1/systemone` server, for any host that speaks `Request` and `Response`. */
export const createHandler = (options: HandlerOptions): Handler => buildService(options ?? {}, new Metrics()).handler;
