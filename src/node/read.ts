import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { locate } from "../base/errors.js";
import { decodeText, fileSource, type RawFile } from "../data/file-source.js";
import type { FileSource } from "../data/table.js";
import { explainFileError, withFile } from "./file-errors.js";

const PIECE_BYTES = 65536;

export const nameOfPath = (path: string): string => (path === "-" ? "standard input" : path);

const streamOf = (path: string): AsyncIterable<Uint8Array> => (path === "-" ? process.stdin : createReadStream(path));

async function* chunksOf(path: string): AsyncGenerator<Uint8Array> {
  try {
    yield* streamOf(path);
  } catch (error) {
    throw locate(nameOfPath(path), explainFileError(error));
  }
}

/** The text of a file, or of standard input for `-`, a piece at a time as it arrives. */
export const readText = (path: string): AsyncGenerator<string> => decodeText(nameOfPath(path), chunksOf(path));

/** A table is read more than once. A pipe cannot be, so its bytes are held. */
export async function openFile(path: string, encoding?: string): Promise<FileSource> {
  const found = path === "-" ? undefined : await withFile(path, () => stat(path));
  const held = found?.isFile() ? undefined : await withFile(path, () => buffer(streamOf(path)));
  async function* replay(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) yield bytes.subarray(start, start + PIECE_BYTES);
  }
  const file: RawFile = {
    name: nameOfPath(path),
    size: held?.length ?? found?.size ?? 0,
    chunks: () => (held ? replay(held) : chunksOf(path)),
    bytes: async () => new Uint8Array(held ?? (await withFile(path, () => readFile(path)))),
  };
  return fileSource(file, encoding);
}
