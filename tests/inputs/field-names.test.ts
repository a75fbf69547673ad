// A field's name means the same by every way in.
import { beforeAll, describe, expect, test } from "vitest";
import { range } from "../../src/base/statistics.js";
import { openData } from "../../src/data/open.js";
import { inferInputs } from "../../src/datasets/infer-inputs.js";
import { recordDataset } from "../../src/datasets/records/dataset.js";
import { stateReader } from "../../src/datasets/table/states.js";
import { predictRows } from "../../src/eval/predict.js";
import { isNearMiss } from "../../src/inputs/field-names.js";
import { stateNames } from "../../src/inputs/inputs.js";
import { Featurizer } from "../../src/models/featurizer.js";
import { trainRows } from "../../src/train/train-rows.js";
import { file } from "../support/tables.js";

test.each([
  ["loan_amount", "loanAmount", true],
  ["DELINQ", "DELNIQ", true],
  ["DELINQ", "delinqq", true],
  ["DELINQ", "ELINQ", true],
  ["DELINQ", "DELINK", true],
  ["DELINQ", "delinquent", true],
  ["age", "applicant.age", true],
  ["pay_2", "pay_3", false],
  ["lat", "lon", false],
  ["vx", "vy", false],
  ["min_temp", "max_temp", false],
  ["loan", "loan_purpose", false],
  ["billing.city", "shipping.city", false],
])("%s and %s are a near miss: %s", (first, second, expected) =>
  expect([isNearMiss(first, second), isNearMiss(second, first)]).toEqual([expected, expected]),
);

describe("a state's names", () => {
  const stateOf = (row) => ({
    Customer: { "Full age": 20 + row },
    Sent: `2024-03-${10 + row}`,
    Items: range(1 + (row % 3)).map((item) => ({ Price: row + item })),
    Größe: [row, 1 - row],
  });
  const featurizer = new Featurizer(inferInputs([range(12).map(stateOf)]));
  const read = (state, reader = featurizer) => {
    reader.read(state);
    return { features: reader.features(), doubts: reader.doubts.map(({ detail }) => detail) };
  };

  test.each([
    { customer: { "FULL  AGE ": 24 } },
    { "customer.full age": 24 },
    { sent: "2024-03-14" },
    { ITEMS: [{ price: 4 }, { PRICE: 5 }] },
    { "gro\u0308ße": [4, -3] },
  ])("match whatever their case, spacing and accents: %j", (respelt) => {
    const key = Object.keys(respelt)[0].normalize().toLowerCase();
    const others = Object.entries(stateOf(4)).filter(([name]) => !key.startsWith(name.toLowerCase()));
    expect(others).toHaveLength(3);
    expect(read({ ...Object.fromEntries(others), ...respelt })).toEqual(read(stateOf(4)));
  });

  test("match in an empty list, and in pairs", () => {
    expect(read({ Sent: "2024-03-14", items: [] })).toEqual(read({ Sent: "2024-03-14", Items: [] }));
    const pairs = new Featurizer(inferInputs([range(9).map((row) => `alt ${row} speed ${2 * row}`)]));
    expect(read("ALT 3 Speed 4", pairs)).toEqual(read("alt 3 speed 4", pairs));
    expect(read("alt 3 sped 4", pairs).doubts).toEqual([expect.stringContaining('"sped"')]);
  });

  test("leave another spelling alone beside the model's own, and refuse two others", () => {
    expect(read({ ...stateOf(4), sent: "2024-03-19" })).toEqual(read(stateOf(4)));
    expect(() => read({ sent: "2024-03-14", SENT: "2024-03-19" })).toThrow('gives "Sent" twice');
  });

  test.each([
    [{ Customer: { fullAge: 24 } }, "Customer.fullAge"],
    [{ Sent: undefined, Snet: "2024-03-14" }, "Snet"],
    [{ Items: [{ Prise: 4 }] }, "Items.Prise"],
  ])("are doubted where they nearly name an absent input: %j", (change, name) =>
    expect(read({ ...stateOf(4), ...change }).doubts).toContain(`it is missing, and "${name}" may be meant for it`),
  );

  test("are one input in records, unless one state has both", () => {
    const states = [{ amount: 1, t: 1, T: 2 }, ...range(9).map((row) => ({ Amount: row, t: row, T: -row }))];
    const question = { src: "s", t: "noul", ins: "Is it?", opts: ["false", "true"], target: [1, 0], split: "train" };
    const located = states.map((state) => ({ location: "here", record: { ...question, state } }));
    expect(stateNames(recordDataset({ warnings: [] }, located).inputs)).toEqual(["amount", "t", "T"]);
  });
});

describe("a model whose gaps tell something", () => {
  let engine;
  beforeAll(async () => {
    const rows = range(240).map((row) => ({ DELINQ: row % 4 ? row % 3 : null, LOAN: row % 17, BAD: row % 4 === 0 }));
    ({ engine } = await trainRows(rows, { label: "BAD", inputs: ["DELINQ", "LOAN"] }));
  });

  test("abstains on a misspelt field, when asked and in a file, and answers a true gap", async () => {
    const reason = { code: "unreadable_value", input: "DELINQ", detail: expect.stringContaining('"DELINK"') };
    expect(engine.ask({ DELINK: 1, LOAN: 3 }).BAD.abstain_reason).toEqual(reason);
    const rows = [{ DELINK: 1 }, { delinq: 1 }, { DELINQ: null, DELINK: 1 }, {}].map((row) => ({ ...row, LOAN: 3 }));
    const predicted = [];
    for await (const row of predictRows(engine, rows)) predicted.push(row.BAD_abstain ? "abstains" : row.BAD_answer);
    const asked = rows
      .map((row) => engine.ask(row).BAD)
      .map(({ abstain, noul }) => (abstain ? "abstains" : noul > 0.5));
    expect(asked).toEqual(["abstains", false, true, true]);
    expect(predicted.map(String)).toEqual(asked.map(String));
  });
});

test.each([
  ["id,Body\n1,hi", "message", /give that name to the column that holds it\.$/],
  ["id,mesage\n1,hi", "message", /which may be "mesage"\.$/],
])("a table without the model's text is told to rename a column: %j", async (csv, name, message) => {
  const { table } = await openData(file("t.csv", csv), { wanted: [] });
  const inputs = inferInputs([[{ [name]: "the parcel has not come" }]], { formats: [{ name, kind: "text" }] });
  await expect(stateReader(table, { inputs, questions: [] }, {})).rejects.toThrow(message);
});
