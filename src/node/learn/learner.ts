import { realpath } from "node:fs/promises";
import { InputError } from "../../base/errors.js";
import type { LearnerStatus } from "../../learner/status.js";
import type { Engine } from "../../models/engine.js";
import type { State } from "../../schema/state.js";
import { takeLock } from "../lock.js";
import { FILES, Folder } from "./folder.js";
import { FolderOwner, type LearnerOptions } from "./owner.js";
import { trainerPath } from "./training.js";

export interface Feedback {
  state: State;
  questions: object;
  /** By id, the right key, level or boolean. */
  answers: Readonly<Record<string, unknown>>;
}

export interface Learner {
  /** Gives the model in use, if any. Pass this function itself to `decisionModel` or `createHandler`. */
  engines: () => readonly Engine[];
  onLog: (line: string) => Promise<void>;
  /** Resolves once the correction is on disk. */
  correct: (feedback: Feedback) => Promise<void>;
  status: () => Promise<LearnerStatus>;
  /** Ends any training, and gives up the folder. */
  close: () => Promise<void>;
}

/** The lock tells only processes apart. */
const owned = new Set<string>();

/** Learns from an upstream's answers and from corrections, in a folder that it owns until it is closed. */
export async function startLearner(path: string, options: LearnerOptions = {}): Promise<Learner> {
  const folder = new Folder(path);
  const owner = new FolderOwner(folder, options);
  trainerPath();
  await folder.create();
  const real = await realpath(path);
  if (owned.has(real)) throw new InputError(`${path}: this program has a learner there already. Close that first.`);
  owned.add(real);
  let unlock: (() => Promise<void>) | undefined;
  const release = async (): Promise<void> => {
    await unlock?.();
    owned.delete(real);
  };
  try {
    unlock = await takeLock(folder.at(FILES.state));
    await owner.open();
  } catch (error) {
    await release();
    throw error;
  }
  let closed: Promise<void> | undefined;
  return {
    engines: Object.assign(() => owner.inUse.engines, { learning: owner }),
    onLog: (line) => owner.log(line),
    correct: async (feedback) => owner.correct(JSON.stringify(feedback) ?? "null"),
    status: () => owner.status(),
    close: () => (closed ??= owner.close().then(release)),
  };
}
