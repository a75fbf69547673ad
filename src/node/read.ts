import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { getOrCreate } from "../base/collections.js";
import { locate } from "../base/errors.js";
import { decodeText, fileSource, type RawFile } from "../data/file-source.js";
import type { FileSource } from "../data/table.js";
import { explainFileError, withFile } from "./file-errors.js";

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

/** A table is read more than once. A pipe cannot be, so what has come through it is held until it is released. */
function pipeFile(path: string): RawFile {
  const live = chunksOf(path);
  const held = new Map<number, Promise<IteratorResult<Uint8Array>>>();
  let isReleased = false;
  return {
    name: nameOfPath(path),
    release() {
      isReleased = true;
    },
    async *chunks() {
      const isLast = isReleased;
      // An earlier reading that was left unfinished must not take chunks from the last.
      for (let index = 0; isLast === isReleased; index++) {
        const next = await getOrCreate(held, index, () => live.next());
        if (isLast) held.delete(index);
        if (next.done) return;
        yield next.value;
      }
    },
  };
}

export async function openFile(path: string, encoding?: string): Promise<FileSource> {
  const found = path === "-" ? undefined : await withFile(path, () => stat(path));
  const file = found?.isFile() ? { name: path, size: found.size, chunks: () => chunksOf(path) } : pipeFile(path);
  return fileSource(file, encoding);
}
