import type { Kernels, Pointer } from "../kernels/kernels.js";
import { floatsAt, type Layout, type Machine } from "../kernels/machine.js";

const RAMP_HEIGHT = 0.5;

/**
 * K = knots, D = width. The table rows of a number, one for each knot, as training sees them:
 * rows (K, D) = start + basis (K, K + 1) · coefficients (K + 1, D).
 *
 * The basis holds a constant, the knot's z-score, and a ramp between each two neighbouring knots. A ramp moves every
 * row on its far side, so what is learned at one value carries to the next. Free rows would each learn alone.
 */
export class Ramps {
  readonly coefficients: Pointer;
  readonly gradient: Pointer;
  /** The number of coefficients. */
  readonly size: number;
  readonly #basis: Pointer;
  readonly #start: Pointer;

  constructor(
    layout: Layout,
    readonly rows: Pointer,
    readonly zScores: readonly number[],
    readonly width: number,
  ) {
    this.size = (zScores.length + 1) * width;
    this.coefficients = layout.reserve(this.size);
    this.gradient = layout.reserve(this.size);
    this.#basis = layout.reserve(zScores.length * (zScores.length + 1));
    this.#start = layout.reserve(zScores.length * width);
  }

  /** Takes the rows as they are for the start. */
  begin(machine: Machine): void {
    const knots = this.zScores.length;
    const middle = knots >> 1;
    const basis = floatsAt(machine, this.#basis, knots * (knots + 1));
    this.zScores.forEach((zScore, knot) => {
      // Each ramp is flat at 0 on the side of the middle knot, which keeps the ramps nearly centred.
      const ramps = Array.from({ length: knots - 1 }, (_, ramp) => Number(knot > ramp) - Number(middle > ramp));
      basis.set([1, zScore, ...ramps.map((height) => height * RAMP_HEIGHT)], knot * (knots + 1));
    });
    floatsAt(machine, this.#start, knots * this.width).set(floatsAt(machine, this.rows, knots * this.width));
    floatsAt(machine, this.coefficients, this.size).fill(0);
  }

  forward(kernels: Kernels): void {
    const knots = this.zScores.length;
    kernels.matmul(this.rows, this.#basis, this.coefficients, knots, this.width, knots + 1, this.#start);
  }

  backward(kernels: Kernels, dRows: Pointer): void {
    const knots = this.zScores.length;
    kernels.matmulTransposed(this.gradient, this.#basis, dRows, knots + 1, this.width, knots, 0);
  }
}
