import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import writeXlsx from "write-excel-file/node";
import { readDate } from "../../src/data/dates.js";
import { readNumber } from "../../src/data/numbers.js";
import { openData } from "../../src/data/open.js";
import { csvField } from "../../src/data/write-rows.js";
import { InputError } from "../../src/index.js";
import { file, readAs, toCsv } from "../support/tables.js";

const csvLine = (cells, separator) => `${cells.map((cell) => csvField(cell, { separator })).join(separator)}\n`;

const ROWS = [
  { day: "2024-03-15", note: 'charged twice, for "one" order', sum: 1234.5, team: "billing" },
  { day: "2024-03-04", note: "it broke\nand then it burned", sum: -3.25, team: "tech" },
  { day: "2024-11-21", note: "where is my money", sum: null, team: "billing" },
];
const EXPECTED = ROWS.map(({ team, sum, ...state }) => [{ ...state, sum: sum ?? undefined }, team]);
const CSV = toCsv(ROWS);
const TEAM = { label: "team" };
const read = async (name, content, options = {}) => (await readAs({ ...TEAM, ...options }, file(name, content))).rows;
const SEMICOLONS =
  'day;note;sum;team\n15.03.2024;"charged twice, for ""one"" order";1.234,5 €;billing\n04.03.2024;"it broke\nand then it burned";−3,25 €;tech\n21.11.2024;where is my money;-;billing\n';

describe("every format gives the same rows", () => {
  test.each([
    ["a.csv", CSV],
    ["a.json", JSON.stringify(ROWS, null, 2)],
    ["wrapped.json", JSON.stringify({ count: 3, data: ROWS })],
    ["a.jsonl", ROWS.map((row) => JSON.stringify(row)).join("\r\n\r\n")],
    ["python.json", ROWS.map((row) => JSON.stringify(row).replace("null", "NaN")).join("\n")],
    ["a.TSV", [Object.keys(ROWS[0]), ...ROWS.map(Object.values)].map((cells) => csvLine(cells, "\t")).join("")],
  ])("%s", async (name, content) => expect(await read(name, content)).toEqual(EXPECTED));

  test("a workbook, with the table on its second sheet under a title", async () => {
    const dated = ROWS.map((row) => Object.values({ ...row, day: { value: new Date(row.day), format: "dd/mm/yyyy" } }));
    const sheets = [
      { sheet: "Notes", data: [["About", "this file"]] },
      { sheet: "Data", data: [["Tickets"], [], Object.keys(ROWS[0]), ...dated] },
    ];
    const bytes = await writeXlsx(sheets).toBuffer();
    expect(await read("a.xlsx", bytes)).toEqual(EXPECTED);
    await expect(read("a.xlsx", bytes, { sheet: "Other" })).rejects.toThrow(/no sheet "Other".*Notes, Data/);
    await expect(read("a.xlsx", bytes.subarray(0, 900))).rejects.toThrow(/cannot be read as an xlsx/);
  });

  test("Parquet, in several row groups", async () => {
    const columnData = Object.keys(ROWS[0]).map((name) => ({
      name,
      data: ROWS.map((row) => (name === "day" ? new Date(row.day) : row[name])),
    }));
    const bytes = new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 2 }));
    expect(await read("a.parquet", bytes)).toEqual(EXPECTED);
    await expect(read("a.parquet", bytes.subarray(0, 100))).rejects.toThrow(/cannot be read as Parquet/);
  });

  test("several files, each with its own habits", async () => {
    const { rows } = await readAs(TEAM, file("a.csv", CSV), file("b.csv", SEMICOLONS.replace("note", "Note ")));
    expect(rows).toEqual([...EXPECTED, ...EXPECTED]);
  });
});

