// The official client compresses larger bodies with zstd, which web streams and Node 20 lack.
import { HttpError } from "./errors.js";

interface Zlib {
  zstdDecompressSync?: (bytes: Uint8Array, options: { maxOutputLength: number }) => Uint8Array;
}

const MAGIC = [0x28, 0xb5, 0x2f, 0xfd];
const MAX_BLOCK_BYTES = 2 ** 17;

/** The most that the first frame could unpack to, by the headers of its blocks (RFC 8878, section 3.1.1). */
function maxBytesOf(frame: Uint8Array): number {
  if (MAGIC.some((byte, at) => frame[at] !== byte)) return 0;
  const singleSegment = (frame[4] >> 5) & 1;
  let at = 6 - singleSegment + [0, 1, 2, 4][frame[4] & 3] + [singleSegment, 2, 4, 8][frame[4] >> 6];
  let maxBytes = 0;
  for (let last = 0; !last && at + 3 <= frame.length; ) {
    const header = frame[at] | (frame[at + 1] << 8) | (frame[at + 2] << 16);
    const [kind, size] = [(header >> 1) & 3, header >> 3];
    maxBytes += kind === 2 ? MAX_BLOCK_BYTES : size;
    at += 3 + (kind === 1 ? 1 : size);
    last = header & 1;
  }
  return maxBytes;
}

/** The reference decoder as WebAssembly. Unlike the decoders in JavaScript, it does bounded work on any input. */
async function unpackInWasm(bytes: Uint8Array, maxBytes: number): Promise<Uint8Array | undefined> {
  const decoder = new (await import("zstddec")).ZSTDDecoder();
  await decoder.init().catch(() => {
    throw new HttpError(
      415,
      "this runtime cannot unpack zstd. Send gzip or a plain body: in the SDK, compression: false.",
    );
  });
  const unpacked = decoder.decode(bytes, maxBytes);
  if (unpacked.length > 0) return unpacked;
  // It gives nothing both for damage and for lack of room.
  if (maxBytesOf(bytes) > maxBytes) return undefined;
  throw new Error("damaged zstd data");
}

/** Gives nothing if there are more than `maxBytes` bytes, and throws if the data is damaged. */
export async function unpackZstd(bytes: Uint8Array, maxBytes: number): Promise<Uint8Array | undefined> {
  const zlib = globalThis.process?.getBuiltinModule?.("zlib") as Zlib | undefined;
  if (!zlib?.zstdDecompressSync) return unpackInWasm(bytes, maxBytes);
  try {
    const unpacked = zlib.zstdDecompressSync(bytes, { maxOutputLength: maxBytes });
    // Of a block that is cut short it gives nothing, and no error.
    if (unpacked.length === 0) throw new Error("damaged zstd data");
    return unpacked;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
