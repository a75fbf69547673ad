import { constants, rmSync, type Stats } from "node:fs";
import { access, type FileHandle, mkdir, open, readlink, realpath, rename, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { InputError, messageOf } from "../base/errors.js";
import { withFile } from "./file-errors.js";
import { forTerminal, writeToDescriptor } from "./streams.js";

export type Content = string | Uint8Array | Iterable<string> | AsyncIterable<string | Uint8Array>;

/** Where a path leads. */
export interface Destination {
  /** The absolute path, with no link left in it. */
  target: string;
  found?: Stats;
  /** For a path such as /dev/stdout, the open descriptor to write to. */
  descriptor?: number;
  /** A device, a pipe or a descriptor is written to, and never replaced. */
  isStream: boolean;
}

const STOPS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const DESCRIPTOR_PATH = new RegExp(`^/(?:dev|proc/${process.pid})/fd/(\\d+)$`);
const MAX_LINKS = 40;
/** On Windows, a virus scanner or a reader holds a file for a moment. */
const RENAME_WAITS_MS = [10, 20, 50, 100, 200, 400, 800, 1600];

/** As `realpath`, but the path, or what a link in it names, need not exist. */
async function followLinks(path: string, links = 0): Promise<string> {
  if (links > MAX_LINKS) throw new InputError("its links lead round in a circle. Check the path.");
  if (dirname(path) === path) return realpath(path);
  const folder = await followLinks(dirname(path), links);
  const entry = join(folder, basename(path));
  const link = DESCRIPTOR_PATH.test(entry) ? undefined : await readlink(entry).catch(() => undefined);
  if (link === undefined) return entry;
  return followLinks(isAbsolute(link) ? link : `${folder}/${link}`, links + 1);
}

export async function destinationOf(path: string): Promise<Destination> {
  if (path === "") throw new InputError("the path is empty. Name a file to write.");
  return withFile(path, async () => {
    const target = await followLinks(path);
    const found = await stat(target).catch(() => undefined);
    if (found?.isDirectory() || /[/\\]$/.test(path)) throw new InputError("this is a folder. Name a file to write.");
    const number = Number(DESCRIPTOR_PATH.exec(target)?.[1]);
    const isOpen = number === 1 || number === 2 || (number >= 0 && found?.isFile() === true);
    return { target, found, descriptor: isOpen ? number : undefined, isStream: isOpen || found?.isFile() === false };
  });
}

/** Makes the folder, and fails now, before long work, if the result could not be written. */
export async function checkWritable(path: string, appends = false): Promise<Destination> {
  const destination = await destinationOf(path);
  const { target, found, descriptor, isStream } = destination;
  if (descriptor !== undefined) return destination;
  await withFile(path, async () => {
    await mkdir(dirname(target), { recursive: true });
    if (found) await access(target, constants.W_OK);
    if (!found || !(isStream || appends)) await access(dirname(target), constants.W_OK);
  });
  return destination;
}

const piecesOf = (content: Content): Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array> =>
  typeof content === "string" || content instanceof Uint8Array ? [content] : content;

/** An error in making the content is not about this file, so only the writes are wrapped. */
async function writePieces(path: string, file: FileHandle, content: Content): Promise<void> {
  const isTerminal = isatty(file.fd);
  for await (const piece of piecesOf(content)) {
    await withFile(path, () => file.writeFile(isTerminal ? forTerminal(Buffer.from(piece).toString()) : piece));
  }
}

async function writeStream(path: string, { target, descriptor }: Destination, content: Content): Promise<void> {
  if (descriptor !== undefined) {
    for await (const piece of piecesOf(content)) await writeToDescriptor(descriptor, piece);
    return;
  }
  const file = await withFile(path, () => open(target, "a"));
  await writePieces(path, file, content).finally(() => file.close());
}

async function writeDraft(path: string, draft: string, found: Stats | undefined, content: Content): Promise<void> {
  const file = await withFile(path, () => open(draft, "wx", found?.mode));
  try {
    if (found) {
      // Only root may give a file away, and some disks know neither owners nor modes.
      await file.chown(process.getuid?.() === 0 ? found.uid : -1, found.gid).catch(() => {});
      await file.chmod(found.mode & 0o777).catch(() => {});
    }
    await writePieces(path, file, content);
    await withFile(path, () => file.sync());
  } finally {
    await withFile(path, () => file.close());
  }
}

async function moveIntoPlace(draft: string, target: string): Promise<void> {
  for (const wait of RENAME_WAITS_MS) {
    try {
      return await rename(draft, target);
    } catch {
      await sleep(wait);
    }
  }
  await rename(draft, target).catch((cause) => {
    const why = (cause as NodeJS.ErrnoException).code ?? messageOf(cause);
    throw new InputError(`it could not be replaced (${why}). The result is kept as ${draft}. Rename that.`, { cause });
  });
}

/**
 * Whatever happens, the path holds either its old content or all of the new. The content may be a stream.
 * `onReady` hears of the finished draft just before it takes the path's place, and may throw to prevent that.
 */
export async function writeAtomically(
  path: string,
  content: Content,
  onReady?: (draft: string) => Promise<void>,
): Promise<void> {
  const destination = await checkWritable(path);
  const { target, found, isStream } = destination;
  if (isStream) return writeStream(path, destination, content);
  const draft = join(dirname(target), `.${basename(target).slice(0, 64)}.${crypto.randomUUID()}.tmp`);
  const discard = (): void => rmSync(draft, { force: true });
  // Signals are caught only while a draft is unfinished, so that at any other time Ctrl-C stops even a busy loop.
  const stop = (signal: NodeJS.Signals): void => {
    discard();
    process.kill(process.pid, signal);
  };
  for (const signal of STOPS) process.once(signal, stop);
  try {
    await writeDraft(path, draft, found, content);
    await onReady?.(draft);
  } catch (error) {
    discard();
    throw error;
  } finally {
    for (const signal of STOPS) process.off(signal, stop);
  }
  await withFile(path, () => moveIntoPlace(draft, target));
}
