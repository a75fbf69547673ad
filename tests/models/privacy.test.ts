// A model file may be shipped to a browser.
import { expect, test } from "vitest";
import { createRandom, pick } from "../../src/base/random.js";
import { range } from "../../src/base/statistics.js";
import { chooseKnots } from "../../src/datasets/knots.js";
import { Engine } from "../../src/models/engine.js";
import { trainRows } from "../../src/train/train-rows.js";

const random = createRandom(1);
const word = () =>
  range(3)
    .map(() => pick(random, ["zor", "qua", "vek", "miu", "xan", "jyl"]))
    .join("")
    .replace(/^./, (first) => first.toUpperCase());
const customersOf = (count) =>
  range(count).map((index) => ({
    who: `${word()} ${word()}`,
    where: `${10 + index} ${word()} Road`,
    line: `+44 20 7946 0${100 + index}`,
    salary: 30_011 + 2713 * index,
    tier: index % 2 ? "gold" : "basic",
  }));
const rowsOf = (customers, count) =>
  range(count).map((row) => ({
    ...customers[row % customers.length],
    vip: row % customers.length < customers.length / 2,
  }));
const OPTIONS = { label: "vip", inputs: ["who", "where", "line", "salary", "tier"] };
const stringsIn = (bytes) => Buffer.from(bytes).toString("latin1").toLowerCase();

test.each([
  [30, 600, undefined],
  [6, 120, undefined],
  [6, 24, "s1-pico"],
])("a file holds none of the details of %d customers in %d rows (%s)", async (count, rows, arch) => {
  const customers = customersOf(count);
  const { bytes, engine } = await trainRows(rowsOf(customers, rows), { ...OPTIONS, arch });
  const details = customers.flatMap(({ who, where, line, salary }) => [
    ...who.split(" "),
    where.split(" ")[1],
    line.slice(-9),
    salary,
  ]);
  const text = stringsIn(bytes);
  expect(details.filter((detail) => text.includes(String(detail).toLowerCase()))).toEqual([]);
  expect(engine.info().inputs).toContainEqual({ name: "tier", kind: "category", categories: ["basic", "gold"] });
});

test("a hidden category is still learned, and is listed only on request", async () => {
  const customers = customersOf(30);
  const options = { label: "vip", inputs: ["who"], kinds: { who: "category" }, targetAccuracy: 0 };
  const { engine } = await trainRows(rowsOf(customers, 600), options);
  expect(engine.info().inputs).toEqual([{ name: "who", kind: "category", categories: [], hidden_categories: 30 }]);
  const said = customers.map(({ who }) => engine.ask({ who: who.toUpperCase() }).vip.noul > 0.5);
  expect(said).toEqual(range(30).map((index) => index < 15));
  const revealed = await trainRows(rowsOf(customers, 600), { ...options, reveal: ["who"] });
  expect(stringsIn(revealed.bytes)).toContain(customers[0].who.toLowerCase());
});

test.each([
  [
    [0, 3, 999],
    [0, 3, 999],
  ],
  [
    [2007, 2008, 2009],
    [2007, 2008, 2009],
  ],
  [
    [31_234, 52_347, 88_888],
    [31_200, 52_300, 88_900],
  ],
  [
    [51.50123, 51.51456, 51.52789],
    [51.5012, 51.5146, 51.5279],
  ],
  [
    [-1e308, 1e308],
    [-1e308, 1e308],
  ],
])("the values %j have the knots %j", (values, knots) => expect(chooseKnots(values, false)).toEqual(knots));

test("an error about a URL repeats no password or token", async () => {
  const error = await Engine.load("http://me:hunter2@127.0.0.1:1/m.gguf?token=abc123").catch((thrown) => thrown);
  expect(error.message).toMatch(/^http:\/\/127.0.0.1:1\/m.gguf: /);
  expect(error.message).not.toMatch(/hunter2|abc123/);
});
