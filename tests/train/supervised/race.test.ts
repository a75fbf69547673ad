// Figures worked by hand, on one question with two options. A row's margin is its label's logit less the other's.
import { expect, test } from "vitest";
import { range } from "../../../src/base/statistics.js";
import { wholePanels } from "../../../src/nn/linear.js";
import { NEVER } from "../../../src/train/calibrate/accuracy.js";
import { VALIDATION_POINTS } from "../../../src/train/fit/recipes.js";
import { OutOfFold } from "../../../src/train/supervised/race.js";

const { log } = Math;
const COLUMNS = wholePanels(2);
const goal = (accuracy = 0) => ({ accuracy, recalls: new Map() });
const labelOf = (row) => row % 2;

/** The rows are dealt in turn to three folds. With 20 rows, each is a part of its own. */
function heldOut(count, copyOf = range(count), stride = 1) {
  const dataset = {
    questions: [{ options: ["even", "odd"] }],
    rows: range(count).map((row) => ({
      state: `row ${row}`,
      labels: [{ question: 0, target: [1 - labelOf(row), labelOf(row)], weight: 1 }],
    })),
    locationOf: (row) => row,
  };
  const folds = range(3).map((fold) => ({ heldOut: range(count).filter((row) => row % 3 === fold) }));
  const outOfFold = new OutOfFold(dataset, { folds, copyOf }, 1, ["choice"], stride);
  const logitsOf = (rows, marginOf) => {
    const logits = new Float32Array(rows.length * COLUMNS);
    for (const [slot, row] of rows.entries()) logits[slot * COLUMNS + labelOf(row)] = marginOf(row);
    return logits;
  };
  return {
    outOfFold,
    add(candidate, marginOf) {
      const points = range(VALIDATION_POINTS).map((point) => (row) => marginOf(row, point + 1));
      return outOfFold.add(
        candidate,
        folds.map(({ heldOut }) =>
          points.map((atPoint, point) => {
            const isLast = point === VALIDATION_POINTS - 1;
            return [
              logitsOf(
                heldOut.filter((_, slot) => isLast || slot % stride === 0),
                atPoint,
              ),
            ];
          }),
        ),
      );
    },
    /** In the order of the rows. */
    crossValidate: (accuracy?, finalThresholds = [0, 0]) =>
      outOfFold
        .crossValidate([goal(accuracy)], [finalThresholds])[0]
        .sort((a, b) => a.origin().location - b.origin().location),
  };
}

const rowsWhere = (answers, holds) => range(answers.length).filter((row) => holds(answers[row]));

test("odds of 3 to 1 that are right 30 times in 40 are calibrated as they are", () => {
  const { outOfFold, add, crossValidate } = heldOut(40);
  const { loss } = add("only", (row) => (row < 10 ? -log(3) : log(3)));
  expect(loss).toBeCloseTo(30 * log(4 / 3) + 10 * log(4), 4);
  expect(outOfFold.temperatures(outOfFold.best())).toEqual([[1]]);
  const answers = crossValidate();
  expect(answers.map(({ probability }) => probability)).toEqual(Array(40).fill(expect.closeTo(0.75, 6)));
  expect(answers.map(({ label }) => label)).toEqual(range(40).map(labelOf));
  expect(rowsWhere(answers, ({ correct }) => !correct)).toEqual(range(10));
});

test("odds of 9 to 1 that are right 3 times in 4 get a temperature of 2", () => {
  const { outOfFold, add, crossValidate } = heldOut(4000);
  add("only", (row) => (row < 1000 ? -log(9) : log(9)));
  expect(outOfFold.temperatures(outOfFold.best())[0][0]).toBeCloseTo(2, 1);
  expect(crossValidate()[0].probability).toBeCloseTo(0.75, 2);
});

test("the best point of a fit has the least loss, and is the later of equals", () => {
  const margins = (row, point) => (point === 2 || point === 3 ? (row < 10 ? -log(3) : log(3)) : 0);
  expect(heldOut(40).add("only", margins)).toMatchObject({ point: 3, loss: expect.closeTo(22.4934, 3) });
});

test("a fit's points are compared on a sample of the rows, and whole fits on all of them", () => {
  // Each fold's every other row is one whose number, divided by 6, leaves less than 3.
  const isSampled = (row) => row % 6 < 3;
  const { outOfFold, add } = heldOut(48, range(48), 2);
  const atOdds = (row) => (row < 12 ? -log(3) : log(3));
  const early = add("early", (row, point) => (point === 2 || !isSampled(row) ? atOdds(row) : 0));
  expect(early).toMatchObject({ point: 2, loss: expect.closeTo(18 * log(4 / 3) + 6 * log(4), 4) });
  add("good on the sample alone", (row) => (isSampled(row) ? atOdds(row) : -1));
  expect(outOfFold.best().candidate).toBe("early");
  expect(outOfFold.answers(outOfFold.best(), 0)).toHaveLength(48);
});

test("copies of a row are one case", () => {
  const { outOfFold, add } = heldOut(
    20,
    range(20).map((row) => (row < 14 ? labelOf(row) : row)),
  );
  add("only", () => 1);
  const labels = outOfFold.answers(outOfFold.best(), 0).map(({ label }) => label);
  expect(labels.sort()).toEqual([0, 0, 0, 0, 1, 1, 1, 1]);
});

test("a row has no say in the fit that it is judged under", () => {
  const { outOfFold, add, crossValidate } = heldOut(20);
  // The bold fit loses 19 ln(20/19) = 0.97 on the other rows and ln 20 = 3.00 on row 0. The mild one loses 0.07 on each.
  add("bold", (row) => (row === 0 ? -log(19) : log(19)));
  add("mild", () => log(9));
  expect(outOfFold.best().candidate).toBe("mild");
  const answers = crossValidate();
  expect(rowsWhere(answers, ({ correct }) => !correct)).toEqual([0]);
  expect(answers[0].probability).toBeCloseTo(0.95, 6);
});

test("a row has no say in its threshold, so a lone mistake counts as answered unless the final model never gives it", () => {
  const answered = (answers) => rowsWhere(answers, ({ abstain }) => !abstain);
  const { add, crossValidate } = heldOut(20);
  add("only", (row) => (row === 0 ? -log(99) : log(99)));
  // The 19 faultless rows suggest 90%. With the mistake among them, they do not.
  expect(answered(crossValidate(0.9))).toEqual([0]);
  expect(answered(crossValidate(0.9, [0, NEVER]))).toEqual([]);
});
