// The one small solver of calibration: the weights w for which softmax(Σ w[j] × features[j]) fits best, by Newton's method.
// One feature gives a temperature, several a mix of models, and two options a logistic regression.
import { clamp, expNegative, maxOf, sum } from "../../base/statistics.js";

export interface Case {
  /** For each weight, a value for each option. With Float32Arrays throughout, the solver is compiled once and runs twice as fast. */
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

const MAX_STEPS = 30;
/** A step that promises less than this, in nats over all the cases, is the last. */
const TOLERANCE = 0.02;
const SWEEPS = 100;

function pair(first: number, second: number): Float32Array {
  const both = new Float32Array(2);
  both[0] = first;
  both[1] = second;
  return both;
}

/** A logistic regression's case, where `share` of its weight is true. */
export const binaryCase = (values: readonly number[], share: number, weight: number): Case => ({
  features: values.map((value) => pair(0, value)),
  target: pair(1 - share, share),
  weight,
});

/** Puts the case's probabilities in `p`, and returns its weighted cross-entropy. */
export function predictCase({ features, target, weight }: Case, weights: ArrayLike<number>, p: Float64Array): number {
  for (let option = 0; option < p.length; option++) p[option] = 0;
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

/** The loss at some weights, with its gradient and its Hessian. */
class Quadratic {
  loss: number;
  readonly gradient: Float64Array;
  readonly hessian: Float64Array[];
  readonly #means: Float64Array;
  #p = new Float64Array(0);

  constructor(
    cases: readonly Case[],
    priors: readonly Prior[],
    readonly weights: Float64Array,
  ) {
    this.gradient = weights.map((weight, term) => (weight - priors[term].mean) / priors[term].deviation ** 2);
    this.hessian = priors.map(({ deviation }, term) =>
      weights.map((_, other) => (other === term ? deviation ** -2 : 0)),
    );
    this.loss = sum(weights.map((weight, term) => (this.gradient[term] * (weight - priors[term].mean)) / 2));
    this.#means = new Float64Array(priors.length);
    for (const one of cases) this.#add(one);
  }

  #add(one: Case): void {
    const { features, target, weight } = one;
    if (this.#p.length !== target.length) this.#p = new Float64Array(target.length);
    const { gradient, hessian } = this;
    const p = this.#p;
    this.loss += predictCase(one, this.weights, p);
    for (let term = 0; term < gradient.length; term++) {
      const values = features[term];
      let expected = 0;
      let observed = 0;
      for (let option = 0; option < p.length; option++) {
        expected += p[option] * values[option];
        observed += target[option] * values[option];
      }
      this.#means[term] = expected;
      gradient[term] += weight * (expected - observed);
      for (let other = 0; other <= term; other++) {
        const others = features[other];
        let product = 0;
        for (let option = 0; option < p.length; option++) product += p[option] * values[option] * others[option];
        hessian[term][other] += weight * (product - expected * this.#means[other]);
        hessian[other][term] = hessian[term][other];
      }
    }
  }
}

/** The least of the quadratic within the bounds, by projected Gauss–Seidel. */
function newtonStep({ gradient, hessian, weights }: Quadratic, priors: readonly Prior[]): Float64Array {
  const step = new Float64Array(priors.length);
  for (let turn = 0; turn < (priors.length > 1 ? SWEEPS : 1) * priors.length; turn++) {
    const term = turn % priors.length;
    const { min = -Infinity, max = Infinity } = priors[term];
    let slope = gradient[term];
    for (let other = 0; other < step.length; other++) slope += hessian[term][other] * step[other];
    step[term] = clamp(step[term] - slope / hessian[term][term], min - weights[term], max - weights[term]);
  }
  return step;
}

export function fitLogLinear(cases: readonly Case[], priors: readonly Prior[]): { weights: number[] } {
  let here = new Quadratic(
    cases,
    priors,
    Float64Array.from(priors, ({ mean }) => mean),
  );
  let length = 1;
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const step = newtonStep(here, priors);
    const next = here.weights.map((weight, term) => weight + length * step[term]);
    if (-sum(step.map((move, term) => move * here.gradient[term])) < TOLERANCE) return { weights: [...next] };
    // A full step overshoots where the loss is nearly flat.
    const there = new Quadratic(cases, priors, next);
    if (there.loss <= here.loss) [here, length] = [there, 1];
    else length /= 4;
  }
  return { weights: [...here.weights] };
}
