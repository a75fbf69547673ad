// A file with no header keeps its first row, and a file with an odd one keeps its names.
import { expect, test } from "vitest";
import writeXlsx from "write-excel-file/node";
import { range } from "../../src/base/statistics.js";
import { openData } from "../../src/data/open.js";
import { openTable } from "../../src/workbench/open-table.js";
import { file } from "../support/tables.js";

async function read(content, wanted = [], name = "a.csv") {
  const { table } = await openData(file(name, content), { wanted });
  let rows = 0;
  for await (const batch of table.rows()) rows += batch.length;
  return { first: table.columns[0], rows, notes: [...table.notes].join() };
}

const lines = (line) => `${range(12).map(line).join("\n")}\n`;
const MESSAGES = lines((row) => `message number ${row} has come,${row % 2 ? "spam" : "ham"}`);
const NUMBERS = lines((row) => `${(row * 7) % 5}.5,${row % 3},${9 - row}`);

test.each([
  ["texts and labels", MESSAGES, []],
  ["texts and labels, one of which is asked for", MESSAGES, ["ham"]],
  ["texts alone", lines((row) => `where is parcel number ${row}`), ["message"]],
  ["Japanese texts", lines((row) => `荷物がまだ届いていません${row}`), []],
  ["numbers", NUMBERS, []],
  ["dates and codes, with semicolons", lines((row) => `0${1 + (row % 9)}.03.2024;T-${row}`), []],
  ["categories", lines((row) => `${"xy"[row % 2]},${"abc"[row % 3]},${"pqrst"[row % 5]}`), []],
  ["a first row that ends in a gap", NUMBERS.replace(",9\n", ",\n"), []],
])("no header over %s", async (_, content, wanted) =>
  expect(await read(content, wanted)).toEqual({
    first: "column 1",
    rows: 12,
    notes: expect.stringContaining("no header"),
  }),
);

test("no header in a workbook", async () => {
  const bytes = await writeXlsx(range(12).map((row) => [row % 5, row % 2 ? "spam" : "ham"])).toBuffer();
  expect(await read(bytes, [], "a.xlsx")).toMatchObject({ first: "column 1", rows: 12 });
});

test.each([
  ["text,spam", MESSAGES, []],
  ["Message from customer,spam", MESSAGES, ["spam"]],
  ["What do you want to tell us?,verdict", MESSAGES, []],
  ["0,1,2", NUMBERS, []],
  ["2022,2023,2024", NUMBERS, []],
  ["size,10,5", NUMBERS, []],
])("%s is a header", async (header, content, wanted) =>
  expect(await read(`${header}\n${content}`, wanted)).toMatchObject({ first: header.split(",")[0], rows: 12 }),
);

test("a first row that could be either is reported, and a plain header is not", async () => {
  expect((await read(`ok,ham\n${MESSAGES}`)).notes).toContain("line 1 is taken for the header");
  expect((await read(`customer message,kind\n${MESSAGES}`)).notes).toBe("");
});

test("such a file is written again whole, under its new names", async () => {
  const table = await openTable(new File([MESSAGES], "a.csv"));
  expect(await table.toCsv()).toBe(`column 1,column 2\n${MESSAGES}`);
});
