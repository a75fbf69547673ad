import { argmax, range, softmax } from "../base/statistics.js";
import type { S2Model } from "../models/s2/model.js";
import type { Example } from "./examples.js";

/** One question's answer to one held-out state, before any temperature. */
export interface Prediction {
  /** At each exit. */
  logits: Float64Array[];
  target: ArrayLike<number>;
  weight: number;
}

/** For each of the model's questions, its predictions on the examples that have a label for it. */
export function predict(model: S2Model, examples: readonly Example[]): Prediction[][] {
  const bound = model.definition.questions.map(({ options }, question) =>
    model.bind({ question, options: range(options.length) }),
  );
  const predictions = bound.map((): Prediction[] => []);
  for (const { state, labels } of examples) {
    model.read(state);
    for (const { question, target, weight } of labels) {
      const logits = model.network.exits.map((_, exit) => {
        model.logits(bound[question], exit);
        return bound[question].probabilities.slice();
      });
      predictions[question].push({ logits, target, weight });
    }
  }
  return predictions;
}

/** The mean cross-entropy at one exit. */
export function crossEntropy(predictions: readonly Prediction[], exit: number, temperature: number): number {
  let loss = 0;
  let weights = 0;
  for (const { logits, target, weight } of predictions) {
    const values = logits[exit];
    const top = values[argmax(values)];
    let total = 0;
    let matched = 0;
    for (let option = 0; option < values.length; option++) {
      const scaled = (values[option] - top) / temperature;
      total += Math.exp(scaled);
      matched += target[option] * scaled;
    }
    loss += weight * (Math.log(total) - matched);
    weights += weight;
  }
  return weights === 0 ? 0 : loss / weights;
}

const TEMPERATURE_RANGE = [1 / 3, 8];
/** The deviation of a prior on ln T. With few rows, or none wrong, the best fit alone runs off toward certainty. */
const PRIOR_DEVIATION = 0.25;
const GOLDEN_SHARE = (Math.sqrt(5) - 1) / 2;

/** The temperature with the least cross-entropy, by golden-section search on its logarithm. */
export function fitTemperature(predictions: readonly Prediction[], exit: number): number {
  if (predictions.length === 0) return 1;
  const cost = (log: number): number =>
    crossEntropy(predictions, exit, Math.exp(log)) + log ** 2 / (2 * PRIOR_DEVIATION ** 2 * predictions.length);
  const probe = (from: number, to: number) => {
    const log = from + GOLDEN_SHARE * (to - from);
    return { log, cost: cost(log) };
  };
  let [low, high] = TEMPERATURE_RANGE.map(Math.log);
  let [lower, upper] = [probe(high, low), probe(low, high)];
  while (high - low > 0.005) {
    if (lower.cost < upper.cost) [high, upper, lower] = [upper.log, lower, probe(upper.log, low)];
    else [low, lower, upper] = [lower.log, upper, probe(lower.log, high)];
  }
  return Number(Math.exp((low + high) / 2).toPrecision(3));
}

export const fitTemperatures = (predictions: readonly Prediction[], exits: number): number[] =>
  range(exits).map((exit) => fitTemperature(predictions, exit));

/** The highest top probability of any early exit that picks another option than the last exit does. */
export function surestFlip(predictions: readonly Prediction[], temperatures: readonly number[]): number {
  let surest = 0;
  for (const { logits } of predictions) {
    const final = argmax(logits[logits.length - 1]);
    logits.forEach((early, exit) => {
      if (argmax(early) !== final) surest = Math.max(surest, softmax(early.slice(), temperatures[exit]));
    });
  }
  return surest;
}
