import { expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { range } from "../../../src/base/statistics.js";
import { inferInputs } from "../../../src/datasets/infer-inputs.js";
import { makeSplits } from "../../../src/train/supervised/splits.js";
import { evaluateRows, trainRows } from "../../../src/train.js";

/** Every tenth row has the rare label. */
const splitsOf = (count, groupOf?) => {
  const rows = range(count).map((row) => ({
    state: { x: (row * 7919) % count },
    group: groupOf?.(row),
    labels: [{ question: 0, target: row % 10 === 0 ? [0, 1] : [1, 0] }],
  }));
  return makeSplits({ inputs: inferInputs([rows.map(({ state }) => state)]), questions: [{}], rows }, 1);
};

test("from 20,000 rows one fold holds out 4,000, with their share of each label, and the final fit gets all", () => {
  const { folds, everything } = splitsOf(20_000);
  expect(folds.map(({ rows, heldOut }) => [rows.length, heldOut.length])).toEqual([[16_000, 4000]]);
  const [{ rows, heldOut }] = folds;
  expect([new Set([...rows, ...heldOut]).size, everything.length]).toEqual([20_000, 20_000]);
  expect(heldOut.filter((row) => row % 10 === 0)).toHaveLength(400);
});

test("with a row fewer, or with few groups, every row is held out once", () => {
  for (const { folds, everything } of [splitsOf(19_999), splitsOf(20_000, (row) => row % 100)]) {
    expect(folds).toHaveLength(4);
    expect(
      Int32Array.from(folds.flatMap(({ heldOut }) => [...heldOut]))
        .sort()
        .join(),
    ).toBe(everything.join());
  }
});

test("a table of 20,000 rows is reported on its one fold, as fresh rows bear out", async () => {
  // A tenth of the labels are flipped, so 0.9 is the best accuracy.
  const draw = (count, seed) => {
    const random = createRandom(seed);
    return range(count).map(() => {
      const depth = random();
      return { depth, gate: depth > 0.5 === random() < 0.9 ? "open" : "shut" };
    });
  };
  const options = { label: "gate", arch: "s2-pico", targetAccuracy: 0.85, threads: 1 };
  const { engine, summary } = await trainRows(draw(20_000, 1), options);
  expect(summary).toMatchObject({
    trained_rows: 20_000,
    measured_on: "held-out rows",
    questions: { gate: { rows: 4000 } },
  });
  for (const { questions } of [summary, await evaluateRows(engine, draw(4000, 2))]) {
    expect(Math.abs(questions.gate.accuracy - 0.9)).toBeLessThan(0.02);
    expect(questions.gate.coverage).toBeGreaterThan(0.95);
  }
});
