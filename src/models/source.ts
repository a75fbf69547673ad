import { InputError, locate, messageOf, show } from "../base/errors.js";
import { platform } from "../base/platform.js";
import type { S1Shape } from "./s1/shape.js";

/** A path, a URL, the name of a shipped model, or a file's bytes. */
export type ModelSource = string | URL | Uint8Array | ArrayBuffer;

/** At 16 bits a weight, more than this could not fit in WASM memory. */
export const MAX_MODEL_BYTES = 1024 * 2 ** 20;

export function checkModelSize(bytes: number): void {
  if (bytes > MAX_MODEL_BYTES) {
    throw new InputError(
      `the file has more than ${MAX_MODEL_BYTES / 2 ** 20} MiB, the limit for a model. Check that it is the right one.`,
    );
  }
}

/** A location for a message. A URL's password or token is in its user, its query or its fragment. */
export const withoutSecrets = (location: string | URL): string =>
  String(location).replace(/^([a-z][a-z\d+.-]*:\/\/)(?:[^/]*@)?([^?#]*).*/is, "$1$2");

export const locateModel = (source: ModelSource, error: unknown): unknown =>
  typeof source === "string" || source instanceof URL ? locate(withoutSecrets(source), error) : error;

/** A download that brings less than this in half a minute has stalled. */
const MIN_PACE = { bytes: 32 * 1024, ms: 30_000 };

export async function fetchModel(url: string | URL): Promise<Uint8Array> {
  const stop = new AbortController();
  let [received, receivedBefore] = [0, 0];
  const watch = setInterval(() => {
    if (received - receivedBefore < MIN_PACE.bytes)
      stop.abort(new InputError("the download has stalled. Check the URL and the connection."));
    receivedBefore = received;
  }, MIN_PACE.ms);
  try {
    const response = await fetch(url, { signal: stop.signal });
    if (!response.ok || !response.body) throw new InputError(`the server answered ${response.status}. Check the URL.`);
    checkModelSize(Number(response.headers.get("content-length")));
    const limit = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        received += chunk.length;
        checkModelSize(received);
        controller.enqueue(chunk);
      },
    });
    return new Uint8Array(await new Response(response.body.pipeThrough(limit)).arrayBuffer());
  } catch (error) {
    if (error instanceof InputError) throw error;
    const cause = messageOf(error).replaceAll(String(url), withoutSecrets(url));
    throw new InputError(`the download failed (${cause}). Check the URL and the connection.`);
  } finally {
    clearInterval(watch);
  }
}

/** May refuse a Laya folder by its sizes, before its weights are read. */
export type ShapeCheck = (shape: S1Shape) => Promise<void>;

export async function readModel(source: ModelSource, checkShape?: ShapeCheck): Promise<Uint8Array> {
  if (typeof source === "string" || source instanceof URL)
    return platform.readModel?.(source, checkShape as (shape: object) => Promise<void>) ?? fetchModel(source);
  const bytes = source instanceof ArrayBuffer ? new Uint8Array(source) : source;
  if (!ArrayBuffer.isView(bytes))
    throw new InputError(`a model is a path, a URL or bytes, but this is ${show(source)}.`);
  checkModelSize(bytes.byteLength);
  // A copy, so that the caller may reuse its buffer.
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength).slice();
}
