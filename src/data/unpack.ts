// gzip and zip, with one rule against files that are made to fill the memory.
import { InputError, messageOf } from "../base/errors.js";

const MAX_RATIO = 200;
/** Up to this size, any ratio will do. */
const FREE_BYTES = 64 * 2 ** 20;
/** Few real files pack better than this. */
const USUAL_RATIO = 20;
const PIECE_BYTES = 2 ** 14;

export function checkRatio(name: string, unpacked: number, packed: number): void {
  if (unpacked <= FREE_BYTES || unpacked <= MAX_RATIO * packed) return;
  throw new InputError(
    `${name} unpacks to over ${MAX_RATIO} times its size, which is the limit. If you trust it, give it as plain CSV or JSONL.`,
  );
}

export async function* unpack(
  name: string,
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  format: CompressionFormat,
): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new DecompressionStream(format);
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  let [packed, unpacked, heldBytes] = [0, 0, 0];
  let readFault: unknown;
  const feed = async (): Promise<void> => {
    for await (const chunk of chunks) {
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        const piece = chunk.slice(start, start + PIECE_BYTES);
        packed += piece.length;
        await writer.write(piece);
      }
    }
    await writer.close();
  };
  feed().catch((error) => {
    if (error instanceof InputError) readFault = error;
    writer.abort(error).catch(() => {});
  });
  const next = () =>
    reader.read().catch((cause) => {
      throw readFault ?? new InputError(`${name} is damaged or cut short (${messageOf(cause)}). Get it again.`);
    });
  // What unpacks suspiciously well is held back, so that it is refused before any time goes into parsing it.
  const held: Uint8Array[] = [];
  try {
    for (let chunk = await next(); !chunk.done; chunk = await next()) {
      held.push(chunk.value);
      unpacked += chunk.value.length;
      heldBytes += chunk.value.length;
      checkRatio(name, unpacked, packed);
      if (unpacked > USUAL_RATIO * packed && heldBytes <= FREE_BYTES) continue;
      heldBytes = 0;
      yield* held.splice(0);
    }
    yield* held;
  } finally {
    await reader.cancel().catch(() => {});
  }
}

export interface ZipEntry {
  /** As the archive states it. */
  size: number;
  chunks(): AsyncIterable<Uint8Array>;
}

const ZIP = { end: 0x06054b50, entry: 0x02014b50, in64Bits: 0xffffffff };

/** The files of a zip archive by their paths in lower case, none yet unpacked. A damaged archive gives a RangeError. */
export function zipEntries(name: string, bytes: Uint8Array): Map<string, ZipEntry> {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const u16 = (offset: number): number => view.getUint16(offset, true);
  const u32 = (offset: number): number => view.getUint32(offset, true);
  const u64 = (offset: number): number => Number(view.getBigUint64(offset, true));
  let end = bytes.length - 22;
  while (u32(end) !== ZIP.end) end--;
  let at = u32(end + 16) === ZIP.in64Bits ? u64(u64(end - 12) + 48) : u32(end + 16);
  const entries = new Map<string, ZipEntry>();
  for (; u32(at) === ZIP.entry; at += 46 + u16(at + 28) + u16(at + 30) + u16(at + 32)) {
    const pathEnd = at + 46 + u16(at + 28);
    const path = new TextDecoder().decode(bytes.subarray(at + 46, pathEnd));
    let extra = pathEnd;
    while (extra < pathEnd + u16(at + 30) && u16(extra) !== 1) extra += 4 + u16(extra + 2);
    let wide = 0;
    const [size, packedSize, header] = [24, 20, 42].map((field) =>
      u32(at + field) === ZIP.in64Bits ? u64(extra + 4 + 8 * wide++) : u32(at + field),
    );
    const start = header + 30 + u16(header + 26) + u16(header + 28);
    const data = bytes.subarray(start, start + packedSize);
    const isStored = u16(at + 10) === 0;
    async function* chunks(): AsyncGenerator<Uint8Array> {
      let total = 0;
      for await (const chunk of isStored ? [data] : unpack(name, [data], "deflate-raw")) {
        total += chunk.length;
        if (total > size) throw new InputError(`${name} is damaged: ${path} is larger than it says. Save it again.`);
        yield chunk;
      }
    }
    entries.set(path.replaceAll("\\", "/").toLowerCase(), { size, chunks });
  }
  return entries;
}
