// The exports of ./assembly. `node scripts/build-kernels.mjs` writes their types, and must run after a change there.
export type { Kernels } from "./binaries.generated.js";

/** A byte offset into a machine's memory. 0 stands for "none" where an operand is optional. */
export type Pointer = number;

/** The exact GELU, its tanh form, and x · sigmoid(x). */
export const ACTIVATIONS = ["gelu", "gelu_tanh", "silu"] as const;

export type Activation = (typeof ACTIVATIONS)[number];

/** Attention takes this many queries at a time, so its memory grows with N and not with N². */
const QUERY_BLOCK = 128;

export const attentionScratch = (n: number, size: number): number => 2 * (n + 16) * (size + QUERY_BLOCK);
