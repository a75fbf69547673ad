import { readFileSync } from "node:fs";
import { appendFile, readFile, rm } from "node:fs/promises";
import { InputError } from "../base/errors.js";
import { withFile } from "./file-errors.js";
import { destinationOf } from "./write.js";

/** Ids come round again after a restart of the machine or a container, so on Linux a claim has its process's start too. */
function claimOf(pid: number): string {
  try {
    return `${pid} ${readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /s, "").split(" ")[19]}`;
  } catch {
    return `${pid}`;
  }
}

function isRunning(claim: string): boolean {
  const pid = Number.parseInt(claim, 10);
  try {
    return process.kill(pid, 0) && claimOf(pid) === claim;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM" && [claim, `${pid}`].includes(claimOf(pid));
  }
}

/**
 * Gives the way to unlock `path`, unless another process is at work on it. Each appends its claim to one file, and the
 * first that is still running holds the lock. So one that was killed holds up nobody, as it would until a lease ran out.
 */
export async function takeLock(path: string): Promise<() => Promise<void>> {
  const [lock, own] = [`${(await destinationOf(path)).target}.skycmd-lock`, claimOf(process.pid)];
  await withFile(lock, () => appendFile(lock, `${own}\n`));
  const claims = await readFile(lock, "utf8").catch(() => "");
  if (claims.match(/^[1-9][\d ]*$/gm)?.find(isRunning) !== own)
    throw new InputError(
      `${path}: another run is writing it. Wait for that to end or, if there is none, delete ${lock}.`,
    );
  return () => rm(lock, { force: true });
}
