// A quick logistic model of the columns chosen so far. A weak column shows far more clearly in its residuals than in
// the labels. N = rows, K = targets.
import { clamp, sigmoid } from "../../base/statistics.js";
import { type Binning, Residuals } from "./association.js";

/** What is predicted of each row of the sample: K shares from 0 to 1, or NaN where the row lacks that label. */
export interface Targets {
  values: Float32Array;
  count: number;
}

/** A weight for each group and target, which is multiplied by the row's number if there is one. */
interface Term extends Binning {
  numbers: Float32Array | undefined;
  penalty: number;
  weights: Float64Array;
}

const PENALTY = { intercept: 0.01, trend: 0.5, groups: 8 };
const SWEEPS = 3;
const MAX_STEP = 2;

export function additiveModel(rows: Int32Array, targets: Targets) {
  const terms: Term[] = [];
  const logits = new Float64Array(rows.length * targets.count); // (N, K)
  const oneGroup = { bins: new Uint16Array(targets.values.length / targets.count), count: 1 };
  add(oneGroup, PENALTY.intercept);

  function add({ bins, count }: Binning, penalty: number, numbers?: Float32Array): void {
    terms.push({ bins, count, numbers, penalty, weights: new Float64Array(count * targets.count) });
  }

  function addGroups(binning: Binning): void {
    add(binning, PENALTY.groups);
  }

  function addTrend(numbers: Float32Array): void {
    add(oneGroup, PENALTY.trend, numbers);
  }

  /** One step of Newton's method on a term's weights. */
  function improve({ bins, numbers, penalty, weights }: Term): void {
    const { values, count } = targets;
    const gradients = weights.map((weight) => -penalty * weight);
    const curvatures = weights.map(() => penalty);
    for (let row = 0; row < rows.length; row++) {
      const number = numbers ? numbers[rows[row]] : 1;
      for (let target = 0; target < count; target++) {
        const wanted = values[rows[row] * count + target];
        if (Number.isNaN(wanted)) continue;
        const probability = sigmoid(logits[row * count + target]);
        gradients[bins[rows[row]] * count + target] += number * (wanted - probability);
        curvatures[bins[rows[row]] * count + target] += number * number * probability * (1 - probability);
      }
    }
    const steps = gradients.map((gradient, at) => clamp(gradient / curvatures[at], -MAX_STEP, MAX_STEP));
    for (let at = 0; at < steps.length; at++) weights[at] += steps[at];
    for (let row = 0; row < rows.length; row++) {
      const number = numbers ? numbers[rows[row]] : 1;
      for (let target = 0; target < count; target++)
        logits[row * count + target] += number * steps[bins[rows[row]] * count + target];
    }
  }

  /** Goes on fitting the terms in turn, and returns what they leave unexplained. */
  function fit(): Residuals {
    for (let sweep = 0; sweep < SWEEPS; sweep++) for (const term of terms) improve(term);
    const { values, count } = targets;
    const residuals = logits.map(
      (logit, at) => values[rows[Math.floor(at / count)] * count + (at % count)] - sigmoid(logit) || 0,
    );
    return new Residuals(rows, residuals, count);
  }

  return { addGroups, addTrend, fit };
}
