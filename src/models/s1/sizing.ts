// An s1 network whose memory follows its prompts. Room for a whole context may be larger than the weights.
import { Layout, MAX_MEMORY_BYTES } from "../../kernels/machine.js";
import { wholePanels } from "../../nn/linear.js";
import { S1Network, workspaceFor } from "./network.js";
import type { S1Shape } from "./shape.js";

const FIRST_TOKENS = 256;

/** It lays out the weights, which every larger network shares. */
export const firstNetwork = (shape: S1Shape): S1Network =>
  new S1Network(workspaceFor(Math.min(shape.context, FIRST_TOKENS), false), shape);

/** A network for prompts of this many tokens. Its activations lie after all that `first` has. */
export function largerNetwork({ workspace, shape }: S1Network, tokens: number): S1Network {
  const layout = new Layout();
  layout.bytes = workspace.layout.bytes;
  return new S1Network(workspace.fork(layout, wholePanels(tokens)), shape);
}

/** The context, or as much of it as fits in WASM memory. */
export function longestPrompt(first: S1Network): number {
  let tokens = first.shape.context;
  while (tokens > FIRST_TOKENS && largerNetwork(first, tokens).workspace.layout.bytes > MAX_MEMORY_BYTES)
    tokens = Math.max(FIRST_TOKENS, tokens - FIRST_TOKENS);
  return tokens;
}
