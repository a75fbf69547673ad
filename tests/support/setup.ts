import { setFlagsFromString } from "node:v8";
import fc from "fast-check";

// So that both kernel builds can be tested on Node 20.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-relaxed-simd");
// src/cli/run.ts says why.
setFlagsFromString("--no-incremental-marking-task");

fc.configureGlobal({ seed: 20261 });
