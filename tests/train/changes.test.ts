import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createRandom, pick } from "../../src/base/random.js";
import { range } from "../../src/base/statistics.js";
import { Renamer } from "../../src/datasets/rename.js";
import { choice, noul } from "../../src/index.js";
import { rareLabels } from "../../src/labelling/suspects.js";
import { compareAnswers } from "../../src/train/wordings.js";
import { evaluateRows, pickRows, trainLog, trainRows } from "../../src/train.js";
import { workshop } from "../support/cli.js";
import { DESK, deskMessages, record } from "../support/desk.js";

const QUICK = { arch: "s2-pico", threads: 1, unknownShare: 0 };
const ROWS = deskMessages(90).map(({ text, desk }) => ({ text, desk }));

/** Answers that go through the labels in turn. `labelOf` gives the truth of each. */
const answers = (count, labels, labelOf = (answer) => answer) =>
  range(count).map((row) => {
    const [answer, label] = [row % labels, labelOf(row % labels, row)];
    return { answer, label, correct: answer === label, probability: 0.95 };
  });

describe("two wordings", () => {
  const noisy = (answer, row) => (row % 53 === 0 ? answer + 1 : answer);
  const rare = (count) => answers(count, 1).concat(answers(2, 2));
  test.each([
    ["as right as each other", "agree", answers(2000, 40, noisy), answers(300, 40, noisy)],
    ["with one label of 40 moved", "differ", answers(2000, 40, noisy), answers(300, 40, (own) => own || 1)],
    ["with a tenth changed", "differ", answers(900, 3), answers(300, 3, (own, row) => own + Number(row % 10 === 0))],
    ["with too few rows", "unknown", answers(2000, 3), answers(20, 3)],
    ["that share only the commonest answer", "unknown", rare(2000), rare(300)],
    [
      "that nothing predicts",
      "unknown",
      answers(4000, 2, () => 0).concat(answers(4000, 2, () => 1)),
      answers(4000, 2, (_, row) => (row >> 1) % 2),
    ],
  ])("%s: %s", (_, verdict, own, other) => expect(compareAnswers(own, other)).toBe(verdict));

  test("of a log are joined only where their answers agree", async () => {
    const { criteria } = DESK.desk;
    const [reworded, changed] = [
      choice("Which desk gets this?", { ...criteria, rooms: "bookings" }),
      choice("Who is on duty?", criteria),
    ];
    const lines = (count, seed, desk, keyOf = (key) => key) =>
      deskMessages(count, seed).map(({ text, desk: key }) => {
        const probabilities = { loans: 0, fines: 0, rooms: 0, [keyOf(key)]: 1 };
        return JSON.stringify({
          state: text,
          questions: { desk },
          answers: { desk: { choice: keyOf(key), probabilities } },
        });
      });
    const log = [
      lines(150, 1, DESK.desk),
      lines(90, 2, reworded),
      lines(90, 3, changed, (key) => key.replace("fines", "loans")),
    ];
    const { engine, summary } = await trainLog(log.flat(), QUICK);
    expect(Object.keys(summary.questions)).toEqual(["desk", "desk.3"]);
    const ask = (desk) => engine.ask("how do I pay the fine on the atlas", { desk }).desk.choice;
    expect([DESK.desk, reworded, changed].map(ask)).toEqual(["fines", "fines", "loans"]);
  });
});

