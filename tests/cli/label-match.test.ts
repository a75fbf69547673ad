import { expect, test } from "vitest";
import { matchRows } from "../../src/labelling/match-rows.js";

const held = ([columns, ...rows]) => ({ table: { columns }, rows: rows.map((cells) => ({ cells })) });
const match = (original, copy) => matchRows(held(original), held(copy), ["team"], () => true).rows;

test("repeated rows are each found after their dates are written another way", () => {
  const original = [
    ["day", "text"],
    ["2026-01-13", "a"],
    ["2026-01-14", "b"],
    ["2026-01-14", "b"],
  ];
  expect(
    match(original, [
      ["Day", "words"],
      ["46036", "b"],
      ["46035", "a"],
      ["46036", "b"],
    ]),
  ).toEqual([1, 0, 2]);
});

test("a row that could be either of two is neither", () => {
  const original = [
    ["day", "text"],
    ["2026-01-13", "a b c d e f"],
    ["2026-01-14", "a b c d e f"],
  ];
  expect(
    match(original, [
      ["day", "text", "team"],
      ["46036", "a b c d e f", "tech"],
    ]),
  ).toEqual([undefined]);
});
