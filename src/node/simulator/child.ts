// A simulator's process, as a function from a request to its reply. Play is synchronous, so it talks through named pipes,
// which unlike those of `spawn` can be read without the event loop.
import { execFileSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { Worker } from "node:worker_threads";
import { InputError, show } from "../../base/errors.js";
import { packageFile } from "../package-files.js";
import type { KeeperSetup, LastLine } from "./keeper.js";

const DEFAULT_SECONDS = 30;
const MAX_LINE = 16 * 2 ** 20;
const KEPT_STRAYS = 1000;
const MARK = /^\s*\{.*?"skycmd"\s*:/;
const LAST_LINE = '{"skycmd":null,';

function patienceMs(): number {
  const given = process.env.SKYCMD_SIMULATOR_TIMEOUT;
  const seconds = Number(given || DEFAULT_SECONDS);
  if (seconds > 0) return 1000 * seconds;
  throw new InputError(`SKYCMD_SIMULATOR_TIMEOUT is ${show(given)}. Give a number of seconds.`);
}

/** Our ends are open both ways, so that opening waits for nobody. */
function openPipes(): Record<"requests" | "input" | "replies" | "output", number> {
  const folder = mkdtempSync(join(tmpdir(), "skycmd-"));
  try {
    const [first, second] = [join(folder, "in"), join(folder, "out")];
    execFileSync("mkfifo", [first, second]);
    const [requests, replies] = [openSync(first, "r+"), openSync(second, "r+")];
    return { requests, replies, input: openSync(first, "r"), output: openSync(second, "w") };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export class Child {
  readonly #pipes: ReturnType<typeof openPipes>;
  readonly #awaited = new Int32Array(new SharedArrayBuffer(4));
  readonly #buffer = Buffer.alloc(65536);
  readonly #decoder = new StringDecoder();
  #unread = "";
  /** The last that it printed on standard output, beside the protocol. */
  #strays = "";
  #exchanges = 0;
  #failure: InputError | undefined;
  #isClosed = false;

  constructor(command: string[]) {
    if (process.platform === "win32")
      throw new InputError("a simulator's program needs Linux or macOS. Run skycmd in WSL.");
    const program = packageFile("dist/node/simulator/keeper.js");
    if (!program) throw new InputError("a simulator needs skycmd's own files. Install skycmd beside this bundle.");
    const setup = { command, awaited: this.#awaited, patienceMs: patienceMs() };
    this.#pipes = openPipes();
    const workerData: KeeperSetup = { ...setup, input: this.#pipes.input, output: this.#pipes.output };
    new Worker(program, { workerData, execArgv: [] }).unref();
  }

  get hasFailed(): boolean {
    return this.#failure !== undefined;
  }

  #readLine(): string {
    for (let end = this.#unread.indexOf("\n"); ; ) {
      if (end >= 0) {
        const line = this.#unread.slice(0, end);
        this.#unread = this.#unread.slice(end + 1);
        if (MARK.test(line)) return line;
        if (line) this.#strays = `${this.#strays}${line}\n`.slice(-KEPT_STRAYS);
        end = this.#unread.indexOf("\n");
        continue;
      }
      // A line with no end is no reply, and the keeper will end the wait for one.
      if (this.#unread.length > MAX_LINE) this.#unread = "";
      const piece = this.#decoder.write(this.#buffer.subarray(0, readSync(this.#pipes.replies, this.#buffer)));
      if (piece.includes("\n")) end = this.#unread.length + piece.indexOf("\n");
      this.#unread += piece;
    }
  }

  /** The reply to a request, or with none the line that the child opens with. */
  exchange(request?: object): string {
    if (this.#failure) throw this.#failure;
    Atomics.store(this.#awaited, 0, 1 + (this.#exchanges++ % 2 ** 30));
    if (request) writeFileSync(this.#pipes.requests, `${JSON.stringify(request)}\n`);
    const line = this.#readLine();
    Atomics.store(this.#awaited, 0, 0);
    if (!line.startsWith(LAST_LINE)) return line;
    const { ending, printed }: LastLine = JSON.parse(line);
    const output = (this.#strays + printed).trimEnd();
    this.#failure = new InputError(`the simulator ${ending}.${output && ` It printed:\n${output}\n`}`);
    throw this.#failure;
  }

  /** Ends the child's input, and waits until it has gone. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    const { requests, ...others } = this.#pipes;
    closeSync(requests);
    Atomics.store(this.#awaited, 0, -1);
    while (!this.#failure && !this.#readLine().startsWith(LAST_LINE));
    this.#failure ??= new InputError("the simulator has been closed.");
    for (const descriptor of Object.values(others)) closeSync(descriptor);
  }
}
