// Runs one command line after another, through the command's own entry point. warm-command.ts starts it.
import { readSync, writeSync } from "node:fs";
import { Readable } from "node:stream";

const [REQUESTS, STATUSES] = [3, 4];
let runs = 0;

/** It blocks, since a stream that waits would keep `beforeExit` from coming. */
function readRequest() {
  const chunk = Buffer.alloc(2 ** 16);
  const pieces = [];
  while (pieces.at(-1)?.at(-1) !== 10) {
    const size = readSync(REQUESTS, chunk);
    if (size === 0) process.exit(0);
    pieces.push(Buffer.from(chunk.subarray(0, size)));
  }
  return JSON.parse(Buffer.concat(pieces));
}

function next() {
  const { args, cwd, env, input } = readRequest();
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv = [process.execPath, "skycmd", ...args];
  process.exitCode = 0;
  process.stdout.removeAllListeners("error");
  Object.defineProperty(process, "stdin", { value: Readable.from([Buffer.from(input, "base64")]), configurable: true });
  // A command is over when its own process would have ended.
  process.once("beforeExit", () => {
    writeSync(STATUSES, Uint8Array.of(process.exitCode));
    setImmediate(next);
  });
  void import(`../../dist/cli/run.js?${runs++}`);
}

next();
