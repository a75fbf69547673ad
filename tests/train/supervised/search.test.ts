import { expect, test } from "vitest";
import { range } from "../../../src/base/statistics.js";
import { wholePanels } from "../../../src/nn/linear.js";
import { VALIDATION_POINTS } from "../../../src/train/fit/recipes.js";
import { Race } from "../../../src/train/supervised/race.js";
import { search } from "../../../src/train/supervised/search.js";

const COLUMNS = wholePanels(2);

/** Each candidate is wrong on the rows that its `isWrong` names. It returns the winner, and each one's count of fits. */
async function race(count, candidates) {
  const labels = [{ question: 0, target: [1, 0], weight: 1 }];
  const dataset = { questions: [{ options: ["a", "b"] }], rows: range(count).map(() => ({ labels })) };
  const folds = range(4).map((fold) => ({ rows: [], heldOut: range(count).filter((row) => row % 4 === fold) }));
  const fitted = new Map(candidates.map(({ name }) => [name, new Set()]));
  const fitting = {
    expectWinner() {},
    crossValidate: async ({ name, isWrong }, some) =>
      some.map((fold) => {
        fitted.get(name).add(fold);
        const logits = new Float32Array(fold.heldOut.length * COLUMNS);
        for (const [slot, row] of fold.heldOut.entries()) logits[slot * COLUMNS] = isWrong(row) ? -2 : 2;
        return range(VALIDATION_POINTS).map(() => logits);
      }),
  };
  const winner = await search(
    candidates,
    folds,
    fitting,
    (some) => new Race(dataset, { folds: some, copyOf: range(count) }, 1),
  );
  return { winner: winner.name, fits: [...fitted.values()].map(({ size }) => size) };
}

const good = { name: "good", isWrong: (row) => row % 11 === 0 };
const bad = { name: "bad", isWrong: (row) => row % 3 === 0 };
const slightlyBetter = { name: "slightly better", isWrong: (row) => row % 11 === 1 && row > 1 };

test("a clear loser is fitted on one fold", async () => {
  expect(await race(400, [bad, good])).toEqual({ winner: "good", fits: [1, 4] });
});

test("near equals run to the end, unless one fold has rows enough to decide", async () => {
  expect(await race(400, [good, slightlyBetter])).toEqual({ winner: "slightly better", fits: [4, 4] });
  expect((await race(4000, [good, slightlyBetter])).fits).toEqual([1, 1]);
});

test("all columns win only by a clear lead", async () => {
  expect((await race(400, [good, { ...slightlyBetter, isFallback: true }])).winner).toBe("good");
  expect((await race(400, [bad, { ...good, isFallback: true }])).winner).toBe("good");
});
