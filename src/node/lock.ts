import { readFileSync } from "node:fs";
import { readdir, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../base/errors.js";
import { withFile } from "./file-errors.js";
import { destinationOf } from "./write.js";

const TRIES = 5;

/** Ids come round again after a restart of the machine or a container, so on Linux a claim has its process's start too. */
function claimOf(pid: number): string {
  try {
    return `${pid}-${readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /s, "").split(" ")[19]}`;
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
 * Gives the way to unlock `path`, unless another process is at work on it. A claim is the name of an empty file, which a
 * full disk still takes. It counts while its process runs, so one that was killed holds up nobody, as a lease would.
 */
export async function takeLock(path: string): Promise<() => Promise<void>> {
  const { target } = await destinationOf(path);
  const [folder, prefix, own] = [dirname(target), `${basename(target)}.skycmd-lock-`, claimOf(process.pid)];
  const drop = (claim: string): Promise<void> => rm(join(folder, prefix + claim), { force: true });
  for (let tries = 1; ; tries++) {
    const names = await withFile(path, () => writeFile(join(folder, prefix + own), "").then(() => readdir(folder)));
    const claims = names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
    const others = claims.filter((claim) => claim !== own);
    const rival = others.find(isRunning);
    await Promise.allSettled((rival ? [own] : others).map(drop));
    if (!rival) return () => drop(own);
    if (tries === TRIES)
      throw new InputError(
        `${path}: another run is writing it. Wait for that to end or, if there is none, delete ${join(folder, prefix + rival)}.`,
      );
    // Two that start together see each other, and both step back.
    await sleep(50 * Math.random());
  }
}
