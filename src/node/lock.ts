import { appendFile, readFile, rm } from "node:fs/promises";
import { InputError } from "../base/errors.js";
import { withFile } from "./file-errors.js";
import { destinationOf } from "./write.js";

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/**
 * Gives the way to unlock `path`, unless another process is at work on it. Each appends its id to one file, and the first that is
 * still running holds the lock. So one that was killed holds up nobody, as it would until a lease ran out.
 */
export async function takeLock(path: string): Promise<() => Promise<void>> {
  const lock = `${(await destinationOf(path)).target}.skycmd-lock`;
  await withFile(lock, () => appendFile(lock, `${process.pid}\n`));
  const claims = await readFile(lock, "utf8").catch(() => "");
  const holder = claims
    .match(/^[1-9]\d*$/gm)
    ?.map(Number)
    .find(isRunning);
  if (holder !== process.pid)
    throw new InputError(
      `${path}: another run is writing it. Wait for that to end or, if there is none, delete ${lock}.`,
    );
  return () => rm(lock, { force: true });
}
