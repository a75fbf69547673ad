import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 200;
/** A model's folder has its files at the top, or one level down. */
const DEEPEST = 2;

/** Changes whenever a file, or a file in a folder, is written or replaced. It is the same for anything that is not there. */
export async function fingerprint(path: string, depth = 0): Promise<string> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) return found ? [found.ino, found.size, found.mtimeMs, found.ctimeMs].join() : "";
  const names = depth < DEEPEST ? await readdir(path).catch(() => []) : [];
  const visible = names.filter((name) => !name.startsWith("."));
  return (await Promise.all(visible.map((name) => fingerprint(join(path, name), depth + 1)))).join(";");
}

/**
 * Calls `onChange` each time that the path has changed and come to rest, for as long as the process lives. It polls,
 * because events are lost on network disks, in containers' mounts, and when a link is turned to a new target.
 */
export async function watchPath(path: string, known: string, onChange: () => Promise<void>): Promise<never> {
  for (let [handled, last] = [known, known]; ; ) {
    await sleep(POLL_MS, undefined, { ref: false });
    const now = await fingerprint(path);
    if (now === last && now !== handled) {
      handled = now;
      await onChange();
    }
    last = now;
  }
}
