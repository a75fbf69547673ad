// A training in a process of its own, so that it can neither hold up the answers nor take them down.
import { fork } from "node:child_process";
import { constants, setPriority } from "node:os";
import { InputError } from "../../base/errors.js";
import type { Drift, HeldOut } from "../../learner/rules.js";
import { packageFile } from "../package-files.js";

export interface Job {
  folder: string;
  name: string;
  /** Later lines are the candidate's test. */
  until: string;
  drifts: Drift[];
  targetAccuracy: number;
  encoder?: string;
}

export type Candidate = { bytes: Uint8Array; heldOut: HeldOut; hasLog: boolean };

const TIMEOUT_MS = 6 * 3_600_000;

export function trainerPath(): string {
  const path = packageFile("dist/node/learn/child.js");
  if (path) return path;
  throw new InputError("a learner trains in a process of its own, which needs skycmd installed beside the bundle.");
}

export function train(job: Job, signal: AbortSignal): Promise<Candidate> {
  return new Promise((resolve, reject) => {
    const child = fork(trainerPath(), {
      // Node can abort if the compiler of a worker thread that is ending posts such a task.
      execArgv: ["--no-incremental-marking-task"],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
      killSignal: "SIGKILL",
      timeout: TIMEOUT_MS,
      signal,
    });
    child.on("error", reject).on("close", (code, cause) => reject(new Error(`it ended with ${cause ?? code}.`)));
    child.on("message", (reply: Candidate | string) => {
      child.kill("SIGKILL");
      if (typeof reply === "string") reject(new Error(reply));
      else resolve(reply);
    });
    try {
      // At the very lowest priority, a busy machine would never finish.
      if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    } catch {
      // It has a lower one already.
    }
    child.send(job);
  });
}
