import { constants, rmSync } from "node:fs";
import { access, mkdir, open, realpath, rename, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { InputError } from "../base/errors.js";
import { withFile } from "./file-errors.js";

export type Content = string | Uint8Array | Iterable<string> | AsyncIterable<string>;

const STOPS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const statOrNothing = (path: string) => stat(path).catch(() => undefined);

/** Fails now, before long work, if the result could not be written or would replace one of its own inputs. */
export function checkWritable(path: string, inputs: readonly string[] = []): Promise<void> {
  return withFile(path, async () => {
    if (path === "") throw new InputError("the path is empty. Name a file to write.");
    // Wherever - does mean standard output, the caller has seen to it.
    if (path === "-") throw new InputError("this cannot be standard output. Name a file to write.");
    const found = await statOrNothing(path);
    if (found?.isDirectory() || /[/\\]$/.test(path)) throw new InputError("this is a folder. Name a file to write.");
    for (const input of await Promise.all(inputs.map(statOrNothing))) {
      if (found && input?.ino === found.ino && input.dev === found.dev) {
        throw new InputError("this is also an input, and would be overwritten. Name another file to write.");
      }
    }
    await mkdir(dirname(path), { recursive: true });
    await access(found ? path : dirname(path), constants.W_OK);
  });
}

/** Whatever happens, the path holds either its old content or all of the new. The content may be a stream. */
export async function writeAtomically(path: string, content: Content): Promise<void> {
  await checkWritable(path);
  const found = await statOrNothing(path);
  // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
  if (found && !found.isFile()) return withFile(path, () => writeFile(path, content));
  const target = found ? await realpath(path) : path;
  const draft = join(dirname(target), `.${basename(target).slice(0, 64)}.${crypto.randomUUID()}.tmp`);
  const discard = (): void => rmSync(draft, { force: true });
  // Signals are caught only while there is a draft, so that at any other time Ctrl-C stops even a busy loop.
  const stop = (signal: NodeJS.Signals): void => {
    discard();
    process.kill(process.pid, signal);
  };
  for (const signal of STOPS) process.once(signal, stop);
  try {
    const file = await withFile(path, () => open(draft, "wx", found?.mode));
    try {
      // An error in making the content is not about this file, so only the writes are wrapped.
      const pieces = typeof content === "string" || content instanceof Uint8Array ? [content] : content;
      for await (const piece of pieces) await withFile(path, () => file.writeFile(piece));
      await withFile(path, () => file.sync());
    } finally {
      await file.close();
    }
    await withFile(path, () => rename(draft, target));
  } finally {
    discard();
    for (const signal of STOPS) process.off(signal, stop);
  }
}
