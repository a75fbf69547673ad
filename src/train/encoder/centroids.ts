// The encoder's gate against other subjects: how near a text is to the nearest label's mean.
// The vectors are not centred here, as what a model's texts share is their subject.
import { getOrCreate, groupBy } from "../../base/collections.js";
import { argmax, sum } from "../../base/statistics.js";
import type { Example } from "../../datasets/dataset.js";
import { toUnitLength } from "../../encoders/network.js";
import { chooseThreshold } from "../calibrate/topicality.js";
import { dot, type Encoded, MIN_HIDDEN_ROWS, meanOf } from "./features.js";

const MAX_CENTROIDS = 256;
const MAX_JUDGED = 3000;
const POLICY = { max: 0.035, exchangeRate: 1, unlikeness: 1.5, minStopped: 0.25 };

export interface CentroidGate {
  centroids: Float32Array[];
  /** As if the row had not been among those of its label. */
  nearnessOf(row: number): number;
  /** Whether each text is further from the centroids than nearly all of the rows are. */
  areFar(rows: readonly number[], texts: readonly Encoded[]): boolean[];
  thresholdFor(answered: readonly number[], background: readonly Encoded[]): number | undefined;
}

export function centroidGate(
  rows: readonly Example[],
  encoded: readonly Encoded[],
  fitted: readonly number[],
): CentroidGate {
  const labelOf = (row: number): string =>
    rows[row].labels.map(({ question, target }) => `${question} ${argmax(target)}`).join();
  const all = [
    ...groupBy(
      fitted.filter((row) => !encoded[row].isEmpty),
      labelOf,
    ).values(),
  ];
  const large = all
    .filter(({ length }) => length >= MIN_HIDDEN_ROWS)
    .sort((first, second) => second.length - first.length);
  // With many labels of a row or two, the centroids would cover too little of the subject.
  const groups =
    sum(large.slice(0, MAX_CENTROIDS).map(({ length }) => length)) >= fitted.length / 2
      ? large.slice(0, MAX_CENTROIDS)
      : [];
  const means = groups.map((group) =>
    meanOf(
      group.map((row) => encoded[row].uncentred),
      encoded[0].uncentred.length,
    ),
  );
  const centroids = means.map((mean) => toUnitLength(mean.slice()));
  const groupOf = new Map(groups.flatMap((group, index) => group.map((row) => [row, index] as const)));
  const nearness = (vector: Float32Array, own = -1): number => {
    const without = () =>
      toUnitLength(means[own].map((value, channel) => value - vector[channel] / groups[own].length));
    return Math.max(0, ...centroids.map((centroid, index) => dot(vector, index === own ? without() : centroid)));
  };
  const known = new Map<number, number>();
  const nearnessOf = (row: number): number =>
    getOrCreate(known, row, () => nearness(encoded[row].uncentred, groupOf.get(row)));
  const nearnessesOf = (judged: readonly number[]): number[] =>
    judged
      .filter((row) => !encoded[row].isEmpty)
      .slice(0, MAX_JUDGED)
      .map(nearnessOf);
  return {
    centroids,
    nearnessOf,
    areFar(judged, texts) {
      const own = Float64Array.from(nearnessesOf(judged)).sort();
      return texts.map(({ uncentred }) => nearness(uncentred) <= own[Math.floor(POLICY.max * own.length)]);
    },
    thresholdFor(answered, background) {
      return centroids.length === 0
        ? undefined
        : chooseThreshold(
            nearnessesOf(answered),
            background.map(({ uncentred }) => nearness(uncentred)),
            POLICY,
          );
    },
  };
}
