// Log-linear pooling: the weights with which several models' logits add up to calibrated ones, fitted on held-out rows.
import { range, softmax } from "../../base/statistics.js";

export interface MixCase {
  /** One list for each model. */
  logits: ArrayLike<number>[];
  target: ArrayLike<number>;
}

export interface Prior {
  mean: number;
  deviation: number;
}

const MAX_LOGITS = 300_000;
const SWEEPS = 12;

export function mixed({ logits }: Pick<MixCase, "logits">, weights: readonly number[]): Float64Array {
  const probabilities = new Float64Array(logits[0].length);
  for (const [model, weight] of weights.entries())
    for (let option = 0; option < probabilities.length; option++)
      probabilities[option] += weight * logits[model][option];
  softmax(probabilities, 1);
  return probabilities;
}

/** Newton's method, with no weight under 0: a model that points away from the labels does so by chance. */
export function fitMix(all: readonly MixCase[], priors: readonly Prior[]): number[] {
  const cases = all.slice(0, Math.ceil(MAX_LOGITS / (all[0]?.target.length ?? 1)));
  const models = range(priors.length);
  let weights = priors.map(({ mean }) => mean);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const gradient = priors.map(({ mean, deviation }, model) => (weights[model] - mean) / deviation ** 2);
    const hessian = priors.map(({ deviation }, model) =>
      models.map((other) => (other === model ? deviation ** -2 : 0)),
    );
    for (const one of cases) {
      const { logits, target } = one;
      const p = mixed(one, weights);
      const means = logits.map((own) => p.reduce((total, share, option) => total + share * own[option], 0));
      for (const model of models) {
        for (let option = 0; option < p.length; option++) {
          const gap = logits[model][option] - means[model];
          gradient[model] -= target[option] * gap;
          for (let other = 0; other <= model; other++)
            hessian[model][other] += p[option] * gap * (logits[other][option] - means[other]);
        }
      }
    }
    // The step is found by projected Gauss–Seidel, and damped, as a full one overshoots where the loss is nearly flat.
    const step = models.map(() => 0);
    for (let round = 0; round < 200; round++) {
      for (const model of models) {
        const slope = models.reduce(
          (total, other) => total + hessian[Math.max(model, other)][Math.min(model, other)] * step[other],
          gradient[model],
        );
        step[model] = Math.max(-weights[model], step[model] - slope / hessian[model][model]);
      }
    }
    const size = Math.max(...step.map((move, model) => Math.abs(move) / priors[model].deviation));
    weights = weights.map((weight, model) => weight + step[model] / Math.max(1, size));
    if (size < 1e-3) break;
  }
  return weights;
}