test.each([
  ["semicolons, decimal commas, units and points in dates", SEMICOLONS],
  ["a line for Excel", `sep=;\n${SEMICOLONS}`],
  ["a title and export details", `Tickets, by team\nExported,2024-12-01\n\n${CSV}`],
  ["mixed line ends and empty rows", CSV.replace("team\n", "team\r\n,,,\r\n").replace("tech\n", "tech\r \r")],
  [
    "spaces around values",
    CSV.replace(',"charged', ', "charged').replace('burned",', 'burned" , ').replace("tech", " tech "),
  ],
  ["an empty last column", CSV.replace(/(team|billing|tech)\n/g, "$1,\n")],
  ["labels in another case", CSV.replace(/billing\n$/, "BILLING.\n")],
  ["a total and a repeated header", `${CSV}day,note,sum,team\nTotal,,1231.25,\n`],
  ["a row of units", CSV.replace("team\n", "team\n,,(EUR),-\n")],
  ["dates with the month first", CSV.replace(/2024-(\d\d)-(\d\d)/g, "$1/$2/2024")],
  [
    "dates as serial numbers",
    CSV.replace("2024-03-15", "45366").replace("2024-03-04", "45355").replace("2024-11-21", "45617"),
  ],
  ["an accountant's numbers", CSV.replace("1234.5", '"$1,234.50"').replace("-3.25", "($3.25)").replace(",,", ",#N/A,")],
])("a file with %s reads as the clean one", async (_, content) =>
  expect(await read("a.csv", content)).toEqual(EXPECTED),
);

test("a line for Excel is not the header of a single column", async () => {
  const { table } = await openData(file("a.csv", "sep=,\nnote\nit broke\nit burned\n"), { wanted: [] });
  expect(table.columns).toEqual(["note"]);
});

test("a stray quote inside a line is text", async () => {
  expect(await read("a.csv", 'note,team\na 5" disk,x\n"Hi" she said,y')).toEqual([
    [{ note: 'a 5" disk' }, "x"],
    [{ note: '"Hi" she said' }, "y"],
  ]);
  expect(await read("a.tsv", 'note\tteam\n"so it goes\tx\nthe "end"\ty')).toEqual([
    [{ note: '"so it goes' }, "x"],
    [{ note: 'the "end"' }, "y"],
  ]);
});

describe("a file that could mean two things", () => {
  const dates = "day,team\n01/02/2024,a\n03/04/2024,b\n";
  const sums = "sum;team\n1.234;a\n5.678;b\n";

  test("stops and names the cell and the flag", async () => {
    await expect(read("a.csv", dates)).rejects.toThrow(
      /a.csv: line 2: "01\/02\/2024" in the column "day".*`dateOrder: "dmy"`/,
    );
    await expect(read("a.csv", sums)).rejects.toThrow(/line 2: "1.234" in the column "sum".*`decimal: "point"`/);
  });

  test("is settled by the flag, or by its other cells", async () => {
    expect((await read("a.csv", dates, { dateOrder: "mdy" }))[0][0]).toEqual({ day: "2024-01-02" });
    expect((await read("a.csv", `${dates}13/04/2024,b`))[0][0]).toEqual({ day: "2024-02-01" });
    expect((await read("a.csv", sums, { decimal: "comma" }))[0][0]).toEqual({ sum: 1234 });
    expect((await read("a.csv", "sum;rate;team\n1.234;0,5;a\n5.678;2;b\n"))[0][0]).toEqual({ sum: 1234, rate: 0.5 });
    expect((await read("a.csv", sums.replaceAll(";", ",")))[0][0]).toEqual({ sum: 1.234 });
  });
});

test.each([
  ["a quote that never closes", 'note,team\n"two\nlines",a\n"open,b\nmore,a\n', /a.csv: line 4: a quote opens here/],
  ["a quote that swallows a row", 'note,team\nfine,a\n"open,b\n"next, one",a\n', /line 3: a quote opens here/],
  [
    "a comma without quotes",
    "note,team\nfine,a\none, two,b\n",
    /line 3: it has 3 values, and the header has 2.*quotes/,
  ],
  ["a row past the limit", `note,team\nfine,a\n${"x".repeat(2 ** 20 + 9)},b\n`, /line 3: .*limit of 1048576/],
  ["no such column", "note,desk\nfine,a\n", /no column "team". Its columns are note, desk/],
  ["a single label", "note,team\none,a\ntwo,A\n", /holds only "a".*two labels/],
  ["no input", "id,team\n7,a\n7,b\n", /no column to learn from.*id \(it never changes\)/],
  ["no rows", "note,team\n", /has no rows/],
  ["nothing", "\n\n", /is empty/],
  [
    "a row of JSON that is no object",
    '{"note":"x","team":"a"}\n{"note":"y","team":"b"}\n3',
    /line 3: a row must be an object/,
  ],
])("%s is named", async (_, content, message) => {
  await expect(read("a.csv", content)).rejects.toThrow(message);
});

