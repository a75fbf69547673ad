import type { Kernels, Pointer } from "../kernels/kernels.js";
import type { Parameter, Workspace } from "./parameters.js";

export interface NormOptions {
  bias?: boolean;
  epsilon?: number;
  /** The channels that are not padding. */
  used?: number;
}

/** Each row of x (M, D) at mean 0 and variance 1, times gain (D), plus a bias (D) if it has one. */
export class LayerNorm {
  readonly gain: Parameter;
  readonly bias: Parameter | undefined;
  readonly #stats: Pointer; // (M, 2)
  readonly #epsilon: number;
  readonly #used: number;

  constructor(
    workspace: Workspace,
    name: string,
    readonly width: number,
    { bias = false, epsilon = 1e-5, used = width }: NormOptions = {},
  ) {
    this.gain = workspace.parameter(`${name}.weight`, [width]);
    this.bias = bias ? workspace.parameter(`${name}.bias`, [width]) : undefined;
    this.#stats = workspace.kept("norm stats", 2);
    this.#epsilon = epsilon;
    this.#used = used;
  }

  forward(kernels: Kernels, y: Pointer, x: Pointer, rows: number, bias: Pointer = this.bias?.value ?? 0): void {
    kernels.layerNorm(y, this.#stats, x, this.gain.value, bias, rows, this.width, this.#used, this.#epsilon);
  }

  /** Adds to dx, because a residual stream also reaches the loss around the norm. */
  backward(kernels: Kernels, dx: Pointer, dy: Pointer, x: Pointer, rows: number): void {
    if (this.bias) kernels.addRows(this.bias.gradient, dy, rows, this.width);
    kernels.layerNormBackward(dx, this.gain.gradient, dy, this.#stats, x, this.gain.value, rows, this.width);
  }
}
