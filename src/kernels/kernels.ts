/** A byte offset into a machine's memory. 0 stands for "none" where an operand is optional. */
export type Pointer = number;

/** The exact GELU, its tanh form, and x · sigmoid(x). */
export const ACTIVATIONS = ["gelu", "gelu_tanh", "silu"] as const;

export type Activation = (typeof ACTIVATIONS)[number];

/** Attention takes this many queries at a time, so its memory grows with N and not with N². */
const QUERY_BLOCK = 128;

export const attentionScratch = (n: number, size: number): number => 2 * (n + 16) * (size + QUERY_BLOCK);

/**
 * The exports of ./assembly. All values are f32 and all matrices row-major. M = rows, N and D = columns,
 * K = the summed dimension. A matrix product's N and a row's D are multiples of 16; a flat `n` is a multiple of 4.
 */
export interface Kernels {
  /** c (M, N) = a (M, K) · b (K, N) + addend (M, N). The addend may be c itself. */
  matmul(c: Pointer, a: Pointer, b: Pointer, m: number, n: number, k: number, addend: Pointer): void;
  /** c (M, N) = a (K, M)ᵀ · b (K, N) + addend (M, N) */
  matmulTransposed(c: Pointer, a: Pointer, b: Pointer, m: number, n: number, k: number, addend: Pointer): void;
  /** c (M, N) = a (M, K) · weightᵀ + bias (N) + addend (M, N), with the weight as `pack` left it. */
  matmulPacked(
    c: Pointer,
    a: Pointer,
    packed: Pointer,
    m: number,
    n: number,
    k: number,
    bias: Pointer,
    addend: Pointer,
  ): void;
  /** q (M, K) = each row of x as 16-bit integers, and scales (M) = what one step of each row is worth. */
  quantizeRows(q: Pointer, scales: Pointer, x: Pointer, m: number, k: number): void;
  /** `matmulPacked` of those integers and of 8-bit weights, with `scales` (N) for their rows. It needs a bias. */
  matmulQuantized(
    c: Pointer,
    q: Pointer,
    rowScales: Pointer,
    packed: Pointer,
    scales: Pointer,
    m: number,
    n: number,
    k: number,
    bias: Pointer,
    addend: Pointer,
  ): void;
  /** `matmulPacked` for one row, relu(a), whose zeros it skips. It needs a bias, an addend apart from c, and 2K spare values. */
  matmulRectified(
    c: Pointer,
    a: Pointer,
    packed: Pointer,
    n: number,
    k: number,
    bias: Pointer,
    addend: Pointer,
    spare: Pointer,
  ): void;
  /** weight (N, K) → packed (N / 16, K, 16), which `matmulPacked` reads front to back. K is a multiple of 4. */
  pack(packed: Pointer, weight: Pointer, n: number, k: number): void;
  /**
   * y (M, D) = each row of x at mean 0 and variance 1, times gain (D), plus bias (D). Channels from `used` on are
   * zeros that do not count. stats (M, 2) gets each mean and scale.
   */
  layerNorm(
    y: Pointer,
    stats: Pointer,
    x: Pointer,
    gain: Pointer,
    bias: Pointer,
    m: number,
    d: number,
    used: number,
    epsilon: number,
  ): void;
  /** Adds to dx (M, D) and to dGain (D). Every channel counts. */
  layerNormBackward(
    dx: Pointer,
    dGain: Pointer,
    dy: Pointer,
    stats: Pointer,
    x: Pointer,
    gain: Pointer,
    m: number,
    d: number,
  ): void;
  /** In place. */
  relu(x: Pointer, n: number): void;
  /** Zeroes dy where the output y is not positive. */
  reluBackward(dy: Pointer, y: Pointer, n: number): void;
  /** y += scale · x */
  addScaled(y: Pointer, x: Pointer, n: number, scale: number): void;
  /** y = scale · x. They may be the same. */
  setScaled(y: Pointer, x: Pointer, n: number, scale: number): void;
  clear(y: Pointer, n: number): void;
  dot(x: Pointer, y: Pointer, n: number): number;
  /** y (N) += the sum of the rows of x (M, N) */
  addRows(y: Pointer, x: Pointer, m: number, n: number): void;
  /** y (M, D) = the rows of x that `rows` (M, i32) lists. */
  gatherRows(y: Pointer, x: Pointer, rows: Pointer, m: number, d: number): void;
  /** Adds each row of dy (M, D) to the row of dx that `rows` lists for it. */
  scatterRows(dx: Pointer, dy: Pointer, rows: Pointer, m: number, d: number): void;
  /** y (M, N) = f(x), or if gated f(x[:, :N]) · x[:, N:]. `kind` is an index in `ACTIVATIONS`. */
  activate(y: Pointer, x: Pointer, m: number, n: number, kind: number, gated: boolean): void;
  /** Sets dx, which has the shape of x. */
  activateBackward(dx: Pointer, dy: Pointer, x: Pointer, m: number, n: number, kind: number, gated: boolean): void;
  /**
   * RoPE, in place on x (M, heads · size): turns channel j of each head together with channel j + size / 2.
   * `angles` (M, size) holds each row's cosines and then its sines. A `direction` of −1 turns back.
   */
  rotate(x: Pointer, angles: Pointer, m: number, heads: number, size: number, direction: number): void;
  /**
   * y (M, heads · size) = softmax(scale · q kᵀ) v for each head, with k and v of N rows, which need room for a
   * multiple of 4. Row i sees the rows within `reach` of i. `scratch` has `attentionScratch` values.
   */
  attend(
    y: Pointer,
    q: Pointer,
    k: Pointer,
    v: Pointer,
    scratch: Pointer,
    m: number,
    n: number,
    heads: number,
    size: number,
    scale: number,
    reach: number,
  ): void;
  /** Sets dq, dk and dv. */
  attendBackward(
    dq: Pointer,
    dk: Pointer,
    dv: Pointer,
    dy: Pointer,
    q: Pointer,
    k: Pointer,
    v: Pointer,
    scratch: Pointer,
    m: number,
    n: number,
    heads: number,
    size: number,
    scale: number,
    reach: number,
  ): void;
  /** y (M, D) = for each of M states, the weighted sum of its features' table rows. */
  bagSum(y: Pointer, table: Pointer, features: Pointer, starts: Pointer, m: number, d: number): void;
  /** Adds scale · weight · dy[state] to each feature's table row, for the rows from `firstRow` up to `endRow`. */
  bagScatter(
    table: Pointer,
    dy: Pointer,
    features: Pointer,
    starts: Pointer,
    m: number,
    d: number,
    firstRow: number,
    endRow: number,
    scale: number,
  ): void;
  /** Returns weight · the cross-entropy of softmax(logits) against a target that sums to 1, and sets its gradient. Any n. */
  softmaxLoss(dLogits: Pointer, logits: Pointer, target: Pointer, n: number, weight: number): number;
  /** Updates both moments, then weights = keep · weights − rate · first / (√second + epsilon). */
  adamStep(
    weights: Pointer,
    gradient: Pointer,
    first: Pointer,
    second: Pointer,
    n: number,
    rate: number,
    beta1: number,
    beta2: number,
    epsilon: number,
    keep: number,
  ): void;
}
