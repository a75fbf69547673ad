import { ACTIVATIONS, type Activation, type Kernels, type Pointer } from "../kernels/kernels.js";
import { LayerNorm, type NormOptions } from "./layer-norm.js";
import { Linear } from "./linear.js";
import type { Workspace } from "./parameters.js";
import type { InputBits } from "./quantized.js";

export interface BlockOptions {
  norm?: NormOptions;
  /** In place of ReLU. */
  activation?: Activation;
  /** No biases, and twice the units, the first half of which gate the second through the activation. */
  isGated?: boolean;
  /** Whether the stream goes on from the norm's output, as BERT's does, and not from its input. */
  isPostNorm?: boolean;
  bits?: InputBits;
}

/** M = rows, D = width, F = hidden units. y (M, D) = x + down(relu(up(norm(x)))) */
export class ResidualBlock {
  readonly norm: LayerNorm;
  readonly up: Linear;
  readonly down: Linear;
  readonly #activation: number;
  readonly #isGated: boolean;
  readonly #isPostNorm: boolean;
  readonly #normed: Pointer; // (M, D)
  readonly #raised: Pointer; // (M, 2F) with a gate. Otherwise (M, F), and hidden itself unless the backward pass needs both
  readonly #hidden: Pointer; // (M, F)
  readonly #spare: Pointer; // (2F), for inference with ReLU
  readonly #dNormed: Pointer;
  readonly #dRaised: Pointer;
  readonly #dHidden: Pointer;

  constructor(workspace: Workspace, name: string, width: number, hidden: number, options: BlockOptions = {}) {
    const { norm, activation, isGated = false, isPostNorm = false, bits } = options;
    const raised = isGated ? 2 * hidden : hidden;
    this.norm = new LayerNorm(workspace, `${name}.ffn_norm`, width, norm);
    this.up = new Linear(workspace, `${name}.ffn_up`, width, raised, !isGated, bits);
    this.down = new Linear(workspace, `${name}.ffn_down`, hidden, width, !isGated, bits);
    this.#activation = activation ? ACTIVATIONS.indexOf(activation) : -1;
    [this.#isGated, this.#isPostNorm] = [isGated, isPostNorm];
    this.#normed = workspace.kept("normed", width);
    this.#hidden = workspace.kept("hidden", hidden);
    this.#raised = isGated || (activation && workspace.training) ? workspace.kept("raised", raised) : this.#hidden;
    this.#spare = activation || workspace.training ? 0 : workspace.scratch("positive units", 2 * hidden);
    this.#dNormed = workspace.passing("normed", width);
    this.#dHidden = workspace.passing("hidden", hidden);
    this.#dRaised = isGated ? workspace.passing("raised", 2 * hidden) : this.#dHidden;
  }

  pack(kernels: Kernels): void {
    this.up.pack(kernels);
    this.down.pack(kernels);
  }

  forward(kernels: Kernels, y: Pointer, x: Pointer, rows: number): void {
    const units = this.down.inputs;
    const addend = this.#isPostNorm ? this.#normed : x;
    this.norm.forward(kernels, this.#normed, x, rows);
    this.up.forward(kernels, this.#raised, this.#normed, rows);
    // A lone row waits on memory, and most of its hidden units are 0.
    if (rows === 1 && this.#spare) {
      this.down.forwardRectified(kernels, y, this.#hidden, addend, this.#spare);
      return;
    }
    if (this.#activation < 0) kernels.relu(this.#hidden, rows * units);
    else kernels.activate(this.#hidden, this.#raised, rows, units, this.#activation, this.#isGated);
    this.down.forward(kernels, y, this.#hidden, rows, addend);
  }

  /** Turns `dStream` from the gradient at y into the gradient at x, in place. */
  backward(kernels: Kernels, dStream: Pointer, x: Pointer, rows: number): void {
    const units = this.down.inputs;
    this.down.backward(kernels, this.#dHidden, dStream, this.#hidden, rows);
    if (this.#activation < 0) kernels.reluBackward(this.#dHidden, this.#hidden, rows * units);
    else
      kernels.activateBackward(
        this.#dRaised,
        this.#dHidden,
        this.#raised,
        rows,
        units,
        this.#activation,
        this.#isGated,
      );
    this.up.backward(kernels, this.#dNormed, this.#dRaised, this.#normed, rows, this.#isPostNorm ? dStream : 0);
    if (this.#isPostNorm) kernels.clear(dStream, rows * this.norm.width);
    this.norm.backward(kernels, dStream, this.#dNormed, x, rows);
  }
}
