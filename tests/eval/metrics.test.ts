import { describe, expect, test } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { range } from "../../src/base/statistics.js";
import { binomialTail } from "../../src/eval/gates.js";
import { mostConfidentFirst, scoreQuestion, summarizeScored } from "../../src/eval/metrics.js";
import { scoreAnswer } from "../../src/eval/scored-answer.js";
import { findThresholds, NEVER, rowsNeeded } from "../../src/train/calibrate/thresholds.js";
import { renderReport } from "../../src/train.js";

const question = (values, id = "q") => ({
  id,
  type: "score",
  options: values.map(() => ({})),
  labels: { column: id, values },
});

test("the figures match hand-worked values, and an unseen label is a miss", () => {
  const scores = scoreQuestion(question(["low", "high"]), [
    scoreAnswer([0.9, 0.1], [1, 0], false),
    scoreAnswer([0.9, 0.1], [0, 1], false),
    scoreAnswer([0.9, 0.1], [1, 0], false),
    scoreAnswer([0.3, 0.7], [0, 1], true),
    scoreAnswer([0.45, 0.55], "middle", true),
  ]);
  expect(scores).toMatchObject({
    accuracy: 0.6,
    majority_baseline: 0.4,
    coverage: 0.6,
    unseen_labels: 1,
    answered_accuracy: expect.closeTo(2 / 3, 9),
    // F1 is 0.8 for low, 0.5 for high and 0 for middle.
    macro_f1: expect.closeTo(1.3 / 3, 9),
    ece: expect.closeTo((3 * (0.9 - 2 / 3) + 0.3 + 0.55) / 5, 9),
    mean_error: expect.closeTo((0.1 + 0.9 + 0.1 + 0.3) / 4, 9),
    confusions: [
      { label: "high", answer: "low", rows: 1 },
      { label: "middle", answer: "high", rows: 1 },
    ],
    suspects: [{ label: "high", answer: "low", probability: 0.9 }, { label: "middle" }],
  });
});

describe("a threshold", () => {
  /** A model whose probabilities are true: it errs with 1 − p. */
  const sample = (random, count, rareShare = 0.5) =>
    range(count).map(() => {
      const p = 1 - 0.5 * random() ** 3;
      const answer = Number(random() < rareShare);
      const label = random() < p ? answer : 1 - answer;
      return scoreAnswer(answer ? [1 - p, p] : [p, 1 - p], label ? [0, 1] : [1, 0], false);
    });
  const trials = (goal, rareShare, holds) =>
    range(40).map((seed) => {
      const random = createRandom(seed);
      const thresholds = findThresholds(mostConfidentFirst(sample(random, 2000, rareShare)), 2, goal);
      return holds(
        sample(random, 20_000, rareShare).map((row) => ({ ...row, abstain: row.probability < thresholds[row.answer] })),
      );
    });

  test("for 98% accuracy holds on fresh rows in nearly every seed, and still answers many", () => {
    const results = trials({ accuracy: 0.98, recalls: new Map() }, 0.5, (rows) =>
      scoreQuestion(question(["a", "b"]), rows),
    );
    expect(results.filter(({ answered_accuracy }) => answered_accuracy < 0.98).length).toBeLessThanOrEqual(2);
    expect(results.filter(({ coverage }) => coverage > 0.3).length).toBeGreaterThanOrEqual(36);
  });

  test("for the recall of a rare option holds too", () => {
    const results = trials({ recalls: new Map([[1, 0.9]]) }, 0.03, (rows) => scoreQuestion(question(["a", "b"]), rows));
    expect(results.filter(({ labels }) => labels[1].caught < 0.9).length).toBeLessThanOrEqual(2);
    expect(Math.min(...results.map(({ coverage }) => coverage))).toBeGreaterThan(0.25);
  });

  test("keeps answers under 0.5 out, unless the teacher was as torn", () => {
    const thresholdFor = (target) =>
      findThresholds(
        range(99).map(() => scoreAnswer([0.4, 0.3, 0.3], target, false)),
        3,
        { accuracy: 0.95, recalls: new Map() },
      )[0];
    expect([thresholdFor([1, 0, 0]), thresholdFor([0.4, 0.3, 0.3]) < 0.4]).toEqual([0.5, true]);
  });

  test("needs 73 faultless rows for 95%", () => {
    const thresholdOf = (count) =>
      findThresholds(
        range(count).map(() => scoreAnswer([0.9, 0.1], [1, 0], false)),
        2,
        { accuracy: 0.95, recalls: new Map() },
      )[0];
    expect([rowsNeeded(0.95), thresholdOf(72), thresholdOf(73) < 0.9]).toEqual([73, NEVER, true]);
  });
});

test("the sign test's tail is the binomial's", () => {
  expect([binomialTail(1, 10), binomialTail(0, 0), binomialTail(2500, 5001)]).toEqual(
    [11 / 1024, 1, 0.5].map((p) => expect.closeTo(p, 8)),
  );
});

test("a report keeps users' text as text, and refers to nothing outside itself", () => {
  const hostile = `"><script src=//x>'`;
  const wrong = { ...scoreAnswer([0.9, 0.1], [0, 1], false), origin: () => ({ place: hostile, text: hostile }) };
  const page = renderReport(
    summarizeScored([question([hostile, "b"], hostile), question(["a", "b"])], [[wrong], [wrong]], 1),
    hostile,
  );
  expect(page).toContain("&quot;&gt;&lt;script src=//x&gt;&#39;");
  expect(page).not.toMatch(/<script|<link|<img|url\(|https?:|NaN|undefined/);
  expect(page.match(/<svg/g)).toHaveLength(4);
});
