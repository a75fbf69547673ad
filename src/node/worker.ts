// The program of a worker thread.
import { parentPort } from "node:worker_threads";
import { rolloutTask } from "../arena/rollout.js";
import { InputError } from "../base/errors.js";
import type { Task } from "../base/pool.js";
import type { GameFault, Trace } from "../games/fault.js";
import { collectTask } from "../train/dagger/collect.js";
import { stepsTask } from "../train/fit/steps-task.js";
import { foldTask, loneFitTask } from "../train/supervised/fold.js";

export interface TaskRequest {
  id: number;
  task: string;
  input: unknown;
}

/** An error loses its class on the way between threads, so an input error travels as its message, and a game's with its trace. */
export type TaskReply = { id: number } & ({ output: unknown } | { badInput: string; trace?: Trace } | { bug: unknown });

const TASKS: Task<never, unknown>[] = [rolloutTask, collectTask, stepsTask, foldTask, loneFitTask];

async function perform({ id, task, input }: TaskRequest): Promise<void> {
  const reply = (message: TaskReply): void => parentPort?.postMessage(message);
  try {
    const found = TASKS.find(({ name }) => name === task);
    if (!found) throw new Error(`workers have no task named ${task}`);
    reply({ id, output: await found.run(input as never) });
  } catch (error) {
    reply(
      error instanceof InputError
        ? { id, badInput: error.message, trace: (error as GameFault).trace }
        : { id, bug: error },
    );
  }
}

let queue = Promise.resolve();
parentPort?.on("message", (request: TaskRequest) => {
  queue = queue.then(() => perform(request));
});
