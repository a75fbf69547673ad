// Brings dist/ up to date with the source before any test runs. It checks no types and leaves the playground to the
// tests that need it, so it takes about a second.
import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "../..");

const modified = (path) => statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale = (output, folder) =>
  readdirSync(join(ROOT, folder), { recursive: true }).some((file) => modified(join(folder, file)) > modified(output));
const node = (...args) => execFileSync(process.execPath, args, { cwd: ROOT, stdio: "inherit" });

function build() {
  if (isStale("dist/kernels.wasm", "src/kernels/assembly")) node("scripts/build-kernels.mjs");
  if (!isStale("dist/ask/run.cjs", "src")) return;
  node("node_modules/typescript/bin/tsc", "--noCheck");
  node("scripts/bundle.mjs");
}

export function buildPlayground() {
  const isOutdated = ["playground/src", "models"].some((folder) => isStale("dist/playground/index.html", folder));
  if (isOutdated) node("node_modules/vite/bin/vite.js", "build", "playground");
}

export default function setup(project) {
  build();
  project.onTestsRerun(build);
}
