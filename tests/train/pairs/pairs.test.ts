import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { mean, range } from "../../../src/base/statistics.js";
import { memoryTable } from "../../../src/data/table.js";
import { tableDataset } from "../../../src/datasets/table/dataset.js";
import { Engine, noul } from "../../../src/index.js";
import { comparisonName } from "../../../src/inputs/comparisons.js";
import { makeSplits } from "../../../src/train/supervised/splits.js";
import { trainRecords, trainRows } from "../../../src/train.node.js";
import { ROOT, workshop } from "../../support/cli.js";
import { record } from "../../support/desk.js";

const { path, run, refuse, succeed } = workshop();
const FILE = join(ROOT, "examples/products.csv");
const PRODUCTS = parse(readFileSync(FILE), { columns: true });
const OURS = { product: "Zephyr QQ-915 garden hose 20 m", list_price: 45 };

const random = createRandom(1);
const whole = (end) => Math.floor(end * random());
const word = () =>
  range(6)
    .map(() => "abcdefghijklmnopqrstuvwxyz"[whole(26)])
    .join("");
const phrase = (length) => range(length).map(word).join(" ");
const day = (number) => new Date(1.7e12 + number * 864e5).toISOString().slice(0, 10);
const rowsOf = (make, count = 300) =>
  range(count).map((row) => ({ ...make(row % 3 === 0, row), label: row % 3 === 0 }));
const datasetOf = (rows, compare?) =>
  tableDataset({ warnings: [], compare }, [memoryTable("rows", rows)], { label: "label" });
const pairsIn = async (rows, compare?) => (await datasetOf(rows, compare)).inferred.compared?.map(comparisonName) ?? [];
/** Two values that are one where the label is true. */
const twins = (make, isSame) => [make()].flatMap((own) => [own, isSame ? own : make()]);

describe("the columns to compare", () => {
  test.each([
    ["texts", () => phrase(3)],
    ["codes that look like ids", () => `X${whole(1e8)}`],
    ["numbers", () => whole(1e5) / 100],
    ["dates", () => day(whole(900))],
    ["lists", () => range(2 + whole(3)).map(word)],
  ])("are found among %s, whatever their names", async (_, make) => {
    const rows = rowsOf((isSame) => {
      const [alpha, omega] = twins(make, isSame);
      return { alpha, noise: make(), omega };
    });
    expect(await pairsIn(rows)).toEqual(["alpha ~ omega"]);
  });

  test("are put on the side whose rows they repeat with, and the records are compared whole", async () => {
    const known = range(100).map(() => ({ title: phrase(3), brand: word() }));
    const rows = rowsOf((isSame, row) => {
      const [own, other] = [known[Math.floor(row / 3)], { title: phrase(3), brand: word() }];
      const { title, brand } = isSame ? own : other;
      return { a: own.title, z: own.brand, m: `${title} ${word()} ${word()}`, b: brand };
    });
    expect((await pairsIn(rows)).slice(0, 2).sort()).toEqual(["a ~ m", "z ~ b"]);
    expect((await pairsIn(rows))[2]).toMatch(/^(a \+ z ~ m \+ b|z \+ a ~ b \+ m)$/);
  });

  test("are not a subject and its body, nor sizes that go together, nor two flags", async () => {
    const tickets = rowsOf((isUrgent) => {
      const subject = `${phrase(2)} ${isUrgent ? "server down now" : word()}`;
      return { subject, body: `${subject} ${phrase(isUrgent ? 20 : 2)}` };
    });
    const sizes = rowsOf(
      (isLarge) => [random() + Number(isLarge)].map((own) => ({ x: own, y: own + random() / 5 }))[0],
    );
    const flags = rowsOf((isSame) => [whole(2)].map((x) => ({ x, y: isSame ? x : 1 - x }))[0]);
    for (const rows of [tickets, sizes, flags]) expect(await pairsIn(rows)).toEqual([]);
  });

  test("can be named, by column or by record, or turned off", async () => {
    const side = () => ({ name: phrase(3), size: random() });
    const rows = rowsOf(() => ({ old: side(), new: side() }), 30);
    expect(await pairsIn(rows, [["OLD", "new"]])).toEqual(["old.name ~ new.name", "old.size ~ new.size"]);
    expect(await pairsIn(rows, [["new.name", "old.name"]])).toEqual(["new.name ~ old.name"]);
    expect(
      await pairsIn(
        PRODUCTS.map(({ same, ...row }) => ({ ...row, label: same })),
        "none",
      ),
    ).toEqual([]);
    await expect(pairsIn(rows, [["old", "nwe"]])).rejects.toThrow(/names "nwe", which is no input/);
    await expect(pairsIn(rows, "old:new")).rejects.toThrow(/takes pairs of two columns/);
  });
});

