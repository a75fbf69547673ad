// The rules see only held-out answers, so these are simulated, with a known chance of being right.
import { describe, expect, test } from "vitest";
import { createRandom } from "../../../src/base/random.js";
import { mean, range, sigmoid } from "../../../src/base/statistics.js";
import { NEVER } from "../../../src/models/policy.js";
import { evidenceWeight, marginAfterRefit, rowsNeeded } from "../../../src/train/calibrate/accuracy.js";
import { areSubjects } from "../../../src/train/calibrate/familiarity.js";
import { goalsFor } from "../../../src/train/calibrate/goals.js";
import { RiskCurve } from "../../../src/train/calibrate/risk-curve.js";
import { setThresholds, strangersAmong, ThresholdFinder } from "../../../src/train/calibrate/thresholds.js";
import { scored } from "../../support/scored.js";

function row(answer, probability, label, options = 2) {
  const probabilities = range(options).map((option) =>
    option === answer ? probability : (1 - probability) / (options - 1),
  );
  return scored(
    probabilities,
    range(options).map((option) => Number(option === label)),
    false,
  );
}

const find = (rows, { accuracy = 0.95, recalls = [], options = 2 } = {}) =>
  new ThresholdFinder(rows, options).find({ accuracy, recalls: new Map(recalls) });

function judge(rows, { abstain_below }) {
  const answered = rows.filter(({ answer, probability }) => probability >= abstain_below[answer]);
  const accuracyOf = (some) => mean(some.map(({ correct }) => Number(correct)));
  return {
    coverage: answered.length / rows.length,
    accuracy: accuracyOf(answered),
    precision: (option) => accuracyOf(answered.filter(({ answer }) => answer === option)),
    missed: (option) =>
      answered.filter(({ label, correct }) => label === option && !correct).length /
      rows.filter(({ label }) => label === option).length,
  };
}

/** A model that errs with 1 − p, or with `riskOf(p, answer)`. It answers 1 in `share` of the rows. */
function sample(seed, count, { share = 0.5, power = 3, riskOf = (p, _answer) => 1 - p } = {}) {
  const random = createRandom(seed);
  return range(count).map(() => {
    const p = 1 - 0.5 * random() ** power;
    const answer = Number(random() < share);
    return row(answer, p, random() < riskOf(p, answer) ? 1 - answer : answer);
  });
}

function trials(count, model, goal?, seeds = 40) {
  const fresh = sample(1000, 10_000, model);
  return range(seeds).map((seed) => judge(fresh, find(sample(seed, count, model), goal)));
}

test("the risk curve finds a known miscalibration", () => {
  const truth = (p) => sigmoid(0.5 - 0.6 * Math.log(p / (1 - p)));
  const curve = new RiskCurve(sample(1, 20_000, { power: 2, riskOf: truth }));
  for (const p of [0.6, 0.9, 0.99]) expect(Math.abs(curve.riskAt(p) - truth(p))).toBeLessThan(0.015);
  expect(curve.riskAt(curve.probabilityAt(0.1))).toBeCloseTo(0.1, 6);
  expect(curve.probabilityAt(1e-6)).toBeUndefined();
});

test("answers that repeat ten times each are worth about a tenth of independent ones", () => {
  const independent = sample(1, 2000);
  expect(evidenceWeight(independent)).toBe(1);
  expect(evidenceWeight(independent.flatMap((answer) => Array(10).fill(answer)))).toBeCloseTo(0.1, 1);
});

