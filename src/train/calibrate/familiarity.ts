// Tells a model's own subjects from others, by a logistic model of an answer's signals. A classifier alone is as sure of a
// text that shares only its common words with training as of one that is about the same things.
import { mean, standardDeviation, sum } from "../../base/statistics.js";
import type { Familiarity, Signal, Signals } from "../../models/policy.js";
import { binaryCase, fitLogLinear, type Prior } from "./log-linear.js";

/** A telling change in each signal, towards a known subject. Where the rows point the other way, they do so by chance. */
const STEPS = { top_logit: 2.5, margin: 2.5, unknown: -0.2, unseen: -0.2, nearness: 0.15, topicality: 0.5 };
/** For signals that are counted in those steps. */
const PRIOR: Prior = { mean: 0.3, deviation: 1, min: 0 };
const INTERCEPT: Prior = { mean: 0, deviation: 10 };
/** The share of the strangers' weight that the background has, beside rows of labels that were left out. It trades far subjects against near ones. */
const BACKGROUND_SHARE = 0.6;

/** In deviations. Left-out subjects gave 0.9 to 3, and left-out tones up to 0.4. */
const MIN_NOVELTY = 0.6;

export interface FloorRule {
  /** The share of answers that the floor may cost, and the share of the background that it has to stop for each share lost. */
  maxLost: number;
  exchangeRate: number;
  /** How much more familiar than the background a message on another subject is taken to be, in deviations. */
  unlikeness: number;
  /** A model whose own messages are about anything stops less than this, and has no subject to guard. */
  minStopped: number;
}

/** It stops a quarter of the off-topic messages that would otherwise be answered, for under a point of coverage. */
export const USUAL_FLOOR: FloorRule = { maxLost: 0.035, exchangeRate: 0.75, unlikeness: 0, minStopped: 0.6 };

const rounded = (value: number): number => Number(value.toPrecision(4));

/** Whether the rows of a label that was left out have words that are new to their answers. Those of a tone or a priority do not. */
export function areSubjects(known: readonly Signals[], leftOut: readonly Signals[]): boolean {
  const [own, others] = [known, leftOut].map((group) => group.map(({ unseen }) => unseen));
  return mean(others) - mean(own) >= MIN_NOVELTY * standardDeviation(own);
}

/** From the signals of held-out rows, of rows whose label was left out, and of the background. */
export function fitFamiliarity(
  known: readonly Signals[],
  leftOut: readonly Signals[],
  background: readonly Signals[],
  unknownShare: number,
): Familiarity | undefined {
  const all = [...known, ...leftOut, ...background];
  if (known.length === 0 || all.length === known.length) return undefined;
  const used = (Object.keys(STEPS) as (keyof typeof STEPS)[]).flatMap((signal) => {
    const values = all.map((signals) => signals[signal]);
    return values.some(Boolean) ? { signal, centre: mean(values), scale: 1 / STEPS[signal] } : [];
  });
  // Both sides weigh the same, and together as much as the evidence of the smaller.
  const side = Math.min(known.length, all.length - known.length);
  const backgroundShare = leftOut.length === 0 ? 1 : background.length === 0 ? 0 : BACKGROUND_SHARE;
  const casesOf = (group: readonly Signals[], isKnown: number, share: number) =>
    group.map((signals) => {
      const values = used.map(({ signal, centre, scale }) => (signals[signal] - centre) * scale);
      return binaryCase([1, ...values], isKnown, (share * side) / group.length);
    });
  const cases = [
    casesOf(known, 1, 1),
    casesOf(leftOut, 0, 1 - backgroundShare),
    casesOf(background, 0, backgroundShare),
  ];
  const [intercept, ...fitted] = fitLogLinear(cases.flat(), [INTERCEPT, ...used.map(() => PRIOR)]).weights;
  const weights = used.map(({ signal, scale }, term): [Signal, number] => [signal, rounded(fitted[term] * scale)]);
  const evenOdds = intercept - sum(used.map(({ centre }, term) => centre * weights[term][1]));
  const bias = leftOut.length > 0 ? rounded(evenOdds + Math.log((1 - unknownShare) / unknownShare)) : undefined;
  return { weights: weights.filter(([, weight]) => weight !== 0), bias };
}

/** The floor that stops most of `total` background texts for the answers that it costs, from the scores of the answered ones. */
export function chooseFloor(
  ofOwn: readonly number[],
  ofBackground: readonly number[],
  total: number,
  rule: FloorRule,
): number | undefined {
  const shift = rule.unlikeness * standardDeviation(ofBackground);
  const own = Float64Array.from(ofOwn).sort();
  const background = Float64Array.from(ofBackground, (score) => score + shift).sort();
  let best = { gain: 0, floor: undefined as number | undefined };
  let stopped = 0;
  for (let lost = 0; lost <= rule.maxLost * own.length && lost < own.length; lost++) {
    while (stopped < background.length && background[stopped] < own[lost]) stopped++;
    // One more row may be lost than this sample shows.
    const gain = stopped / total - (rule.exchangeRate * (lost + 1)) / (own.length + 1);
    if (gain > best.gain && background.length - stopped <= (1 - rule.minStopped) * total)
      best = { gain, floor: (background[stopped - 1] + own[lost]) / 2 };
  }
  return best.floor && rounded(Math.min(best.floor, background[background.length - 1]));
}
