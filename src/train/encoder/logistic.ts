// Multinomial logistic regression with an L2 penalty, by L-BFGS. N = rows, D = features, K = all questions' options.
import type { Task } from "../../base/pool.js";
import { clamp, softmax } from "../../base/statistics.js";
import { createMemory, floatsAt, Layout, startMachine } from "../../kernels/machine.js";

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

/** Of one row's logits (K), which become the gradient at them. Its targets (K) begin at `from`. */
export function crossEntropy(logits: Float32Array, targets: Float32Array, starts: readonly number[], from = 0): number {
  let loss = 0;
  for (let question = 0; question + 1 < starts.length; question++) {
    const [start, end] = [starts[question], starts[question + 1]];
    softmax(logits.subarray(start, end), 1);
    let total = 0;
    for (let option = start; option < end; option++) total += targets[from + option];
    for (let option = start; option < end; option++) {
      const target = targets[from + option];
      if (target > 0) loss -= target * Math.log(logits[option] + 1e-30);
      logits[option] = total * logits[option] - target;
    }
  }
  logits.fill(0, starts[starts.length - 1]);
  return loss;
}

async function fitLogistic({ features, targets, width: D, starts, strength, heldOut }: LogisticJob) {
  const N = features.length / D;
  const K = targets.length / N;
  // The bias is one more row of the weights, (D + 1, K).
  const size = (D + 1) * K;
  const layout = new Layout();
  const vector = () => layout.reserve(size);
  const [x, logits] = [layout.reserve(Math.max(features.length, heldOut.length)), layout.reserve(ROWS_AT_ONCE * K)];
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
  const mean = new Float32Array(D);
  for (let index = 0; index < features.length; index++) mean[index % D] += features[index] / N;
  const load = (rows: Float32Array): void =>
    floatsAt(machine, x, rows.length).set(rows.map((value, index) => value - mean[index % D]));
  const forward = (first: number, rows: number): Float32Array => {
    const out = floatsAt(machine, logits, rows * K);
    for (let row = 0; row < rows; row++)
      f32.copyWithin((logits >> 2) + row * K, (weights >> 2) + D * K, (weights >> 2) + size);
    kernels.matmul(logits, x + 4 * first * D, weights, rows, K, D, logits);
    return out;
  };
  /** Sets the gradient. */
  const lossAt = (): number => {
    let loss = kernels.dot(weights, weights, size) / (2 * strength);
    kernels.setScaled(gradient, weights, size, 1 / strength);
    for (let first = 0; first < N; first += ROWS_AT_ONCE) {
      const rows = Math.min(ROWS_AT_ONCE, N - first);
      const out = forward(first, rows);
      for (let row = 0; row < rows; row++)
        loss += crossEntropy(out.subarray(row * K, (row + 1) * K), targets, starts, (first + row) * K);
      kernels.addRows(gradient + 4 * D * K, logits, rows, K);
      kernels.matmulTransposed(gradient, x + 4 * first * D, logits, D, K, rows, gradient);
    }
    return loss;
  };

  load(features);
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

  load(heldOut);
  const predicted = new Float32Array((heldOut.length / D) * K);
  for (let first = 0; first * K < predicted.length; first += ROWS_AT_ONCE)
    predicted.set(forward(first, Math.min(ROWS_AT_ONCE, predicted.length / K - first)), first * K);
  const fitted = floatsAt(machine, weights, size);
  const weight = new Float32Array(K * D).map((_, index) => fitted[(index % D) * K + Math.floor(index / D)]);
  const bias = fitted
    .slice(D * K)
    .map((own, option) => mean.reduce((total, value, d) => total - value * weight[option * D + d], own));
  return { weight, bias, logits: predicted };
}

/** `logits` are those of the held-out rows, (M, K). */
export const logisticTask: Task<LogisticJob, Linear & { logits: Float32Array }> = {
  name: "logistic",
  run: fitLogistic,
};
