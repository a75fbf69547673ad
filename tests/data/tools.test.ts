// Files as other programs write them. tests/fixtures/tables/make.py writes the fixtures.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { range } from "../../src/base/statistics.js";
import { openData } from "../../src/data/open.js";
import { file, readAs, toCsv } from "../support/tables.js";

const bytesOf = (name) => readFileSync(new URL(`../fixtures/tables/${name}`, import.meta.url));
const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

async function objectsIn(name, content = bytesOf(name), wanted = []) {
  const { table } = await openData(file(name, content), { wanted });
  const rows = [];
  for await (const batch of table.rows()) rows.push(...batch);
  return rows.map(({ cells }) => Object.fromEntries(table.columns.map((column, index) => [column, cells[index]])));
}

const EXPECTED = [
  [{ note: "charged twice, für one order", sum: 1234.5 }, "billing"],
  [{ note: "it broke", sum: -3.25 }, "tech"],
  [{ note: "where is my money" }, "billing"],
];

test.each([
  ...["columns", "index", "records", "split", "table"].map((orient) => `pandas-${orient}.json`),
  ..."pandas.csv.gz pandas-utf16.txt pandas.parquet pandas.xlsx polars.parquet duckdb.parquet".split(" "),
])("%s gives its rows, by name, through a pipe and packed", async (name) => {
  const sources = [file(name, bytesOf(name)), file("standard input", bytesOf(name))];
  if (!name.endsWith(".gz")) sources.push(file(`${name}.gz`, gzipSync(bytesOf(name))));
  for (const source of sources) expect((await readAs({ label: "team" }, source)).rows).toEqual(EXPECTED);
});

test("pandas' bare values go by their positions, and UTF-16 may be big-endian", async () => {
  expect((await objectsIn("pandas-values.json"))[1]).toEqual({ 0: "it broke", 1: -3.25, 2: "tech" });
  expect((await readAs({ label: "team" }, file("a.txt", bytesOf("pandas-utf16.txt").swap16()))).rows).toEqual(EXPECTED);
});

test("Parquet's other types are read, and bytes are a gap", async () => {
  expect(await objectsIn("duckdb-types.parquet")).toEqual([
    {
      wait: "01:30:00",
      clock: "10:04:05",
      rate: 0.1,
      image: null,
      id: "1234567890123456789",
      counts: [1, 2],
      chat: [{ role: "user", turn: 1 }],
    },
  ]);
});

test.each(["zones.csv", "zones-pyarrow.parquet", "zones-fastparquet.parquet", "zones-polars.parquet"])(
  "%s gives times on their own clocks, and durations in seconds",
  async (name) => {
    const expected = {
      york: ["2024-01-08T16:35-05:00", "2024-07-08T00:00-04:00", "2024-11-03T09:15-05:00"],
      utc: ["2024-01-08T16:35+00:00", "2024-07-08T00:00+00:00", "2024-11-03T09:15+00:00"],
      bare: ["2024-01-08T16:35", "2024-07-08T00:00", "2024-11-03T09:15"],
      wait: [90.5, 100_000, 259_200],
      ...(!name.includes("polars") && {
        fixed: ["2024-01-08T16:35+05:30", "2024-07-08T00:00+05:30", "2024-11-03T09:15+05:30"],
      }),
      ...(/csv|pyarrow/.test(name) && { lead: [-5, 0, 7] }),
    };
    const { rows } = await readAs({ label: "team", inputs: Object.keys(expected) }, file(name, bytesOf(name)));
    for (const [column, values] of Object.entries(expected))
      expect(rows.map(([state]) => state[column])).toEqual(values);
  },
);

test("times inside Parquet's lists and structs keep their zones and units", async () =>
  expect(await objectsIn("zones-nested.parquet")).toEqual([
    { log: [{ at: "2024-01-08 16:35:00-05:00", took: "00:01:30.5" }] },
  ]));

