import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import writeXlsx from "write-excel-file/node";
import { openTable } from "../../src/train.js";
import { ROOT } from "../support/cli.js";

const csv = (text, options = {}) => openTable(new File([text], "rows.csv"), options);
const TICKETS = readFileSync(join(ROOT, "examples/tickets.csv"), "utf8");
const LINES = TICKETS.trim().split("\n");
const INBOX = LINES.map((line) => line.replace(/,[a-z]+$/, "")).join("\n");
const teamAt = (number) => LINES[number - 1].split(",").at(-1);

test("a workbook opens at its fullest sheet, and trains on the sheet that it showed", async () => {
  const days = Array.from({ length: 60 }, (_, day) => [day, day > 30 ? "late" : "fine"]);
  const sheets = [
    {
      sheet: "Cover",
      data: [
        ["days", "state"],
        [1, "draft"],
        [2, "final"],
      ],
    },
    { sheet: "Empty", data: [[]] },
    { sheet: "Loans", data: [["days", "state"], ...days] },
    {
      sheet: "Staff",
      data: [
        ["age", "grade"],
        [30, "a"],
        [31, "a"],
        [50, "b"],
        [51, "b"],
      ],
    },
  ];
  const file = new File([await writeXlsx(sheets).toBuffer()], "book.xlsx");
  const table = await openTable(file);
  expect(table).toMatchObject({ sheets: ["Cover", "Loans", "Staff"], sheet: "Loans", rowCount: 60 });
  expect((await table.train({ label: "state" })).summary.trained_rows).toBe(60);
  expect((await table.infer({ label: "grade" })).inputs).toEqual([{ name: "age", kind: "number" }]);
  expect(await openTable(file, { sheet: "Cover" })).toMatchObject({ sheet: "Cover", rowCount: 2 });
});

test("`header` overrules the guess about the first row, and rows are found by number", async () => {
  const words = "refund\nparcel\npassword\n";
  expect(await csv(words)).toMatchObject({ header: true, columns: ["refund"], rowCount: 2 });
  const bare = await csv(words, { header: false });
  expect(bare).toMatchObject({ header: false, rowCount: 3 });
  expect(await bare.rows([1, 9])).toEqual([{ number: 1, cells: [["column 1", "refund"]] }]);

  const numbers = [
    [7, 3],
    [2, 9],
    [5, 1],
  ];
  const book = new File([await writeXlsx(numbers).toBuffer()], "book.xlsx");
  expect(await openTable(book)).toMatchObject({ header: false, rowCount: 3 });
  expect(await openTable(book, { header: true })).toMatchObject({ columns: ["7", "3"], rowCount: 2 });
  expect((await csv('{"a":1}\n')).header).toBeUndefined();
});

test("it lists each column's values from the whole file, and says what training would make of the columns", async () => {
  const rows = Array.from(
    { length: 300 },
    (_, row) => `T-${row},${row < 299 ? "Nord" : "Süd"},${row % 50},${row % 50 > 24}`,
  );
  const table = await csv(["ticket_id,region,days,late", ...rows].join("\n"));
  expect([table.sheets, table.values[0].length, table.values[1]]).toEqual([[], 256, ["Nord", "Süd"]]);
  expect(await table.infer({ label: "late", ignore: ["region"] })).toMatchObject({
    inputs: [{ name: "days", kind: "number" }],
    left_out: [{ name: "region" }, { name: "ticket_id" }],
    questions: [{ id: "late", type: "noul" }],
  });
});

test("a log shows its states and answers, and rows that only look like records are a table", async () => {
  const line = {
    state: "hi",
    questions: { ok: { type: "noul", instructions: "Fine?" } },
    answers: { ok: { noul: 1 } },
  };
  const log = await openTable(new File([JSON.stringify(line)], "log.jsonl"));
  expect(log.requests).toMatchObject({ columns: ["text", "ok"], firstRows: [["hi", "true"]] });
  const rows = await openTable(new File(['{"src":"web","t":5,"state":"Ohio","target":"yes"}'], "rows.jsonl"));
  expect(rows).toMatchObject({ requests: undefined, columns: ["src", "t", "state", "target"] });
});

