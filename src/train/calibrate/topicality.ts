// Tells a model's own subject from others. A classifier is as sure of a message that shares only its common words with
// training as of one that is about the same things, so naive Bayes sets the training texts against a general background.
import { range, standardDeviation } from "../../base/statistics.js";
import { fieldRowStarts, type Inputs } from "../../inputs/inputs.js";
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

/** A state's text features: the entry of each in the vocabulary, and its share of the state's weight. */
interface Bag {
  entries: Int32Array;
  shares: Float32Array;
}

export interface Topicality {
  scores: Float32Array;
  threshold: number;
  /** The answered rows that would have been off topic, had the model not been fitted on them. */
  lost: Set<number>;
}

function bagReader(inputs: Inputs): (state: State) => Bag {
  const featurizer = new Featurizer(inputs);
  const first = fieldRowStarts(inputs)[inputs.fields.length];
  return (state) => {
    featurizer.read(state);
    const [entries, shares] = [new Int32Array(featurizer.count), new Float32Array(featurizer.count)];
    let count = 0;
    featurizer.forEachRow(first, Number.POSITIVE_INFINITY, (row, weight) => {
      entries[count] = row - first;
      shares[count++] = (weight * weight) / featurizer.texts.size;
    });
    return { entries: entries.subarray(0, count), shares };
  };
}

function countEntries(bags: Iterable<Bag>, size: number): Int32Array {
  const counts = new Int32Array(size);
  for (const { entries } of bags) for (const entry of entries) counts[entry]++;
  return counts;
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
  stateOf: (row: number) => State,
  fitted: readonly number[],
  answered: readonly number[],
  isAnswered: (state: State, index: number) => boolean,
  policy = USUAL_POLICY,
): Topicality | undefined {
  const size = inputs.vocabulary.hashes.length;
  if (size === 0 || answered.length === 0) return undefined;
  const bagOf = bagReader(inputs);
  const counted = fitted.filter((_, index) => index % Math.ceil(fitted.length / MAX_ROWS) === 0);
  const own = new Map(counted.map((row) => [row, bagOf(stateOf(row))]));
  const names = inputs.texts.map(({ name }) => name);
  // The background has no punctuation of its own, which would then pass for a subject.
  const others = BACKGROUND.map((sentence, index) =>
    pairAsObject(
      names,
      names.map(() => sentence + ["?", "", "."][index % 3]),
    ),
  );
  const background = others.map(bagOf);
  const [ownCounts, backgroundCounts] = [countEntries(own.values(), size), countEntries(background, size)];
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
  /** As if the bag had not been counted. */
  const topicality = ({ entries, shares }: Bag, ownLess: number, backgroundLess: number): number => {
    let total = 0;
    for (let feature = 0; feature < entries.length; feature++) {
      const inOwn = ownCounts[entries[feature]] - ownLess;
      if (ownLess === 0 || inOwn >= minCount)
        total += shares[feature] * scoreOf(inOwn, backgroundCounts[entries[feature]] - backgroundLess);
    }
    return total;
  };
  const ofRows = answered.flatMap((row) => {
    const bag = own.get(row) ?? bagOf(stateOf(row));
    return bag.entries.length > 0 ? { row, score: topicality(bag, Number(own.has(row)), 0) } : [];
  });
  const ofBackground = background.flatMap((bag, index) =>
    isAnswered(others[index], index) ? topicality(bag, 0, 1) : [],
  );
  const threshold = chooseThreshold(
    ofRows.map(({ score }) => score),
    ofBackground,
    policy,
  );
  if (threshold === undefined) return undefined;
  return {
    scores: Float32Array.from(range(size), (entry) => scoreOf(ownCounts[entry], backgroundCounts[entry])),
    threshold: Math.fround(threshold),
    lost: new Set(ofRows.flatMap(({ row, score }) => (score < threshold ? row : []))),
  };
}
