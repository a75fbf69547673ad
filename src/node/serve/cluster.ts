// Several serving processes on one port. The primary serves nothing: it writes the log and adds up the metrics.
import cluster, { type Worker } from "node:cluster";
import { setTimeout as sleep } from "node:timers/promises";
import { type BirpcReturn, createBirpc } from "birpc";
import { InputError, messageOf } from "../../base/errors.js";
import { range } from "../../base/statistics.js";
import type { Counts, Metrics } from "../../server/metrics.js";
import type { LearnerServices } from "../learn/remote.js";
import type { Listening } from "./listen.js";
import type { Notices } from "./models.js";

/** What there is only one of, however many processes serve. */
export interface Shared extends Notices, Partial<LearnerServices> {
  log(line: string): Promise<void>;
  report(): string | Promise<string>;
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

type Remote<Services extends object> = BirpcReturn<Services, object>;

/** Offers functions to the process at the other end, and gives that process's own. */
function connect<Theirs extends object>(end: Worker, ours: object): Remote<Theirs> {
  const hangUp = (): void => remote.$close(new Error("the other process has gone."));
  const remote: Remote<Theirs> = createBirpc<Theirs, object>(ours, {
    post: (message) => end.send(message, (error) => error && hangUp()),
    on: (listener) => void end.on("message", listener),
    timeout: -1,
  });
  end.on("disconnect", hangUp);
  return remote;
}

const RESTART_MS = 1000;
/** A worker that is busy for longer hands in its counts late, and the next report has them. */
const DRAIN_PATIENCE_MS = 1000;

/** Runs this same command in `count` processes, and replaces any that dies. `totals` gets their counts. */
export async function startWorkers(count: number, totals: Metrics, shared: Shared): Promise<Started> {
  const { warn } = shared;
  // Unlike JSON, this keeps the message of an error.
  cluster.setupPrimary({ serialization: "advanced" });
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
        ...shared,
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
        if (workers.delete(worker) && phase === "serving") warn(`${fault}, and is being replaced.`);
        await sleep(RESTART_MS);
        if (phase === "serving") fork().catch((error) => warn(`a worker cannot start: ${messageOf(error)}`));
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
  const { log, report, sync, correct, status, tell, warn, ready, fail } = connect<Required<PrimaryServices>>(
    cluster.worker as Worker,
    services,
  );
  try {
    started = await start({
      ...{ log, report, sync, correct, status },
      tell: (message) => void tell(message).catch(() => {}),
      warn: (message) => void warn(message).catch(() => {}),
    });
    await ready({ address: started.address, names: started.names });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    await fail(error.message);
    process.exit(2);
  }
}
