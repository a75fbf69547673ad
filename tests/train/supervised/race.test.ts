// Figures worked by hand, on one question with two options. A row's margin is its label's logit less the other's.
import { expect, test } from "vitest";
import { range } from "../../../src/base/statistics.js";
import { wholePanels } from "../../../src/nn/linear.js";
import { VALIDATION_POINTS } from "../../../src/train/fit/recipes.js";
import { Race } from "../../../src/train/supervised/race.js";

const { log } = Math;
const COLUMNS = wholePanels(2);
const labelOf = (row) => row % 2;

/** The rows are dealt in turn to three folds. */
function heldOut(count, copyOf = range(count), stride = 1) {
  const dataset = {
    questions: [{ options: ["even", "odd"] }],
    rows: range(count).map((row) => ({
      state: `row ${row}`,
      labels: [{ question: 0, target: [1 - labelOf(row), labelOf(row)], weight: 1 }],
    })),
  };
  const folds = range(3).map((fold) => ({ heldOut: range(count).filter((row) => row % 3 === fold) }));
  const race = new Race(dataset, { folds, copyOf }, 1, stride);
  const logitsOf = (rows, marginOf) => {
    const logits = new Float32Array(rows.length * COLUMNS);
    for (const [slot, row] of rows.entries()) logits[slot * COLUMNS + labelOf(row)] = marginOf(row);
    return logits;
  };
  const sampled = folds.map(({ heldOut }) => heldOut.filter((_, slot) => slot % stride === 0));
  return (marginOf) =>
    race.score(
      "only",
      sampled.map((rows) => range(VALIDATION_POINTS).map((point) => logitsOf(rows, (row) => marginOf(row, point + 1)))),
    );
}

const threeToOne = (wrong) => (row) => (row < wrong ? -log(3) : log(3));

test("odds of 3 to 1 that are right 30 times in 40 lose what they say", () => {
  expect(heldOut(40)(threeToOne(10)).loss).toBeCloseTo(30 * log(4 / 3) + 10 * log(4), 4);
});

test("a fit is judged once calibrated, so being too sure costs it little", () => {
  const { loss } = heldOut(4000)((row) => 2 * threeToOne(1000)(row));
  expect(loss / 4000).toBeCloseTo(0.75 * log(4 / 3) + 0.25 * log(4), 3);
});

test("the best point of a fit has the least loss, and is the later of equals", () => {
  const result = heldOut(40)((row, point) => (point === 2 || point === 3 ? threeToOne(10)(row) : 0));
  expect(result).toMatchObject({
    point: 3,
    loss: expect.closeTo(22.4934, 3),
    lastLoss: expect.closeTo(40 * log(2), 4),
  });
});

test("with a stride, only a sample of the rows counts", () => {
  expect(heldOut(48, range(48), 2)(threeToOne(12)).loss).toBeCloseTo(18 * log(4 / 3) + 6 * log(4), 4);
});

test("copies of a row count once", () => {
  const copyOf = range(20).map((row) => (row < 14 ? labelOf(row) : row));
  expect(heldOut(20, copyOf)(() => 0).loss).toBeCloseTo(8 * log(2), 6);
});
