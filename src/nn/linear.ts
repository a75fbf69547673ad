import type { Kernels, Pointer } from "../kernels/kernels.js";
import type { Parameter, Workspace } from "./parameters.js";

/** Kernels work on this many output columns at a time. */
export const PANEL = 16;

/** M = states, K = inputs, N = outputs. y (M, N) = x (M, K) · weight (N, K)ᵀ + bias (N) */
export class Linear {
  readonly weight: Parameter;
  readonly bias: Parameter;
  readonly #packed: Pointer;

  constructor(
    workspace: Workspace,
    name: string,
    readonly inputs: number,
    readonly outputs: number,
  ) {
    this.weight = workspace.parameter(`${name}.weight`, [outputs, inputs]);
    this.bias = workspace.parameter(`${name}.bias`, [outputs]);
    this.#packed = workspace.layout.reserve(outputs * inputs);
  }

  /** Must follow every change of the weight. */
  pack(kernels: Kernels): void {
    kernels.pack(this.#packed, this.weight.value, this.outputs, this.inputs);
  }

  forward(kernels: Kernels, y: Pointer, x: Pointer, states: number, addend: Pointer = 0): void {
    kernels.matmulPacked(y, x, this.#packed, states, this.outputs, this.inputs, this.bias.value, addend);
  }

  /** For one state, only the panels of y that hold the outputs from `first` up to `end`. */
  forwardPart(kernels: Kernels, y: Pointer, x: Pointer, first: number, end: number): void {
    const start = first & -PANEL;
    const count = (end - start + PANEL - 1) & -PANEL;
    const packed = this.#packed + 4 * start * this.inputs;
    kernels.matmulPacked(y + 4 * start, x, packed, 1, count, this.inputs, this.bias.value + 4 * start, 0);
  }

  /** dy (M, N) → dx (M, K), plus `addend`. Sets the slopes of the weight and the bias. */
  backward(kernels: Kernels, dx: Pointer, dy: Pointer, x: Pointer, states: number, addend: Pointer = 0): void {
    kernels.matmulTransposed(this.weight.slope, dy, x, this.outputs, this.inputs, states);
    kernels.sumRows(this.bias.slope, dy, states, this.outputs);
    kernels.matmul(dx, dy, this.weight.value, states, this.inputs, this.outputs, addend);
  }
}