test("a duration is the same in every spelling", async () => {
  const spellings = ["1 day, 3:00:00", "1 day 03:00:00", "27:00:00", "P1DT3H", "PT97200S", "2 days", "-PT1M0.5S"];
  const { rows } = await readAs(
    { label: "y" },
    file("a.csv", toCsv(spellings.map((wait, row) => ({ wait, y: row % 2 })))),
  );
  expect(rows.map(([{ wait }]) => wait)).toEqual([97_200, 97_200, 97_200, 97_200, 97_200, 172_800, -60.5]);
});

test.each(["openpyxl", "xlsxwriter"])(
  "a formula that %s saved with no value is named, unless it is a total",
  async (tool) => {
    const read = (options) => readAs({ label: "team", ...options }, file("a.xlsx", bytesOf(`formulas-${tool}.xlsx`)));
    await expect(read({ inputs: ["double"] })).rejects.toThrow("the cell B3 is a formula with no saved value");
    const { rows, inferred } = await read({ inputs: ["size"] });
    expect(rows.map(([{ size }]) => size)).toEqual([1, 2]);
    expect(inferred.notes.filter((note) => note.includes("formula"))).toEqual([expect.stringContaining("B3")]);
  },
);

test("a ClassLabel has its names, and -1 is no label", async () => {
  const read = (options) => readAs({ ...options, inputs: ["note"] }, file("a.parquet", bytesOf("classlabel.parquet")));
  expect((await read({ label: "label" })).rows.map(([, label]) => label)).toEqual(["tech", "billing", "billing"]);
  expect((await read({ multi: "tags" })).inferred.questions.map(({ id }) => id)).toEqual(["billing", "tech"]);
});

test("a workbook's times are exact, and a far cell is one more column", async () => {
  const rows = await objectsIn("times.xlsx");
  expect(rows.slice(0, 60).map(({ when, clock, zip }) => [when.getTime(), clock, zip])).toEqual(
    range(60).map((minute) => [
      Date.UTC(2024, 5, 27, 10, minute, 7),
      `10:${String(minute).padStart(2, "0")}:00`,
      "00501",
    ]),
  );
  expect(rows[60]["column 16384"]).toBe("stray");
});

test("repeated columns are one list", async () => {
  expect(await objectsIn("a.csv", "Labels,Summary,Labels\na,x,b\n,y,\n")).toEqual([
    { Labels: ["a", "b"], Summary: "x" },
    { Labels: [], Summary: "y" },
  ]);
});

test("a quote in a TSV file is text where the lines are whole, however late it comes", async () => {
  const late = `note\tteam\n${"plain text\tx\n".repeat(11_000)}"so it goes\tx\nmore\ty\na screen of 27"\ty\n`;
  expect((await objectsIn("a.tsv", late)).slice(11_000).map(({ note }) => note)).toEqual([
    '"so it goes',
    "more",
    'a screen of 27"',
  ]);
  expect(await objectsIn("a.tsv", 'team\tnote\nx\t"two\nlines"\ny\t"a\tb"\n')).toEqual([
    { team: "x", note: "two\nlines" },
    { team: "y", note: "a\tb" },
  ]);
});

test("only numeric lists of one length become columns", async () => {
  const rows = range(4).map((row) => ({ at: [row, row * row], seen: range(row + 1), team: `t${row % 2}` }));
  const { inferred } = await readAs({ label: "team" }, file("a.jsonl", jsonl(rows)));
  expect(inferred.inputs.map(({ name }) => name)).toEqual(["at.0", "at.1", "seen"]);
});

test("a value past the limit matters only in a column that is used", async () => {
  const rows = ["a", "b"].map((team) => ({ note: `for ${team}`, page: team.repeat(2 ** 20 + 1), team }));
  const read = (options) => readAs({ label: "team", ...options }, file("a.jsonl", jsonl(rows)));
  expect((await read({ ignore: ["page"] })).rows).toHaveLength(2);
  await expect(read({ inputs: ["page"] })).rejects.toThrow(/line 1: "page" has more than the limit/);
});

