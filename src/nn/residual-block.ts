import type { Kernels, Pointer } from "../kernels/kernels.js";
import { LayerNorm } from "./layer-norm.js";
import { Linear } from "./linear.js";
import type { Workspace } from "./parameters.js";

/** M = states, D = width, F = hidden units. y (M, D) = x + down(relu(up(norm(x)))) */
export class ResidualBlock {
  readonly norm: LayerNorm;
  readonly up: Linear;
  readonly down: Linear;
  readonly #normed: Pointer; // (M, D)
  readonly #hidden: Pointer; // (M, F)
  readonly #dNormed: Pointer; // (M, D)
  readonly #dHidden: Pointer; // (M, F)

  constructor(workspace: Workspace, name: string, width: number, hidden: number) {
    this.norm = new LayerNorm(workspace, `${name}.ffn_norm`, width);
    this.up = new Linear(workspace, `${name}.ffn_up`, width, hidden);
    this.down = new Linear(workspace, `${name}.ffn_down`, hidden, width);
    this.#normed = workspace.activations(width);
    this.#hidden = workspace.activations(hidden);
    this.#dNormed = workspace.slopes(width);
    this.#dHidden = workspace.slopes(hidden);
  }

  pack(kernels: Kernels): void {
    this.up.pack(kernels);
    this.down.pack(kernels);
  }

  forward(kernels: Kernels, y: Pointer, x: Pointer, states: number): void {
    this.norm.forward(kernels, this.#normed, x, states);
    this.up.forward(kernels, this.#hidden, this.#normed, states);
    kernels.relu(this.#hidden, states * this.up.outputs);
    this.down.forward(kernels, y, this.#hidden, states, x);
  }

  /** Turns `dStream` from the slope at y into the slope at x, in place. */
  backward(kernels: Kernels, dStream: Pointer, x: Pointer, states: number): void {
    this.down.backward(kernels, this.#dHidden, dStream, this.#hidden, states);
    kernels.reluBackward(this.#dHidden, this.#hidden, states * this.up.outputs);
    this.up.backward(kernels, this.#dNormed, this.#dHidden, this.#normed, states);
    this.norm.backward(kernels, dStream, this.#dNormed, x, states);
  }
}
