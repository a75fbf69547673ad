// The figures rest on the rows that were held out. splits.test.ts has the rules by which those are chosen.
import { expect, test } from "vitest";
import { createRandom, pick } from "../../../src/base/random.js";
import { range } from "../../../src/base/statistics.js";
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
