import { expect, test } from "vitest";
import { mean, range } from "../../../src/base/statistics.js";
import { Dropout } from "../../../src/train/s2/dropout.js";

const views = (words) => {
  const i32 = new Int32Array(words);
  return { i32, f32: new Float32Array(i32.buffer) };
};

test.each([0, 0.2, 0.65])("at a rate of %d, each place is left out that often, and keeps its mean weight", (rate) => {
  const [features, tries] = [12, 20_000];
  const [from, to] = [views(2 * features), views(2 * features)];
  for (const row of range(features)) [from.i32[2 * row], from.f32[2 * row + 1]] = [row, 0.5];
  const dropout = new Dropout(rate);
  dropout.seed(0.3);
  const weights = range(features).map(() => new Float64Array(tries));
  for (const attempt of range(tries)) {
    const end = dropout.copy(from, 0, 2 * features, to, 0);
    for (let word = 0; word < end; word += 2) weights[to.i32[word]][attempt] += to.f32[word + 1];
  }
  for (const seen of weights) {
    expect(Math.abs(mean(seen.map((weight) => Number(weight === 0))) - rate)).toBeLessThan(0.015);
    expect(Math.abs(mean(seen) - 0.5)).toBeLessThan(0.02);
  }
});
