import { inspect } from "node:util";
import { setFlagsFromString } from "node:v8";
import { CommanderError } from "commander";
import { InputError } from "../base/errors.js";
import { nameOptions } from "../base/option-names.js";
import "../index.node.js";
import { printable } from "../node/streams.js";
import { nameAsFlag } from "./flags/parsers.js";
import { program } from "./program.js";

const BAD_INPUT = 2;
const BUG = 70;

// Fused multiply-add is on by default from Node 21. The flag is the whole process's, so only a command may set it.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-relaxed-simd");
// Node can abort if the compiler of a worker thread that is ending posts such a task.
setFlagsFromString("--no-incremental-marking-task");

// A reader such as `head` may close the pipe once it has enough.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.stderr.write(`skycmd: standard output: ${error.message}\n`);
  process.exit(error.code === "EPIPE" ? 0 : BAD_INPUT);
});

nameOptions(nameAsFlag);
program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : BAD_INPUT;
  else if (error instanceof InputError) {
    process.stderr.write(`skycmd: ${printable(error.message)}\n`);
    process.exitCode = BAD_INPUT;
  } else {
    process.stderr.write(`skycmd: this is a bug in skycmd. ${printable(inspect(error))}\n`);
    process.exitCode = BUG;
  }
});
