// Which rows are held out, and which columns are read, as the planner settles it before any fit.
import { describe, expect, test } from "vitest";
import { createRandom, pick, shuffle } from "../../../src/base/random.js";
import { range } from "../../../src/base/statistics.js";
import { memoryTable } from "../../../src/data/table.js";
import { inferInputs } from "../../../src/datasets/infer-inputs.js";
import { tableDataset } from "../../../src/datasets/table/dataset.js";
import { stateNames } from "../../../src/inputs/inputs.js";
import { measuredOn, planHeldOut } from "../../../src/train/supervised/held-out.js";
import { heldOutCount, makeSplits } from "../../../src/train/supervised/splits.js";

/** Every tenth row has the rare label. */
const splitsOf = (count, groupOf?) => {
  const rows = range(count).map((row) => ({
    state: { x: (row * 7919) % count },
    group: groupOf?.(row),
    labels: [{ question: 0, target: row % 10 === 0 ? [0, 1] : [1, 0] }],
  }));
  return makeSplits({ inputs: inferInputs([rows.map(({ state }) => state)]), questions: [{}], rows }, 1);
};

test("from 20,000 rows one fold holds out 4,000, with their share of each label, and the final fit gets all", () => {
  const { folds, everything } = splitsOf(20_000);
  expect(folds.map(({ rows, heldOut }) => [rows.length, heldOut.length])).toEqual([[16_000, 4000]]);
  const [{ rows, heldOut }] = folds;
  expect([new Set([...rows, ...heldOut]).size, everything.length]).toEqual([20_000, 20_000]);
  expect(heldOut.filter((row) => row % 10 === 0)).toHaveLength(400);
});

test("with a row fewer, or with few groups, every row is held out once", () => {
  for (const { folds, everything } of [splitsOf(19_999), splitsOf(20_000, (row) => row % 100)]) {
    expect(folds).toHaveLength(4);
    expect(
      Int32Array.from(folds.flatMap(({ heldOut }) => [...heldOut]))
        .sort()
        .join(),
    ).toBe(everything.join());
  }
});

const random = createRandom(3);
const word = () =>
  range(6)
    .map(() => pick(random, [..."abcdefghijklmnop"]))
    .join("");
const sentence = (words) => range(words).map(word).join(" ");

async function plan(rows, options = {}) {
  const run = { seed: 1, warnings: [] };
  const { dataset } = await tableDataset(run, [memoryTable("the rows", rows)], { label: "y", ...options });
  const planned = planHeldOut(run, dataset, options);
  return { ...planned, on: measuredOn(planned), read: stateNames(planned.dataset.inputs) };
}

/** Whether every fold is judged only on rows that are later by `timeOf` than all that it is fitted on. */
const isForward = ({ splits }, timeOf) =>
  splits.folds.every(
    ({ rows, heldOut }) => Math.max(...Array.from(rows, timeOf)) <= Math.min(...Array.from(heldOut, timeOf)),
  );

const hourText = (hour) => new Date(Date.UTC(2024, 0, 1, hour)).toISOString().slice(0, 19);
/** Each day has its own luck, which its rows share. */
const spells = range(30).flatMap((day) => {
  const [y, level] = [random() < 0.5, 100 * random()];
  let load = level;
  return range(24).map((hour) => {
    load += random() - 0.5;
    return { hour: 24 * day + hour, load, y };
  });
});
const timed = (name, spell) => spells.map(({ hour, ...row }) => ({ ...(name && { [name]: spell(hour) }), ...row }));

describe("rows that share their day's luck are measured on later rows", () => {
  test.each([
    ["a date", "time", hourText],
    ["seconds since 1970", "t", (hour) => 1.7e9 + 3600 * hour + Math.round(99 * random())],
    ["a count of steps", "period", (hour) => hour >> 2],
  ])("by %s, in a shuffled file", async (_, name, spell) => {
    const rows = shuffle(random, timed(name, spell));
    const planned = await plan(rows);
    expect(planned.on).toBe("later rows");
    expect(isForward(planned, (row) => Number(new Date(rows[row][name])))).toBe(true);
    expect(planned.dataset.inputs.fields.map((field) => field.name)).not.toContain(name);
  });

  test("by their order alone, though each label comes in a few long runs", async () => {
    const planned = await plan(timed());
    expect([planned.on, isForward(planned, (row) => row)]).toEqual(["later rows", true]);
    expect(planned.reason).toContain('`split: "random"` overrules');
  });

  test("by uneven seconds, where the labels change too often for those to be their cause", async () => {
    const lucks = range(150).map(() => random() < 0.5);
    const rows = range(900).map((row) => ({ time: 500 + row + random(), x: random(), y: lucks[Math.floor(row / 6)] }));
    expect(await plan(rows)).toMatchObject({ on: "later rows", read: ["x"] });
  });

  test("unless a random split is asked for, which reads every column", async () =>
    expect(
      await plan(
        timed("period", (hour) => hour >> 2),
        { split: "random" },
      ),
    ).toMatchObject({
      on: "cross-validation",
      read: ["load", "period"],
    }));

  test("and a period that is named as an input stays", async () =>
    expect(
      await plan(
        timed("period", (hour) => hour >> 2),
        { inputs: ["Period", "load"] },
      ),
    ).toMatchObject({
      on: "later rows",
      read: ["load", "period"],
    }));
});