describe("a target accuracy", () => {
  test("of 98% holds on fresh rows in nearly every seed, and every seed answers many", () => {
    const results = trials(2000, {}, { accuracy: 0.98 });
    expect(results.filter(({ accuracy }) => accuracy < 0.98).length).toBeLessThanOrEqual(2);
    expect(Math.min(...results.map(({ coverage }) => coverage))).toBeGreaterThan(0.3);
  });

  test("is estimated from 60 rows, which cannot assure it, and holds", () => {
    const results = trials(60, { power: 6 });
    expect(results.filter(({ coverage, accuracy }) => coverage > 0 && accuracy < 0.94).length).toBeLessThanOrEqual(2);
    expect(mean(results.map(({ coverage }) => coverage))).toBeGreaterThan(0.5);
  });

  test("is not taken on trust from an overconfident model", () => {
    const results = trials(200, { power: 6, riskOf: (p) => 1.1 - p }, undefined, 200);
    expect(results.filter(({ coverage }) => coverage > 0).length).toBeLessThanOrEqual(10);
  });

  test("is assured by 73 faultless rows, estimated from 72, and out of reach of 5", () => {
    const pointOf = (count) => find(range(count).map((index) => row(index % 2, 0.99, index % 2)));
    expect(rowsNeeded(0.95)).toBe(73);
    expect([73, 72, 5].map(pointOf)).toMatchObject([
      { assured: true, coverage: 1 },
      { assured: false, coverage: 1 },
      { assured: false, coverage: 0, answered_accuracy: null, abstain_below: [NEVER, NEVER] },
    ]);
    expect(find([]).abstain_below).toEqual([NEVER, NEVER]);
  });

  test("keeps answers under 0.5 out, unless the teacher was as torn", () => {
    const coverageFor = (target) =>
      find(
        range(99).map(() => scored([0.4, 0.3, 0.3], target, false)),
        { options: 3 },
      ).coverage;
    expect([coverageFor([1, 0, 0]), coverageFor([0.4, 0.3, 0.3])]).toEqual([0, 1]);
  });

  test("of 0 answers everything", () => {
    expect(find(sample(1, 500, { share: 0.02 }), { accuracy: 0 }).abstain_below).toEqual([0, 0]);
  });
});

describe("a rare label", () => {
  // Its rows are 4% of all, and three in four of them get the common answer.
  const rare = { share: 0.01, power: 15 };

  test("has at most about a quarter of its rows given another answer", () => {
    const results = trials(3000, rare);
    expect(judge(sample(1, 10_000, rare), { abstain_below: [0, 0] }).missed(1)).toBeGreaterThan(0.7);
    expect(results.filter(({ missed }) => missed(1) > 0.27).length).toBeLessThanOrEqual(4);
    expect(Math.min(...results.map(({ coverage }) => coverage))).toBeGreaterThan(0.8);
  });

  test("follows an explicit recall instead, stricter or looser", () => {
    const strict = trials(3000, rare, { accuracy: 0, recalls: [[1, 0.9]] });
    expect(strict.filter(({ missed }) => missed(1) > 0.1).length).toBeLessThanOrEqual(2);
    const rows = sample(1, 3000, rare);
    expect(judge(rows, find(rows, { recalls: [[1, 0.2]] })).missed(1)).toBeGreaterThan(0.5);
  });

  test("is answered only where those answers are reliable too", () => {
    const model = { share: 0.05, power: 15, riskOf: (p, answer) => (answer && p < 0.999 ? 0.4 : 1 - p) };
    const fresh = sample(2, 40_000, model);
    expect(judge(fresh, { abstain_below: [0, 0] }).precision(1)).toBeLessThan(0.87);
    const results = range(8).map((seed) => judge(fresh, find(sample(10 + seed, 5000, model))));
    expect(mean(results.map(({ precision }) => precision(1)))).toBeGreaterThan(0.9);
    expect(Math.min(...results.map(({ coverage }) => coverage))).toBeGreaterThan(0.8);
  });

  test("is not guarded against near ties in a teacher's probabilities", () => {
    const coverageFor = (target) =>
      find(range(1000).map((index) => scored([0.9, 0.1], index < 20 ? target : [0.9, 0.1], false))).coverage;
    expect([coverageFor([0.45, 0.55]), coverageFor([0.1, 0.9])]).toEqual([1, 0]);
  });
});

describe("among 77 labels", () => {
  const random = createRandom(1);
  const sure = () => 0.9 + 0.1 * random();
  const clean = range(76 * 40).map((index) => row(index % 76, sure(), index % 76, 77));
  const withLast = (count, answerOf) => {
    const rows = [...clean, ...range(count).map((index) => row(answerOf(index), sure(), 76, 77))];
    return judge(rows, find(rows, { options: 77 }));
  };

  test("one that is taken for its twin costs only the twin's answers", () => {
    const { missed, coverage } = withLast(40, (index) => (index % 2 ? 76 : 0));
    expect(missed(76)).toBeLessThanOrEqual(0.25);
    expect(coverage).toBeGreaterThan(0.97);
  });

  test("one that could be anything does not wreck the others' coverage", () => {
    expect(withLast(60, (index) => index).coverage).toBeGreaterThan(0.9);
  });

  test("one with two rows moves no threshold", () => {
    expect(withLast(2, () => 0).coverage).toBe(1);
  });
});

