import type { Kernels, Pointer } from "../../kernels/kernels.js";
import { Attention, type AttentionShape } from "../../nn/attention.js";
import { LayerNorm } from "../../nn/layer-norm.js";
import type { Workspace } from "../../nn/parameters.js";
import { type BlockOptions, ResidualBlock } from "../../nn/residual-block.js";

export interface BlockShape extends AttentionShape, BlockOptions {
  units: number;
  /** The first block has none, as the embeddings have just been through one. */
  hasNorm: boolean;
  /** For the last block: the list (i32) of the only rows whose output anyone reads. */
  markers: Pointer;
}

/** N = tokens, M = output rows, D = width. One transformer layer: attention, then a feed-forward block. */
export class Block {
  readonly output: Pointer; // (M, D)
  readonly #norm: LayerNorm | undefined;
  readonly attention: Attention;
  readonly #feedForward: ResidualBlock;
  readonly #normed: Pointer; // (N, D)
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
    this.#norm = hasNorm ? new LayerNorm(workspace, `${name}.attn_norm`, width, norm) : undefined;
    this.attention = new Attention(workspace, name, shape);
    this.#feedForward = new ResidualBlock(workspace, name, width, units, shape);
    this.#normed = workspace.kept("normed", width);
    this.#askers = markers ? workspace.activations(width) : 0;
    this.#middle = workspace.kept("middle", width);
    this.output = workspace.kept("stream", width);
    this.#dNormed = workspace.passing("normed", width);
    this.#dAskers = markers ? workspace.gradients(width) : this.#dNormed;
  }

  pack(kernels: Kernels): void {
    this.attention.qkv.pack(kernels);
    this.attention.output.pack(kernels);
    this.#feedForward.pack(kernels);
  }

  forward(kernels: Kernels, x: Pointer, tokens: number, options: number): void {
    const { width, markers } = this.shape;
    const rows = markers ? options : tokens;
    const normed = this.#norm ? this.#normed : x;
    this.#norm?.forward(kernels, normed, x, tokens);
    if (markers) {
      kernels.gatherRows(this.#askers, normed, markers, rows, width);
      kernels.gatherRows(this.#middle, x, markers, rows, width);
    }
    const addend = markers ? this.#middle : x;
    this.attention.forward(kernels, this.#middle, this.#askers || normed, rows, normed, tokens, addend);
    this.#feedForward.forward(kernels, this.output, this.#middle, rows);
  }

  /** Turns `dStream` from the gradient at the output (M, D) into the gradient at x (N, D), in place. */
  backward(kernels: Kernels, dStream: Pointer, x: Pointer, tokens: number, options: number): void {
    const { width, markers } = this.shape;
    const rows = markers ? options : tokens;
    const normed = this.#norm ? this.#normed : x;
    const [dNormed, dAskers] = [this.#dNormed, this.#dAskers];
    this.#feedForward.backward(kernels, dStream, this.#middle, rows);
    this.attention.backward(kernels, dAskers, dNormed, dStream, this.#askers || normed, rows, normed, tokens);
    if (markers) {
      kernels.scatterRows(dNormed, dAskers, markers, rows, width);
      kernels.setScaled(dAskers, dStream, rows * width, 1);
      kernels.clear(dStream, tokens * width);
      kernels.scatterRows(dStream, dAskers, markers, rows, width);
    }
    if (this.#norm) this.#norm.backward(kernels, dStream, dNormed, x, tokens);
    else kernels.addScaled(dStream, dNormed, tokens * width, 1);
  }
}
