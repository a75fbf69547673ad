import type { Kernels, Pointer } from "../kernels/kernels.js";
import type { Parameter, Workspace } from "./parameters.js";

const EPSILON = 1e-5;

/** Each row of x (M, D) at mean 0 and variance 1, times gain (D). */
export class LayerNorm {
  readonly gain: Parameter;
  readonly #stats: Pointer; // (M, 2)

  constructor(
    workspace: Workspace,
    name: string,
    readonly width: number,
  ) {
    this.gain = workspace.parameter(`${name}.weight`, [width]);
    this.#stats = workspace.activations(2);
  }

  forward(kernels: Kernels, y: Pointer, x: Pointer, states: number): void {
    kernels.layerNorm(y, this.#stats, x, this.gain.value, states, this.width, EPSILON);
  }

  /** Adds to dx, because a residual stream also reaches the loss around the norm. */
  backward(kernels: Kernels, dx: Pointer, dy: Pointer, x: Pointer, states: number): void {
    kernels.layerNormBackward(dx, this.gain.slope, dy, this.#stats, x, this.gain.value, states, this.width);
  }
}
