import { groupBy } from "../../base/collections.js";
import { argmax, clamp, expNegative, maxOf, range, softmax, sum } from "../../base/statistics.js";
import type { Example } from "../../datasets/dataset.js";
import type { Runtime } from "../../models/runtime.js";
import { MASKED_LOGIT } from "../fit/learner.js";

/** One question's answer to one held-out state, before any temperature. */
export interface Prediction {
  /** At each exit. */
  logits: ArrayLike<number>[];
  target: ArrayLike<number>;
  weight: number;
}

/** For each of the model's questions, its predictions on the examples that have a label for it. */
export function predict(runtime: Runtime, examples: readonly Example[]): Prediction[][] {
  const { model } = runtime;
  const bound = runtime.learned().map((learned) => learned.bound);
  const predictions = bound.map((): Prediction[] => []);
  for (const { state, labels } of examples) {
    model.read(state);
    for (const { question, target, weight, legal } of labels) {
      const logits = range(model.exits).map((exit) => {
        model.logits(bound[question], exit);
        return bound[question].probabilities.map((logit, option) => (legal?.[option] === 0 ? MASKED_LOGIT : logit));
      });
      predictions[question].push({ logits, target, weight });
    }
  }
  return predictions;
}

/** The mean cross-entropy at one exit with logits scaled by β = 1 / T, and its first two derivatives in β. */
function lossCurve(predictions: readonly Prediction[], exit: number, beta: number) {
  const curve = { loss: 0, gradient: 0, curvature: 0 };
  const weights = sum(predictions.map(({ weight }) => weight));
  for (const { logits, target, weight } of predictions) {
    const values = logits[exit];
    const top = maxOf(values);
    let total = 0;
    let first = 0;
    let second = 0;
    let matched = 0;
    for (let option = 0; option < values.length; option++) {
      const logit = values[option] - top;
      const mass = expNegative(beta * logit);
      total += mass;
      first += mass * logit;
      second += mass * logit * logit;
      matched += target[option] * logit;
    }
    curve.loss += ((Math.log(total) - beta * matched) * weight) / weights;
    curve.gradient += ((first / total - matched) * weight) / weights;
    curve.curvature += ((second / total - (first / total) ** 2) * weight) / weights;
  }
  return curve;
}

/** One prediction's weighted cross-entropy. */
export const lossAt = (prediction: Prediction, exit: number, temperature: number): number =>
  prediction.weight * lossCurve([prediction], exit, 1 / temperature).loss;

const BETA_RANGE = [1 / 16, 3] as const;
/** The deviation of a prior on β around 1. With few rows, or none wrong, the best fit alone runs off to certainty. */
const PRIOR_DEVIATION = 0.25;

/** The temperature with the least cross-entropy. The loss is convex in β, so Newton's method serves. */
export function fitTemperature(predictions: readonly Prediction[], exit: number): number {
  const prior = 1 / (PRIOR_DEVIATION ** 2 * Math.max(1, predictions.length));
  for (let beta = 1, round = 0; ; round++) {
    const { gradient, curvature } = lossCurve(predictions, exit, beta);
    const step = (gradient + prior * (beta - 1)) / (curvature + prior);
    const next = clamp(clamp(beta - step, beta / 2, beta * 2), ...BETA_RANGE);
    if (Math.abs(next / beta - 1) < 0.01 || round === 20) return Number((1 / next).toPrecision(3));
    beta = next;
  }
}

/** For each question, a temperature for each exit. Questions with one name in `groups` are fitted together. */
export function fitTemperatures(
  predictions: readonly (readonly Prediction[])[],
  groups: readonly string[],
  exits: number,
): number[][] {
  const fitted = new Map<string, number[]>();
  for (const [group, members] of groupBy(groups.keys(), (question) => groups[question])) {
    const pooled = members.flatMap((question) => predictions[question]);
    fitted.set(
      group,
      range(exits).map((exit) => fitTemperature(pooled, exit)),
    );
  }
  return groups.map((group) => [...(fitted.get(group) as number[])]);
}

/** The highest top probability of any early exit that picks another option than the last exit does. */
export function mostConfidentFlip(predictions: readonly Prediction[], temperatures: readonly number[]): number {
  let surest = 0;
  for (const { logits } of predictions) {
    const final = argmax(logits[logits.length - 1]);
    logits.forEach((early, exit) => {
      if (argmax(early) !== final) surest = Math.max(surest, softmax(Float64Array.from(early), temperatures[exit]));
    });
  }
  return surest;
}
