import { setFlagsFromString } from "node:v8";
import fc from "fast-check";
import { afterAll, vi } from "vitest";

// So that both kernel builds can be tested on Node 20.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-relaxed-simd");
// src/cli/run.ts says why.
setFlagsFromString("--no-incremental-marking-task");

fc.configureGlobal({ seed: 20261 });

// The next file may run in this process.
afterAll(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
  vi.useRealTimers();
});
