// The figures rest on the rows that were held out. splits.test.ts has the rules by which those are chosen.
import { expect, test } from "vitest";
import { createRandom, pick } from "../../../src/base/random.js";
import { oneHots, range } from "../../../src/base/statistics.js";
import { foldsNeeded } from "../../../src/train/supervised/held-out.js";
import { trainRows } from "../../../src/train/train-rows.js";
import { evaluateRows } from "../../../src/train.js";
import { deskMessages } from "../../support/desk.js";

const random = createRandom(3);
const word = () =>
  range(6)
    .map(() => pick(random, [..."abcdefghijklmnop"]))
    .join("");
test("rows that are given for validation are what the figures rest on", async () => {
  const [rows, validation] = [1, 2].map((seed) => range(150).map((row) => ({ size: row + seed / 3, big: row > 70 })));
  const flipped = validation.map((row, index) => ({ ...row, big: index % 5 === 0 ? !row.big : row.big }));
  const { summary, engine } = await trainRows(rows, { label: "big", validation: flipped });
  expect([summary.measured_on, summary.trained_rows]).toEqual(["validation rows", 150]);
  expect(summary.questions.big.accuracy).toBeCloseTo(0.8, 1);
  expect((await evaluateRows(engine, validation)).questions.big.accuracy).toBeGreaterThan(0.95);
});

test("a model that goes on from another is judged only on rows that are new to both", async () => {
  const rows = deskMessages(500).map(({ text, desk }) => ({ text: `${text} ${range(4).map(word).join(" ")}`, desk }));
  const first = await trainRows(rows.slice(0, 200), { label: "desk" });
  const again = await trainRows(rows.slice(0, 200), { label: "desk", from: first.engine });
  expect(again.summary.warnings).toContainEqual(expect.stringMatching(/started afresh/));
  const { summary } = await trainRows(rows, { label: "desk", from: first.engine });
  expect(summary.warnings).toEqual([]);
  expect(summary.questions.desk.rows).toBeLessThanOrEqual(300);
});

test.each([
  ["many labels", 10_000, (row) => row % 20, {}, 2],
  ["two common labels", 10_000, (row) => row % 2, {}, 2],
  ["few rows", 7000, (row) => row % 20, {}, 4],
  ["a rare label", 10_000, (row) => Number(row < 500), {}, 4],
  ["a high target", 10_000, (row) => row % 20, { accuracy: 0.99 }, 4],
  ["a recall", 10_000, (row) => row % 20, { recalls: new Map([[0, 0.9]]) }, 4],
])("with %s, %i rows take the folds that they need", (_, count, labelOf, goal, needed) => {
  const targets = oneHots(20);
  const rows = range(count).map((row) => ({ labels: [{ question: 0, target: targets[labelOf(row)] }] }));
  const folds = range(4).map(() => ({ heldOut: new Int32Array(count / 4) }));
  const splits = { kind: "random", folds, copyOf: Int32Array.from(range(count)) };
  expect(foldsNeeded({ rows }, splits, [{ accuracy: 0.95, recalls: new Map(), ...goal }], false)).toHaveLength(needed);
});
