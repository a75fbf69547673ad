// Several serving processes on one port. The primary serves nothing: it writes the log and adds up the metrics.
import cluster, { type Worker } from "node:cluster";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, messageOf } from "../../base/errors.js";
import { range } from "../../base/statistics.js";
import type { Counts, Metrics } from "../../server/metrics.js";
import type { Listening } from "./listen.js";

/** What there is only one of, however many processes serve. */
export interface Shared {
  log(line: string): Promise<void>;
  report(): string | Promise<string>;
  tell(message: string): void;
}

export interface Started extends Listening {
  /** The names of the models. */
  names: string[];
}

type Readiness = Omit<Started, "stop">;

interface PrimaryServices extends Shared {
  ready(readiness: Readiness): void;
  fail(message: string): void;
}

interface WorkerServices {
  drain(): Counts;
  stop(): Promise<void>;
}

type Message = { id: number } & ({ call: string; input: unknown } | { output?: unknown; error?: string });

type Remote<Services> = {
  [Name in keyof Services]: Services[Name] extends (...input: infer Input) => infer Output
    ? (...input: Input) => Promise<Awaited<Output>>
    : never;
};

/** Offers functions to the process at the other end, and gives that process's own. */
function connect<Theirs>(end: Worker, ours: object): Remote<Theirs> {
  const calls = new Map<number, { resolve(output: unknown): void; reject(error: Error): void }>();
  let lastId = 0;
  const settle = (id: number, output: unknown, error?: string): void => {
    if (error === undefined) calls.get(id)?.resolve(output);
    else calls.get(id)?.reject(new Error(error));
    calls.delete(id);
  };
  const send = (message: Message): void =>
    void end.send(message, (error) => error && "call" in message && settle(message.id, undefined, error.message));
  end.on("disconnect", () => {
    for (const id of calls.keys()) settle(id, undefined, "the other process has gone.");
  });
  end.on("message", async (message: Message) => {
    if (!("call" in message)) return settle(message.id, message.output, message.error);
    try {
      send({ id: message.id, output: await Reflect.get(ours, message.call)(message.input) });
    } catch (error) {
      send({ id: message.id, error: messageOf(error) });
    }
  });
  const caller = (call: string) => (input: unknown) =>
    new Promise((resolve, reject) => {
      calls.set(++lastId, { resolve, reject });
      send({ id: lastId, call, input });
    });
  return new Proxy({}, { get: (_, call: string) => caller(call) }) as Remote<Theirs>;
}

const RESTART_MS = 1000;
/** A worker that is busy for longer hands in its counts late, and the next report has them. */
const DRAIN_PATIENCE_MS = 1000;

/** Runs this same command in `count` processes, and replaces any that dies. `totals` gets their counts. */
export async function startWorkers(count: number, totals: Metrics, { log, tell }: Shared): Promise<Started> {
  const workers = new Map<Worker, Remote<WorkerServices>>();
  let phase: "starting" | "serving" | "stopping" = "starting";
  const collect = (remote: Remote<WorkerServices>): Promise<void> =>
    remote.drain().then(
      (counts) => totals.add(counts),
      () => {},
    );
  const report = async (): Promise<string> => {
    await Promise.race([Promise.all([...workers.values()].map(collect)), sleep(DRAIN_PATIENCE_MS)]);
    return totals.text();
  };
  const fork = (): Promise<Readiness> =>
    new Promise((resolve, reject) => {
      const worker = cluster.fork();
      const remote = connect<WorkerServices>(worker, {
        log,
        tell,
        report,
        ready(readiness) {
          workers.set(worker, remote);
          resolve(readiness);
        },
        fail: (message) => reject(new InputError(message)),
      } satisfies PrimaryServices);
      worker.on("error", reject);
      worker.on("exit", async (code, signal) => {
        const fault = `a worker ended with ${signal ?? `exit code ${code}`}`;
        reject(new InputError(`${fault} before it was ready.`));
        if (workers.delete(worker) && phase === "serving") tell(`warning: ${fault}, and is being replaced.`);
        await sleep(RESTART_MS);
        if (phase === "serving") fork().catch((error) => tell(`warning: a worker cannot start: ${messageOf(error)}`));
      });
    });
  const killAll = (): void => {
    for (const worker of Object.values(cluster.workers ?? {})) worker?.process.kill("SIGKILL");
  };
  process.on("exit", killAll);
  const [readiness] = await Promise.all(range(count).map(fork)).catch((error) => {
    killAll();
    throw error;
  });
  phase = "serving";
  return {
    ...readiness,
    async stop() {
      phase = "stopping";
      await Promise.allSettled([...workers.values()].map((remote) => remote.stop().then(() => collect(remote))));
    },
  };
}

/** The life of a worker. The primary ends it. */
export async function runWorker(metrics: Metrics, start: (shared: Shared) => Promise<Started>): Promise<void> {
  // Ctrl-C and some service managers signal every process, and the primary sets the order of the stop.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
  let started: Started | undefined;
  const services: WorkerServices = { drain: () => metrics.drain(), stop: async () => started?.stop() };
  const { log, report, tell, ready, fail } = connect<PrimaryServices>(cluster.worker as Worker, services);
  try {
    started = await start({ log, report, tell: (message) => void tell(message).catch(() => {}) });
    await ready({ address: started.address, names: started.names });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    await fail(error.message);
    process.exit(2);
  }
}
