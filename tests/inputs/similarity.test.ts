import { expect, test } from "vitest";
import { comparedWords } from "../../src/inputs/comparisons.js";
import { Comparer, fitRarities } from "../../src/inputs/similarity.js";

const words = (text) => text.split(" ");
function likeness(comparer, text, candidate) {
  const profile = comparer.read(words(candidate));
  comparer.read(words(text));
  return comparer.compare(profile, {});
}

test("with no common words, the figures are those of plain sets", () => {
  const comparer = new Comparer(fitRarities([]), 3);
  // " ab", "ab " and " cd", "cd " against the first two, " ef", "ef ", " cd", "cde" and "de ".
  expect(likeness(comparer, "ab cd ab", "ab ef cde")).toEqual({
    words: expect.closeTo(1 / Math.sqrt(6), 6),
    grams: expect.closeTo(3 / Math.sqrt(28), 6),
    covers: expect.closeTo(1 / 3, 6),
    covered: expect.closeTo(1 / 2, 6),
  });
  expect(likeness(comparer, "gh", "ab")).toEqual({ words: 0, grams: 0, covers: 0, covered: 0 });
});

test("a common word counts for less, and one of fewer than three texts is not kept", () => {
  const rarities = fitRarities(["the cat", "the dog", "the cat", "a hen"].map(words));
  expect([...rarities.weights]).toEqual([expect.closeTo((Math.log(5 / 3) / Math.log(5)) ** 0.7, 6)]);
  const comparer = new Comparer(rarities, 3);
  expect(likeness(comparer, "the cat", "the dog").words).toBeLessThan(likeness(comparer, "the cat", "a cat").words / 3);
});

test("the end of a long text is compared too", () => {
  const comparer = new Comparer(fitRarities([]), 3);
  const long = comparedWords(`${"nothing of note ".repeat(5000)}narwhal`).join(" ");
  expect(likeness(comparer, long, "narwhal")).toMatchObject({ covers: 1, covered: 1 / 4 });
});
