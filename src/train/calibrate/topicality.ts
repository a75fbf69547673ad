// Tells a model's own subject from others. A classifier is as sure of a message that shares only its common words with
// training as of one that is about the same things, so naive Bayes sets the training texts against a general background.
import { standardDeviation } from "../../base/statistics.js";
import { fieldRowStarts, type Inputs, maxFeatures } from "../../inputs/inputs.js";
import { Featurizer } from "../../models/featurizer.js";
import { pairAsObject } from "../../schema/answer.js";
import type { State } from "../../schema/state.js";
import { BACKGROUND } from "./background.js";

const SMOOTHING = 0.3;
/** The log-odds of a feature that the model does not know. Scores are kept above it, so that such a feature adds nothing. */
const UNKNOWN = -0.5;

export interface GatePolicy {
  /** The share of answers that the gate may cost, and the share of the background that it has to stop for each share lost. */
  max: number;
  exchangeRate: number;
  /** Real messages on other subjects are less like the background than it is like itself, by about this many deviations. */
  unlikeness: number;
  /** A model whose own messages are about anything stops less than this, and has no subject to guard. */
  minStopped: number;
}

const USUAL_POLICY: GatePolicy = { max: 0.035, exchangeRate: 1.5, unlikeness: 0.5, minStopped: 0.6 };
const MAX_ROWS = 20_000;

/** A state's features, as pairs of a table row and a weight, and how many of its texts have words. */
export interface Bag {
  rows: Int32Array;
  weights: Float32Array;
  start: number;
  end: number;
  texts: number;
}

export interface Topicality {
  scores: Float32Array;
  threshold: number;
  /** The answered rows that would have been off topic, had the model not been fitted on them. */
  lost: Set<number>;
}

export function bagReader(inputs: Inputs): (state: State) => Bag {
  const features = new Int32Array(2 * maxFeatures(inputs));
  const featurizer = new Featurizer(inputs, features);
  return (state) => {
    featurizer.read(state);
    const rows = features.slice(0, 2 * featurizer.count);
    return { rows, weights: new Float32Array(rows.buffer), start: 0, end: rows.length, texts: featurizer.texts.size };
  };
}

/** For each entry of the vocabulary, whose first table row is `first`, the bags that have it. */
function countEntries(bags: Iterable<Bag>, first: number, size: number): Int32Array {
  const counts = new Int32Array(size);
  for (const { rows, start, end } of bags)
    for (let word = start; word < end; word += 2) if (rows[word] >= first) counts[rows[word] - first]++;
  return counts;
}

/** The mean score of a bag's text features, by their shares of its weight. Nothing if it has none. */
function meanScore({ rows, weights, start, end, texts }: Bag, first: number, scores: Float64Array): number | undefined {
  let total = 0;
  let count = 0;
  for (let word = start; word < end; word += 2) {
    if (rows[word] < first) continue;
    total += Math.fround(weights[word + 1] ** 2 / texts) * scores[rows[word] - first];
    count++;
  }
  return count > 0 ? total : undefined;
}

/** The threshold that stops most of the background for the answers that it costs, from the scores of both. */
export function chooseThreshold(
  ofOwn: readonly number[],
  ofBackground: readonly number[],
  policy = USUAL_POLICY,
): number | undefined {
  const shift = policy.unlikeness * (standardDeviation(ofBackground) || 0);
  const [own, background] = [
    Float64Array.from(ofOwn).sort(),
    Float64Array.from(ofBackground, (score) => score + shift).sort(),
  ];
  let best = { gain: 0, threshold: undefined as number | undefined };
  let stopped = 0;
  for (let lost = 0; lost <= policy.max * own.length && lost < own.length; lost++) {
    while (stopped < background.length && background[stopped] < own[lost]) stopped++;
    // One more row may be lost than this sample shows.
    const gain = stopped / BACKGROUND.length - (policy.exchangeRate * (lost + 1)) / (own.length + 1);
    if (gain > best.gain && stopped >= policy.minStopped * background.length)
      best = { gain, threshold: (background[stopped - 1] + own[lost]) / 2 };
  }
  return best.threshold && Math.min(best.threshold, background[background.length - 1]);
}

/** `fitted` are the different rows of the final fit, and `answered` the held-out rows that get an answer with no gate. */
export function fitTopicality(
  inputs: Inputs,
  bagOf: (row: number) => Bag,
  fitted: readonly number[],
  answered: readonly number[],
  isAnswered: (state: State, index: number) => boolean,
  policy = USUAL_POLICY,
): Topicality | undefined {
  const size = inputs.vocabulary.hashes.length;
  if (size === 0 || answered.length === 0) return undefined;
  const first = fieldRowStarts(inputs)[inputs.fields.length];
  const counted = fitted.filter((_, index) => index % Math.ceil(fitted.length / MAX_ROWS) === 0);
  const own = new Map(counted.map((row) => [row, bagOf(row)]));
  const names = inputs.texts.map(({ name }) => name);
  // The background has no punctuation of its own, which would then pass for a subject.
  const others = BACKGROUND.map((sentence, index) =>
    pairAsObject(
      names,
      names.map(() => sentence + ["?", "", "."][index % 3]),
    ),
  );
  const background = others.map(bagReader(inputs));
  const [ownCounts, backgroundCounts] = [
    countEntries(own.values(), first, size),
    countEntries(background, first, size),
  ];
  const minCount =
    counted.length < fitted.length
      ? 0
      : Math.min(
          2,
          ownCounts.reduce((least, count) => Math.min(least, count || 2), 2),
        );

  const ratio = background.length / own.size;
  const scoreOf = (inOwn: number, inBackground: number): number =>
    Math.log((inOwn * Math.min(1, ratio) + SMOOTHING) / (inBackground * Math.min(1, 1 / ratio) + SMOOTHING)) - UNKNOWN;
  /** As if one bag of our own, or one of the background, had not been counted. */
  const scoresWithout = (ownLess: number, backgroundLess: number): Float64Array =>
    new Float64Array(size).map((_, entry) => {
      const inOwn = ownCounts[entry] - ownLess;
      return ownLess === 0 || inOwn >= minCount ? scoreOf(inOwn, backgroundCounts[entry] - backgroundLess) : 0;
    });
  const [scores, lessOwn, lessBackground] = [scoresWithout(0, 0), scoresWithout(1, 0), scoresWithout(0, 1)];
  const ofRows = answered.flatMap((row) => {
    const score = meanScore(own.get(row) ?? bagOf(row), first, own.has(row) ? lessOwn : scores);
    return score === undefined ? [] : { row, score };
  });
  const ofBackground = background.flatMap((bag, index) =>
    isAnswered(others[index], index) ? (meanScore(bag, first, lessBackground) ?? 0) : [],
  );
  const threshold = chooseThreshold(
    ofRows.map(({ score }) => score),
    ofBackground,
    policy,
  );
  if (threshold === undefined) return undefined;
  return {
    scores: new Float32Array(scores),
    threshold: Math.fround(threshold),
    lost: new Set(ofRows.flatMap(({ row, score }) => (score < threshold ? row : []))),
  };
}
