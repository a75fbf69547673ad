import type { Kernels, Pointer } from "../kernels/kernels.js";
import type { Layout } from "../kernels/machine.js";
import type { Parameter, Workspace } from "./parameters.js";

const MOMENTUM = 0.9;
/** Keller Jordan's Newton–Schulz polynomial, which takes every singular value to about 1 in five rounds. */
const [LINEAR, CUBIC, QUINTIC] = [3.4445, -4.775, 2.0315];
const ROUNDS = 5;

/** Muon, for one matrix (R, C): momentum, with its singular values made even. S = the lesser of R and C. */
export class Muon {
  readonly state: [momentum: Pointer];
  readonly #step: Pointer; // (R, C)
  readonly #spare: Pointer; // (R, C)
  readonly #gram: Pointer; // (S, S)
  readonly #factor: Pointer; // (S, S)

  /** `workspace` is that of the thread which will call `update`. */
  constructor(
    layout: Layout,
    workspace: Workspace,
    private readonly weight: Parameter,
    private readonly decay: number,
  ) {
    const side = Math.min(...weight.shape);
    this.state = [layout.reserve(weight.size)];
    this.#step = workspace.scratch("muon step", weight.size);
    this.#spare = workspace.scratch("muon spare", weight.size);
    this.#gram = workspace.scratch("muon gram", side * side);
    this.#factor = workspace.scratch("muon factor", side * side);
  }

  update(kernels: Kernels, gradient: Pointer, rate: number): void {
    const { value, size, shape } = this.weight;
    const [rows, columns] = shape;
    const [step, [momentum]] = [this.#step, this.state];
    kernels.setScaled(momentum, momentum, size, MOMENTUM);
    kernels.addScaled(momentum, gradient, size, 1);
    // Nesterov's look ahead.
    kernels.setScaled(step, momentum, size, MOMENTUM);
    kernels.addScaled(step, gradient, size, 1);
    const length = Math.sqrt(kernels.dot(step, step, size));
    // With nothing left to learn, the momentum would decay into slow denormals.
    if (length < 1e-12) return;
    kernels.setScaled(step, step, size, 1 / length);
    for (let round = 0; round < ROUNDS; round++) this.#evenOut(kernels);
    kernels.setScaled(value, value, size, 1 - rate * this.decay);
    kernels.addScaled(value, step, size, -rate * Math.sqrt(Math.max(1, rows / columns)));
  }

  /** X = a·X + (b·G + c·G²)·X with G = X·Xᵀ, or the mirror image of that where it is the smaller job. */
  #evenOut(kernels: Kernels): void {
    const { size, shape } = this.weight;
    const [rows, columns] = shape;
    const side = Math.min(rows, columns);
    const [step, spare, gram, factor] = [this.#step, this.#spare, this.#gram, this.#factor];
    if (rows >= columns) kernels.matmulTransposed(gram, step, step, side, side, rows, 0);
    else {
      kernels.pack(spare, step, rows, columns);
      kernels.matmulPacked(gram, step, spare, side, side, columns, 0, 0);
    }
    kernels.matmul(factor, gram, gram, side, side, side, 0);
    kernels.setScaled(factor, factor, side * side, QUINTIC);
    kernels.addScaled(factor, gram, side * side, CUBIC);
    if (rows >= columns) kernels.matmul(spare, step, factor, rows, columns, side, 0);
    else kernels.matmul(spare, factor, step, rows, columns, side, 0);
    kernels.setScaled(step, step, size, LINEAR);
    kernels.addScaled(step, spare, size, 1);
  }
}
