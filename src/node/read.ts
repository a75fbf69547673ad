import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { InputError, locate, show } from "../base/errors.js";
import type { FileSource } from "../data/table.js";
import { explainFileError, withFile } from "./file-errors.js";

const PIECE_BYTES = 65536;

export const nameOfPath = (path: string): string => (path === "-" ? "standard input" : path);

function decoderFor(encoding: string, lenient: boolean): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: !lenient });
  } catch {
    throw new InputError(
      `there is no encoding ${show(encoding)}. Give one such as utf-8, utf-16le, windows-1252 or shift_jis.`,
    );
  }
}

async function* decode(
  path: string,
  open: () => AsyncIterable<Uint8Array>,
  encoding = "utf-8",
  lenient = false,
): AsyncGenerator<string> {
  const decoder = decoderFor(encoding, lenient);
  try {
    for await (const chunk of open()) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  } catch (error) {
    throw locate(nameOfPath(path), explainFileError(error));
  }
}

const streamOf = (path: string): AsyncIterable<Uint8Array> => (path === "-" ? process.stdin : createReadStream(path));

/** The text of a file, or of standard input for `-`, a piece at a time as it arrives. */
export const readText = (path: string): AsyncGenerator<string> => decode(path, () => streamOf(path));

/** A table is read more than once. A pipe cannot be, so its bytes are held. */
export async function openFile(path: string, encoding?: string): Promise<FileSource> {
  const found = path === "-" ? undefined : await withFile(path, () => stat(path));
  const held = found?.isFile() ? undefined : await withFile(path, () => buffer(streamOf(path)));
  async function* replay(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) yield bytes.subarray(start, start + PIECE_BYTES);
  }
  return {
    name: nameOfPath(path),
    text: (lenient) => decode(path, () => (held ? replay(held) : streamOf(path)), encoding, lenient),
    bytes: (most) =>
      withFile(path, async () => {
        if ((held?.length ?? found?.size ?? 0) > most) {
          throw new InputError(
            `it has more than ${most / 2 ** 20} MiB, the limit for its format. Split it, or save it as CSV.`,
          );
        }
        return new Uint8Array(held ?? (await readFile(path)));
      }),
  };
}