describe("a labelling tool's export gives the labels that people chose", () => {
  const result = (team) => ({ result: [{ from_name: "team", type: "choices", value: { choices: [team] } }] });
  const tools = {
    doccano: (text, team) => ({ text, team: team ? [team] : [], Comments: [] }),
    "Label Studio": (text, team) => ({
      data: { text },
      annotations: team ? [result(team), result(team), result("other")] : [{ ...result("other"), was_cancelled: true }],
    }),
    Prodigy: (text, team) => ({
      text,
      team: team ?? "other",
      answer: team ? "accept" : "reject",
      _input_hash: text.length,
    }),
    Argilla: (text, team) => ({
      fields: { text },
      suggestions: { team: { value: text } },
      responses: { team: team ? [{ value: team, user_id: "u" }] : [] },
    }),
    "Argilla on the Hub": (text, team) => ({
      text,
      "team.responses": [team ?? "other"],
      "team.responses.users": ["u"],
      "team.responses.status": [team ? "submitted" : "discarded"],
      "team.suggestion": text,
    }),
  };
  test.each(Object.entries(tools))("%s", async (_, write) => {
    const rows = [write("pay", "billing"), write("crash", "tech"), write("hm")];
    expect((await readAs({ label: "team" }, file("a.jsonl", jsonl(rows)))).rows).toEqual([
      [{ text: "pay" }, "billing"],
      [{ text: "crash" }, "tech"],
    ]);
  });
});

test.each([
  ["a JPEG", () => Buffer.from([0xff, 0xd8, 0xff, 0xe0, 0, 16]), /a.csv is a JPEG image/],
  ["UTF-16 with no mark", () => Buffer.from("note,team\n", "utf16le"), /UTF-16 with no byte-order mark/],
  ["a cut gzip file", () => bytesOf("pandas.csv.gz").subarray(0, 60), /damaged or cut short/],
  ["a gzip bomb", () => gzipSync(Buffer.alloc(70 * 2 ** 20, "a,b\n")), /over 200 times its size/],
  ["a row of commas", () => `note,team\na,b\n${",".repeat(2 ** 20 + 9)}\n`, /line 3: .*limit of 1048576/],
])("%s is refused for what it is", (_, content, message) =>
  expect(objectsIn("a.csv", content())).rejects.toThrow(message),
);

test.each([
  "note,label\nwin,spam\nhi,ham\nbuy,spam\n",
  "note,label\nhi,ham\nwin,spam\n",
  ",note,label\n0,win,spam\n1,hi,ham\n",
])("a value is not taken for a column's name in %j", (text) =>
  expect(readAs({ label: "spam" }, file("a.csv", text))).rejects.toThrow(/no column "spam"/),
);

const EXAMPLES = [
  { text: "hi", intent: "greet", entities: [{ at: 0 }] },
  { text: "bye", intent: "leave", entities: [] },
];

test.each([
  [{ data: { examples: EXAMPLES } }, []],
  [{ version: 2, a: { b: { tags: ["x"], rows: EXAMPLES } } }, ["intent"]],
  [{ authors: [{ name: "A" }], data: { synonyms: [{ value: "x" }], examples: EXAMPLES } }, ["intent"]],
  [{ meta: { authors: [{ name: "A" }] }, rows: EXAMPLES }, []],
])("the rows of %j are found", async (document, wanted) =>
  expect(await objectsIn("a.json", JSON.stringify(document), wanted)).toEqual(EXAMPLES),
);

test("a document with two lists of rows names them, and a row that holds a list is one row", async () => {
  const two = JSON.stringify({ data: { train: EXAMPLES, test: EXAMPLES } });
  await expect(objectsIn("a.json", two, ["intent"])).rejects.toThrow("several lists of rows: data.train, data.test");
  const one = JSON.stringify({ id: 1, order: { sum: 2, items: EXAMPLES } });
  expect(await objectsIn("a.json", one, ["order.sum"])).toHaveLength(1);
});
