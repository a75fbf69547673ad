// The Python of the tests in tests/interop, which `npm run setup:python` makes.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "./cli.js";

export const PYTHON = join(ROOT, ".venv/bin/python");

/** Runs a script, and gives what it prints. */
export const python = (script, ...args) =>
  execFileSync(PYTHON, ["-c", script, ...args], { encoding: "utf8", maxBuffer: 2 ** 28 });