describe("labels from outside the file", () => {
  const labelled = (name, text, byRow) => openTable(new File([text], name), { labels: { column: "team", byRow } });

  test.each([
    ["a new column", "a.csv", "message\nhi\nyo\n", "message,team\nhi,tech\nyo,\n"],
    ["a column with gaps", "a.csv", "team;n\r\n;1,5\r\nbilling;2\r\n", "n;team\r\n1,5;tech\r\n2;billing\r\n"],
    ["a total", "a.csv", "x,n\nhi,1\nTotal,1\n", "x,n,team\nhi,1,tech\nTotal,1,\n"],
    ["a formula", "a.csv", "x,n\n=1+1,-2\n", "x,n,team\n'=1+1,-2,tech\n"],
    ["objects", "a.jsonl", '{"a":1}\n{"a":2,"b":"é"}\n', "\ufeffa,b,team\n1,,\n2,é,tech\n"],
  ])("are written back: %s", async (_, name, text, expected) => {
    expect(await (await labelled(name, text, { 2: "tech" })).toCsv()).toBe(expected);
  });

  test("train the model that a column in the file would, from CSV and from JSONL", async () => {
    const byRow = Object.fromEntries(LINES.slice(1).map((_, index) => [index + 2, teamAt(index + 2)]));
    const inFile = (await (await csv(TICKETS)).train({ label: "team" })).engine;
    const outside = (await (await labelled("a.csv", INBOX, byRow)).train({ label: "team" })).engine;
    expect(outside.ask("my parcel is late")).toEqual(inFile.ask("my parcel is late"));

    const objects = ['{"n":1}', '{"n":2,"team":"a"}', '{"n":8,"extra":1}', '{"n":9}', '{"n":5}'].join("\n");
    expect(
      await (await labelled("a.jsonl", objects, { 1: "a", 3: "b", 4: "b" })).infer({ label: "team" }),
    ).toMatchObject({
      questions: [{ values: ["a", "b"] }],
      skipped: [{ reason: "no label", rows: 1 }],
    });
  });

  test("that were picked for doubt are fitted and not measured on, and the written table says which they are", async () => {
    const byRow = Object.fromEntries(LINES.slice(1).map((_, index) => [index + 2, teamAt(index + 2)]));
    const picks = Object.fromEntries(LINES.slice(1, 101).map((_, index) => [index + 2, "unsure"]));
    const table = await csv(INBOX, { labels: { column: "team", byRow, picks } });
    const { summary } = await table.train({ label: "team" });
    expect([summary.trained_rows, summary.questions.team.rows]).toEqual([280, 180]);
    const marked = await csv("skycmd_pick,x\nunsure,hi\n,yo\n", {
      labels: { column: "team", byRow: { 3: "a" }, picks: { 3: "random" } },
    });
    expect(await marked.toCsv()).toBe("x,skycmd_pick,team\nhi,unsure,\nyo,random,a\n");
  });

  test("pick passes over labelled and skipped rows, and measures the coverage as predict does", async () => {
    const first = await (await labelled("a.csv", INBOX, {})).pick({ label: "team", count: 200 });
    const byRow = Object.fromEntries(first.rows.map(({ number }) => [number, teamAt(number)]));
    expect([Object.keys(byRow).length, first.coverage]).toEqual([200, undefined]);
    const table = await labelled("a.csv", INBOX, byRow);
    const { engine } = await table.train({ label: "team" });

    const [skipped, ...rest] = (await table.pick({ label: "team", count: 999 })).rows.map(({ number }) => number);
    expect(rest).toHaveLength(79);
    const { rows, coverage } = await table.pick({ label: "team", engine, count: 5, skip: [skipped] });
    expect(rows).toHaveLength(5);
    for (const { number, cells } of rows) {
      expect(rest).toContain(number);
      expect(LINES[number - 1]).toContain(cells[0][1]);
    }
    const written = (await table.toCsv({ engine })).trim().split("\n");
    expect(written[0]).toBe("message,team,team_answer,team_probability,team_abstain,team_abstain_reason");
    expect(coverage).toBeCloseTo(rest.filter((number) => written[number - 1].endsWith(",false,")).length / 79);
    expect(await table.pick({ label: "team", engine, skip: [skipped, ...rest] })).toEqual({ rows: [] });
  });
});
