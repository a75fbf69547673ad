import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { normalize } from "../../src/base/names.js";
import { createRandom } from "../../src/base/random.js";
import { meanInterval, rateInterval, summarizeTiming } from "../../src/base/statistics.js";
import { version } from "../../src/index.js";
import { ROOT } from "../support/cli.js";

// The values come from a separate implementation of splitmix64 and xoshiro128** on big integers.
test.each([
  [[0], [3737715805, 2584255861, 2876756834, 3286328325]],
  [
    [7, 1e12, 3],
    [3742150889, 4153813880, 32890483, 889257425],
  ],
])("the stream %j is pinned", ([seed, ...path], expected) => {
  const random = createRandom(seed, ...path);
  expect(expected.map(() => random() * 2 ** 32)).toEqual(expected);
});

test("intervals match hand-worked values", () => {
  // Wilson for no failure in 30: 30 / (30 + 1.96²).
  expect(rateInterval(30, 30)).toEqual([expect.closeTo(0.8865, 4), 1]);
  expect(rateInterval(50, 100)).toEqual([expect.closeTo(0.4038, 4), expect.closeTo(0.5962, 4)]);
  // Mean 2.5, deviation 1.291.
  expect(meanInterval([1, 2, 3, 4])).toEqual([expect.closeTo(1.235, 3), expect.closeTo(3.765, 3)]);
});

test("timing takes the sample at the nearest rank", () => {
  expect(summarizeTiming([30, 10, 100, 20])).toEqual({ n: 4, median_us: 30, p95_us: 100, mean_us: 40 });
  expect(summarizeTiming([])).toEqual({ n: 0, median_us: 0, p95_us: 0, mean_us: 0 });
});

test("the exported version is the package's", () => {
  expect(version).toBe(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version);
});

describe("normalize", () => {
  const FORMS = ["NFC", "NFKC"];
  const [ABOVE, BELOW] = ["\u0301", "\u0323"];

  test("is the built-in one on any text whose runs have up to 256 marks", () => {
    const marks = fc.string({
      unit: fc.constantFrom(ABOVE, BELOW, "\uff9e", "\u0f73", "\u{1d165}"),
      maxLength: 256,
      size: "max",
    });
    const letters = fc.constantFrom("e", "ｶ", "\u1100", "\u1161", "ﬁ", "𝐀", " ");
    fc.assert(
      fc.property(
        fc.array(fc.tuple(letters, fc.oneof(fc.constant(""), marks))),
        fc.constantFrom(...FORMS),
        (parts, form) => {
          const text = parts.flat().join("");
          expect(normalize(text, form)).toBe(text.normalize(form));
        },
      ),
    );
  });

  test("sorts a longer run 256 marks at a time", () => {
    const sorted = BELOW.repeat(128) + ABOVE.repeat(128);
    expect(normalize(`7${(ABOVE + BELOW).repeat(257)}e${ABOVE}`)).toBe(`7${sorted}${sorted}${BELOW}${ABOVE}é`);
  });

  test("is the only caller of the built-in one", () => {
    const files = readdirSync(join(ROOT, "src"), { recursive: true }).filter((path) => path.endsWith(".ts"));
    const callers = files.filter((path) => readFileSync(join(ROOT, "src", path), "utf8").includes(".normalize("));
    expect(callers).toEqual([join("base", "names.ts")]);
  });

  test("no other character can lengthen a run", () => {
    const hidden = [];
    for (let code = 0; code <= 0x10ffff; code++) {
      const character = String.fromCodePoint(code);
      if (/^\p{M}+$/u.test(character.normalize("NFKD")) && /\P{M}/u.test(character)) hidden.push(character);
    }
    expect(hidden).toEqual(["\uff9e", "\uff9f"]);
  });
});
