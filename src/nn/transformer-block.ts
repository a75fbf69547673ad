import type { Kernels, Pointer } from "../kernels/kernels.js";
import { Attention, type AttentionShape, type Pass } from "./attention.js";
import { LayerNorm } from "./layer-norm.js";
import type { Workspace } from "./parameters.js";
import { type BlockOptions, ResidualBlock } from "./residual-block.js";

export interface BlockShape extends AttentionShape, BlockOptions {
  units: number;
  /** s1's first block has none, as its embeddings have just been through one. */
  hasNorm: boolean;
  /** For the last block: the list (i32) of the only rows whose output anyone reads. */
  markers: Pointer;
}

/** N = tokens, M = output rows, D = width. One transformer layer: attention, then a feed-forward block. */
export class TransformerBlock {
  readonly output: Pointer; // (M, D)
  readonly norm: LayerNorm | undefined;
  readonly attention: Attention;
  readonly feedForward: ResidualBlock;
  readonly normed: Pointer; // (N, D)
  readonly #askers: Pointer; // (M, D)
  readonly #middle: Pointer; // (M, D)
  readonly #dNormed: Pointer;
  readonly #dAskers: Pointer;

  constructor(
    workspace: Workspace,
    name: string,
    private readonly shape: BlockShape,
  ) {
    const { width, units, hasNorm, markers, norm } = shape;
    this.norm = hasNorm ? new LayerNorm(workspace, `${name}.attn_norm`, width, norm) : undefined;
    this.attention = new Attention(workspace, name, shape);
    this.feedForward = new ResidualBlock(workspace, name, width, units, shape);
    this.normed = workspace.kept("normed", width);
    this.#askers = markers ? workspace.activations(width) : 0;
    this.#middle = workspace.kept("middle", width);
    this.output = workspace.kept("stream", width);
    this.#dNormed = workspace.passing("normed", width);
    this.#dAskers = markers ? workspace.gradients(width) : this.#dNormed;
  }

  pack(kernels: Kernels): void {
    this.attention.qkv.pack(kernels);
    this.attention.output.pack(kernels);
    this.feedForward.pack(kernels);
  }

  /** It yields after each product of up to `stride` rows. The backward pass needs all the rows in one. */
  *forward(kernels: Kernels, x: Pointer, pass: Pass, stride = pass.tokens + pass.marked): Generator<void> {
    const [{ width, markers, isPostNorm }, { tokens }] = [this.shape, pass];
    const rows = markers ? pass.marked : tokens;
    const normed = this.norm ? this.normed : x;
    const stream = isPostNorm ? normed : x;
    this.norm?.forward(kernels, normed, x, tokens);
    if (markers) {
      kernels.gatherRows(this.#askers, normed, markers, rows, width);
      kernels.gatherRows(this.#middle, stream, markers, rows, width);
    }
    const addend = markers ? this.#middle : stream;
    yield* this.attention.forward(kernels, this.#middle, this.#askers || normed, normed, pass, addend, stride);
    for (let first = 0; first < rows; first += stride) {
      const at = 4 * first * width;
      this.feedForward.forward(kernels, this.output + at, this.#middle + at, Math.min(stride, rows - first));
      yield;
    }
  }

  /** Turns `dStream` from the gradient at the output (M, D) into the gradient at x (N, D), in place. */
  backward(kernels: Kernels, dStream: Pointer, x: Pointer, pass: Pass): void {
    const [{ width, markers, isPostNorm }, { tokens }] = [this.shape, pass];
    const rows = markers ? pass.marked : tokens;
    const normed = this.norm ? this.normed : x;
    const [dNormed, dAskers] = [this.#dNormed, this.#dAskers];
    this.feedForward.backward(kernels, dStream, this.#middle, rows);
    this.attention.backward(kernels, dAskers, dNormed, dStream, this.#askers || normed, normed, pass);
    if (markers) {
      kernels.scatterRows(dNormed, dAskers, markers, rows, width);
      kernels.setScaled(dAskers, dStream, rows * width, 1);
      kernels.clear(dStream, tokens * width);
      kernels.scatterRows(dStream, dAskers, markers, rows, width);
    }
    if (isPostNorm) {
      kernels.addScaled(dNormed, dStream, tokens * width, 1);
      kernels.clear(dStream, tokens * width);
    }
    if (this.norm) this.norm.backward(kernels, dStream, dNormed, x, tokens);
    else kernels.addScaled(dStream, dNormed, tokens * width, 1);
  }
}
