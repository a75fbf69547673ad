import { range } from "../../base/statistics.js";
import type { Kernels, Pointer } from "../../kernels/kernels.js";
import type { Machine } from "../../kernels/machine.js";
import { type BagShape, EmbeddingBag } from "../../nn/embedding-bag.js";
import { Linear, wholePanels } from "../../nn/linear.js";
import type { Workspace } from "../../nn/parameters.js";
import { ResidualBlock } from "../../nn/residual-block.js";
import type { Sizes } from "../definition.js";

export interface NetworkShape extends Sizes, BagShape {
  /** The options of all questions together. */
  options: number;
}

/**
 * M = states, D = width, O = options. A state is a sum of embeddings, which goes through residual blocks.
 * There is an exit before and after each block, and row o of an exit's weight is option o's vector there.
 */
export class Network {
  readonly bag: EmbeddingBag;
  readonly blocks: ResidualBlock[];
  readonly exits: Linear[];
  /** O, rounded up to whole panels: the row length of the logits. */
  readonly columns: number;
  readonly streams: Pointer[]; // (M, D) at each exit
  readonly logits: Pointer[]; // (M, columns) at each exit
  readonly dLogits: Pointer[]; // (M, columns) at each exit, for the caller to fill
  readonly dStream: Pointer; // (M, D)

  constructor(
    readonly workspace: Workspace,
    readonly shape: NetworkShape,
  ) {
    const { width, hidden, blocks, options } = shape;
    this.columns = wholePanels(options);
    this.bag = new EmbeddingBag(workspace, "state_embd", shape);
    this.blocks = range(blocks).map((block) => new ResidualBlock(workspace, `blk.${block}`, width, hidden));
    this.exits = range(blocks + 1).map((exit) => new Linear(workspace, `exit.${exit}`, width, this.columns));
    this.streams = this.exits.map(() => workspace.activations(width));
    this.logits = this.exits.map(() => workspace.activations(this.columns));
    this.dLogits = this.exits.map(() => workspace.gradients(this.columns));
    this.dStream = workspace.gradients(width);
  }

  /** Must follow every change of the weights. */
  pack(kernels: Kernels): void {
    for (const block of this.blocks) block.pack(kernels);
    for (const exit of this.exits) exit.pack(kernels);
  }

  /** Computes the stream at `exit`, from the bag's features or from the stream at the exit before. */
  advance(kernels: Kernels, exit: number, states: number): void {
    if (exit === 0) this.bag.forward(kernels, this.streams[0], states);
    else this.blocks[exit - 1].forward(kernels, this.streams[exit], this.streams[exit - 1], states);
  }

  /** The logits of every option at every exit. */
  forward(kernels: Kernels, states: number): void {
    for (let exit = 0; exit < this.exits.length; exit++) {
      this.advance(kernels, exit, states);
      this.exits[exit].forward(kernels, this.logits[exit], this.streams[exit], states);
    }
  }

  /** dLogits → every parameter's gradient. `dStream` is left holding the gradient at the bag's output. */
  backward(machine: Machine, states: number): void {
    const { kernels } = machine;
    const last = this.blocks.length;
    this.workspace.zeroGradients(kernels);
    for (let exit = last; exit >= 0; exit--) {
      const later = exit === last ? 0 : this.dStream;
      this.exits[exit].backward(kernels, this.dStream, this.dLogits[exit], this.streams[exit], states, later);
      if (exit > 0) this.blocks[exit - 1].backward(kernels, this.dStream, this.streams[exit - 1], states);
    }
    this.bag.backward(kernels, this.dStream, states);
  }
}
