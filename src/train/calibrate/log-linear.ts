// The one small solver of calibration: the weights w for which softmax(Σ w[j] × features[j]) fits best, by Newton's method.
// One feature gives a temperature, several a mix of models, and two options a logistic regression.
import { clamp, expNegative, maxOf, range } from "../../base/statistics.js";

export interface Case {
  /** For each weight, a value for each option. */
  features: readonly ArrayLike<number>[];
  target: ArrayLike<number>;
  weight: number;
}

/** A normal prior on one weight, which is also kept between two bounds. */
export interface Prior {
  mean: number;
  deviation: number;
  min?: number;
  max?: number;
}

export interface LogLinearFit {
  weights: number[];
  /** Of the loss near those weights. Its inverse is their covariance. */
  hessian: number[][];
}

const MAX_STEPS = 30;
/** A step that promises less than this, in nats over all the cases, is the last. */
const TOLERANCE = 0.02;
const SWEEPS = 100;

/** A logistic regression's case, where `share` of its weight is true. */
export const binaryCase = (values: readonly number[], share: number, weight: number): Case => ({
  features: values.map((value) => [0, value]),
  target: [1 - share, share],
  weight,
});

/** Puts the case's probabilities in `p`, and returns its weighted cross-entropy. */
export function predictCase({ features, target, weight }: Case, weights: readonly number[], p: Float64Array): number {
  p.fill(0);
  for (let term = 0; term < weights.length; term++) {
    const values = features[term];
    const scale = weights[term];
    for (let option = 0; option < p.length; option++) p[option] += scale * values[option];
  }
  const top = maxOf(p);
  let total = 0;
  let matched = 0;
  for (let option = 0; option < p.length; option++) {
    matched += target[option] * (p[option] - top);
    p[option] = expNegative(p[option] - top);
    total += p[option];
  }
  for (let option = 0; option < p.length; option++) p[option] /= total;
  return weight * (Math.log(total) - matched);
}

function lossAt(cases: readonly Case[], priors: readonly Prior[], weights: readonly number[]) {
  const gradient = priors.map(({ mean, deviation }, term) => (weights[term] - mean) / deviation ** 2);
  const hessian = priors.map(({ deviation }, term) => priors.map((_, other) => (other === term ? deviation ** -2 : 0)));
  let loss = priors.reduce((total, { mean }, term) => total + (gradient[term] * (weights[term] - mean)) / 2, 0);
  const means = new Float64Array(priors.length);
  let p = new Float64Array(0);
  for (const one of cases) {
    const { features, target, weight } = one;
    if (p.length !== target.length) p = new Float64Array(target.length);
    loss += predictCase(one, weights, p);
    for (let term = 0; term < priors.length; term++) {
      const values = features[term];
      let expected = 0;
      let observed = 0;
      for (let option = 0; option < p.length; option++) {
        expected += p[option] * values[option];
        observed += target[option] * values[option];
      }
      means[term] = expected;
      gradient[term] += weight * (expected - observed);
      for (let other = 0; other <= term; other++) {
        let product = 0;
        for (let option = 0; option < p.length; option++)
          product += p[option] * values[option] * features[other][option];
        hessian[term][other] += weight * (product - expected * means[other]);
        hessian[other][term] = hessian[term][other];
      }
    }
  }
  return { loss, gradient, hessian };
}

/** The least of the quadratic within the bounds, by projected Gauss–Seidel. */
function newtonStep(gradient: number[], hessian: number[][], priors: readonly Prior[], weights: number[]): number[] {
  const step = priors.map(() => 0);
  for (const _ of range(priors.length > 1 ? SWEEPS : 1)) {
    for (const [term, { min = -Infinity, max = Infinity }] of priors.entries()) {
      const slope = step.reduce((total, move, other) => total + hessian[term][other] * move, gradient[term]);
      step[term] = clamp(step[term] - slope / hessian[term][term], min - weights[term], max - weights[term]);
    }
  }
  return step;
}

export function fitLogLinear(cases: readonly Case[], priors: readonly Prior[]): LogLinearFit {
  let weights = priors.map(({ mean }) => mean);
  let here = lossAt(cases, priors, weights);
  let length = 1;
  for (const _ of range(MAX_STEPS)) {
    const { gradient, hessian } = here;
    const step = newtonStep(gradient, hessian, priors, weights);
    const next = weights.map((weight, term) => weight + length * step[term]);
    const gain = step.reduce((total, move, term) => total - move * gradient[term], 0);
    if (gain < TOLERANCE) return { weights: next, hessian };
    // A full step overshoots where the loss is nearly flat.
    const there = lossAt(cases, priors, next);
    if (there.loss <= here.loss) [weights, here, length] = [next, there, 1];
    else length /= 4;
  }
  return { weights, hessian: here.hessian };
}
