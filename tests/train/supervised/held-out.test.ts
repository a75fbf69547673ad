// Labels that no model could predict must not look predictable, however the rows repeat or follow each other.
import { expect, test } from "vitest";
import { createRandom, pick, shuffle } from "../../../src/base/random.js";
import { range } from "../../../src/base/statistics.js";
import { trainRows } from "../../../src/train/train-rows.js";
import { evaluateRows } from "../../../src/train.js";
import { deskMessages } from "../../support/desk.js";

const random = createRandom(3);
const word = () =>
  range(6)
    .map(() => pick(random, [..."abcdefghijklmnop"]))
    .join("");
const timeOf = (hour) => new Date(Date.UTC(2024, 0, 1, hour)).toISOString().slice(0, 19);
const spells = range(25).flatMap((day) => {
  const [y, level] = [random() < 0.5, 100 * random()];
  return range(24).map((hour) => ({ time: timeOf(24 * day + hour), load: level + random(), y }));
});

test.each([
  ["a time, shuffled", shuffle(random, [...spells])],
  ["their order alone", spells.map(({ time, ...row }) => row)],
])("rows that share their day's luck by %s are measured on later rows", async (_, rows) => {
  const { summary } = await trainRows(rows, { label: "y" });
  expect(summary.measured_on).toBe("later rows");
  expect(summary.questions.y.accuracy).toBeLessThan(0.8);
  expect(summary.questions.y.coverage).toBeLessThan(0.1);
});

test("dated rows that do not depend on each other are all held out in turn", async () => {
  const rows = range(300).map((hour) => ({ time: timeOf(hour), load: random() }));
  const { summary } = await trainRows(
    rows.map((row) => ({ ...row, y: row.load > 0.5 })),
    { label: "y" },
  );
  expect([summary.measured_on, summary.questions.y.rows]).toEqual(["cross-validation", 300]);
});

test("one text under three ticket numbers is one row", async () => {
  const cases = range(100).map(() => ({ words: range(7).map(word).join(" "), y: pick(random, [..."abc"]) }));
  const rows = range(3).flatMap(() =>
    cases.map(({ words, y }) => ({ text: `[#${Math.floor(1e5 * random())}] ${words}`, y })),
  );
  const { y } = (await trainRows(shuffle(random, rows), { label: "y" })).summary.questions;
  expect([y.rows, y.accuracy < 0.5, y.coverage]).toEqual([100, true, 0]);
});

test("a few descriptions beside a deciding amount are not copies", async () => {
  const products = range(20).map(() => range(5).map(word).join(" "));
  const rows = range(600).map(() => ({ product: pick(random, products), amount: 1000 * random() }));
  const { y } = (
    await trainRows(
      rows.map((row) => ({ ...row, y: row.amount > 400 })),
      { label: "y" },
    )
  ).summary.questions;
  expect([y.rows, y.coverage > 0.9]).toEqual([600, true]);
});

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
