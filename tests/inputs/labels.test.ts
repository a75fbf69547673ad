import { expect, test } from "vitest";
import { createRandom, uniformInt } from "../../src/base/random.js";
import { range } from "../../src/base/statistics.js";
import { labelReader } from "../../src/inputs/label-reader.js";
import { inferSeparators, splitTags } from "../../src/inputs/tags.js";
import { file, readAs, toCsv } from "../support/tables.js";

const learn = (labels, options = {}) =>
  readAs(
    { label: "label", ...options },
    file("t.csv", toCsv(labels.map((label, row) => ({ note: `row ${row}`, label })))),
  );

test.each([
  [[1, 2, 5], { trueValue: 5 }, { 1: 0, 2: 0, 3: 0, 5: 1 }],
  [[4, 5], { trueValue: 5 }, { 4: 0, 5: 1, 1: "1" }],
  [["x", "y", "z"], { trueValue: "y" }, { x: 0, y: 1, z: 0 }],
  [["Y", "N", "X"], {}, { N: 0, X: 1, Y: 2 }],
  [["yes", "no"], { trueValue: "no" }, { no: 1, 0: 1, true: 0 }],
  [["yes", "TRUE", "no", "maybe"], { trueValue: "yes" }, { true: 1, maybe: 0, "n/a": undefined }],
  [["1", "1,000", "1.000"], {}, { 1: 0, "1.0": 0, "1,000": 1, "1.000": 2 }],
  [["Asia", "NA", "Europe"], {}, { NA: 2 }],
  [["cat", "NA", "dog", ""], {}, { NA: 2 }],
  [["cat", "NA", "dog"], {}, { NA: undefined }],
  [["cat", "NA", "dog", "?"], { na: ["?"] }, { NA: 2, "?": undefined }],
  [[-1, 0, 1], {}, { "-1": 0 }],
  [[-1, 0, 1, 2], {}, { "-1": undefined, 0: 0 }],
])("what was learned of %j with %j reads cells as %j", async (labels, options, expected) => {
  const [question] = (await learn(labels, options)).dataset.questions;
  const read = labelReader(JSON.parse(JSON.stringify(question.labels)), { isNoul: question.type === "noul" });
  expect(Object.keys(expected).map(read)).toEqual(Object.values(expected));
});

test("a description in format 1 reads as its training did", () => {
  expect(["1", "5"].map(labelReader({ column: "stars", values: ["(any other)", "5"] }, { isNoul: true }))).toEqual([
    0, 1,
  ]);
  expect(labelReader({ column: "y", values: ["1", "500"] }, { isNoul: false })("1,000")).toBe(0);
  expect(labelReader({ column: "y", values: ["0", "1"] }, { isNoul: false, classNames: ["a", "b"] })("b")).toBe(1);
});

test.each([
  [
    ["a#b", "a", "C##b"],
    [["a", "b"], ["a"], ["C#", "b"]],
  ],
  [
    ["C#, F#", "C"],
    [["C#", "F#"], ["C"]],
  ],
  [
    ["#a #b", "#b"],
    [["a", "b"], ["b"]],
  ],
  [
    ["a b", "b a", "a", "b"],
    [["a", "b"], ["b", "a"], ["a"], ["b"]],
  ],
  [
    ["late fee", "late", "fee"],
    [["late fee"], ["late"], ["fee"]],
  ],
  [
    ["fees, fines; rooms", "rooms"],
    [["fees, fines", "rooms"], ["rooms"]],
  ],
  [
    ["['a, b', \"it's\"]", "['a' 'b']", "[0 3]", "[]"],
    [["a, b", "it's"], ["a", "b"], ["0", "3"], []],
  ],
  [
    ["{'a'}", "('a',)", "set()", "{a,b}", '{"choices": ["a", "b"]}'],
    [["a"], ["a"], [], ["a", "b"], ["a", "b"]],
  ],
  [
    [[0, 3], [{ label: "a" }]],
    [["0", "3"], ["a"]],
  ],
])("the cells %j hold the tags %j", (cells, tags) =>
  expect(cells.map((cell) => splitTags(cell, inferSeparators(cells)))).toEqual(tags),
);

test("a likely typo is named, however many rows have it", async () => {
  const labels = ["billing", "biling", "level 1", "level 2"].flatMap((label) => Array(30).fill(label));
  expect((await learn(labels)).warnings).toEqual([
    expect.stringMatching(/"billing" \(30 rows\) and "biling" \(30 rows\)/),
  ]);
});

test("a number is no closed set, and a list is no single label", async () => {
  await expect(learn(range(100))).rejects.toThrow(/100 different numbers.*closed set.*`levels/);
  await expect(learn(["a", '["a", "b"]'])).rejects.toThrow(/line 3: .*several labels.*`multi`/);
});

test("a row number is left out though rows were filtered and shuffled, and a measure is kept", async () => {
  const random = createRandom(1);
  const below = (count) => uniformInt(random, 0, count - 1);
  const rows = range(1000)
    .filter(() => below(3) === 0)
    .map((n) => ({ n, q: below(1000), r: below(1e7), label: below(2) }))
    .sort((first, second) => first.r - second.r);
  const { inferred } = await readAs({ label: "label" }, file("t.csv", toCsv(rows)));
  expect(inferred.left_out).toEqual([{ name: "n", reason: "it looks like an id" }]);
});
