import { expect, test } from "vitest";
import { Engine } from "../../src/index.js";
import { evaluateRows, openTable, predictRows, trainRows } from "../../src/train.js";

const loans = (isLate) =>
  Array.from({ length: 120 }, (_, days) => ({ days: days % 40, desk: isLate(days % 40) ? "fines" : "returns" }));
const ROWS = loans((days) => days >= 20);
const train = async (rows) => (await trainRows(rows, { label: "desk", threads: 1 })).engine;
const engine = await train(ROWS);
const CLEAR = [
  { days: 2, desk: "returns" },
  { days: 37, desk: "fines" },
  { days: 36, desk: "fines" },
  { days: 35, desk: "returns" },
];

async function collect(rows) {
  const all = [];
  for await (const row of rows) all.push(row);
  return all;
}

test("predictRows keeps a row's own fields, and replaces old answers", async () => {
  const rows = [{ days: 2, who: { id: 7 }, desk_answer: "old" }, { days: 37 }];
  expect(await collect(predictRows(engine, rows))).toMatchObject([
    { days: 2, who: { id: 7 }, desk_answer: "returns", desk_probability: expect.closeTo(1, 0) },
    { days: 37, desk_answer: "fines", desk_abstain: expect.any(Boolean) },
  ]);
  expect(rows[0].desk_answer).toBe("old");
  expect(await collect(predictRows(engine, []))).toEqual([]);
  await expect(collect(predictRows(engine, "rows.csv"))).rejects.toThrow(/list or a stream/);
});

test("predictRows answers an endless stream in order, and keeps to the spelling of its first rows", async () => {
  async function* endless() {
    // Alone, "2,000" could be two or two thousand.
    for (let id = 0; ; id++) yield { id, days: id === 0 ? "1,5" : id % 2 ? "37" : "2,000" };
  }
  let seen = 0;
  for await (const { id, desk_answer } of predictRows(engine, endless())) {
    expect([id, desk_answer]).toEqual([seen, seen % 2 ? "fines" : "returns"]);
    if (++seen === 2100) break;
  }
  expect(seen).toBe(2100);
});

test("bounds pass or fail an evaluation", async () => {
  expect(await evaluateRows(engine, CLEAR)).toMatchObject({ checks: [], passed: true });
  expect(await evaluateRows(engine, CLEAR, { min: { accuracy: 0.75 }, max: { "desk.accuracy": 0.7 } })).toMatchObject({
    checks: [
      { value: 0.75, passed: true },
      { value: 0.75, passed: false },
    ],
    passed: false,
  });
  await expect(evaluateRows(engine, CLEAR, { min: 0.9 })).rejects.toThrow(/`min` must name its figures/);
  await expect(evaluateRows(engine, CLEAR, { max: { ece: Number.NaN } })).rejects.toThrow(/must be a number/);
  await expect(evaluateRows(engine, CLEAR, { baseline: "old.gguf" })).rejects.toThrow(/must be an Engine/);
});

test("a model fails against a baseline that is better, and passes against itself", async () => {
  const worse = await train(loans((days) => days < 20));
  expect(await evaluateRows(worse, ROWS, { baseline: engine })).toMatchObject({ passed: false });
  expect(await evaluateRows(engine, ROWS, { baseline: engine })).toMatchObject({
    checks: [
      { gained: 0, lost: 0 },
      { check: "coverage against the baseline's", lost: 0 },
    ],
    passed: true,
  });
});

test("an opened table evaluates and predicts", async () => {
  const table = await openTable(new File(["days;desk\n2;returns\n37;returns\n"], "loans.csv"));
  expect(await table.evaluate(engine, { min: { accuracy: 0.6 } })).toMatchObject({
    checks: [{ value: 0.5 }],
    passed: false,
  });
  expect(await collect(table.predict(engine))).toMatchObject([
    { days: "2", desk_answer: "returns" },
    { days: "37", desk_answer: "fines" },
  ]);
});

test("a converted model has another size and the same answers", async () => {
  const [wide, narrow] = [engine.convert("f32"), engine.convert("f16")];
  expect(narrow.length).toBeLessThan(wide.length);
  const predicted = await collect(predictRows(await Engine.load(wide), CLEAR));
  expect(predicted).toEqual(await collect(predictRows(engine, CLEAR)));
  expect(() => engine.convert("f8")).toThrow(/q8_0/);
});
