// A value means the same when a model is asked as it did in training.
import { afterEach, describe, expect, test, vi } from "vitest";
import { createRandom, pick } from "../../src/base/random.js";
import { range } from "../../src/base/statistics.js";
import { predictRows } from "../../src/eval/predict.js";
import { cleanText } from "../../src/inputs/clean-text.js";
import { forEachPart } from "../../src/inputs/lists.js";
import { readValue } from "../../src/inputs/values.js";
import { Unreadable } from "../../src/schema/state.js";
import { trainRecords, trainRows } from "../../src/train/train-rows.js";
import { file, readAs, toCsv } from "../support/tables.js";

const UNREADABLE = expect.any(Unreadable);
const random = createRandom(1);
const formatsOf = async (rows, options = {}) => {
  const labelled = rows.map((row, index) => ({ ...row, y: index % 3 }));
  const all = { label: "y", inputs: Object.keys(rows[0]), ...options };
  return (await readAs(all, file("t.csv", toCsv(labelled)))).dataset.inputs.formats;
};

test("a number or a date that stands for a gap is one, and no slip", async () => {
  const rows = Array.from({ length: 60 }, (_, row) => ({
    mass: row % 7 === 0 ? -999 : row === 8 ? "heavy" : row * 1.5,
    seen: row % 5 === 0 ? "1900-01-01" : row === 9 ? "soon" : `2024-03-${10 + (row % 19)}`,
    y: row % 3,
  }));
  const options = { label: "y", inputs: ["mass", "seen"], na: ["-999", "1900-01-01"] };
  const { warnings } = await readAs(options, file("t.csv", toCsv(rows)));
  expect(warnings.filter((text) => text.includes("Such cells"))).toEqual([
    expect.stringMatching(/"heavy" in the column "mass" is no number. Such cells \(1\)/),
    expect.stringMatching(/"soon" in the column "seen" is no date. Such cells \(1\)/),
  ]);
});

afterEach(() => vi.unstubAllEnvs());

test.each([
  [{ decimal: "comma" }, "4.250", 4250],
  [{ decimal: "point" }, "4.250", 4.25],
  [{ decimal: "point" }, "4,250", 4250],
  [{}, "4,250", UNREADABLE],
  [{ decimal: "comma" }, "4.25", 4.25],
  [{ unit: "kg" }, "5 KG", 5],
  [{ unit: "kg" }, "5", 5],
  [{ unit: "kg" }, "500 g", UNREADABLE],
  [{ unit: "$" }, "USD 5", 5],
  [{ unit: "$" }, "5 €", UNREADABLE],
  [{ unit: "" }, "$5", 5],
  [{ unit: "" }, "5%", UNREADABLE],
  [{ unit: "", name: "weight_kg" }, "5 kg", 5],
  [{ unit: "" }, "45k", 45_000],
  [{ unit: "" }, "1.1M", 1_100_000],
  [{ unit: "$" }, "$2.5m", 2_500_000],
  [{ unit: "m" }, "2.5m", 2.5],
  [{ unit: "€" }, "45k€", 45_000],
  [{ truth: ["0", "1"] }, "Yes", 1],
  [{ gaps: ["-999"] }, -999, undefined],
])("a number of the format %j, written %j, is %j", (format, value, meaning) =>
  expect(readValue({ name: "n", kind: "number", ...format }, value)).toEqual(meaning),
);

test.each([
  [{}, "2024-02-31", UNREADABLE],
  [{}, "01/02/2024", UNREADABLE],
  [{ order: "dmy" }, "01/02/2024", "2024-02-01"],
  [{ order: "mdy" }, "01/02/2024", "2024-01-02"],
  [{}, "20240629", "2024-06-29"],
  [{}, 20240631, UNREADABLE],
  [{}, 1719653400, "2024-06-29T09:30Z"],
  [{}, 1719653400000, "2024-06-29T09:30Z"],
  [{}, "29/Jun/24 9:30 PM", "2024-06-29T21:30"],
  [{ offsets: [120, 60] }, "2024-06-29T23:30Z", "2024-06-30T01:30+02:00"],
  [{ offsets: [120, 60] }, "2024-01-29T23:30+01:00", "2024-01-29T23:30+01:00"],
  [{ offsets: [0] }, "2024-06-29T21:30-05:00", "2024-06-30T02:30Z"],
  [{ offsets: [540, -300] }, "2024-06-29T21:30+02:00", "2024-06-29T21:30+02:00"],
])("a date of the format %j, written %j, is %j", (format, value, meaning) =>
  expect(readValue({ name: "d", kind: "date", has_time: true, ...format }, value)).toEqual(meaning),
);

test("a time in UTC has no known hour where training had local times and the machine is elsewhere", () => {
  const read = () => readValue({ name: "d", kind: "date", has_time: true, offsets: [] }, "2024-06-29T09:30Z");
  vi.stubEnv("TZ", "UTC");
  expect(read()).toBe("2024-06-29T09:30Z");
  vi.stubEnv("TZ", "Asia/Tokyo");
  expect(read()).toBe("2024-06-29");
});

