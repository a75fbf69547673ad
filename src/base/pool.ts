/** Work that any thread can do. Its input and output must survive `structuredClone`. */
export interface Task<Input, Output> {
  name: string;
  run(input: Input): Output | Promise<Output>;
}

/** Threads that run tasks. Each thread runs its tasks in the order given. */
export interface Pool {
  readonly threads: number;
  /** Whether threads are other threads, which can only write to memory that is shared. */
  readonly sharesMemory: boolean;
  /** Why there are fewer threads than were wanted. */
  readonly warning?: string;
  run<Input, Output>(thread: number, task: Task<Input, Output>, input: Input): Promise<Output>;
  /** Starts the threads now, so that they load the task while the caller prepares their work. */
  warm?(task: Task<never, unknown>): void;
  close(): Promise<void>;
}

/** Who waits for work in a queue. */
export interface Waiter {
  /** Once it is aborted, the work is dropped. */
  signal?: { readonly aborted: boolean; readonly reason?: unknown };
  /** Whether a full queue throws a `BusyError`. A caller that bounds its own work has no need of that. */
  isRefusable?: boolean;
}

/** What this thread must do before it ends, such as to close a child process. */
export const threadCleanups = new Set<() => void>();

/** Resolves once the messages and requests that are waiting have been taken in. */
export const nextTurn = (): Promise<void> =>
  new Promise((resume) => (globalThis.setImmediate ?? setTimeout)(() => resume()));

const PAUSE_EVERY_MS = 50;
let lastPause = 0;

/** Lets timers, signals and the screen have a turn in the middle of long work on the calling thread. */
export async function yieldToEventLoop(signal?: AbortSignal): Promise<void> {
  if (performance.now() - lastPause > PAUSE_EVERY_MS) {
    await new Promise((resume) => setTimeout(resume));
    lastPause = performance.now();
  }
  signal?.throwIfAborted();
}

/** Does work that could pause, with no pause. */
export function runToEnd<Result>(work: Generator<void, Result>): Result {
  for (let step = work.next(); ; step = work.next()) if (step.done) return step.value;
}

/** One thread: the calling thread. */
export const callingThread: Pool = {
  threads: 1,
  sharesMemory: false,
  async run(_thread, task, input) {
    await yieldToEventLoop();
    return task.run(input);
  },
  close: async () => {},
};

export interface MapOptions {
  signal?: AbortSignal;
  onDone?: (finished: number, total: number) => void;
}

/** Runs the task on every input, each on the next free thread. The results keep the order of the inputs. */
export async function mapTasks<Input, Output>(
  pool: Pool,
  task: Task<Input, Output>,
  inputs: readonly Input[],
  { signal, onDone }: MapOptions = {},
): Promise<Output[]> {
  const outputs = new Array<Output>(inputs.length);
  let next = 0;
  let finished = 0;
  const drain = async (thread: number): Promise<void> => {
    while (next < inputs.length) {
      signal?.throwIfAborted();
      const index = next++;
      outputs[index] = await pool.run(thread, task, inputs[index]);
      finished++;
      onDone?.(finished, inputs.length);
    }
  };
  try {
    await Promise.all(Array.from({ length: pool.threads }, (_, thread) => drain(thread)));
  } finally {
    next = inputs.length;
  }
  return outputs;
}

/** Ends when `work` does, well or badly, or when the time is up. */
export const waitAtMost = (milliseconds: number, work: Promise<unknown>): Promise<void> =>
  new Promise((resume) => {
    const timer = setTimeout(resume, milliseconds);
    const done = (): void => resume(clearTimeout(timer));
    work.then(done, done);
  });

/** Ends early, and with no error, if the signal does. */
export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  for (const end = Date.now() + milliseconds; Date.now() < end && !signal?.aborted; )
    await new Promise((resume) => setTimeout(resume, Math.min(50, end - Date.now())));
}
