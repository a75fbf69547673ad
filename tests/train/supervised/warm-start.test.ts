// Going on from a model must not lose what it has learned.
import { expect, test } from "vitest";
import { checkLabelsKept } from "../../../src/train/warm-start.js";

const question = (id, values, type = "choice") => ({
  id,
  type,
  instructions: [],
  options: values.map((value) => ({ keys: [value], descriptions: [null] })),
  labels: { column: id, values },
  abstain_below: values.map((value) => (value === "rare" ? 2 : 0.5)),
});
const OLD = [question("team", ["billing", "rare", "tech"]), question("urgent", ["no", "yes"], "noul")];
const URGENT = question("Urgent", ["0", "1"], "noul");

/** Every option has rows, but for those that are `rowless`. */
const check =
  (learned, rowless = [], dropLabels = undefined) =>
  () => {
    const taught = (index) =>
      new Set(learned[index].labels.values.flatMap((value, option) => (rowless.includes(value) ? [] : option)));
    checkLabelsKept(OLD, learned, taught, dropLabels);
  };

test.each([
  ["a label", [question("team", ["billing", "rare"]), URGENT], [], "team.tech"],
  ["the rows of an option", OLD, ["billing"], "team.billing"],
  ["a question", [OLD[0]], [], "urgent"],
  ["a question's type", [question("team", ["1", "2", "3"], "score")], [], "team, urgent"],
])("losing %s takes a flag", (_, learned, rowless, lost) => {
  expect(check(learned, rowless)).toThrow(`the new rows lack ${lost}, which`);
  expect(check(learned, rowless, true)).not.toThrow();
});

test("other spellings, new labels and an option that was never answered lose nothing", () =>
  expect(check([question("Team", ["Billing", "new", "rare", "TECH"]), URGENT], ["rare"])).not.toThrow());

test("a model for another job is a start, unless it must not be lost", () => {
  const other = [question("mood", ["calm", "cross"])];
  expect(check(other)).not.toThrow();
  expect(check(other, [], false)).toThrow("lack team, urgent");
});