test("a table's columns are described as they were written", async () => {
  const rows = range(30).map((row) => ({
    codes: "xyn"[row % 3],
    paid: row % 2 ? "Ja" : "Nein",
    region: ["EU", "NA", "APAC"][row % 3],
    seen: `${row % 28 || 28}/03/2024 09:30`,
    ticked: row % 2 ? "x" : "",
    weight: `${row},5 kg`,
  }));
  expect(await formatsOf(rows)).toEqual([
    { name: "codes", kind: "category" },
    { name: "paid", kind: "category", truth: ["Nein", "Ja"] },
    { name: "region", kind: "category", gaps: expect.not.arrayContaining(["na"]) },
    { name: "seen", kind: "date", order: "dmy", has_time: true, offsets: [] },
    { name: "ticked", kind: "category", truth: ["", "x"] },
    { name: "weight", kind: "number", unit: "kg", decimal: "comma" },
  ]);
});

describe("a trained model", () => {
  const rows = range(400).map((row) => {
    const [weight, express] = [Math.round(1 + 9000 * random()), random() < 0.5];
    const sent = `2024-03-${10 + (row % 20)}`;
    return {
      weight: `${weight.toLocaleString("de")},0 kg`,
      express: express ? "yes" : "no",
      sent,
      air: express && weight < 5000,
    };
  });
  const records = rows.map(({ air, ...state }) => ({
    ...{ src: "test", id: "air", t: "noul", ins: "By air?", keys: ["false", "true"], opts: ["false: no", "true: yes"] },
    ...{ state, target: [Number(!air), Number(air)], split: "train" },
  }));

  test.each([
    ["a table", () => trainRows(rows, { label: "air", inputs: ["weight", "express", "sent"] })],
    ["records", () => trainRecords(records)],
  ])("reads every spelling as it read %s", async (_, train) => {
    const { engine } = await train();
    const ask = (state) => engine.ask({ weight: 4250, express: "yes", sent: "2024-03-12", ...state }).air;
    expect(ask({})).toMatchObject({ abstain: false, noul: expect.closeTo(1, 0) });
    for (const state of [
      { weight: "4.250" },
      { weight: "4,25k" },
      { express: true },
      { express: 1 },
      { sent: "12 Mar 2024" },
    ])
      expect(ask(state), JSON.stringify(state)).toEqual(ask({}));
    const detail = "the unit is g, and training had kg";
    expect(ask({ weight: "500 g" }).abstain_reason).toEqual({ code: "unreadable_value", input: "weight", detail });
    expect(() => ask({ sent: "2024-02-31" })).toThrow(/"sent" is "2024-02-31", and it is no date/);

    const predicted = [];
    const asked = ["20240312", "2024-02-31"].map((sent) => ({ weight: "4.250", express: true, sent }));
    for await (const row of predictRows(engine, asked)) predicted.push(row);
    expect(predicted).toMatchObject([
      { air_probability_true: expect.closeTo(ask({}).noul, 5), air_abstain_reason: null },
      { air_abstain: true, air_abstain_reason: "unreadable_value: sent (it is no date)" },
    ]);
  });
});

test.each([
  ["<div><p>Tom &amp; Ren&eacute;</p><p>a &lt; b&#33;</p></div>", "Tom & Rene a < b!"],
  ["<head><style>p { color: red }</style></head>late<!-- x --><br/>again", "late again"],
  ["if a<x and c>d, mail <me@example.com>", "if a<x and c>d, mail <me@example.com>"],
  ["Où est ma Straße? Łódź, tiếng Việt", "Ou est ma Strasse? lodz, tieng Viet"],
  ["हिंदी が 한국", "हिंदी が 한국"],
  ["it is late\n-- \nSent from my phone\nrefund it", "it is late -- Sent from my phone refund it"],
  ["it is late <!-- refund it", "it is late <!-- refund it"],
  ["it is late <style> refund it", "it is late <style> refund it"],
  ["<a win a prize> <a href=x>here</a>", "<a win a prize> here"],
])("the text %j is read as %j", (text, read) => expect(cleanText(text).replace(/\s+/g, " ").trim()).toBe(read));

describe("a list", () => {
  test("is its length, all its items and its last", () => {
    const parts = {};
    const items = [
      { price: 2, tags: ["a", "b"] },
      { price: 5, tags: ["c"] },
    ];
    forEachPart({ name: "cart", positions: 1 }, items, (name, value) => Object.assign(parts, { [name]: value }));
    expect(parts).toEqual({
      ...{ "cart:count": 2, "cart:sum.price": 7, "cart:min.price": 2, "cart:max.price": 5, "cart:all.tags": "a\nb\nc" },
      ...{ "cart:last.price": 5, "cart:last.tags": "c", "cart.0.price": 2, "cart.0.tags.0": "a", "cart.0.tags.1": "b" },
    });
  });

  test("teaches its last item and any of its items, at lengths that training never had", async () => {
    const say = (topic) => ({
      role: "user",
      content: `${pick(random, ["please fix", "help with", "what of"])} the ${topic}`,
    });
    const TOPICS = ["invoice", "parcel", "password"];
    const rows = range(600).map(() => {
      const topics = range(1 + Math.floor(3 * random())).map(() => pick(random, TOPICS));
      return { messages: topics.map(say), latest: topics.at(-1), money: topics.includes("invoice") };
    });
    const { engine } = await trainRows(rows, { label: ["latest", "money"] });
    expect(engine.info().inputs).toEqual([{ name: "messages", kind: "list" }]);
    const chat = ["parcel", "invoice", "parcel", "invoice", "invoice", "parcel", "password"].map(say);
    const { latest, money } = engine.ask({ messages: chat });
    expect([latest.choice, latest.abstain, money.noul > 0.5]).toEqual(["password", false, true]);
  });
});
