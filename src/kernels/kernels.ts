/** A byte offset into a machine's memory. 0 stands for "none" where an operand is optional. */
export type Pointer = number;

/**
 * The exports of ./assembly. All values are f32 and all matrices row-major. M = rows, N and D = columns,
 * K = the summed dimension. A matrix product's N and a row's D are multiples of 16; a flat `n` is a multiple of 4.
 */
export interface Kernels {
  /** c (M, N) = a (M, K) · b (K, N) + addend (M, N). The addend may be c itself. */
  matmul(c: Pointer, a: Pointer, b: Pointer, m: number, n: number, k: number, addend: Pointer): void;
  /** c (M, N) = a (K, M)ᵀ · b (K, N) */
  matmulTransposed(c: Pointer, a: Pointer, b: Pointer, m: number, n: number, k: number): void;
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
  /** weight (N, K) → packed (N / 16, K, 16), which `matmulPacked` reads front to back. K is a multiple of 4. */
  pack(packed: Pointer, weight: Pointer, n: number, k: number): void;
  /** y (M, D) = each row of x at mean 0 and variance 1, times gain (D). stats (M, 2) gets each mean and scale. */
  layerNorm(y: Pointer, stats: Pointer, x: Pointer, gain: Pointer, m: number, d: number, epsilon: number): void;
  /** Adds to dx (M, D), and sets dGain (D). */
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
  /** y (N) = the sum of the rows of x (M, N) */
  sumRows(y: Pointer, x: Pointer, m: number, n: number): void;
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
  /** Returns weight · the cross-entropy of softmax(logits) against a target that sums to 1, and sets its slope. Any n. */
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
