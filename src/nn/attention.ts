import { attentionScratch, type Kernels, type Pointer } from "../kernels/kernels.js";
import { Linear } from "./linear.js";
import type { Workspace } from "./parameters.js";

export interface AttentionShape {
  width: number;
  heads: number;
  /** A head's channels, padding included. */
  headSize: number;
  /** What scores are multiplied by. */
  scale: number;
  /** How far a token sees to each side. */
  reach: number;
  bias: boolean;
  /** The RoPE table (see `Kernels.rotate`), or 0. It takes every token for a query. */
  angles: Pointer;
}

/** N = tokens, M = those that ask, D = width, A = heads · headSize. y (M, D) = output(attend(qkv(x))) + addend */
export class Attention {
  readonly qkv: Linear;
  readonly output: Linear;
  /** Gives what `qkv` would, by some quicker way. */
  shortcut: { project(kernels: Kernels, parts: readonly Pointer[], tokens: number): void } | undefined;
  /** (M, A), (N, A) and (N, A), and the gradients at them. */
  readonly #parts: Pointer[];
  readonly #dParts: Pointer[];
  readonly #mixed: Pointer; // (M, A)
  readonly #dMixed: Pointer; // (M, A)
  readonly #scratch: Pointer;

  constructor(
    workspace: Workspace,
    name: string,
    private readonly shape: AttentionShape,
  ) {
    const { width, heads, headSize, bias } = shape;
    const channels = heads * headSize;
    this.qkv = new Linear(workspace, `${name}.attn_qkv`, width, 3 * channels, bias);
    this.output = new Linear(workspace, `${name}.attn_output`, channels, width, bias);
    this.#parts = ["queries", "keys", "values"].map((part) => workspace.kept(part, channels));
    this.#dParts = ["queries", "keys", "values"].map((part) => workspace.passing(part, channels));
    this.#mixed = workspace.kept("mixed", channels);
    this.#dMixed = workspace.passing("mixed", channels);
    this.#scratch = workspace.scratch("attention", attentionScratch(workspace.batch, headSize));
  }

  /** `askers` (M, D) holds the rows of x (N, D) that need an output. It may be x itself. */
  forward(kernels: Kernels, y: Pointer, askers: Pointer, m: number, x: Pointer, n: number, addend: Pointer): void {
    const { heads, headSize, scale, reach, angles } = this.shape;
    const channels = heads * headSize;
    const [q, k, v] = this.#parts;
    if (this.shortcut) this.shortcut.project(kernels, this.#parts, n);
    else {
      this.qkv.forwardPart(kernels, q, askers, m, 0, channels);
      this.qkv.forwardPart(kernels, k, x, n, channels, channels);
      this.qkv.forwardPart(kernels, v, x, n, 2 * channels, channels);
    }
    if (angles) {
      kernels.rotate(q, angles, m, heads, headSize, 1);
      kernels.rotate(k, angles, n, heads, headSize, 1);
    }
    kernels.attend(this.#mixed, q, k, v, this.#scratch, m, n, heads, headSize, scale, Math.min(reach, n));
    this.output.forward(kernels, y, this.#mixed, m, addend);
  }

  /** Sets dAskers and dx. Where they are one matrix, it gets their sum. */
  backward(
    kernels: Kernels,
    dAskers: Pointer,
    dx: Pointer,
    dy: Pointer,
    askers: Pointer,
    m: number,
    x: Pointer,
    n: number,
  ): void {
    const { heads, headSize, scale, angles } = this.shape;
    const reach = Math.min(this.shape.reach, n);
    const channels = heads * headSize;
    const [q, k, v] = this.#parts;
    const [dq, dk, dv] = this.#dParts;
    this.output.backward(kernels, this.#dMixed, dy, this.#mixed, m);
    kernels.attendBackward(dq, dk, dv, this.#dMixed, q, k, v, this.#scratch, m, n, heads, headSize, scale, reach);
    if (angles) {
      kernels.rotate(dq, angles, m, heads, headSize, -1);
      kernels.rotate(dk, angles, n, heads, headSize, -1);
    }
    this.qkv.backwardPart(kernels, dx, dk, x, n, channels, channels, 0);
    this.qkv.backwardPart(kernels, dx, dv, x, n, 2 * channels, channels, dx);
    this.qkv.backwardPart(kernels, dAskers, dq, askers, m, 0, channels, dAskers === dx ? dx : 0);
  }
}
