import { describe, expect, test } from "vitest";
import { correctedOption } from "../../src/schema/feedback.js";
import { choice, noul, renderQuestion, score } from "../../src/schema/question.js";
import { withChosenRows } from "../../src/train/corrections.js";
import { trainLog, trainRows } from "../../src/train.js";
import { file, readAs, toCsv } from "../support/tables.js";

const team = choice("Which team?", { billing: "money", shipping: "parcels" });
const WORDS = { billing: ["invoice", "refund", "charge"], shipping: ["parcel", "courier", "delivery"] };
const ROWS = Object.entries(WORDS).flatMap(([label, words]) =>
  words.flatMap((word) =>
    ["my", "the", "about a", "late", "wrong"].map((lead) => ({ text: `${lead} ${word}`, label })),
  ),
);
const line = (state, answer, question = team) =>
  JSON.stringify({ state, questions: { team: question }, answers: { team: answer } });
const certain = (key, keys = Object.keys(WORDS)) => ({
  choice: key,
  probabilities: Object.fromEntries(keys.map((own) => [own, Number(own === key)])),
});
const LOG = ROWS.map(({ text, label }) => line(text, certain(label)));
const QUICK = { arch: "s2-pico", threads: 1, unknownShare: 0 };

describe("an answer in feedback", () => {
  const urgency = score("How urgent?", ["low", "medium", "high"]);
  test.each([
    [team, "shipping", 1],
    [team, " Shipping", 1],
    [team, { ...certain("billing"), choice: "shipping" }, 1],
    [urgency, 2, 2],
    [urgency, "medium", 1],
    [urgency, { score: 0.9, probabilities: { 0: 0.5, 1: 0.1, 2: 0.4 } }, 0],
    [noul("Spam?"), false, 0],
    [noul("Spam?"), { noul: 0.9 }, 1],
    [team, null, undefined],
  ])("%# names its option", (question, answer, option) =>
    expect(correctedOption(renderQuestion("q", question), { q: answer })).toBe(option),
  );

  test("that names no option is refused", () =>
    expect(() => correctedOption(renderQuestion("q", team), { q: "legal" })).toThrow(/billing, shipping/));
});

describe("rows that were chosen for being hard", () => {
  const marked = async (unsure) => {
    const rows = ROWS.map((row, index) => ({ ...row, skycmd_pick: index < unsure ? "unsure" : "random" }));
    return (await readAs({ label: "label" }, file("picks.csv", toCsv(rows)))).dataset;
  };

  test("are known by pick's mark, which is no input, and set no threshold", async () => {
    const { rows } = withChosenRows(await marked(20));
    expect(rows.map(({ fitOnly }) => Boolean(fitOnly))).toEqual(ROWS.map((_, index) => index < 20));
    expect(rows[0].state).toEqual({ text: "my invoice" });
  });

  test("set the thresholds where there is little else", async () =>
    expect(withChosenRows(await marked(29)).rows.some(({ fitOnly }) => fitOnly)).toBe(false));

  test("the last correction of a state gives its label to every row of that state, and to no other", async () => {
    const dataset = await marked(0);
    const [billing, shipping] = [dataset.rows[0].labels, dataset.rows.at(-1).labels];
    const corrected = (text, labels) => ({ state: { text }, labels, chosen: "corrected" });
    dataset.rows.push(corrected("my invoice", billing), corrected("My  invoice", shipping));
    const labels = withChosenRows(dataset).rows.map((row) => row.labels[0].target.indexOf(1));
    expect(labels).toEqual([1, ...ROWS.slice(1).map(({ label }) => Number(label === "shipping")), 1, 1]);
  });
});

describe("training", () => {
  const answerTo = ({ engine }, state, question = team) => engine.ask(state, { team: question }).team.choice;

  test("a correction outranks the upstream, however often that gave its answer", async () => {
    const log = [...LOG, ...Array(10).fill(line("lost voucher", certain("billing")))];
    const trained = await trainLog(log, { ...QUICK, corrections: [line("lost voucher", "shipping"), "{torn"] });
    expect(answerTo(trained, "lost voucher")).toBe("shipping");
    expect(trained.summary.warnings[0]).toMatch(/torn.*the corrections: line 2/);
  });

  test("a log, a table and a table of corrections make one question", async () => {
    const rows = ["box", "big box", "a box"].map((message) => ({ message, Team: "Shipping" }));
    const corrections = [{ message: "late refund", team: "shipping", team_guess: "billing and other long words" }];
    const trained = await trainLog(LOG, { ...QUICK, rows, corrections });
    expect(trained.summary.trained_rows).toBe(34);
    expect(["box", "late refund"].map((text) => answerTo(trained, text))).toEqual(["shipping", "shipping"]);
  });

  test("feedback alone is enough", async () => {
    const trained = await trainLog([], { ...QUICK, corrections: ROWS.map(({ text, label }) => line(text, label)) });
    expect(answerTo(trained, "a courier")).toBe("shipping");
    expect(trained.summary.model_labelled).toBeUndefined();
  });

  test("feedback corrects a table in that table's own spellings", async () => {
    const rows = ROWS.map(({ text, label }) => ({ text, team: label === "billing" ? "spam" : "ham" }));
    const corrections = [JSON.parse(line("my parcel", true, noul("Spam?")))];
    const { engine, summary } = await trainRows(rows, { ...QUICK, label: "team", trueValue: "spam", corrections });
    expect(summary.inferred.questions[0].values).toEqual(["ham", "spam"]);
    expect(engine.ask("my parcel", { team: noul("") }).team.noul).toBeGreaterThan(0.5);
  });

  test("a note beside a correction is no input", async () => {
    const corrections = [{ text: "my parcel", label: "billing", note: "it was about the fee" }];
    const { summary } = await trainRows(ROWS, { ...QUICK, label: "label", corrections });
    expect([...summary.inferred.inputs, ...summary.inferred.left_out]).toEqual([{ name: "text", kind: "text" }]);
  });
});
