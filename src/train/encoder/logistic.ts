// Multinomial logistic regression with an L2 penalty, by L-BFGS. N = rows, D = features, K = all questions' options.

import type { Task } from "../../base/pool.js";
import { clamp } from "../../base/statistics.js";
import type { Kernels, Pointer } from "../../kernels/kernels.js";
import { createMemory, floatsAt, Layout, startMachine } from "../../kernels/machine.js";
import { wholePanels } from "../../nn/linear.js";

export interface LogisticJob {
  /** (N, D), and (N, K): each row's targets, times its weight. */
  features: Float32Array;
  targets: Float32Array;
  width: number;
  /** Each question's first option, and last their number. */
  starts: number[];
  /** The inverse of the penalty, as scikit-learn's C. */
  strength: number;
  /** (M, D) */
  heldOut: Float32Array;
}

export interface Linear {
  /** (K, D), (K) */
  weight: Float32Array;
  bias: Float32Array;
}

const HISTORY = 6;
/** A fit stops short, as its last steps cost seconds and change hardly an answer. */
const STEPS = { least: 25, most: 40, products: 1e10 };
const TOLERANCE = 2e-4;
const ROWS_AT_ONCE = 128;

/** Of one row's logits, which become the gradient at them. Those past the last option must be 0. */
export function crossEntropy(kernels: Kernels, logits: Pointer, targets: Pointer, starts: readonly number[]): number {
  let loss = 0;
  for (let question = 0; question + 1 < starts.length; question++) {
    const [at, options] = [4 * starts[question], starts[question + 1] - starts[question]];
    loss += kernels.softmaxLoss(logits + at, logits + at, targets + at, options, 1);
  }
  return loss;
}

async function fitLogistic({ features, targets, width: D, starts, strength, heldOut }: LogisticJob) {
  const N = features.length / D;
  // The products skip the padding that a file's rows need and theirs do not.
  const [padded, K] = [targets.length / N, wholePanels(starts[starts.length - 1])];
  // The bias is one more row of the weights, (D + 1, K).
  const size = (D + 1) * K;
  const layout = new Layout();
  const vector = () => layout.reserve(size);
  const [x, logits] = [layout.reserve(Math.max(features.length, heldOut.length)), layout.reserve(ROWS_AT_ONCE * K)];
  const [y, mean] = [layout.reserve(targets.length), layout.reserve(D)];
  const [weights, gradient, direction] = [vector(), vector(), vector()];
  const history = Array.from({ length: HISTORY + 1 }, () => ({
    step: vector(),
    change: vector(),
    curvature: 0,
    alpha: 0,
  }));
  const machine = await startMachine(createMemory(layout));
  const { kernels, f32 } = machine;

  // Centred features keep the bias apart from the weights, which halves the steps.
  const centre = (rows: number): void => {
    for (let row = 0; row < rows; row++) kernels.addScaled(x + 4 * row * D, mean, D, -1);
  };
  f32.set(features, x >> 2);
  f32.set(targets, y >> 2);
  kernels.addRows(mean, x, N, D);
  kernels.setScaled(mean, mean, D, 1 / N);
  centre(N);
  const forward = (first: number, rows: number): void => {
    for (let row = 0; row < rows; row++) kernels.setScaled(logits + 4 * row * K, weights + 4 * D * K, K, 1);
    kernels.matmul(logits, x + 4 * first * D, weights, rows, K, D, logits);
  };
  /** Sets the gradient. */
  const lossAt = (): number => {
    let loss = kernels.dot(weights, weights, size) / (2 * strength);
    kernels.setScaled(gradient, weights, size, 1 / strength);
    for (let first = 0; first < N; first += ROWS_AT_ONCE) {
      const rows = Math.min(ROWS_AT_ONCE, N - first);
      forward(first, rows);
      for (let row = 0; row < rows; row++)
        loss += crossEntropy(kernels, logits + 4 * row * K, y + 4 * (first + row) * padded, starts);
      kernels.addRows(gradient + 4 * D * K, logits, rows, K);
      kernels.matmulTransposed(gradient, x + 4 * first * D, logits, D, K, rows, gradient);
    }
    return loss;
  };

  let loss = lossAt();
  const kept: typeof history = [];
  for (let steps = 0; steps < clamp(STEPS.products / (N * size), STEPS.least, STEPS.most); steps++) {
    // The two-loop recursion.
    kernels.setScaled(direction, gradient, size, -1);
    for (const pair of kept.toReversed()) {
      pair.alpha = kernels.dot(pair.step, direction, size) / pair.curvature;
      kernels.addScaled(direction, pair.change, size, -pair.alpha);
    }
    const last = kept.at(-1);
    const scale = last
      ? last.curvature / kernels.dot(last.change, last.change, size)
      : kernels.dot(gradient, gradient, size) ** -0.5;
    if (!Number.isFinite(scale)) break;
    kernels.setScaled(direction, direction, size, scale);
    for (const { step, change, curvature, alpha } of kept)
      kernels.addScaled(direction, step, size, alpha - kernels.dot(change, direction, size) / curvature);

    const pair = history.find((spare) => !kept.includes(spare)) as (typeof history)[number];
    const [before, descent] = [loss, kernels.dot(gradient, direction, size)];
    kernels.setScaled(pair.change, gradient, size, -1);
    let length = 1;
    kernels.addScaled(weights, direction, size, length);
    for (loss = lossAt(); !(loss <= before + 1e-4 * length * descent) && length > 1e-4; loss = lossAt()) {
      length /= 2;
      kernels.addScaled(weights, direction, size, -length);
    }
    if (!(before - loss > TOLERANCE * loss) && steps > 8) break;
    kernels.setScaled(pair.step, direction, size, length);
    kernels.addScaled(pair.change, gradient, size, 1);
    pair.curvature = kernels.dot(pair.step, pair.change, size);
    if (pair.curvature > 0 && kept.push(pair) > HISTORY) kept.shift();
  }

  const M = heldOut.length / D;
  const [predicted, weight, bias] = [M, D, 1].map((count) => new Float32Array(count * padded));
  f32.set(heldOut, x >> 2);
  centre(M);
  for (let row = 0; row < M; row++) {
    if (row % ROWS_AT_ONCE === 0) forward(row, Math.min(ROWS_AT_ONCE, M - row));
    predicted.set(floatsAt(machine, logits + 4 * (row % ROWS_AT_ONCE) * K, K), row * padded);
  }
  const [fitted, means] = [floatsAt(machine, weights, size), floatsAt(machine, mean, D)];
  for (let option = 0; option < K; option++) {
    for (let d = 0; d < D; d++) weight[option * D + d] = fitted[d * K + option];
    bias[option] = means.reduce((total, value, d) => total - value * weight[option * D + d], fitted[D * K + option]);
  }
  return { weight, bias, logits: predicted };
}

/** `logits` are those of the held-out rows, (M, K). */
export const logisticTask: Task<LogisticJob, Linear & { logits: Float32Array }> = {
  name: "logistic",
  run: fitLogistic,
};