describe.each(["time", "t", "period", "lot"])("a measure named %s is an input", (name) => {
  const laps = (digits, labelOf) =>
    range(600).map(() => {
      const [time, age] = [Number((40 + 80 * random()).toFixed(digits)), Math.round(18 + 50 * random())];
      return { [name]: time, age, y: labelOf(time, age) };
    });
  test.each([
    [2, (time, age) => time < 70 + age / 5],
    [0, (time, age) => time < 70 + age / 5],
    [1, (time, age) => `class ${Math.floor((time + age / 10) / 15)}`],
  ])("with %d decimals, shuffled or sorted by it", async (digits, labelOf) => {
    const rows = laps(digits, labelOf);
    for (const ordered of [rows, rows.toSorted((first, second) => first[name] - second[name])])
      expect(await plan(ordered)).toMatchObject({ on: "cross-validation", read: ["age", name] });
  });
});

test.each([
  ["texts", () => ({ text: sentence(6) })],
  ["numbers", (source, y) => ({ size: source + 10 * random(), depth: y + random() })],
  ["numbers that rise in each run", (_, y, row) => ({ size: 3 * row + random(), depth: y + random() })],
])("%s that are grouped by source and then by label are no time series", async (_, stateOf) => {
  const rows = range(8).flatMap((source) =>
    range(3).flatMap((y) => range(15 + source).map((row) => ({ ...stateOf(source, y, row), y: "abc"[y] }))),
  );
  expect((await plan(rows)).on).toBe("cross-validation");
});

describe("rows that do not depend on each other", () => {
  const rows = shuffle(random, range(300)).map((hour) => ({ at: hourText(hour), seq: hour, load: random() }));
  for (const row of rows) row.y = row.load > 0.5;

  test("are all held out in turn", async () => {
    const { on, splits } = await plan(rows);
    expect([on, heldOutCount(splits.folds)]).toEqual(["cross-validation", 300]);
  });

  test.each([
    [{ split: "time", kinds: { at: "date" } }, (row) => rows[row].seq],
    [{ time: "SEQ", ignore: ["at"] }, (row) => rows[row].seq],
    [{ time: "at", inputs: ["load"] }, (row) => rows[row].seq],
    [{ split: "time", inputs: ["load"] }, (row) => row],
  ])("are split by time when that is asked for: %j", async (options, timeOf) => {
    const planned = await plan(rows, options);
    expect([planned.on, isForward(planned, timeOf)]).toEqual(["later rows", true]);
  });

  test.each([
    [{ split: "later" }, "must be random or time"],
    [{ split: "random", time: "at" }, "is for a split by time"],
    [{ time: "when" }, 'no column "when"'],
    [{ time: "y" }, 'too few rows have a date or a number in "y"'],
  ])("refuse %j", (options, message) => expect(plan(rows, options)).rejects.toThrow(message));
});

test("one text under three ticket numbers is one row, and stays on one side", async () => {
  const cases = range(100).map(() => ({ words: sentence(7), y: pick(random, [..."abc"]) }));
  const rows = range(3).flatMap(() =>
    cases.map(({ words, y }) => ({ text: `[#${Math.floor(1e5 * random())}] ${words}`, y })),
  );
  const { copyOf, folds } = (await plan(rows)).splits;
  expect(new Set(copyOf).size).toBe(100);
  for (const { rows: fitted, heldOut } of folds)
    expect(heldOut.filter((row) => fitted.some((other) => other % 100 === row % 100))).toHaveLength(0);
});

test.each([
  [0, 100],
  [0.5, 300],
])("of 100 texts in three colours, with a share of %d of their labels their own, %d count", async (own, count) => {
  const rows = range(100).flatMap(() => {
    const [words, y] = [sentence(12), pick(random, [..."abc"])];
    return ["red", "green", "blue"].map((colour) => ({
      text: `${words} ${colour}`,
      y: random() < own ? pick(random, [..."abc"]) : y,
    }));
  });
  expect(new Set((await plan(rows)).splits.copyOf).size).toBe(count);
});

test("a few descriptions beside a deciding amount are not copies", async () => {
  const products = range(20).map(() => sentence(5));
  const rows = range(600).map(() => ({ product: pick(random, products), amount: 1000 * random() }));
  expect(new Set((await plan(rows.map((row) => ({ ...row, y: row.amount > 400 })))).splits.copyOf).size).toBe(600);
});

test("a table of 20,000 rows is reported on its one fold", () =>
  expect(measuredOn({ dataset: {}, splits: splitsOf(20_000) })).toBe("held-out rows"));

test("a question whose answer never changes is warned of", () => {
  const rows = range(30).map((x) => ({
    state: { x },
    labels: [0, x % 2].map((yes, question) => ({ question, target: [1 - yes, yes] })),
  }));
  const [run, inputs] = [{ seed: 1, warnings: [] }, inferInputs([rows.map(({ state }) => state)])];
  planHeldOut(run, { inputs, rows, questions: ["never", "odd"].map((id) => ({ id, options: [{}, {}] })) });
  expect(run.warnings).toEqual([expect.stringContaining("the same answer to never, so")]);
});
