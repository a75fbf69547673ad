import type { Kernels, Pointer } from "../kernels/kernels.js";
import type { Workspace } from "./parameters.js";

/** The bits that a layer rounds its inputs to. With 8 its weights have 7, and with 16 they have 8. */
export type InputBits = 8 | 16;

/** M = rows, K = inputs, N = outputs. What a linear layer of integers has beside its packed weights. */
export class Quantized {
  /** (N): what one step of each output's weights is worth. */
  readonly scales: Pointer;
  /** (K): what each input is multiplied by. The weights undo that. */
  readonly smoothing: Pointer;
  readonly #integers: Pointer; // (M, K)
  readonly #stats: Pointer; // (M, 2)

  constructor(
    workspace: Workspace,
    name: string,
    private readonly inputs: number,
    outputs: number,
    readonly bits: InputBits,
  ) {
    this.scales = workspace.parameter(`${name}.scales`, [outputs]).value;
    this.smoothing = workspace.parameter(`${name}.smoothing`, [inputs]).value;
    this.#integers = workspace.kept("integers", inputs / 2);
    this.#stats = workspace.kept("integers' stats", 2);
  }

  quantize(kernels: Kernels, x: Pointer, rows: number): void {
    kernels.quantizeRows(this.#integers, this.#stats, x, this.smoothing, rows, this.inputs, this.bits);
  }

  /** y (M, count) = the outputs from `first` on, of the rows that were quantized last. */
  multiply(
    kernels: Kernels,
    y: Pointer,
    packed: Pointer,
    rows: number,
    first: number,
    count: number,
    bias: Pointer,
    addend: Pointer,
  ): void {
    const { inputs, bits } = this;
    const [weights, scales] = [packed + first * inputs, this.scales + 4 * first];
    kernels.matmulQuantized(y, this.#integers, this.#stats, weights, scales, rows, count, inputs, bias, addend, bits);
  }
}