test("an empty file of JSON is not asked for a header", async () => {
  await expect(read("traffic.jsonl", "")).rejects.toThrow("traffic.jsonl is empty. Give a file with some rows.");
});

test("any cells that we write read back as they were", async () => {
  const cell = fc.string({ unit: fc.constantFrom(..."ab é\",;\n\t|'") }).map((text) => `x${text}x`);
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(cell, cell), { minLength: 1 }),
      fc.constantFrom(",", ";", "\t"),
      async (rows, separator) => {
        // With tabs inside its cells too, a quoted TSV file can look just like one with stray quotes.
        fc.pre(separator !== "\t" || !rows.flat().some((text) => text.includes("\t") && text.includes("\n")));
        const text = [["note", "team"], ...rows].map((cells) => csvLine(cells, separator)).join("");
        const found = [];
        for await (const batch of (await openData(file("a.csv", text), { wanted: ["team"] })).table.rows())
          found.push(...batch.map(({ cells }) => cells));
        expect(found).toEqual(rows);
      },
    ),
  );
});

test("any text is read or gets an input error", async () => {
  let accepted = 0;
  const text = fc.string({ unit: fc.constantFrom("team", "a", "1", "2/3/24", ...'",;\n\n\r\t{}[]:. '), maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom("a.csv", "a.json", "a.jsonl"),
      fc.constantFrom("", "x,team\n", `x,team\n${"1,a\n2,b\n".repeat(4)}`),
      text,
      (name, start, rest) =>
        read(name, start + rest).then(
          (rows) => {
            expect(rows.length).toBeGreaterThan(0);
            accepted++;
          },
          (error) => error instanceof InputError || Promise.reject(error),
        ),
    ),
    { numRuns: 600, seed: 1 },
  );
  expect(accepted).toBeGreaterThan(10);
});

test("a cell that a spreadsheet would run is written as text, and a negative number is not touched", () => {
  expect(csvLine(["=1+1", "@cmd", "+x", "-2+3", " =A1", "a;=B2", "-3.5", -4, "ok"], ",")).toBe(
    `'=1+1,'@cmd,'+x,'-2+3,' =A1,"a;=B2",-3.5,-4,ok\n`,
  );
  const harmless = ["-$3.20", "+44 20 7946 0958", "+1 (415) 555-0100", "-5%", "-2 kg", "-"];
  expect(csvLine(harmless, ";")).toBe(`${harmless.join(";")}\n`);
});

test.each([
  ["1e3", 1000, 1000],
  ["1,234", 1234, 1.234],
  ["0,125", undefined, 0.125],
  ["1 234,5", undefined, 1234.5],
  ["1'234.5", 1234.5, undefined],
  ["12-", -12, -12],
  ["１２", 12, 12],
  [".5", 0.5, undefined],
  ["45 %", 45, 45],
  ["1,00,000", 100000, undefined],
])("the number %s is %s with a point and %s with a comma", (text, point, comma) =>
  expect(readNumber(text)).toMatchObject({ point, comma }),
);

test.each(["T-1001", "8841 0027", "1.2.3", "2024-01-02", "10:30", "(3", "1e999"])("%s is no number", (text) =>
  expect(readNumber(text)).toBeUndefined(),
);

test.each([
  ["Mon, 5 Feb 2024 2:05 pm", "2024-02-05T14:05"],
  ["February 5th, 2024", "2024-02-05"],
  ["05-Feb-24", "2024-02-05"],
  ["2024/2/5", "2024-02-05"],
  ["2024-02-05T23:10:00.5+02:00", "2024-02-05T23:10+02:00"],
  ["2024-02-30", undefined],
  ["13/13/2024", undefined],
])("the date %s is %s", (text, iso) => expect(readDate(text)?.dmy).toBe(iso));