describe("among many small labels", () => {
  /** A calibrated model of 300 labels with 8 rows each, whose mistakes go to the next label. */
  const draw = (seed) => {
    const random = createRandom(seed);
    const [sure] = sample(0, 1);
    return range(2400).map((index) => {
      const [label, p] = [index % 300, 1 - 0.7 * random() ** 1.5];
      const correct = random() < p;
      return { ...sure, label, correct, answer: correct ? label : (label + 1) % 300, probability: p, certainty: p };
    });
  };

  test("every seed answers about what one threshold at the target would", () => {
    // The mean risk of the surest share s is 0.7 × s^1.5 / 2.5, which is 0.05 at s = 0.32.
    const goal = { accuracy: 0.95, recalls: new Map(), margin: marginAfterRefit(Array(300).fill(8)) };
    const fresh = range(4).flatMap((seed) => draw(100 + seed));
    const results = range(10).map((seed) => judge(fresh, new ThresholdFinder(draw(seed), 300).find(goal)));
    expect(Math.min(...results.map(({ coverage }) => coverage))).toBeGreaterThan(0.32 / 2);
    expect(mean(results.map(({ coverage }) => coverage))).toBeGreaterThan(0.27);
    expect(mean(results.map(({ accuracy }) => accuracy))).toBeGreaterThan(0.945);
  });

  test("the margin shrinks, but not for a few small labels, a few rows or many large ones", () => {
    const margins = [Array(60).fill(10), [10, 10, 900], Array(10).fill(5), Array(80).fill(100)].map(marginAfterRefit);
    expect(margins).toEqual([0.2, 2, 2, 2].map((z) => ({ z, share: 0 })));
  });

  test("labels of one row add a margin for those that no row has", () => {
    expect(marginAfterRefit([...Array(25).fill(1), 175]).share).toBeCloseTo(0.25 * (0.125 - 0.025));
  });
});

describe("rows of labels that were left out", () => {
  const known = sample(1, 800, { power: 20 });
  const leftOut = (labels) =>
    sample(2, 500, { power: 0.5 }).map((own, index) => ({ ...own, label: `${index % labels}`, correct: false }));

  test("make up the share, with a margin for few labels, less the known rows whose label was untaught", () => {
    const count = (labels, rows = known) => strangersAmong(leftOut(labels), rows, 0.2).length;
    const untaught = known.map((own, index) => ({ ...own, isUntaught: index < 80 }));
    expect([count(3), count(20), count(500), count(3, untaught)]).toEqual([280, 240, 202, 140]);
  });

  test("raise the thresholds until the target holds with them", () => {
    const accuracyWith = (strangers) => {
      const point = new ThresholdFinder(known, 2, undefined, 1, strangers).find({ accuracy: 0.95, recalls: new Map() });
      return judge([...sample(3, 2000, { power: 20 }), ...leftOut(10)], point).accuracy;
    };
    expect(accuracyWith([])).toBeLessThan(0.85);
    expect(accuracyWith(strangersAmong(leftOut(10), known, 0.2))).toBeGreaterThan(0.95);
  });

  test("are by default no more than the mistakes that the target allows", () => {
    const team = { id: "team", type: "choice", source: "table", options: [] };
    const shareFor = (options) => goalsFor([team], options)[0].unknownShare;
    expect([0.9, 0.95, 0.985].map((targetAccuracy) => shareFor({ targetAccuracy }))).toEqual([0.05, 0.05, 0.015]);
    expect(shareFor({ targetAccuracy: 0.985, unknownShare: 0.05 })).toBe(0.05);
    const coverages = (isDefaultShare) => {
      const policy = { abstain_below: [0, 0] };
      setThresholds(policy, known, leftOut(10), {
        accuracy: 0.95,
        recalls: new Map(),
        unknownShare: 0.05,
        isDefaultShare,
      });
      return [0.95, 0.98].map(
        (target) => policy.target_curve.find((point) => point.target_accuracy === target).coverage,
      );
    };
    const [asked, usual] = [false, true].map(coverages);
    expect(usual[0]).toBe(asked[0]);
    expect(usual[1]).toBeGreaterThan(asked[1]);
  });

  test("are other subjects only if they bring new words", () => {
    const around = (centre) => [-0.1, 0, 0.1].map((step) => ({ unseen: centre + step }));
    expect([0.45, 0.32].map((centre) => areSubjects(around(0.3), around(centre)))).toEqual([true, false]);
  });
});