describe("renaming", () => {
  test("merges the probabilities of a record's options, under the description of the one that stays", () => {
    const located = [{ record: { ...record("desk", DESK.desk, "hello", "loans"), target: [0.5, 0.25, 0.25] } }];
    const [{ record: own }] = new Renamer({ rename: { Loans: "fines", rooms: "spaces" } }).records(located);
    expect(own).toMatchObject({
      keys: ["fines", "spaces"],
      opts: ["fines: fees and payments", "spaces"],
      target: [0.75, 0.25],
    });
  });

  test("goes on from a model of the old names, and still scores their files", async () => {
    const { engine: from } = await trainRows(ROWS, { ...QUICK, label: "desk" });
    const rows = deskMessages(90, 2).map(({ text, desk }) => ({ text, desk }));
    const options = { ...QUICK, label: "desk", from, rename: { loans: "fines", rooms: "spaces" } };
    const { engine } = await trainRows(rows, options);
    expect(Object.keys(engine.ask("is a study room free").desk.probabilities)).toEqual(["fines", "spaces"]);
    expect((await evaluateRows(engine, ROWS)).questions.desk.accuracy).toBeGreaterThan(0.95);
    await expect(trainRows(rows, { ...options, rename: { lons: "fines" } })).rejects.toThrow(/no label "?lons/);
  });
});

test("a label is too rare to judge unless its rows are many or are recognised", () => {
  const rows = (label, count, right) => range(count).map((row) => ({ label, correct: row < right }));
  expect(rareLabels([rows(0, 30, 5), rows(1, 5, 4), rows(2, 2, 2), rows(3, 10, 3)].flat())).toEqual([2, 3]);
});

test("pick offers a template once or twice, however many rows have it", async () => {
  const { engine } = await trainRows(ROWS, { ...QUICK, label: "desk" });
  const random = createRandom(1);
  const name = () =>
    range(6)
      .map(() => pick(random, [..."abcdefghijklmnop"]))
      .join("");
  const away = range(300).map((day) => ({ text: `Hello, ${name()} is out of the office and back on day ${day}` }));
  const others = deskMessages(200, 2).map(({ text }) => ({ text }));
  const picked = await pickRows(engine, [...away, ...others], { count: 10 });
  expect(picked).toHaveLength(10);
  expect(picked.filter(({ text }) => text.startsWith("Hello")).length).toBeLessThanOrEqual(2);
});

test("feedback corrects the tags that it names, and leaves the others", async () => {
  const words = ["torn", "wet", "late"];
  const rows = range(96).map((row) => {
    const tags = words.filter((_, bit) => (row >> bit) & 1);
    return { text: `the book is ${tags.join(" and ") || "fine"}`, tags: tags.join(";") };
  });
  const state = "the book is torn and wet";
  const corrections = [{ state, questions: { wet: noul("") }, answers: { wet: false } }];
  const { engine } = await trainRows(rows, { ...QUICK, multi: "tags", corrections });
  const tagsOf = (text) => words.filter((word) => engine.ask(text)[word].noul > 0.5);
  expect([state, "the book is wet"].map(tagsOf)).toEqual([["torn"], ["wet"]]);

  const stranger = [{ state, questions: { damp: noul("") }, answers: { damp: true } }];
  await expect(trainRows(rows, { ...QUICK, multi: "tags", corrections: stranger })).rejects.toThrow(/ids are .*wet/);
});

const shop = workshop();

test("pick finds a log's wrong label, though lines are torn", async () => {
  const lines = deskMessages(120).map(({ text, desk }, row) => {
    const answer = row === 7 ? (desk === "rooms" ? "fines" : "rooms") : desk;
    const probabilities = { loans: 0, fines: 0, rooms: 0, [answer]: 1 };
    return JSON.stringify({ row, state: text, questions: DESK, answers: { desk: { choice: answer, probabilities } } });
  });
  shop.write("log.jsonl", [...lines.slice(0, 3), lines[3].slice(0, 30), ...lines.slice(4), '{"row":1'].join("\n"));
  shop.write("desk.gguf", (await trainRows(ROWS, { ...QUICK, label: "desk" })).bytes);
  expect(shop.succeed("pick desk.gguf log.jsonl --suspects --out suspects.jsonl").stderr).toMatch(/torn or damaged/);
  expect(JSON.parse(readFileSync(shop.path("suspects.jsonl"), "utf8").split("\n")[0]).row).toBe(7);
});

test("labels that differ by a letter are taken for a typo, unless their question lists both", async () => {
  const rows = range(20).map((row) => ({ text: row % 2 ? "a lamp" : "a plane", tool: row % 2 ? "lights" : "flights" }));
  const questions = { tool: choice("Which tool?", { lights: null, flights: null }) };
  const warningsOf = async (options) => (await trainRows(rows, { ...QUICK, ...options })).summary.warnings.join();
  expect(await warningsOf({ label: "tool" })).toMatch(/differ by one letter/);
  expect(await warningsOf({ questions })).not.toMatch(/differ by one letter/);
});
