import type { Kernels, Pointer } from "../kernels/kernels.js";
import type { Parameter, Workspace } from "./parameters.js";
import { type InputBits, Quantized } from "./quantized.js";

/** Kernels work on this many output columns at a time. */
export const PANEL = 16;

export const wholePanels = (count: number): number => Math.ceil(count / PANEL) * PANEL;

/** M = rows, K = inputs, N = outputs. y (M, N) = x (M, K) · weight (N, K)ᵀ + bias (N) */
export class Linear {
  readonly weight: Parameter;
  readonly bias: Parameter | undefined;
  /** Where the weight is integers, which only inference can have. They are packed as they are loaded. */
  readonly quantized: Quantized | undefined;
  onInput: ((x: Pointer, rows: number) => void) | undefined;
  readonly #packed: Pointer;
  /** Inference has no use for the plain weight, so it packs it where it lies, by way of one spare panel. */
  readonly #spare: Pointer;

  constructor(
    workspace: Workspace,
    name: string,
    readonly inputs: number,
    readonly outputs: number,
    hasBias = true,
    bits?: InputBits,
  ) {
    this.weight = workspace.parameter(`${name}.weight`, [outputs, bits ? inputs / 4 : inputs]);
    this.quantized = bits && new Quantized(workspace, name, inputs, outputs, bits);
    this.bias = hasBias ? workspace.parameter(`${name}.bias`, [outputs]) : undefined;
    this.#packed = workspace.training ? workspace.layout.reserve(outputs * inputs) : this.weight.value;
    this.#spare = workspace.training ? 0 : workspace.scratch("panel", PANEL * inputs);
  }

  /** Must follow every change of the weight, once. */
  pack(kernels: Kernels): void {
    const { inputs, outputs, weight } = this;
    if (this.quantized) return;
    if (this.#spare === 0) kernels.pack(this.#packed, weight.value, outputs, inputs);
    else {
      for (let panel = weight.value; panel < weight.value + 4 * weight.size; panel += 4 * PANEL * inputs) {
        kernels.setScaled(this.#spare, panel, PANEL * inputs, 1);
        kernels.pack(panel, this.#spare, PANEL, inputs);
      }
    }
  }

  forward(kernels: Kernels, y: Pointer, x: Pointer, rows: number, addend: Pointer = 0): void {
    this.forwardPart(kernels, y, x, rows, 0, this.outputs, addend);
  }

  /** y (N) from one row, relu(x). The layer must have a bias, and `spare` room for 2K values. */
  forwardRectified(kernels: Kernels, y: Pointer, x: Pointer, addend: Pointer, spare: Pointer): void {
    const bias = (this.bias as Parameter).value;
    kernels.matmulRectified(y, x, this.#packed, this.outputs, this.inputs, bias, addend, spare);
  }

  /** y (M, count) = only the outputs from `first` on. Both are whole panels. `isRead` if the last call had this x too. */
  forwardPart(
    kernels: Kernels,
    y: Pointer,
    x: Pointer,
    rows: number,
    first: number,
    count: number,
    addend: Pointer = 0,
    isRead = false,
  ): void {
    const bias = this.bias ? this.bias.value + 4 * first : 0;
    if (!isRead) {
      this.onInput?.(x, rows);
      this.quantized?.quantize(kernels, x, rows);
    }
    if (this.quantized) this.quantized.multiply(kernels, y, this.#packed, rows, first, count, bias, addend);
    else kernels.matmulPacked(y, x, this.#packed + 4 * first * this.inputs, rows, count, this.inputs, bias, addend);
  }

  /** dy (M, N) → dx (M, K), plus `addend`. Adds to the gradients of the weight and the bias. */
  backward(kernels: Kernels, dx: Pointer, dy: Pointer, x: Pointer, rows: number, addend: Pointer = 0): void {
    this.backwardPart(kernels, dx, dy, x, rows, 0, this.outputs, addend);
  }

  backwardPart(
    kernels: Kernels,
    dx: Pointer,
    dy: Pointer,
    x: Pointer,
    rows: number,
    first: number,
    count: number,
    addend: Pointer,
  ): void {
    const { inputs, weight, bias } = this;
    const gradient = weight.gradient + 4 * first * inputs;
    kernels.matmulTransposed(gradient, dy, x, count, inputs, rows, gradient);
    if (bias) kernels.addRows(bias.gradient + 4 * first, dy, rows, count);
    kernels.matmul(dx, dy, weight.value + 4 * first * inputs, rows, inputs, count, addend);
  }
}
