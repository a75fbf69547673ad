// The program of a worker thread.

import { type MessagePort, parentPort } from "node:worker_threads";
import { createBirpc } from "birpc";
import { InputError } from "../base/errors.js";
import { type Task, threadCleanups } from "../base/pool.js";
import type { GameFault } from "../games/fault.js";
import { channelOf, type TaskReply, type WorkerServices } from "./pool.js";
import { offerTraining } from "./training-platform.js";

offerTraining();

const TASKS: Record<string, () => Promise<Task<never, unknown>>> = {
  rollout: async () => (await import("../arena/rollout.js")).rolloutTask,
  collect: async () => (await import("../train/dagger/collect.js")).collectTask,
  steps: async () => (await import("../train/fit/steps-task.js")).stepsTask,
  fold: async () => (await import("../train/supervised/fold.js")).foldTask,
  decide: async () => (await import("../eval/decide-task.js")).decideTask,
  encode: async () => (await import("../train/encoder/encode.js")).encodeTask,
  tuning: async () => (await import("../train/encoder/tuning-task.js")).tuningTask,
  logistic: async () => (await import("../train/encoder/logistic.js")).logisticTask,
};

function load(task: string): Promise<Task<never, unknown>> {
  if (!Object.hasOwn(TASKS, task)) throw new Error(`workers have no task named ${task}`);
  return TASKS[task]();
}

async function perform(task: string, input: unknown): Promise<TaskReply> {
  try {
    return { output: await (await load(task)).run(input as never) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { badInput: error.message, trace: (error as GameFault).trace };
  }
}

let queue: Promise<unknown> = Promise.resolve();
const services: WorkerServices = {
  load: async (task) => void (await load(task)),
  perform(task, input) {
    const reply = queue.then(async () => ({ ...(await perform(task, input)), needsCleanup: threadCleanups.size > 0 }));
    // One more turn lets the reply leave before the next task can change the memory that it points to.
    queue = Promise.allSettled([reply]).then(() => new Promise(setImmediate));
    return reply;
  },
  cleanUp() {
    for (const cleanup of threadCleanups) cleanup();
  },
};

createBirpc(services, channelOf(parentPort as MessagePort));
