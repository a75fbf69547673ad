import { describe, expect, test } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { judge, judgeHeldOut, lineSince, newTrial, record, stillWanted } from "../../src/learner/rules.js";
import { countDecision, describeQuestion, statusPage } from "../../src/learner/status.js";

const amount = (lines, corrections = 0) => ({ lines, corrections });

test.each([
  ["an empty folder", amount(0), amount(0), 1e12, amount(200, 10)],
  ["the first 200 lines", amount(200), amount(0), 0, undefined],
  ["ten corrections", amount(0, 10), amount(0), 0, undefined],
  ["one correction and no more", amount(0, 1), amount(0), 1e12, amount(180, 9)],
  ["under a quarter more", amount(4900), amount(4000), 1e12, amount(100, 5)],
  ["a long log", amount(104_000), amount(100_000), 0, amount(1000, 50)],
  ["a fresh correction", amount(4000, 1), amount(4000), 599_000, amount(980, 49)],
  ["a correction after ten minutes", amount(4000, 1), amount(4000), 600_000, undefined],
])("what is still wanted for a training: %s", (_, now, trained, sinceMs, wanted) => {
  expect(stillWanted(now, trained, sinceMs, true)).toEqual(wanted);
});

/** Each model is its coverage and its agreement. The one in use has its answers audited at `rate`. */
function tryOut(candidate, inUse = [0, 1], { seed = 1, rate = 0.5, ids = ["a"] } = {}) {
  const [random, trial] = [createRandom(seed), newTrial()];
  for (;;) {
    const [hardness, luck] = [random(), random()];
    const answersOf = ([coverage, ...agreements]) =>
      hardness < coverage ? ids.map((id, index) => ({ id, agreed: luck < (agreements[index] ?? agreements[0]) })) : [];
    const isLocal = hardness < inUse[0];
    if (isLocal && random() >= rate) continue;
    record(trial, isLocal ? 1 / rate : 1, answersOf(candidate), answersOf(inUse));
    const ruling = judge(trial, 0.95, trial.lines >= 1000);
    if (ruling) return { ...ruling, trial };
  }
}

const promotions = (candidate, inUse, options = {}) =>
  Array.from({ length: 100 }, (_, seed) => tryOut(candidate, inUse, { ...options, seed })).filter((own) => own.promoted)
    .length;

describe("of 100 trials", () => {
  test.each([
    ["a first model over the target", [0.4, 0.98], undefined, 97, 100],
    ["a first model under it", [0.8, 0.9], undefined, 0, 3],
    ["a guess", [0.9, 0.5], undefined, 0, 0],
    ["a model that hardly answers", [0.02, 1], undefined, 0, 0],
    ["a better model", [0.8, 0.98], [0.6, 0.98], 95, 100],
    ["a better model, just over the target", [0.5, 0.967], [0.25, 0.97], 90, 100],
    ["a model that answers more, and under the target", [0.95, 0.88], [0.6, 0.98], 0, 3],
    ["a model that answers less", [0.45, 0.99], [0.6, 0.98], 0, 3],
    ["a model that answers less than one that misses the target", [0.5, 0.99], [0.9, 0.8], 95, 100],
  ])("%s", (_, candidate, inUse, least, most) => {
    const promoted = promotions(candidate, inUse);
    expect(promoted).toBeGreaterThanOrEqual(least);
    expect(promoted).toBeLessThanOrEqual(most);
  });

  test("easy questions do not hide one that misses the target", () => {
    expect(promotions([0.8, 1, 1, 0.88], undefined, { ids: ["a", "b", "c"] })).toBeLessThanOrEqual(3);
  });
});

test("an audit stands for the requests that were not logged", () => {
  const trial = newTrial();
  for (let line = 0; line < 500; line++)
    record(
      trial,
      line < 100 ? 20 : 1,
      [{ id: "a", agreed: line >= 20 }],
      line < 100 ? [{ id: "a", agreed: true }] : [],
    );
  // 20 of 500 lines are wrong, but they stand for 400 of 2,400 requests.
  expect(judge(trial, 0.95, false)).toEqual({ promoted: false, reason: expect.stringMatching(/2,400.* 83\.3%/) });
});

test.each([
  [{ coverage: 0, accuracy: 0 }, false, false],
  [{ coverage: 0.5, accuracy: 0.99 }, false, undefined],
  [{ coverage: 0.5, accuracy: 0.96 }, true, true],
  [{ coverage: 0.5, accuracy: 0.94 }, true, false],
  [{ answers: 59, coverage: 0.9, accuracy: 1 }, true, false],
  [{ coverage: 0.3, accuracy: 0.99 }, true, false],
])("held-out figures of %o, with feedback alone %s, promote: %s", (own, isAlone, promoted) => {
  expect(judgeHeldOut({ answers: 60, ...own }, { coverage: 0.8, accuracy: 0.96 }, 0.95, isAlone)?.promoted).toBe(
    promoted,
  );
});

test("training reads a drifted question only since the change, and no line of the trial", () => {
  const line = (time, id, reason) =>
    JSON.stringify({ time, reason, state: { reason: "drifted" }, questions: { [id]: {} } });
  const read = (...parts) => lineSince(line(...parts), [{ id: "a", since: "2", until: "4" }], "6");
  expect(read("1", "a", "audit")).toBeUndefined();
  expect(read("1", "b", "abstained")).toBe(line("1", "b", "abstained"));
  expect(read("3", "a", "abstained")).toBe(line("3", "a", "shadow"));
  expect(read("5", "a", "audit")).toBe(line("5", "a", "audit"));
  expect(read("6", "b", "audit")).toBeUndefined();
});

test("the counts stay bounded, and an id stays text on the page", () => {
  const all = [];
  for (let hour = 0; hour < 20_000; hour++)
    countDecision(all, "<b>", hour % 4 ? "local" : "abstained", hour % 4 ? 0 : 10, hour * 3.6e6);
  for (let id = 0; id < 1000; id++) countDecision(all, `${id}`, "unlearned", 0, 0);
  expect([all.length, all[0].periods.length]).toEqual([256, 60]);
  const question = describeQuestion({ ...all[0], audits: 1000 }, false);
  expect(question).toMatchObject({ local: 15_000, forwarded: { abstained: 5000 }, tokens_saved: 140_000 });
  const page = statusPage({ target_accuracy: 0.95, waiting_for: "x", questions: [question], models: [] });
  expect(page).toContain("<h2>&lt;b&gt;</h2>");
});
