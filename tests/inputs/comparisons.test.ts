import { expect, test } from "vitest";
import { InputReader } from "../../src/inputs/reader.js";
import { fitRarities } from "../../src/inputs/similarity.js";

function readerOf(kind, left = ["a"], right = ["b"]) {
  const formats = [...left, ...right].map((name) => ({ name, kind }));
  const comparisons = [{ kind, left, right }];
  let figures = {};
  const reader = new InputReader(
    { formats, dates: [], lists: [], comparisons, rarities: fitRarities([]) },
    [],
    (name, value) => {
      if (name.includes("~")) figures[name.split(":")[1]] = value;
    },
  );
  const read = (state) => {
    figures = {};
    reader.read(state);
    return figures;
  };
  return { read, describe: () => reader.comparisons.describe(comparisons[0]) };
}

test("a code agrees however it is punctuated, and the words are named as they were written", () => {
  const { read, describe } = readerOf("text");
  // The words are denon, dvd, 2930, 7, 0 and denon, dvd2930, 7, 8gb.
  expect(read({ a: "Denon DVD-2930, 7.0", b: "dénon dvd2930 (7) 8GB" })).toMatchObject({
    ...{ covers: 0.5, covered: 0.4, words: expect.closeTo(2 / Math.sqrt(20), 3) },
    ...{ codes: 2, left_codes: 0, right_codes: 1, longest_code: 7, left_words: 5, right_words: 4 },
  });
  read({ a: "Denon DVD-2930 player, 1.5 kg", b: "denon dvd 2930 black" });
  const { agreed, differed } = describe();
  expect(agreed.sort()).toEqual(["2930", "DVD-2930", "Denon", "dvd"]);
  expect(differed.sort()).toEqual(["1.5", "black", "kg", "player"]);
});

test("a state's figures do not depend on the states before it", () => {
  const texts = ["red kettle", "blue kettle 2 l", "a red toaster", undefined];
  const states = texts.flatMap((a) => texts.flatMap((b) => texts.map((c) => ({ a, b, c }))));
  const { read } = readerOf("text", ["a"], ["b", "c"]);
  for (const state of states) expect(read(state)).toEqual(readerOf("text", ["a"], ["b", "c"]).read(state));
});

test("lists overlap in any order, and a side with no words is a gap", () => {
  const { read } = readerOf("text");
  expect(read({ a: ["x1", "y2"], b: ["y2", "z3", "x1", "w4"] })).toMatchObject({ covered: 1, covers: 0.5, codes: 2 });
  for (const b of [null, "", "?!", [], undefined]) expect(read({ a: "kettle", b })).toEqual({});
});

test("numbers differ by their share, and dates by days", () => {
  const { read } = readerOf("number");
  expect(read({ a: 80, b: "100" })).toEqual({ equal: 0, distance: 0.2, difference: -20 });
  expect(read({ a: 0, b: 0 })).toEqual({ equal: 1, distance: 0, difference: 0 });
  expect(read({ a: 1.5e308, b: -1.5e308 })).toEqual({ equal: 0, distance: 2, difference: 1.5e308 });
  expect(read({ a: 3, b: "on request" })).toEqual({});
  expect(readerOf("date").read({ a: "2024-02-27", b: "1 March 2024" })).toEqual({
    equal: 0,
    distance: 3,
    difference: -3,
  });
});
