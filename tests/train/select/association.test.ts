import { expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { mean, range } from "../../../src/base/statistics.js";
import { chiSquaredTail, Residuals } from "../../../src/train/select/association.js";
import { discoveries } from "../../../src/train/select/stepwise.js";

test.each([
  [1, 3.841, 0.05],
  [1, 10.828, 0.001],
  [4, 13.277, 0.01],
  [30, 59.703, 0.001],
])("chi-squared with %d degrees of freedom exceeds %d as often as the tables say", (degrees, value, tail) => {
  const found = chiSquaredTail((value - degrees) / Math.sqrt(2 * degrees), degrees);
  expect(found / tail).toBeGreaterThan(0.85);
  expect(found / tail).toBeLessThan(1.2);
});

test("Benjamini and Hochberg's procedure takes all up to the last p-value under its line", () => {
  // The line is 0.01, 0.02, 0.03, 0.04, 0.05.
  expect(discoveries([0.9, 0.028, 0.001, 0.025, 0.045], 0.05)).toEqual([2, 3, 1]);
  expect(discoveries([0.5, 0.03], 0.05)).toEqual([]);
});

test.each([
  ["a few values, with even labels", 4, 0.5],
  ["mostly single values, with even labels", 400, 0.5],
  ["many values, with a rare label", 40, 0.04],
])("a column of %s passes at the 5%% level about one time in twenty", (_, count, share) => {
  const random = createRandom(1);
  const rows = Int32Array.from(range(300));
  const labels = Float64Array.from(rows, () => Number(random() < share));
  const residuals = new Residuals(rows, labels, 1);
  const passes = range(1000).map(() => {
    const bins = Uint16Array.from(rows, () => Math.floor(count * random()));
    return Number(residuals.testGroups({ bins, count }) < 0.05);
  });
  expect(mean(passes)).toBeGreaterThan(0.025);
  expect(mean(passes)).toBeLessThan(0.08);
});
