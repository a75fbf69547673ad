import { expect, test } from "vitest";
import { kMeans } from "../../../src/base/k-means.js";
import { createRandom } from "../../../src/base/random.js";
import { range, sum } from "../../../src/base/statistics.js";
import { factorize } from "../../../src/train/encoder/distill.js";
import { logisticTask } from "../../../src/train/encoder/logistic.js";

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

test.each([
  [32, 32],
  [160, 40],
])("a head of %i options and rank %i loses nothing when it is factorized", (K, rank) => {
  const [random, D] = [createRandom(6), 96];
  const noise = (count) => Float32Array.from(range(count), () => random() - 0.5);
  const [basis, vector] = [range(rank).map(() => noise(D)), noise(D)];
  const rows = range(K)
    .map(() => noise(rank))
    .map((shares) => range(D).map((d) => sum(basis.map((own, r) => shares[r] * own[d]))));
  const { up, down } = factorize(Float32Array.from(rows.flat()), D);
  const dot = (first, second) => sum(Array.from(first, (value, index) => value * second[index]));
  const projected = down.map((direction) => dot(direction, vector));
  for (const k of range(K)) expect(dot(up[k], projected)).toBeCloseTo(dot(rows[k], vector), 3);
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
