// Each exit's temperature, or the weights of its heads, from what they make of held-out rows.
import { groupBy } from "../../base/collections.js";
import { argmax, mean, softmax } from "../../base/statistics.js";
import type { LearnedQuestion } from "../../models/catalog.js";
import { type Exit, exitOf, type Policy } from "../../models/policy.js";
import { MASKED_LOGIT } from "../fit/learner.js";
import { type Case, fitLogLinear, type Prior } from "./log-linear.js";
import { binder, type Sample } from "./samples.js";

/** An exit before it is calibrated. A lone head gets a temperature, and several are weighted from these priors. */
export interface ExitPlan extends Pick<Exit, "encoder"> {
  heads: string[];
  priors?: Prior[];
  /** Whether its probabilities will be used to rank, so that they matter even where the answer is the same. */
  ranks?: boolean;
}

/** One label, with a list of logits for each head. */
export interface Prediction extends Case {
  isUntaught?: boolean;
}

/** On 1 / T. With few rows, or none wrong, the best fit alone runs off to certainty. */
const SHARPNESS: Prior = { mean: 1, deviation: 0.25, min: 1 / 16, max: 3 };

export const plansOf = ({ exits }: Policy): ExitPlan[] =>
  exits.map(({ mix }) => ({ heads: mix.map(([head]) => head) }));

/** By question: these heads' logits for each label. */
export function predict(
  questions: readonly (LearnedQuestion & Policy)[],
  samples: readonly Sample[],
  heads: readonly string[],
): Prediction[][] {
  const bind = binder(questions, questions);
  const predictions = questions.map((): Prediction[] => []);
  for (const { scores, state, labels } of samples) {
    scores.read(state);
    for (const label of labels) {
      const { question, target, weight, legal, isUntaught } = label;
      const bound = bind(label);
      const features = heads.map((head) => {
        const logits = new Float64Array(target.length);
        scores.addLogits(logits, bound, head, 1);
        return new Float32Array(legal ? logits.map((logit, option) => (legal[option] ? logit : MASKED_LOGIT)) : logits);
      });
      predictions[question].push({ features, target, weight, isUntaught });
    }
  }
  return predictions;
}

/** Weights only say which cases count for more, so they are scaled to a mean of 1. */
function fitWeights(cases: readonly Case[], priors: readonly Prior[]): number[] {
  const typical = mean(cases.map(({ weight }) => weight));
  const scaled =
    typical === 1 || typical === 0 ? cases : cases.map((one) => ({ ...one, weight: one.weight / typical }));
  return fitLogLinear(scaled, priors).weights;
}

export const fitTemperature = (cases: readonly Case[]): number =>
  Number((1 / fitWeights(cases, [SHARPNESS])[0]).toPrecision(3));

function fitExit(
  { heads, priors, encoder }: ExitPlan,
  all: readonly string[],
  predictions: readonly Prediction[],
): Exit {
  const own = (one: Case): Case => ({ ...one, features: heads.map((head) => one.features[all.indexOf(head)]) });
  if (!priors) return exitOf(heads[0], fitTemperature(predictions.map(own)));
  // A label that its fold never had says nothing of which head the final model should trust.
  const weights = fitWeights(predictions.filter(({ isUntaught }) => !isUntaught).map(own), priors);
  return { mix: heads.map((head, term) => [head, Number(weights[term].toPrecision(4))]), temperature: 1, encoder };
}

/** For each question, its exits. Questions with one name in `groups` are fitted together. */
export function fitExits(
  plans: readonly ExitPlan[],
  heads: readonly string[],
  predictions: readonly (readonly Prediction[])[],
  groups: readonly string[],
): Exit[][] {
  const fitted = new Map<string, Exit[]>();
  for (const [group, members] of groupBy(groups.keys(), (question) => groups[question])) {
    const pooled = members.flatMap((question) => predictions[question]);
    fitted.set(
      group,
      plans.map((plan) => fitExit(plan, heads, pooled)),
    );
  }
  return groups.map((group) => structuredClone(fitted.get(group) as Exit[]));
}

/** With a head for each exit: the highest top probability of any early exit that picks another option than the last. */
export function mostConfidentFlip(predictions: readonly Prediction[], exits: readonly Exit[]): number {
  let surest = 0;
  for (const { features } of predictions) {
    const final = argmax(features[features.length - 1]);
    features.forEach((early, exit) => {
      if (argmax(early) !== final)
        surest = Math.max(surest, softmax(Float64Array.from(early), exits[exit].temperature));
    });
  }
  return surest;
}
