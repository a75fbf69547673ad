import { describe, expect, test } from "vitest";
import { range } from "../../../src/base/statistics.js";
import { arePairs, inferInputs } from "../../../src/datasets/infer-inputs.js";
import { findQuestions } from "../../../src/datasets/records/questions.js";
import { evaluate, generate } from "../../../src/games.js";
import { choice, noul } from "../../../src/index.js";
import { trainRecords } from "../../../src/train.js";
import { record } from "../../support/desk.js";

const QUICK = { arch: "s2-pico", threads: 1 };
const plain = ({ id, keys, group, ...rest }) => rest;

test("records with no ids or keys teach a model that plays", async () => {
  const { engine } = await trainRecords([...generate("dodge", { n: 12_000, seed: 1 })].map(plain), QUICK);
  expect(evaluate("dodge", engine).success_rate).toBeGreaterThan(0.7);
});

describe("questions", () => {
  test("with one id are one question, under their canonical keys", () => {
    const { questions } = findQuestions([...generate("rescue", { n: 2000 })]);
    expect(questions.map(({ id, instructions }) => [id, instructions.length])).toEqual([
      ["risk", 5],
      ["move", 7],
    ]);
    expect(questions[1].options.map(({ keys }) => keys[0]).sort()).toEqual([
      "east",
      "hover",
      "north",
      "return_home",
      "south",
      "unknown",
      "west",
    ]);
  });

  test("without ids stay apart when their wording or their policy differs", () => {
    const refund = (days) => choice("Refund?", { yes: `within ${days} days`, no: null });
    const asked = [refund(14), refund(30), refund(14), noul("Late?"), noul("Lost?")];
    const records = asked.map((question) => plain(record("q", question, "x", question.type === "noul" ? true : "yes")));
    const { labelOf } = findQuestions(records);
    expect(records.map((one) => labelOf(one).question)).toEqual([0, 1, 0, 2, 3]);
  });

  test("of two sources are one only if they are the same question", () => {
    const records = [
      ["may", "Late?"],
      ["june", "Late?"],
      ["july", "Lost?"],
    ].map(([src, text]) => record("q", noul(text), "x", true, { src }));
    expect(findQuestions(records).questions.map(({ instructions }) => instructions)).toEqual([["Late?"], ["Lost?"]]);
  });

  test("that differ in every record are refused with the way out", () => {
    const records = range(2100).map((row) => plain(record("q", noul(`Is ${row} prime?`), "x", true)));
    expect(() => findQuestions(records)).toThrow(/2100 different questions.*in the state/);
  });
});

describe("inputs", () => {
  test.each([
    [["vy 1 dx 3", "vy -2 dx 4"], true],
    [["door open light on", "door shut light off"], true],
    [["renew book", "pay fine", "renew atlas", "pay 3"], false],
    [["vy 1 dx 3", "vy 1 dx"], false],
    [["1 2", "1 3"], false],
  ])("%j are pairs: %s", (texts, expected) => expect(arePairs(texts)).toBe(expected));

  test("are numbers, categories or texts by what they hold", () => {
    const states = range(300).map((row) => ({
      size: row % 3 ? row / 7 : "n/a",
      kind: ["Book", "book ", "map"][row % 3],
      note: `word ${row} of many`,
    }));
    const { fields, texts } = inferInputs([states]);
    expect(fields).toMatchObject([
      { name: "kind", knots: [], categories: ["book", "map"] },
      { name: "size", categories: [] },
    ]);
    expect([fields[1].knots[0], fields[1].knots.at(-1), texts]).toEqual([
      0.14,
      43,
      [expect.objectContaining({ name: "note" })],
    ]);
  });
});

test("huge, constant and missing numbers train to finite answers", async () => {
  const late = noul("Late?");
  const days = (row) => [1e308, -1e308, null][row] ?? row;
  const { engine } = await trainRecords(
    range(300).map((row) => record("late", late, { days: days(row), branch: 1 }, days(row) > 150)),
    QUICK,
  );
  expect([20, 280, 1e308].map((value) => Math.round(engine.ask({ days: value, branch: 1 }).late.noul))).toEqual([
    0, 1, 1,
  ]);
});

test("a NaN among pairs is no category, and names its record", async () => {
  const records = range(50).map((row) => record("q", noul("?"), `vy ${row === 6 ? "NaN" : row}`, row > 9));
  await expect(trainRecords(records)).rejects.toThrow(/record 7: .*"vy" is NaN/);
});

test("a bad record is named by its place", async () => {
  const good = record("q", noul("?"), "x", true);
  await expect(trainRecords([good, { ...good, target: [1, 1] }])).rejects.toThrow(/record 2: "target" sums to 2/);
});
