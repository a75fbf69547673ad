import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { createRandom, pick } from "../../../src/base/random.js";
import { range } from "../../../src/base/statistics.js";
import { memoryTable } from "../../../src/data/table.js";
import { tableDataset } from "../../../src/datasets/table/dataset.js";
import { stateNames } from "../../../src/inputs/inputs.js";
import { ColumnSelector } from "../../../src/train/select/column-selector.js";
import { trainRows } from "../../../src/train/train-rows.js";

/** Rows of the columns a, b, c and some noise, all from −1 to 1, with a label `y`. */
function table(count, noise, labelOf) {
  const random = createRandom(count, noise);
  const names = ["a", "b", "c", ...range(noise).map((column) => `noise_${column}`)];
  return range(count).map(() => {
    const row = Object.fromEntries(names.map((name) => [name, Number((2 * random() - 1).toFixed(3))]));
    return { ...row, y: labelOf(row, random) ? "up" : "down" };
  });
}

async function selected(rows, given = range(rows.length)) {
  const context = { seed: 1, warnings: [], readsEveryField: false };
  const { dataset } = await tableDataset(context, [memoryTable("rows", rows)], { label: "y" });
  const all = Int32Array.from(rows.keys());
  const selector = new ColumnSelector(dataset, all, new Int32Array(rows.length), [], 1);
  return selector.inputsFor(Int32Array.from(given));
}

const addressOf = (random) =>
  `${Math.floor(900 * random())} ${pick(random, ["Oak", "Elm", "Mill", "Park"])} Road, North Town ${pick(random, [..."ABCDEFG"])}`;

describe("the selection", () => {
  test("finds a weak column behind strong ones, among 200 of noise", async () => {
    const rows = table(300, 200, ({ a, b, c }) => 2 * a + b + 0.4 * c > 0);
    const [a, b, c, ...noise] = stateNames(await selected(rows));
    expect([a, b, c]).toEqual(["a", "b", "c"]);
    // The false discovery rate lets one through now and then.
    expect(noise.length).toBeLessThanOrEqual(1);
  });

  test("finds two columns that matter only together", async () => {
    expect(stateNames(await selected(table(300, 100, ({ a, b }) => a * b > 0)))).toEqual(["a", "b"]);
  });

  test("finds a column that matters only together with a word, and keeps no word of an address", async () => {
    const random = createRandom(2);
    const rows = table(300, 0, ({ a, b }) => a * b > 0).map(({ a, ...row }, index) => ({
      ...row,
      note: `please ${a > 0 ? "raise" : "lower"} the limit of card ${index}`,
    }));
    const inputs = await selected(rows.map((row) => ({ ...row, address: addressOf(random) })));
    expect(stateNames(inputs)).toEqual(["b", "note"]);
    expect(inputs.vocabulary.hashes).toEqual((await selected(rows)).vocabulary.hashes);
  });

  test("does not take repeated rows for evidence", async () => {
    const rows = table(100, 20, ({ a }, random) => a + random() > 0.5);
    expect(stateNames(await selected(range(6).flatMap(() => rows)))).toEqual(["a"]);
  });

  test("reads the labels of no other rows than it is given", async () => {
    const rows = table(400, 0, ({ a }) => a > 0).map((row, index) =>
      index < 200 ? row : { ...row, y: row.b > 0 ? "up" : "down" },
    );
    expect(stateNames(await selected(rows, range(200)))).toEqual(["a"]);
    expect(stateNames(await selected(rows))).toEqual(["a", "b"]);
  });
});

describe("training", () => {
  const train = (rows, options = {}) => trainRows(rows, { label: "y", threads: 1, ...options });
  const accuracyOf = ({ summary }) => Object.values(summary.questions)[0].accuracy;
  const inputsOf = ({ summary }) => summary.inferred.inputs.map(({ name }) => name);

  test("leaves out a date and two addresses beside a text, says so, and answers with or without them", async () => {
    const random = createRandom(3);
    const tickets = parse(readFileSync("examples/tickets.csv"), { columns: true }).map(({ message, team }) => ({
      message,
      y: team,
      created: new Date(1.7e12 + 1e10 * random()).toISOString().slice(0, 10),
      customer: `user${Math.floor(150 * random())}@example.com`,
      address: addressOf(random),
    }));
    const trained = await train(tickets);
    expect(accuracyOf(trained)).toBeGreaterThan(0.94);
    expect(trained.summary.inferred.left_out).toEqual(
      ["address", "created", "customer"].map((name) => ({ name, reason: "it does not help to predict held-out rows" })),
    );
    const { message } = tickets[0];
    expect(trained.engine.ask({ ...tickets[0], created: "no date" })).toEqual(trained.engine.ask({ message }));
  });

  test("keeps the columns that are named as inputs", async () => {
    const rows = table(100, 0, ({ a }) => a > 0);
    expect(inputsOf(await train(rows, { inputs: ["a", "b"] }))).toEqual(["a", "b"]);
  });

  test("keeps three columns that matter only together, which no test of pairs can see", async () => {
    const trained = await train(table(600, 0, ({ a, b, c }) => a * b * c > 0));
    expect(inputsOf(trained)).toEqual(["a", "b", "c"]);
    expect(accuracyOf(trained)).toBeGreaterThan(0.85);
  });
});
