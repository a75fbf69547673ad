import { describe, expect, test } from "vitest";
import { range } from "../../src/base/statistics.js";
import { binomialTail, checkBounds, compareWithBaseline } from "../../src/eval/gates.js";
import { summarizeScored } from "../../src/eval/metrics.js";
import { scored as scoredAs } from "../support/scored.js";

const noul = (id, column, tag?) => ({
  id,
  type: "noul",
  options: [{}, {}],
  labels: { column, values: ["false", "true"], tag },
});
const scored = (answer, label, abstain = false) =>
  scoredAs(answer ? [0.2, 0.8] : [0.8, 0.2], [1 - label, label], abstain);

describe("a bound", () => {
  const evaluation = summarizeScored(
    [noul("joy", "tags", "joy"), noul("fear", "tags", "fear")],
    [
      [scored(1, 1), scored(0, 1), scored(0, 0), scored(0, 0)],
      [scored(1, 1, true), scored(1, 0), scored(0, 0), scored(0, 0)],
    ],
    4,
  );
  const values = (name) =>
    checkBounds(evaluation, { min: { [name]: 0.6 } }).map(({ question, label, value, passed }) => [
      label ? `${question}.${label}` : question,
      value,
      passed,
    ]);

  test("on a label's figure names the label, or stands for each noul's true", () => {
    expect(values("recall")).toEqual([
      ["joy.true", 0.5, false],
      ["fear.true", 1, true],
    ]);
    expect(values("Joy.False.recall")).toEqual([["joy.false", 1, true]]);
    expect(values("fear.answered_precision")).toEqual([["fear.true", 0, false]]);
    expect(() => values("anger.recall")).toThrow(/questions are joy, fear.*labels of these rows are false, true/);
  });

  test("on a column of tags takes their totals", () => {
    expect(evaluation.tags).toEqual({
      tags: {
        tags: 2,
        rows: 3,
        precision: 2 / 3,
        recall: 2 / 3,
        f1: expect.closeTo(2 / 3, 9),
        macro_f1: expect.closeTo(2 / 3, 9),
        caught: 2 / 3,
        answered: 2,
        answered_precision: 0.5,
        answered_recall: 1 / 3,
        coverage: 7 / 8,
      },
    });
    expect(values("tags.answered_recall")).toEqual([["tags", 1 / 3, false]]);
  });

  test("takes the AUC, and a log loss over 1", () => {
    expect(values("joy.auc")).toEqual([["joy", 0.75, true]]);
    expect(checkBounds(evaluation, { max: { log_loss: 1.5 } })).toMatchObject([{ passed: true }, { passed: true }]);
  });
});

test("a baseline fails on lost coverage, but not on the few points that a seed moves", () => {
  const answering = (count) => ({
    runtime: { model: { definition: { questions: [noul("q", "q")] } } },
    scoredAnswers: [range(1000).map((row) => scored(1, 1, row >= count))],
    rowNumbers: [range(1000)],
  });
  const verdicts = (now, before) => compareWithBaseline(answering(now), answering(before)).map(({ passed }) => passed);
  expect(verdicts(0, 1000)).toEqual([true, false]);
  expect(verdicts(830, 900)).toEqual([true, false]);
  expect(verdicts(0, 40)).toEqual([true, false]);
  expect(verdicts(870, 900)).toEqual([true, true]);
  expect(verdicts(1000, 0)).toEqual([true, true]);
});

test("the sign test's tail is the binomial's", () => {
  expect([binomialTail(1, 10), binomialTail(0, 0), binomialTail(2500, 5001)]).toEqual(
    [11 / 1024, 1, 0.5].map((p) => expect.closeTo(p, 8)),
  );
});
