import { type MessagePort, Worker } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import { getOrCreate } from "../base/collections.js";
import { InputError, wholeNumber } from "../base/errors.js";
import { callingThread, type Pool, type Task, waitAtMost } from "../base/pool.js";
import type { Trace } from "../games/fault.js";
import { usableCores } from "./cores.js";
import { packageFile } from "./package-files.js";

/** An error loses its class on the way between threads, so an input error travels as its message, and a game's with its trace. */
export type TaskReply = ({ output: unknown } | { badInput: string; trace?: Trace }) & { needsCleanup?: boolean };

export interface WorkerServices {
  load(task: string): Promise<void>;
  perform(task: string, input: unknown): Promise<TaskReply>;
  cleanUp(): void;
}

/** Beyond this, the threads of so small a network mostly wait for one another. */
const MAX_DEFAULT_THREADS = 8;
const MAX_THREADS = 64;
/** Every run has work for this many. */
const MAX_WARMED = 4;
const CLEANUP_MS = 2500;

export const channelOf = (port: Worker | MessagePort) => ({
  post: (message: unknown) => port.postMessage(message),
  on: (listener: (message: unknown) => void) => void port.on("message", listener),
});

interface Thread {
  worker: Worker;
  remote: BirpcReturn<WorkerServices, object>;
  needsCleanup?: boolean;
  running: number;
}

function workerPool(threads: number, program: string): Pool {
  const started = new Map<number, Thread>();
  let failure: Error | undefined;

  function start(): Thread {
    // Flags such as --input-type are about the main program, and would stop a worker from starting.
    const execArgv = process.execArgv.some((flag) => flag.startsWith("--input-type")) ? [] : undefined;
    const worker = new Worker(program, { execArgv });
    worker.on("error", (error) => fail(error));
    worker.on("exit", (code) => fail(new Error(`a worker thread stopped with code ${code}`)));
    const remote = createBirpc<WorkerServices, object>({}, { ...channelOf(worker), timeout: -1 });
    return { worker, remote, running: 0 };
  }

  function fail(error: Error): void {
    failure ??= error;
    for (const { remote } of started.values()) remote.$close(failure);
  }

  async function run<Input, Output>(thread: number, task: Task<Input, Output>, input: Input): Promise<Output> {
    if (failure) throw failure;
    const own = getOrCreate(started, thread, start);
    // An idle worker does not keep the process alive, as a caller may drop a stream of answers without ending it.
    if (own.running++ === 0) own.worker.ref();
    // One that is being ended must, or the process would exit while `close` waits for it.
    const release = (): unknown => --own.running === 0 && !failure && own.worker.unref();
    const reply = await own.remote.perform(task.name, input).finally(release);
    own.needsCleanup = reply.needsCleanup;
    if ("output" in reply) return reply.output as Output;
    throw Object.defineProperty(new InputError(reply.badInput), "trace", { value: reply.trace });
  }

  function warm(task: Task<never, unknown>): void {
    const warmed = Math.min(threads, MAX_WARMED);
    // The caller keeps a core to itself.
    const atOnce = Math.max(1, usableCores() - 1);
    const warmFrom = async (first: number): Promise<void> => {
      for (let thread = first; thread < warmed && !failure; thread += atOnce)
        await getOrCreate(started, thread, start).remote.load(task.name);
    };
    for (let first = 0; first < atOnce; first++) warmFrom(first).catch((error) => fail(error));
  }

  async function close(): Promise<void> {
    const cleanups = [...started.values()].map(({ remote, needsCleanup }) => needsCleanup && remote.cleanUp());
    // A thread that is still at work is not waited for.
    await waitAtMost(CLEANUP_MS, Promise.allSettled(cleanups));
    fail(new Error("the worker threads have been closed"));
    await Promise.all([...started.values()].map(({ worker }) => worker.terminate()));
  }

  return { threads, sharesMemory: true, run, warm, close };
}

const NO_WORKERS =
  "training ran on one thread, since skycmd is bundled and worker threads need its files. To use more, install skycmd beside the bundle.";

/** Each worker starts when it is first needed. */
export function openPool(threads = Math.min(usableCores(), MAX_DEFAULT_THREADS)): Pool {
  if (wholeNumber("the number of threads", threads, 1, MAX_THREADS) === 1) return callingThread;
  const program = packageFile("dist/node/worker.js");
  return program ? workerPool(threads, program) : { ...callingThread, warning: NO_WORKERS };
}
