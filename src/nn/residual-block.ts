import { ACTIVATIONS, type Activation, type Kernels, type Pointer } from "../kernels/kernels.js";
import { LayerNorm, type NormOptions } from "./layer-norm.js";
import { Linear } from "./linear.js";
import type { Workspace } from "./parameters.js";

export interface BlockOptions {
  norm?: NormOptions;
  /** In place of ReLU and biases: twice the units, the first half of which gate the second through this. */
  gate?: Activation;
}

/** M = rows, D = width, F = hidden units. y (M, D) = x + down(relu(up(norm(x)))) */
export class ResidualBlock {
  readonly norm: LayerNorm;
  readonly up: Linear;
  readonly down: Linear;
  readonly #gate: number;
  readonly #normed: Pointer; // (M, D)
  readonly #raised: Pointer; // (M, 2F) with a gate, and otherwise the same as hidden
  readonly #hidden: Pointer; // (M, F)
  readonly #spare: Pointer; // (2F), for inference with ReLU
  readonly #dNormed: Pointer;
  readonly #dRaised: Pointer;
  readonly #dHidden: Pointer;

  constructor(workspace: Workspace, name: string, width: number, hidden: number, { norm, gate }: BlockOptions = {}) {
    this.norm = new LayerNorm(workspace, `${name}.ffn_norm`, width, norm);
    this.up = new Linear(workspace, `${name}.ffn_up`, width, gate ? 2 * hidden : hidden, !gate);
    this.down = new Linear(workspace, `${name}.ffn_down`, hidden, width, !gate);
    this.#gate = gate ? ACTIVATIONS.indexOf(gate) : -1;
    this.#normed = workspace.kept("normed", width);
    this.#hidden = workspace.kept("hidden", hidden);
    this.#raised = gate ? workspace.kept("raised", 2 * hidden) : this.#hidden;
    this.#spare = gate || workspace.training ? 0 : workspace.scratch("positive units", 2 * hidden);
    this.#dNormed = workspace.passing("normed", width);
    this.#dHidden = workspace.passing("hidden", hidden);
    this.#dRaised = gate ? workspace.passing("raised", 2 * hidden) : this.#dHidden;
  }

  pack(kernels: Kernels): void {
    this.up.pack(kernels);
    this.down.pack(kernels);
  }

  forward(kernels: Kernels, y: Pointer, x: Pointer, rows: number): void {
    const units = this.down.inputs;
    this.norm.forward(kernels, this.#normed, x, rows);
    this.up.forward(kernels, this.#raised, this.#normed, rows);
    // A lone row waits on memory, and most of its hidden units are 0.
    if (rows === 1 && this.#spare) {
      this.down.forwardRectified(kernels, y, this.#hidden, x, this.#spare);
      return;
    }
    if (this.#gate < 0) kernels.relu(this.#hidden, rows * units);
    else kernels.activate(this.#hidden, this.#raised, rows, units, this.#gate, true);
    this.down.forward(kernels, y, this.#hidden, rows, x);
  }

  /** Turns `dStream` from the gradient at y into the gradient at x, in place. */
  backward(kernels: Kernels, dStream: Pointer, x: Pointer, rows: number): void {
    const units = this.down.inputs;
    this.down.backward(kernels, this.#dHidden, dStream, this.#hidden, rows);
    if (this.#gate < 0) kernels.reluBackward(this.#dHidden, this.#hidden, rows * units);
    else kernels.activateBackward(this.#dRaised, this.#dHidden, this.#raised, rows, units, this.#gate, true);
    this.up.backward(kernels, this.#dNormed, this.#dRaised, this.#normed, rows);
    this.norm.backward(kernels, dStream, this.#dNormed, x, rows);
  }
}
