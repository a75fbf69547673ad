import { expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { range, sum } from "../../../src/base/statistics.js";
import { fitTemperature, mostConfidentFlip } from "../../../src/train/calibrate/exits.js";
import { binaryCase, fitLogLinear } from "../../../src/train/calibrate/log-linear.js";

const { log } = Math;
const softmax = (logits) => logits.map((logit) => Math.exp(logit) / sum(logits.map(Math.exp)));
const FLAT = { mean: 0, deviation: 1e3 };

test("a logistic regression on two groups has the textbook's weights", () => {
  // 30 of 40 at x = 0, and 10 of 50 at x = 1.
  const { weights } = fitLogLinear([binaryCase([1, 0], 0.75, 40), binaryCase([1, 1], 0.2, 50)], [FLAT, FLAT]);
  expect(weights).toEqual([expect.closeTo(log(3), 2), expect.closeTo(-log(12), 2)]);
});

test("a mix finds the weight that made the labels, and gives none to a model that misleads", () => {
  const random = createRandom(4);
  const cases = range(4000).map(() => {
    const [telling, misleading] = range(2).map(() => range(3).map(() => 4 * random()));
    const target = softmax(telling.map((own, option) => 1.5 * own - 0.1 * misleading[option]));
    return { features: [telling, misleading], target, weight: 1 };
  });
  const priors = range(2).map(() => ({ mean: 0.5, deviation: 2, min: 0 }));
  expect(fitLogLinear(cases, priors).weights).toEqual([expect.closeTo(1.5, 1), 0]);
  expect(fitLogLinear([], priors).weights).toEqual([0.5, 0.5]);
});

const rightThreeInFour = (odds, count, weight = 1) =>
  range(count).map((row) => ({ features: [[log(odds), 0]], target: row % 4 ? [1, 0] : [0, 1], weight }));

test("odds that are right 3 times in 4 get the temperature that makes them 3 to 1", () => {
  expect(fitTemperature(rightThreeInFour(3, 40))).toBe(1);
  expect(fitTemperature(rightThreeInFour(9, 4000))).toBeCloseTo(2, 1);
  expect(fitTemperature(rightThreeInFour(9, 40, 100))).toBe(fitTemperature(rightThreeInFour(9, 40)));
});

test("a few rows with no mistake do not make a model certain", () => {
  const faultless = range(5).map(() => ({ features: [[2, 0]], target: [1, 0], weight: 1 }));
  expect(fitTemperature(faultless)).toBeGreaterThan(0.9);
});

test("the surest early answer that the last exit overturns is found at its own temperature", () => {
  const predictions = [
    {
      features: [
        [log(81), 0],
        [0, 1],
      ],
    },
    {
      features: [
        [0, 9],
        [0, 1],
      ],
    },
  ];
  expect(mostConfidentFlip(predictions, [{ temperature: 2 }, { temperature: 1 }])).toBeCloseTo(0.9, 9);
});
