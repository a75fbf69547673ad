import { expect, test } from "vitest";
import { scoreQuestion, summarizeScored } from "../../src/eval/metrics.js";
import { renderReport } from "../../src/train.js";
import { scored } from "../support/scored.js";

const question = (values, id = "q") => ({
  id,
  type: "score",
  options: values.map(() => ({})),
  labels: { column: id, values },
});

test("the figures match hand-worked values, and an unseen label is a miss", () => {
  const scores = scoreQuestion(question(["low", "high"]), [
    scored([0.9, 0.1], [1, 0], false),
    scored([0.9, 0.1], [0, 1], false),
    scored([0.9, 0.1], [1, 0], false),
    scored([0.3, 0.7], [0, 1], true),
    scored([0.45, 0.55], "middle", true),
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
    log_loss: expect.closeTo(-Math.log(0.9 * 0.1 * 0.9 * 0.7) / 4, 9),
    // Of the four pairs of a high row and a low one, two are ranked right and two tie.
    auc: 0.75,
    mean_error: expect.closeTo((0.1 + 0.9 + 0.1 + 0.3) / 4, 9),
    confusions: [
      { label: "high", answer: "low", rows: 1 },
      { label: "middle", answer: "high", rows: 1 },
    ],
    suspects: [{ label: "high", answer: "low", probability: 0.9 }, { label: "middle" }],
  });
});

test("an option that is right but always abstained on is never answered", () => {
  const { never_answered, labels } = scoreQuestion(question(["low", "high"]), [
    scored([0.9, 0.1], [1, 0], false),
    scored([0.3, 0.7], [0, 1], true),
  ]);
  expect(never_answered).toEqual(["high"]);
  expect(labels[1]).toMatchObject({ recall: 1, caught: 1, answered: 0, answered_precision: null, answered_recall: 0 });
});

test("a report keeps users' text as text, and refers to nothing outside itself", () => {
  const hostile = `"><script src=//x>'`;
  const wrong = { ...scored([0.9, 0.1], [0, 1], false), origin: () => ({ place: hostile, text: hostile }) };
  const page = renderReport(
    summarizeScored([question([hostile, "b"], hostile), question(["a", "b"])], [[wrong], [wrong]], 1),
    hostile,
  );
  expect(page).toContain("&quot;&gt;&lt;script src=//x&gt;&#39;");
  expect(page).not.toMatch(/<script|<link|<img|url\(|https?:|NaN|undefined/);
  expect(page.match(/<svg/g)).toHaveLength(4);
});
