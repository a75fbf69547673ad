// Encoders by name, and their files on a model hub.

import { concat } from "../base/collections.js";
import { InputError, messageOf, show } from "../base/errors.js";
import { platform } from "../base/platform.js";
import { sleep } from "../base/pool.js";
import type { EncoderFiles } from "./sentence-transformers.js";

export const DEFAULT_ENDPOINT = "https://huggingface.co";

const NAMED: ReadonlyMap<string, string> = new Map([
  ["english", "sentence-transformers/all-MiniLM-L6-v2"],
  ["multilingual", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"],
  ["relevance", "cross-encoder/ms-marco-MiniLM-L6-v2"],
]);

const SHA256: ReadonlyMap<string, string> = new Map([
  [`${NAMED.get("english")}/model.safetensors`, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"],
  [
    `${NAMED.get("multilingual")}/model.safetensors`,
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
  ],
  [`${NAMED.get("relevance")}/model.safetensors`, "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"],
]);

const MAX_FILE_BYTES = 1536 * 2 ** 20;
const MAX_TRIES = 6;
const FIRST_WAIT_MS = 250;
/** The hub counts requests over five minutes. */
const MAX_WAIT_MS = 300_000;

export interface DownloadOptions {
  signal?: AbortSignal;
  /** `total` is 0 where the hub does not say. */
  onProgress?: (file: string, received: number, total: number) => void;
}

export interface Hub extends DownloadOptions {
  endpoint: string;
  token?: string;
  fetch?: (url: string, init: HubRequest) => Promise<Response>;
  tries?: number;
}

interface HubRequest {
  method?: "HEAD";
  redirect?: "follow" | "manual";
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export const namedId = (name: string): string | undefined => NAMED.get(name.trim().toLowerCase());

export function hubId(name: string): string {
  const id = namedId(name) ?? name;
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(id)) return id;
  throw new InputError(
    `there is no encoder ${show(name)}. Give english, multilingual, relevance, a folder, or an id on the Hugging Face hub such as intfloat/e5-small-v2.`,
  );
}

/** Whether these are the bytes of a file whose hash is known, or the file is any other. */
export async function isGenuine(id: string, name: string, bytes: Uint8Array): Promise<boolean> {
  const known = SHA256.get(`${id}/${name}`);
  if (!known) return true;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") === known;
}

async function receive(response: Response, onBytes: (received: number, total: number) => void): Promise<Uint8Array> {
  const total = response.headers.has("content-encoding") ? 0 : Number(response.headers.get("content-length"));
  const pieces: Uint8Array[] = [];
  let received = 0;
  const reader = (response.body as ReadableStream<Uint8Array>).getReader();
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    received += piece.value.length;
    if (Math.max(received, total) > MAX_FILE_BYTES) {
      await reader.cancel();
      throw new InputError(`one of its files has over ${MAX_FILE_BYTES / 2 ** 20} MiB. Choose a smaller encoder.`);
    }
    pieces.push(piece.value);
    onBytes(received, total);
  }
  return concat(Uint8Array, pieces);
}

/** `Retry-After` is in seconds or a date, and the hub's `RateLimit` has the seconds as `t`. */
function askedWait(headers: Headers): number {
  const after = headers.get("retry-after") ?? /\bt=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] ?? "";
  return 1000 * Number(after) || Date.parse(after) - Date.now() || 0;
}

const rootOf = (error: unknown): unknown => (error instanceof Error && error.cause ? rootOf(error.cause) : error);

/** Nothing if there is no such file. The token goes to the endpoint alone: `fetch` drops it on the way to another origin. */
async function request<Result>(
  { endpoint, token, signal, fetch: send = fetch, tries = MAX_TRIES }: Hub,
  [id, name]: [string, string],
  init: HubRequest,
  use: (response: Response) => Result | Promise<Result>,
): Promise<Result | undefined> {
  const url = `${endpoint.replace(/\/+$/, "")}/${id}/resolve/main/${name}`;
  try {
    for (let tried = 1; ; tried++) {
      const response = await send(url, { ...init, signal, headers: token ? { authorization: `Bearer ${token}` } : {} });
      const { status, headers } = response;
      if (status < 400) return await use(response);
      await response.body?.cancel();
      if (status === 404) return undefined;
      if (status === 401 || status === 403)
        throw new InputError(
          `the hub answered ${status} for ${name}. Check the id, and set HF_TOKEN for a private model.`,
        );
      const wait = Math.max(askedWait(headers), FIRST_WAIT_MS * 2 ** (tried - 1));
      const mayPass = status === 408 || status === 429 || status >= 500;
      if (!mayPass || tried >= tries || wait > MAX_WAIT_MS) throw new Error(`the hub answered ${status}`);
      await sleep(wait, signal);
    }
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof InputError) throw error;
    const cause = messageOf(rootOf(error))
      .replaceAll(endpoint, "the hub")
      .replaceAll(token || "\0", "the token");
    throw new InputError(
      `the download of ${name} failed (${cause}). Check the connection, HTTPS_PROXY and HF_ENDPOINT, and try again.`,
    );
  }
}

export const headersOf = (hub: Hub, id: string, name: string, redirect: HubRequest["redirect"]) =>
  request(hub, [id, name], { method: "HEAD", redirect }, ({ headers }) => headers);

export async function download(hub: Hub, id: string, name: string): Promise<Uint8Array | undefined> {
  const bytes = await request(hub, [id, name], {}, (response) =>
    receive(response, (received, total) => hub.onProgress?.(name, received, total)),
  );
  if (!bytes || (await isGenuine(id, name, bytes))) return bytes;
  throw new InputError(
    `the download of ${name} does not have the known SHA-256, and was not kept. Check HF_ENDPOINT, and try again.`,
  );
}

export type EncoderFinder = (name: string, options: DownloadOptions) => Promise<EncoderFiles>;

export const findEncoder: EncoderFinder = async (name, options) => {
  if (platform.findEncoder) return platform.findEncoder(name, options) as Promise<EncoderFiles>;
  const id = hubId(name);
  return { origin: id, read: (file) => download({ ...options, endpoint: DEFAULT_ENDPOINT }, id, file) };
};
