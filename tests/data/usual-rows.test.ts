import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { UsualRows } from "../../src/data/csv-fields.js";
import { csvWriter } from "../../src/data/write-rows.js";

const text = fc.string({ unit: fc.constantFrom(...'ab5 ,;"\n\r=-(€'), maxLength: 5 });
const cell = fc.oneof(
  text.map((own) => `"${own.replaceAll('"', '""')}"`),
  text.map((own) => own.replace(/[,\r\n]/g, "").replace(/^[ "]+(?=.)|^"/, "x")),
);
const files = fc.array(fc.tuple(cell, cell, fc.constantFrom("\n", "\r\n")), { minLength: 1 });
const linesOf = (rows) => rows.map(([first, second, end]) => `${first},${second}${end}`).join("");

test("the shortcut reads what the parser reads, wherever the text is cut", () => {
  const options = { ltrim: true, relax_quotes: true, record_delimiter: ["\r\n", "\n"], info: true };
  const property = fc.property(files, (rows) => {
    const usual = new UsualRows(",", true);
    const read = linesOf(rows)
      .split(/(?<=\n)/)
      .flatMap((run) => usual.take(run));
    expect(read.map(({ cells }) => cells)).toEqual(parse(linesOf(rows), options).map(({ record }) => record));
    expect(read.map((row) => row.text).join("")).toBe(linesOf(rows));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a row that is copied whole is written as it would be cell by cell", () => {
  const writer = csvWriter({ columns: ["a", "b"], separator: ",", hasHeader: true }, ["c"], { separator: "," });
  const property = fc.property(files, text, (rows, added) => {
    for (const row of new UsualRows(",", true).take(linesOf(rows)))
      expect(writer.row(row, [added])).toBe(writer.row({ ...row, width: undefined }, [added]));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
