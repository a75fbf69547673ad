// A request's body as text, within a limit that holds before and after decompression.
import { show } from "../base/errors.js";
import { count } from "../base/format.js";
import type { Caller } from "./call.js";
import { HttpError } from "./errors.js";
import { unpackZstd } from "./zstd.js";

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** Stops at the first chunk that passes the limit, and then gives nothing. */
export async function readAtMost(
  stream: ReadableStream<Uint8Array> | null,
  maxBytes: number,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  let bytes = new Uint8Array(0);
  let length = 0;
  for await (const chunk of stream ?? []) {
    const needed = length + chunk.length;
    if (needed > maxBytes) return undefined;
    // One buffer, because a list of tiny chunks would take many times the memory of their bytes.
    if (needed > bytes.length) {
      const grown = new Uint8Array(Math.min(maxBytes, 2 * needed));
      grown.set(bytes);
      bytes = grown;
    }
    bytes.set(chunk, length);
    length = needed;
  }
  return bytes.subarray(0, length);
}

export async function receive(request: Request, maxBytes: number): Promise<Uint8Array | undefined> {
  const declared = Number(request.headers.get("content-length") ?? Number.NaN);
  if (declared > maxBytes) return undefined;
  try {
    // HTTP holds a body to its declared length, and in Node a web stream costs more than all the rest of a request.
    if (Number.isNaN(declared) || request.headers.has("transfer-encoding"))
      return await readAtMost(request.body, maxBytes);
    const bytes = new Uint8Array(await request.arrayBuffer());
    return bytes.length > maxBytes ? undefined : bytes;
  } catch {
    throw new HttpError(400, "the body broke off before its end. Send the request again.");
  }
}

async function unpack(bytes: Uint8Array, encoding: string, maxBytes: number): Promise<Uint8Array | undefined> {
  if (!["gzip", "deflate", "zstd"].includes(encoding)) {
    throw new HttpError(415, `Content-Encoding is ${show(encoding)}. Send gzip, deflate or zstd, or a plain body.`);
  }
  try {
    if (encoding === "zstd") return await unpackZstd(bytes, maxBytes);
    const unpacker = new DecompressionStream(encoding as CompressionFormat);
    return await readAtMost(new Blob([bytes as Uint8Array<ArrayBuffer>]).stream().pipeThrough(unpacker), maxBytes);
  } catch (error) {
    if (error instanceof HttpError) throw error;
    throw new HttpError(400, `Content-Encoding is ${encoding}, but the body is not valid ${encoding} data.`);
  }
}

/** `sent` is absent where the body passed the limit on its way in. */
export async function bodyBytes(
  { headers }: Caller,
  sent: Uint8Array | undefined,
  maxBytes: number,
): Promise<Uint8Array> {
  const encoding = headers.get("content-encoding")?.toLowerCase() || "identity";
  const bytes = sent && encoding !== "identity" ? await unpack(sent, encoding, maxBytes) : sent;
  if (!bytes) {
    throw new HttpError(
      413,
      `the body ${sent ? "unpacks to" : "has"} more than the limit of ${count(maxBytes)} bytes. Send a shorter state, or fewer questions.`,
    );
  }
  return bytes;
}

export function bodyText(bytes: Uint8Array): string {
  try {
    return UTF8.decode(bytes);
  } catch {
    throw new HttpError(400, "the body is not UTF-8 text. Send JSON, and name any compression in Content-Encoding.");
  }
}
