import fc from "fast-check";
import { expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { range } from "../../../src/base/statistics.js";
import { evaluateRows, trainRows } from "../../../src/train.js";
import { deskMessages } from "../../support/desk.js";

const withoutPlaces = ({ suspects, ...scores }) => scores;

function orders(count, random, { shifted = 0, gaps = 0, strangers = 0 } = {}) {
  return range(count).map(() => {
    const [amount, size, shop] = [100 * random(), 100 * random(), random() < 0.5 ? "north" : "south"];
    return {
      amount: amount + (random() < shifted ? 500 : 0),
      size: random() < gaps ? null : size,
      shop: random() < strangers ? "west" : shop,
      big: amount + size / 3 + (shop === "north" ? 15 : 0) > 70,
    };
  });
}

test("the summary on validation rows is what evaluateRows gives on them, however they have shifted", async () => {
  const share = fc.constantFrom(0, 0.1, 0.5);
  const shifts = fc.record({ shifted: share, gaps: share, strangers: share });
  await fc.assert(
    fc.asyncProperty(fc.nat(), shifts, fc.constantFrom(0.8, 0.95), async (seed, shift, targetAccuracy) => {
      const random = createRandom(seed);
      const validation = orders(200, random, shift);
      const { engine, summary } = await trainRows(orders(300, random), {
        label: "big",
        validation,
        targetAccuracy,
        threads: 1,
      });
      const { questions } = await evaluateRows(engine, validation);
      expect(withoutPlaces(summary.questions.big)).toEqual(withoutPlaces(questions.big));
    }),
    { seed: 1, numRuns: 8 },
  );
});

test("under cross-validation, the curve of targets passes through the summary", async () => {
  // One row in ten says nothing of its label.
  const rows = deskMessages(300).map(({ text, desk }, row) => ({ text: row % 10 ? text : `${row}-${row % 7}`, desk }));
  const { summary } = await trainRows(rows, { label: "desk", threads: 1, targetAccuracy: 0.9 });
  const { coverage, answered_accuracy } = summary.questions.desk;
  const point = summary.targets.desk.curve.find(({ target_accuracy }) => target_accuracy === 0.9);
  expect(point).toMatchObject({
    coverage: expect.closeTo(coverage, 3),
    answered_accuracy: expect.closeTo(answered_accuracy, 3),
  });
  expect(coverage).toBeGreaterThan(0.5);
  expect(coverage).toBeLessThan(0.95);
});
