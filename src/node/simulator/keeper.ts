// The program of a thread that keeps one simulator's process. The thread that plays is blocked while it waits for a reply,
// so this one notices a crash or a hang, and wakes it with a last line.
import { spawn } from "node:child_process";
import { writeFile } from "node:fs";
import { workerData } from "node:worker_threads";

export interface KeeperSetup {
  command: string[];
  /** The child's standard input and output. */
  input: number;
  output: number;
  /** The number of the reply that is being waited for, from 1. It is 0 between requests, and negative after the last. */
  awaited: Int32Array;
  patienceMs: number;
}

export interface LastLine {
  skycmd: null;
  ending: string;
  printed: string;
}

const KEPT_OUTPUT = 4000;
const TICK_MS = 50;
/** Imports may take longer than any step. */
const START_FACTOR = 2;
const GRACE_MS = { close: 2000, traceback: 300, output: 100 };

const { command, input, output, awaited, patienceMs } = workerData as KeeperSetup;
const env = { ...process.env, SKYCMD_PARENT: String(process.pid) };
const child = spawn(command[0], command.slice(1), { env, stdio: [input, output, "pipe"] });
let printed = "";
let ending: string | undefined;

// It counts ticks, so that time in which the whole process was stopped is no hang.
let [seen, waitedMs] = [0, 0];
const watch = setInterval(() => {
  const now = Atomics.load(awaited, 0);
  [seen, waitedMs] = [now, now === seen ? waitedMs + TICK_MS : 0];
  const limit = now < 0 ? GRACE_MS.close : (now === 1 ? START_FACTOR : 1) * patienceMs;
  if (now === 0 || waitedMs < limit || ending) return;
  ending = `gave no reply in ${limit / 1000} s, and was stopped. To wait longer, set SKYCMD_SIMULATOR_TIMEOUT`;
  // Python's side answers this signal with a traceback.
  child.kill("SIGUSR2");
  setTimeout(() => child.kill("SIGKILL"), GRACE_MS.traceback);
}, TICK_MS);

const ended = new Promise<string>((resolve) => {
  child.on("error", ({ code }: NodeJS.ErrnoException) => resolve(`cannot be started with ${command[0]} (${code})`));
  child.on("exit", (code, signal) => {
    const report = (): void => resolve(`ended with ${signal ?? `exit code ${code}`}`);
    // Its own children may hold the pipe open.
    child.on("close", report);
    setTimeout(report, GRACE_MS.output);
  });
});
child.stderr?.setEncoding("utf8").on("data", (text) => {
  printed = (printed + text).slice(-KEPT_OUTPUT);
});
void ended.then((how) => {
  clearInterval(watch);
  const last: LastLine = { skycmd: null, ending: ending ?? how, printed };
  writeFile(output, `\n${JSON.stringify(last)}\n`, () => {});
});
