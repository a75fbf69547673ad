import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { InputError, wholeNumber } from "../base/errors.js";
import { callingThread, type Pool, type Task } from "../base/pool.js";
import type { TaskReply, TaskRequest } from "./worker.js";

/** Beyond this, the threads of so small a network mostly wait for one another. */
const MAX_DEFAULT_THREADS = 8;
const MAX_THREADS = 64;
/** Every run has work for this many. */
const MAX_WARMED = 4;

class WorkerPool implements Pool {
  readonly sharesMemory = true;
  readonly #workers: (Worker | undefined)[] = [];
  readonly #waiting = new Map<number, { resolve: (output: never) => void; reject: (error: unknown) => void }>();
  #requests = 0;
  #failure: unknown;

  constructor(readonly threads: number) {}

  #start(): Worker {
    // Flags such as --input-type are about the main program, and would stop a worker from starting.
    const execArgv = process.execArgv.some((flag) => flag.startsWith("--input-type")) ? [] : undefined;
    const worker = new Worker(new URL("./worker.js", import.meta.url), { execArgv });
    worker.on("message", (reply: TaskReply) => {
      const waiting = this.#waiting.get(reply.id);
      this.#waiting.delete(reply.id);
      if ("output" in reply) waiting?.resolve(reply.output as never);
      else if ("bug" in reply) waiting?.reject(reply.bug);
      else waiting?.reject(Object.defineProperty(new InputError(reply.badInput), "trace", { value: reply.trace }));
    });
    worker.on("error", (error) => this.#fail(error));
    worker.on("exit", (code) => this.#fail(new Error(`a worker thread stopped with code ${code}`)));
    return worker;
  }

  #fail(error: unknown): void {
    this.#failure ??= error;
    for (const { reject } of this.#waiting.values()) reject(this.#failure);
    this.#waiting.clear();
  }

  run<Input, Output>(thread: number, task: Task<Input, Output>, input: Input): Promise<Output> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      const request: TaskRequest = { id: this.#requests++, task: task.name, input };
      this.#workers[thread] ??= this.#start();
      this.#workers[thread].postMessage(request);
      this.#waiting.set(request.id, { resolve, reject });
    });
  }

  warm(): void {
    for (let thread = 0; thread < Math.min(this.threads, MAX_WARMED); thread++) this.#workers[thread] ??= this.#start();
  }

  async close(): Promise<void> {
    this.#fail(new Error("the worker threads have been closed"));
    await Promise.all(this.#workers.map((worker) => worker?.terminate()));
  }
}

/** Each worker starts when it is first needed. */
export function openPool(threads = Math.min(availableParallelism(), MAX_DEFAULT_THREADS)): Pool {
  return wholeNumber("the number of threads", threads, 1, MAX_THREADS) > 1 ? new WorkerPool(threads) : callingThread;
}
