import { attentionScratch, type Kernels, type Pointer } from "../kernels/kernels.js";
import { Linear } from "./linear.js";
import type { Workspace } from "./parameters.js";
import type { InputBits } from "./quantized.js";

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
  bits?: InputBits;
}

/** The texts of one pass, whose rows follow each other. A token sees only those of its own text. */
export interface Pass {
  lengths: readonly number[];
  tokens: number;
  /** Where only marked rows ask: their number, of which each text has an equal share. */
  marked: number;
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
    const { width, heads, headSize, bias, bits } = shape;
    const channels = heads * headSize;
    this.qkv = new Linear(workspace, `${name}.attn_qkv`, width, 3 * channels, bias, bits);
    this.output = new Linear(workspace, `${name}.attn_output`, channels, width, bias, bits);
    this.#parts = ["queries", "keys", "values"].map((part) => workspace.kept(part, channels));
    this.#dParts = ["queries", "keys", "values"].map((part) => workspace.passing(part, channels));
    this.#mixed = workspace.kept("mixed", channels);
    this.#dMixed = workspace.passing("mixed", channels);
    this.#scratch = workspace.scratch("attention", attentionScratch(workspace.batch, headSize));
  }

  /** Calls `work` for each text, with the offsets of its queries and of its keys, and their numbers. */
  #eachText(
    { lengths, marked }: Pass,
    isMarked: boolean,
    work: (q: number, k: number, m: number, n: number) => void,
  ): void {
    const row = 4 * this.output.inputs;
    let [queries, keys] = [0, 0];
    for (const n of lengths) {
      const m = isMarked ? marked / lengths.length : n;
      work(queries, keys, m, n);
      queries += m * row;
      keys += n * row;
    }
  }

  /** `askers` (M, D) holds the marked rows of x (N, D), or is x itself. It yields after each product of up to `stride` rows. */
  *forward(
    kernels: Kernels,
    y: Pointer,
    askers: Pointer,
    x: Pointer,
    pass: Pass,
    addend: Pointer,
    stride: number,
  ): Generator<void> {
    const { width, heads, headSize, scale, reach, angles } = this.shape;
    const [channels, mixed] = [heads * headSize, this.#mixed];
    const [m, n] = [askers === x ? pass.tokens : pass.marked, pass.tokens];
    const [q, k, v] = this.#parts;
    this.shortcut?.project(kernels, this.#parts, n);
    for (let first = 0; first < n && !this.shortcut; first += stride) {
      const [rows, from, to] = [Math.min(stride, n - first), 4 * first * width, 4 * first * channels];
      this.qkv.forwardPart(kernels, k + to, x + from, rows, channels, channels);
      this.qkv.forwardPart(kernels, v + to, x + from, rows, 2 * channels, channels, 0, true);
      if (first < m)
        this.qkv.forwardPart(kernels, q + to, askers + from, Math.min(stride, m - first), 0, channels, 0, askers === x);
      yield;
    }
    if (angles) {
      kernels.rotate(q, angles, m, heads, headSize, 1);
      kernels.rotate(k, angles, n, heads, headSize, 1);
    }
    this.#eachText(pass, askers !== x, (i, j, m, n) =>
      kernels.attend(mixed + i, q + i, k + j, v + j, this.#scratch, m, n, heads, headSize, scale, Math.min(reach, n)),
    );
    for (let first = 0; first < m; first += stride) {
      const at = 4 * first * width;
      this.output.forward(kernels, y + at, mixed + 4 * first * channels, Math.min(stride, m - first), addend + at);
      yield;
    }
  }

  /** Sets dAskers and dx. Where they are one matrix, it gets their sum. */
  backward(
    kernels: Kernels,
    dAskers: Pointer,
    dx: Pointer,
    dy: Pointer,
    askers: Pointer,
    x: Pointer,
    pass: Pass,
  ): void {
    const { heads, headSize, scale, reach, angles } = this.shape;
    const [channels, dMixed, scratch] = [heads * headSize, this.#dMixed, this.#scratch];
    const [m, n] = [askers === x ? pass.tokens : pass.marked, pass.tokens];
    const [q, k, v] = this.#parts;
    const [dq, dk, dv] = this.#dParts;
    this.output.backward(kernels, dMixed, dy, this.#mixed, m);
    this.#eachText(pass, askers !== x, (i, j, m, n) => {
      const sizes = [m, n, heads, headSize, scale, Math.min(reach, n)] as const;
      kernels.attendBackward(dq + i, dk + j, dv + j, dMixed + i, q + i, k + j, v + j, scratch, ...sizes);
    });
    if (angles) {
      kernels.rotate(dq, angles, m, heads, headSize, -1);
      kernels.rotate(dk, angles, n, heads, headSize, -1);
    }
    this.qkv.backwardPart(kernels, dx, dk, x, n, channels, channels, 0);
    this.qkv.backwardPart(kernels, dx, dv, x, n, 2 * channels, channels, dx);
    this.qkv.backwardPart(kernels, dAskers, dq, askers, m, 0, channels, dAskers === dx ? dx : 0);
  }
}
