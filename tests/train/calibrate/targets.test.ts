import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { beforeAll, expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { range } from "../../../src/base/statistics.js";
import { scoresTable, targetNotes } from "../../../src/cli/print/scores-table.js";
import { Engine } from "../../../src/index.js";
import { evaluateRows, trainRows } from "../../../src/train.js";

/** Fraud is 6% of the rows. It is likelier with each alarming word, but never the likelier label. */
function notes(count, seed) {
  const random = createRandom(seed);
  return range(count).map((row) => {
    const alarms = ["stolen", "gift", "midnight"].filter(() => random() < 0.1);
    const filler = range(4).map(() => `item${Math.floor(40 * random())}`);
    const fraud = random() < [0.02, 0.15, 0.3, 0.4][alarms.length] ? "yes" : "no";
    return { note: [...alarms, ...filler, `order${row}`].join(" "), fraud };
  });
}

const OPTIONS = { label: "fraud", arch: "s2-pico", threads: 1 };
const FRESH = notes(4000, 2);
let trained;
beforeAll(async () => {
  trained = await trainRows(notes(2000, 1), OPTIONS);
});
const scoresAt = async (options) =>
  (await evaluateRows(await Engine.load(trained.bytes, options), FRESH)).questions.fraud;

test("a rare label is not given away, and the summary says how it fares", async () => {
  const { labels, coverage } = await scoresAt({});
  expect(labels[1].caught).toBeGreaterThan(0.73);
  expect(coverage).toBeGreaterThan(0.4);
  expect(scoresTable(trained.summary)).toMatch(/fraud\.yes .* never answered\n\nNever answered .*: fraud\.yes\./);
  expect(targetNotes(trained.summary)).toMatch(/fraud: the target accuracy of 0.95 is assured/);
});

test("a target at load picks the next point of the curve, where the rare label is still guarded", async () => {
  const { curve } = trained.summary.targets.fraud;
  const [question] = (await Engine.load(trained.bytes, { targetAccuracy: 0.88 })).info().questions;
  expect(question).toMatchObject({ target_accuracy: 0.9, target_curve: curve });
  expect(question.abstain_below).toEqual(curve.find((point) => point.target_accuracy === 0.9).abstain_below);
  expect((await scoresAt({ targetAccuracy: 0.8 })).labels[1].caught).toBeGreaterThan(0.73);
  expect((await scoresAt({ targetAccuracy: 0.999 })).coverage).toBe(0);
  expect((await scoresAt({ targetAccuracy: 0 })).coverage).toBeGreaterThan(0.97);
});

test("a target that the file cannot give is refused", async () => {
  await expect(Engine.load(trained.bytes, { targetAccuracy: 0.9999 })).rejects.toThrow(/thresholds up to 0.999\./);
  await expect(Engine.load(trained.bytes, { targetAccuracy: 95 })).rejects.toThrow(/from 0 to 1/);
  await expect(Engine.load(readFileSync("tests/fixtures/s2-format-1.gguf"), { targetAccuracy: 0.9 })).rejects.toThrow(
    /keeps no thresholds for other targets.*`abstainBelow`/,
  );
});

test("a recall that the rows cannot assure gets one message", async () => {
  const { summary } = await trainRows(notes(200, 1), { ...OPTIONS, minRecall: { fraud: 0.95 } });
  expect(summary.warnings.filter((warning) => !warning.includes("majority"))).toEqual([
    expect.stringMatching(/^fraud: the model (abstains|answers only).* recall of 0.95 for "yes" takes at least 73/),
  ]);
});

test("a share of unknown subjects is kept in the file, and the summary and the advice say what it costs", async () => {
  const rows = parse(readFileSync("examples/tickets.csv"), { columns: true });
  const { engine, summary } = await trainRows(rows, { label: "team", threads: 1, unknownShare: 0.5 });
  expect(engine.info().training.unknown_share).toBe(0.5);
  expect(summary.targets.team.unknown_share).toBe(0.5);
  expect(summary.targets.team.unknown_share_cost).toBeGreaterThan(0.3);
  expect(summary.warnings.join()).toContain("train with `unknownShare: 0`");
  expect(trained.summary.targets.fraud).toMatchObject({ unknown_share: 0, unknown_share_cost: 0 });
});
