import { yieldToEventLoop } from "./pool.js";
import type { Random } from "./random.js";
import { range } from "./statistics.js";

/** The most products that Lloyd's rounds may take in all. */
const BUDGET = 4e9;
const MAX_ROUNDS = 10;

function squaredDistance(first: Float32Array, second: Float32Array): number {
  let total = 0;
  for (let channel = 0; channel < first.length; channel++) total += (first[channel] - second[channel]) ** 2;
  return total;
}

/**
 * k-means, seeded by k-means++. Returns `count` different indices: of the point nearest to each cluster's mean. Earlier points are
 * preferred: the last one's squared distance counts twice.
 */
export async function kMeans(
  points: readonly Float32Array[],
  count: number,
  random: Random,
  signal?: AbortSignal,
): Promise<number[]> {
  if (count >= points.length) return range(points.length);
  const distances = new Float64Array(points.length).fill(Number.POSITIVE_INFINITY);
  const clusters = new Int32Array(points.length);
  const attract = async (centre: Float32Array, cluster: number): Promise<void> => {
    for (const [index, point] of points.entries()) {
      const distance = squaredDistance(point, centre);
      if (distance < distances[index]) [distances[index], clusters[index]] = [distance, cluster];
    }
    await yieldToEventLoop(signal);
  };
  for (let cluster = 0; cluster < count; cluster++) {
    let left = cluster === 0 ? 0 : random() * distances.reduce((total, distance) => total + distance);
    const index = distances.findIndex((distance) => {
      left -= distance;
      return left <= 0;
    });
    await attract(points[Math.max(0, index)], cluster);
  }
  const rounds = Math.min(MAX_ROUNDS, Math.floor(BUDGET / (count * points.length * points[0].length)));
  for (let round = 0; round < rounds; round++) {
    const [sums, sizes] = [range(count).map(() => new Float32Array(points[0].length)), new Int32Array(count)];
    for (const [index, point] of points.entries()) {
      sizes[clusters[index]]++;
      for (let channel = 0; channel < point.length; channel++) sums[clusters[index]][channel] += point[channel];
    }
    distances.fill(Number.POSITIVE_INFINITY);
    const means = sums.map((own, cluster) => own.map((value) => value / sizes[cluster]));
    for (const [cluster, mean] of means.entries()) if (sizes[cluster] > 0) await attract(mean, cluster);
  }
  const nearest = new Map<number, number>();
  for (const index of points.keys()) {
    distances[index] *= 1 + index / points.length;
    const best = nearest.get(clusters[index]);
    if (best === undefined || distances[index] < distances[best]) nearest.set(clusters[index], index);
  }
  // A cluster that ended empty gives its place to the first of the rest.
  return [...new Set([...nearest.values(), ...points.keys()])].slice(0, count);
}
