import { describe, expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { range, sum } from "../../../src/base/statistics.js";
import { planBatches, tuningSplits } from "../../../src/train/encoder/tuning-rows.js";

describe("the rows", () => {
  const examplesOf = (labels, length) =>
    labels.map((label) => ({ ids: range(length), targets: Float32Array.of(1 - label, label) }));
  const plan = (examples) => planBatches(examples, 1, createRandom(1)).flat();

  test("the work follows the rows: more epochs for few, and one for many", () => {
    const epochsFor = (rows) =>
      plan(
        examplesOf(
          range(rows).map((row) => row % 2),
          20,
        ),
      ).length / rows;
    expect([64, 6400, 64_000].map(epochsFor)).toEqual([8, 3, 1]);
  });

  test("a rare label's rows come in every epoch, and the common one's take turns", () => {
    const labels = range(12_800).map((row) => Number(row < 1280));
    const order = plan(examplesOf(labels, 10));
    expect(sum(order.map((row) => labels[row]))).toBe(3 * 1280);
    expect(order).toHaveLength(3 * 5 * 1280);
    expect(new Set(order).size).toBe(12_800);
  });

  test.each([4, 12])("of %i labels, no row that is tuned on is held out or stands for a new subject", (count) => {
    const all = range(6000);
    const rows = all.map((row) => ({
      group: row % 1500,
      labels: [{ question: 0, target: range(count).map((own) => Number(own === row % count)) }],
    }));
    const isHeld = (row) => Math.floor((row % 1500) / 12) % 2 === 0;
    const fold = {
      rows: Int32Array.from(all.filter((row) => !isHeld(row))),
      heldOut: Int32Array.from(all.filter(isHeld)),
    };
    const leftOut = range(2).map((label) => ({
      rows: Int32Array.from(all.filter((row) => row % count !== label)),
      strangers: [{ question: 0, strangers: all.filter((row) => row % count === label) }],
    }));
    const given = { kind: "random", folds: [fold], leftOut, copyOf: Int32Array.from(all) };
    const { splits, tuned } = tuningSplits({ rows, questions: [{ options: range(count) }] }, given, 1);
    const strangers = splits.leftOut.flatMap((fit) => fit.strangers[0].strangers);
    const [{ heldOut }] = splits.folds;
    expect(Math.abs(heldOut.length - 1000)).toBeLessThan(130);
    expect(strangers.length).toBeGreaterThan(400);
    const groups = new Set(tuned.map((row) => rows[row].group));
    expect([...heldOut, ...strangers].filter((row) => groups.has(rows[row].group))).toEqual([]);
    expect(new Set(tuned.map((row) => row % count)).size).toBe(count === 4 ? 4 : 11);
  });
});
