import { expect, test } from "vitest";
import { kMeans } from "../../../src/base/k-means.js";
import { createRandom } from "../../../src/base/random.js";
import { range, sum } from "../../../src/base/statistics.js";
import { factorize, logitsThrough } from "../../../src/train/encoder/distill.js";
import { logisticTask } from "../../../src/train/encoder/logistic.js";
import { fitMix } from "../../../src/train/encoder/mix.js";

const softmax = (logits) => logits.map((logit) => Math.exp(logit) / sum(logits.map(Math.exp)));
function draw(random, probabilities) {
  const mark = random();
  const drawn = probabilities.findIndex((_, option) => sum(probabilities.slice(0, option + 1)) > mark);
  return probabilities.map((_, option) => Number(option === drawn));
}

test("the logistic head stops where the penalised loss is flat, and its logits are its weights'", async () => {
  const [random, N, D, K, strength] = [createRandom(3), 300, 32, 32, 0.5];
  const rows = range(N).map(() => range(D).map(() => random() - 0.3));
  const labels = rows.map((row) => draw(random, softmax([4 * row[0], 4 * row[1], 1])));
  const { weight, bias, logits } = await logisticTask.run({
    features: Float32Array.from(rows.flat()),
    targets: Float32Array.from(labels.flatMap((label) => range(K).map((option) => label[option] ?? 0))),
    heldOut: Float32Array.from(rows[7]),
    ...{ width: D, starts: [0, 3], strength },
  });
  const logitsOf = (row) => range(3).map((k) => bias[k] + sum(row.map((value, d) => value * weight[k * D + d])));
  for (const k of range(3)) expect(logits[k]).toBeCloseTo(logitsOf(rows[7])[k], 4);
  const errors = rows.map((row, n) => softmax(logitsOf(row)).map((share, k) => share - labels[n][k]));
  const gradient = range(3 * D).map(
    (at) => weight[at] / strength + sum(rows.map((row, n) => errors[n][Math.floor(at / D)] * row[at % D])),
  );
  // At zero weights the largest is over 15.
  expect(Math.max(...gradient.map(Math.abs))).toBeLessThan(0.3);
  expect(Math.min(weight[0], weight[D + 1])).toBeGreaterThan(1);
});

test("mixing finds the weight that made the labels, and gives none to a model that misleads", () => {
  const random = createRandom(4);
  const cases = range(4000).map(() => {
    const [telling, misleading] = range(2).map(() => range(3).map(() => 4 * random()));
    return {
      logits: [telling, misleading],
      target: draw(random, softmax(telling.map((own, k) => 1.5 * own - 0.1 * misleading[k]))),
    };
  });
  const priors = range(2).map(() => ({ mean: 0.5, deviation: 2 }));
  expect(fitMix(cases, priors)).toEqual([expect.closeTo(1.5, 0.7), 0]);
  expect(fitMix([], priors)).toEqual([0.5, 0.5]);
});

test.each([
  [32, 32],
  [160, 40],
])("a head of %i options and rank %i loses nothing when it is factorized", (K, rank) => {
  const [random, D] = [createRandom(6), 96];
  const noise = (count) => Float32Array.from(range(count), () => random() - 0.5);
  const [basis, bias, vector] = [range(rank).map(() => noise(D)), noise(K), noise(D)];
  const rows = range(K)
    .map(() => noise(rank))
    .map((shares) => range(D).map((d) => sum(basis.map((own, r) => shares[r] * own[d]))));
  const logits = logitsThrough(factorize(Float32Array.from(rows.flat()), D), bias, vector);
  for (const k of range(K))
    expect(logits[k]).toBeCloseTo(bias[k] + sum(rows[k].map((value, d) => value * vector[d])), 3);
});

test("k-means gives one member of each cluster, and no more than there are", async () => {
  const random = createRandom(5);
  const vectors = range(60).map((row) =>
    Float32Array.from(range(4), (axis) => Number(axis === row % 4) + 0.01 * random()),
  );
  expect((await kMeans(vectors, 4, createRandom(1))).map((row) => row % 4).sort()).toEqual([0, 1, 2, 3]);
  expect((await kMeans(vectors.slice(0, 3), 10, createRandom(1))).sort()).toEqual([0, 1, 2]);
  expect(new Set(await kMeans(new Array(9).fill(vectors[0]), 5, createRandom(1))).size).toBe(5);
});