test("the rows of one query stay in one fold, though all queries meet the same passages, and are no copies", async () => {
  const passages = range(15).map(() => phrase(12));
  const rows = range(40).flatMap((own) => {
    const query = `${passages[own % 15].slice(0, 20)} ${word()}`;
    return passages.map((passage, index) => ({ query, passage, label: index === own % 15 }));
  });
  const { dataset } = await datasetOf(rows);
  const { folds, copyOf } = makeSplits(dataset, 1);
  expect(new Set(copyOf).size).toBe(rows.length);
  expect(folds.length).toBeGreaterThan(3);
  for (const fold of folds) {
    const fitted = new Set(Array.from(fold.rows, (row) => rows[row].query));
    expect([...fold.heldOut].filter((row) => fitted.has(rows[row].query))).toEqual([]);
  }
});

describe("a model of the example's products", () => {
  let engine: Engine;
  const ask = (offer, more = {}) => engine.ask({ ...OURS, offer, offer_price: 42, ...more }).same;
  beforeAll(async () => {
    const { stderr } = succeed(["train", FILE, "--label", "same", "--threads", "1", "--out", "same.gguf"]);
    expect(stderr).toMatch(/compared +product +with offer\n/);
    engine = await Engine.load(path("same.gguf"));
  });

  test("matches products of which it knows no word, however long the offer", () => {
    expect(ask("ZEPHYR QQ915 hose 20m")).toMatchObject({ abstain: false, noul: expect.closeTo(1, 0) });
    expect(ask("Zephyr QQ-925 hose 30 m", { offer_price: 70 })).toMatchObject({
      abstain: false,
      noul: expect.closeTo(0, 0),
    });
    expect(ask(phrase(500)).abstain_reason?.code).not.toBe("out_of_range");
  });

  test("names the real columns, and the side that is at fault", () => {
    expect(
      engine
        .info()
        .inputs.map(({ name, kind }) => `${name} ${kind}`)
        .sort(),
    ).toEqual([...["list_price number", "offer text", "offer_price number", "product text"]]);
    expect(ask(undefined).abstain_reason).toEqual({ code: "missing_input", input: "offer" });
    expect(ask("Zephyr QQ915", { offer_price: "3 kg" }).abstain_reason).toMatchObject({ input: "offer_price" });
    expect(engine.ask({ ...OURS, Offer: "Zephyr QQ915", OFFER_PRICE: 42 }).same).toEqual(ask("Zephyr QQ915"));
    expect(run(["predict", "same.gguf", FILE]).stdout).toMatch(
      /^product,list_price,offer,offer_price,same,same_answer/,
    );
    succeed("export same.gguf --to types --out same.ts");
    expect(readFileSync(path("same.ts"), "utf8")).toMatch(/offer_price\??: number/);
    expect(refuse("export same.gguf --to c --out same.h")).toMatch(/compares product, offer.*--compare none/);
  });

  test("says what agreed and what differed", () => {
    const state = JSON.stringify({ ...OURS, offer: "QQ915 hose", offer_price: 42 });
    const { stdout } = succeed(["ask", "same.gguf", state, "--explain"]);
    expect(stdout).toMatch(/product ~ offer [+−][\d.]+ \(agreed: .*QQ-915.*; differed: .*Zephyr/);
  });

  test("goes on comparing the same columns when it is trained further", async () => {
    const rows = PRODUCTS.slice(0, 100).map((row) => ({ ...row, product: `new ${row.product}` }));
    const further = await trainRows(rows, { label: "same", from: engine, threads: 1 });
    expect(further.engine.info().training.from).toBeDefined();
    expect(further.engine.ask({ ...OURS, offer: "ZEPHYR QQ915 hose 20m", offer_price: 42 }).same.noul).toBeGreaterThan(
      0.5,
    );
  });
});

test("records of two nested things are compared too", async () => {
  const fits = noul("Does the item fit?");
  const stateOf = (isSame) => {
    const [wanted, title] = twins(() => phrase(2), isSame);
    return { query: `${word()} ${wanted}`, item: { title: `${title} ${phrase(3)}` } };
  };
  const records = range(120).map((row) => record("fits", fits, stateOf(row % 3 === 0), String(row % 3 === 0)));
  const { engine, summary } = await trainRecords(records, { threads: 1 });
  expect(summary.compared.map(comparisonName)).toEqual(["item.title ~ query"]);
  const isRight = (row) => engine.ask(stateOf(row % 2 === 0), { fits }).fits.noul > 0.5 === (row % 2 === 0);
  expect(mean(range(40).map((row) => Number(isRight(row))))).toBeGreaterThan(0.95);
});
