// A long run keeps its progress in a file beside its result, and the same command goes on from there.
import { readFile, rm, stat } from "node:fs/promises";
import { InputError } from "../base/errors.js";
import { withFile } from "../node/file-errors.js";
import { writeAtomically } from "../node/write.js";
import { CheckpointError, type CheckpointOptions } from "../train/fit/checkpoint.js";
import { checkpointPath } from "./guard.js";
import { note } from "./print/output.js";

/** `work` must have written its result by the time it ends, since the progress is then removed. */
export async function withCheckpoint<Result>(
  out: string,
  work: (options: CheckpointOptions) => Promise<Result>,
): Promise<Result> {
  const path = await checkpointPath(out);
  if (path === undefined) return work({});
  const saved = await stat(path).catch(() => undefined);
  const resume = saved && (await withFile(path, () => readFile(path)));
  let isOurs = false;
  try {
    const result = await work({
      resume,
      onResume() {
        isOurs = true;
        note(`going on from ${path}`);
      },
      async onCheckpoint(bytes) {
        isOurs = true;
        await writeAtomically(path, bytes);
      },
    });
    if (isOurs) await withFile(path, () => rm(path, { force: true }));
    return result;
  } catch (error) {
    if (!(error instanceof CheckpointError)) throw error;
    throw new InputError(`${path}: ${error.message} Run the command that made it, or delete it to start afresh.`);
  }
}
