// Answers a stream of rows in their order: on the calling thread and, once the work is worth it, on others too.
import { mapUntilError } from "../base/collections.js";
import { wholeNumber } from "../base/errors.js";
import { platform } from "../base/platform.js";
import { callingThread, nextTurn, yieldToEventLoop } from "../base/pool.js";
import { clamp } from "../base/statistics.js";
import type { Runtime } from "../models/runtime.js";
import { type Asking, type Decided, decideAll, decideOne, decideTask, jobOf, restore } from "./decide-task.js";

export interface ThreadOptions {
  /** The most threads that answer. In Node the default is one for each core, up to 8. The answers do not depend on it. */
  threads?: number;
  signal?: AbortSignal;
}

/** A job is long beside a message between threads, and short beside the start of one. */
const JOB = { milliseconds: 20, firstRows: 8, rows: 1024, slowRows: 64 };
/** A worker has this many jobs in hand, to last while the calling thread does one of its own. */
const JOBS_PER_WORKER = 4;
/** Each such span of work, done or in sight, pays for the start of one worker. The first rows are too slow to go by. */
const WORK_MS = { perWorker: 200, warmUp: 50 };
/** Each worker has a copy of the model. By default they come to no more than this. */
const MAX_COPIED_BYTES = 2 ** 29;

/** Gives each job to a worker that has room, or else does it. */
class Team {
  /** How many rows the next job should have. */
  size = JOB.firstRows;
  /** The jobs that each worker has in hand. One that is loading, or has failed, has no room. */
  readonly loads: number[] = [];
  readonly pool;
  readonly #maxWorkers: number;
  #spent = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: ThreadOptions,
  ) {
    const { threads } = options;
    if (threads !== undefined) wholeNumber("the number of threads", threads, 1);
    this.pool = platform.openPool?.(threads) ?? callingThread;
    this.#maxWorkers = Math.min(this.pool.threads - 1, threads ?? Math.floor(MAX_COPIED_BYTES / runtime.bytes.length));
  }

  /** A worker that fails costs only time, as the calling thread answers whatever comes back unanswered. */
  async #send(worker: number, input: Parameters<typeof decideTask.run>[0], load: number): Promise<Decided | undefined> {
    this.loads[worker] = (this.loads[worker] ?? 0) + load;
    try {
      return await this.pool.run(worker, decideTask, input);
    } catch {
      this.loads[worker] = Infinity;
      return undefined;
    } finally {
      this.loads[worker] -= load;
    }
  }

  /** Returns once the calling thread is free. `left` counts the rows that wait behind these. */
  async begin(askings: (Asking | undefined)[], left: number): Promise<{ done: Promise<Decided | undefined> }> {
    const { runtime, loads } = this;
    if (loads.length > 0) await nextTurn();
    const least = Math.min(...loads);
    if (least < JOBS_PER_WORKER) return { done: this.#send(loads.indexOf(least), jobOf(runtime, askings), 1) };

    const began = performance.now();
    const decided = await decideAll(runtime, askings, this.options.signal);
    const each = (performance.now() - began) / askings.length;
    const most = Math.min(4 * this.size, runtime.model.isSlow ? JOB.slowRows : JOB.rows);
    this.size = clamp(Math.ceil(JOB.milliseconds / each), 1, most);
    this.#spent += each * askings.length;
    const work = this.#spent < WORK_MS.warmUp ? 0 : this.#spent + each * left;
    while (loads.length < Math.min(this.#maxWorkers, Math.floor(work / WORK_MS.perWorker))) {
      const options = { ...runtime.options, veto: undefined };
      void this.#send(loads.length, { bytes: runtime.bytes, options }, JOBS_PER_WORKER);
    }
    return { done: Promise.resolve(decided) };
  }
}

/**
 * Yields what `take` makes of each item, in runs. `ask` says what to ask about an item, if anything, and may run far
 * ahead. `answered` gives that with its answers, or throws the item's error. All that precedes an error is yielded first.
 */
export async function* decideRows<Item, Own extends Asking | undefined, Result>(
  runtime: Runtime,
  batches: AsyncIterable<readonly Item[]> | Iterable<readonly Item[]>,
  ask: (item: Item) => Own,
  take: (item: Item, answered: () => Own) => Result,
  options: ThreadOptions,
): AsyncGenerator<Result[]> {
  const team = new Team(runtime, options);
  const source = (async function* () {
    yield* batches;
  })();
  const jobs: { items: Item[]; askings: (Own | undefined)[]; decided?: Decided; done?: Promise<void> }[] = [];
  let [batch, taken]: [readonly Item[], number] = [[], 0];
  let reading: Promise<void> | undefined;
  let end: { error?: unknown } | undefined;

  async function read(): Promise<void> {
    try {
      const next = await source.next();
      if (next.done) end = {};
      else [batch, taken] = [next.value, 0];
    } catch (error) {
      end = { error };
    }
    reading = undefined;
  }

  function tryAsk(item: Item): Own | undefined {
    try {
      return ask(item);
    } catch {
      return undefined;
    }
  }

  async function beginJob(): Promise<void> {
    const items = batch.slice(taken, taken + team.size);
    taken += items.length;
    const job: (typeof jobs)[number] = { items, askings: items.map(tryAsk) };
    jobs.push(job);
    const { done } = await team.begin(job.askings, batch.length - taken);
    job.done = done.then((decided) => void Object.assign(job, { decided, done: undefined }));
  }

  const finish = ({ items, askings, decided }: (typeof jobs)[number]) =>
    mapUntilError(items, (item, row) =>
      take(item, () => {
        const asking = askings[row] ?? ask(item);
        if (asking && decided && decided.starts[row] >= 0) restore(decided, row, asking);
        else if (asking) decideOne(runtime, asking);
        return asking;
      }),
    );

  try {
    while (jobs.length > 0 || !end) {
      await yieldToEventLoop(options.signal);
      if (jobs.length > 0 && !jobs[0].done) yield* finish(jobs.splice(0, 1)[0]);
      else if (taken < batch.length && jobs.length <= 3 * JOBS_PER_WORKER * team.loads.length) await beginJob();
      else {
        // A slow source must not hold back the answers that workers have finished.
        if (taken === batch.length && !end) reading ??= read();
        await Promise.race([reading ?? jobs[0]?.done, jobs[0]?.done ?? reading]);
      }
    }
    if ("error" in end) throw end.error;
  } finally {
    // A reading that is under way may never end.
    const closed = source.return().catch(() => {});
    await Promise.all([reading ? undefined : closed, team.pool.close()]);
  }
}
