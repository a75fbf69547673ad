import { expect, test } from "vitest";
import { formatTable } from "../../src/cli/print/output.js";

test("a table lines up where a character takes two columns of a terminal, or none", () => {
  const rows = [
    ["請求書", "1"],
    ["👍🏽", "22"],
    ["e\u0301", "3"],
    ["plain", "4"],
  ];
  expect(formatTable(rows, 1)).toBe("請求書   1\n👍🏽      22\ne\u0301        3\nplain    4\n");
});
