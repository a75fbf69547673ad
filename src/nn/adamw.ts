import type { Kernels, Pointer } from "../kernels/kernels.js";
import type { Layout } from "../kernels/machine.js";

const BETA1 = 0.9;
const BETA2 = 0.99;
const EPSILON = 1e-8;

/** AdamW's state for one run of weights. */
export class AdamW {
  readonly state: [firstMoment: Pointer, secondMoment: Pointer];

  constructor(
    layout: Layout,
    private readonly weights: Pointer,
    private readonly size: number,
    private readonly decay: number,
  ) {
    this.state = [layout.reserve(size), layout.reserve(size)];
  }

  /** `step` counts from 1. The moments start at 0, and the rate and epsilon are scaled to make up for that. */
  update(kernels: Kernels, gradient: Pointer, rate: number, step: number): void {
    const root = Math.sqrt(1 - BETA2 ** step);
    const corrected = (rate * root) / (1 - BETA1 ** step);
    const keep = 1 - rate * this.decay;
    kernels.adamStep(this.weights, gradient, ...this.state, this.size, corrected, BETA1, BETA2, EPSILON * root, keep);
  }
}
