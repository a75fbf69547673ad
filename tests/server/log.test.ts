import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { LogReader } from "../../src/data/log.js";
import { findQuestions } from "../../src/datasets/records/questions.js";
import { choice, noul } from "../../src/index.js";
import { trainLog } from "../../src/train.js";
import { ROOT, workshop } from "../support/cli.js";
import { DESK, deskMessages } from "../support/desk.js";
import { randomS1 } from "../support/s1.js";
import { logLine, SURE } from "../support/server.js";

const { write, json, refuse } = workshop();
const LINES = deskMessages(300).map(({ text }) => logLine(text, DESK));
const ONE = { desk: DESK.desk };
const QUICK = { threads: 1, arch: "s2-pico" };

async function read(text, options?) {
  const logs = new LogReader(options);
  const records = [];
  for await (const batch of logs.read("log", [text])) records.push(...batch.map(({ record }) => record));
  return { records, warnings: logs.omissions.warnings() };
}

test("a log of the first format still opens", async () => {
  const { records, warnings } = await read(readFileSync(join(ROOT, "tests/fixtures/log-1.jsonl"), "utf8"));
  expect(warnings).toEqual([]);
  expect(records).toMatchObject([
    { id: "team", opts: ["tech", "billing: payments"], state: "I was charged twice", target: [0.25, 0.75], weight: 1 },
    { id: "urgent", t: "noul", ins: "", target: [0.5, 0.5] },
    { id: "team", target: [0.75, 0.25], weight: 50 },
    { id: "urgent", target: [0.875, 0.125] },
  ]);
  await expect(read(logLine(SURE, ONE, { skycmd_log: 2 }))).rejects.toThrow(/line 1: .*format 2.*Update skycmd/);
});

test("a model learns every question, and the teacher's doubt with it", async () => {
  const { engine, summary } = await trainLog(LINES, { threads: 1 });
  expect(summary.trained_rows).toBe(300);
  const gaps = deskMessages(20, 2).flatMap((message) => {
    const { desk, hurry, upset } = engine.ask(message.text, DESK);
    const given = [
      desk.probabilities[message.desk],
      hurry.probabilities[message.hurry],
      message.upset ? upset.noul : 1 - upset.noul,
    ];
    return given.map((p) => Math.abs(p - 0.8));
  });
  // A model that took the teacher's answers for certain would be 0.2 off.
  expect(gaps.reduce((total, gap) => total + gap) / gaps.length).toBeLessThan(0.07);
  expect(Math.max(...gaps)).toBeLessThan(0.19);
});

test("an s1 model learns from a log too", async () => {
  // The smallest of starts, because s1 is slow to fit.
  const from = randomS1({ width: 16, heads: 1, encoderUnits: [16], headUnits: [16] }).bytes;
  const questions = { q: choice("", { a: null, b: null }) };
  const lines = Array.from({ length: 40 }, (_, n) => {
    const [state, a] = n % 2 === 0 ? [`up ${n}`, 0.9] : [`down ${n}`, 0.2];
    const answers = { q: { choice: a > 0.5 ? "a" : "b", probabilities: { a, b: 1 - a } } };
    return logLine(state, questions, { answers });
  });
  const { engine } = await trainLog(lines, { from, threads: 1 });
  expect(engine.info().family).toBe("s1");
  expect(["up 3", "down 8"].map((state) => engine.ask(state, questions).q.choice)).toEqual(["a", "b"]);
});

test("rounded answers are rescaled, and impossible ones are left out and named by line", async () => {
  const giving = ([loans, fines, rooms], choice = "loans") =>
    logLine(SURE, ONE, { answers: { desk: { choice, probabilities: { loans, fines, rooms } } } });
  const { records, warnings } = await read(
    [
      giving([0.33, 0.33, 0.33]),
      giving([0, 0, 0]),
      giving([1.2, -0.1, -0.1]),
      giving([0.9, 0.05, 0.05], "fines"),
      logLine(SURE, { upset: DESK.upset }, { answers: { upset: { noul: null } } }),
      logLine(SURE, ONE, { answers: {} }),
      logLine(SURE, ONE, { rate: 0 }),
    ].join("\n"),
  );
  expect(records.map(({ target }) => target)).toEqual([Array(3).fill(expect.closeTo(1 / 3, 8))]);
  expect(warnings).toEqual([
    expect.stringMatching(/^skipped 5 answers .*line 2: answers\.desk: .*sum to 0.* line 3, line 4, line 5, line 6\.$/),
    expect.stringMatching(/line 7: "rate" is 0/),
  ]);
});

test("a line that is torn anywhere costs only itself, even with no break after it", async () => {
  const line = logLine("prêt", ONE);
  for (let length = 1; length < line.length; length++) {
    for (const end of ["\n", ""]) {
      const { records, warnings } = await read(`${line}\n${line.slice(0, length)}${end}${line}`);
      expect([records.length, warnings]).toEqual([2, [expect.stringMatching(/torn or damaged\. log: line 2/)]]);
    }
  }
});

test("a question is its wording: a changed policy is kept apart, and a new id or order is not", async () => {
  const asked = [
    { a: choice("Go?", { up: null, down: null }) },
    { b: choice("Go?", { down: null, up: null }) },
    { a: choice("Go?", { up: "only if clear", down: null }) },
  ];
  const { records } = await read(asked.map((questions) => logLine("x", questions)).join("\n"));
  const { questions, labelOf } = findQuestions(records);
  expect(records.map((record) => questions[labelOf(record).question].id)).toEqual(["a", "a", "a.2"]);
});

test("names like __proto__ and keys like numbers come through training", async () => {
  const questions =
    '{"__proto__":{"type":"choice","instructions":null,"criteria":{"30":null,"7":null,"constructor":null}}}';
  const keys = { loans: "30", fines: "7", rooms: "constructor" };
  const lines = deskMessages(100).map(({ text, desk }) => {
    const probabilities = Object.fromEntries(Object.values(keys).map((key) => [key, +(key === keys[desk])]));
    const answer = JSON.stringify({ choice: keys[desk], probabilities });
    return `{"state":"${text}","questions":${questions},"answers":{"__proto__":${answer}}}`;
  });
  const { engine } = await trainLog(lines, QUICK);
  expect(engine.systemOne(`{"state":"${SURE}","questions":${questions}}`)).toContain(
    '{"__proto__":{"type":"choice","choice":"30","probabilities":{"30":',
  );
});

test("questions that are asked in passing do not crowd out the rest", async () => {
  const lines = deskMessages(300).map(({ text }, row) => logLine(text, { ...ONE, own: noul(`Is it reader ${row}?`) }));
  const { engine, summary } = await trainLog(lines, QUICK);
  expect(engine.info().questions.map(({ id }) => id)).toEqual(["desk"]);
  expect(summary.warnings[0]).toMatch(/^skipped 300 answers to rare questions/);
});

test("fields may be left out, though not for s1, which would be asked with them", async () => {
  const lines = deskMessages(100).map(({ text, hurry }) => logLine({ text, user: { tier: hurry } }, ONE));
  const { engine } = await trainLog(lines, { ...QUICK, ignore: ["user"] });
  expect(JSON.stringify(engine.info().inputs)).toMatch(/^(?!.*tier).*text/);
  await expect(trainLog(lines, { ignore: ["usr"] })).rejects.toThrow(/no state in the log has a field usr/);
  await expect(trainLog(lines, { ignore: ["user"], arch: "s1-pico" })).rejects.toThrow(/s1 model reads every field/);
});

describe("a log from behind a model that answered the easy requests", () => {
  // The teacher says whether x is over 0, but within 0.1 of it at random, so 95% is the best that a copy can do.
  function traffic(requests, auditRate) {
    const random = createRandom(5);
    return Array.from({ length: requests }, () => 2 * random() - 1).flatMap((x) => {
      const isHard = Math.abs(x) < 0.1;
      const answers = { over: { noul: Number(isHard ? random() < 0.5 : x > 0) } };
      const why = isHard ? { reason: "abstained" } : { reason: "audit", rate: auditRate };
      return isHard || random() < auditRate ? [logLine({ x }, { over: noul("Over?") }, { answers, ...why })] : [];
    });
  }

  test("is judged as the traffic would be, though most of its lines are hard", async () => {
    const { summary } = await trainLog(traffic(15_000, 0.1), QUICK);
    expect(summary.questions.over.accuracy).toBeCloseTo(0.95, 1.4);
    expect(summary.warnings.join()).not.toContain("fair sample");
  });

  test("says so where too few were audited", async () => {
    expect((await trainLog(traffic(1500, 0.1), QUICK)).summary.warnings.join()).toContain("are a fair sample");
  });
});

describe("the command", () => {
  test("trains on several logs, one torn inside a character, and scores a model on one", () => {
    const torn = Buffer.from(logLine("é", DESK));
    write(
      "old.log",
      Buffer.concat([Buffer.from(`${LINES.slice(0, 100).join("\r\n")}\r\n`), torn.subarray(0, torn.indexOf("é") + 1)]),
    );
    write("new.jsonl", LINES.slice(100, 200).join("\n"));
    expect(json("train old.log new.jsonl --threads 1 --out copy.gguf")).toMatchObject({
      trained_rows: 200,
      warnings: [expect.stringMatching(/torn or damaged\. old\.log: line 101/)],
    });
    write("later.jsonl", [...LINES.slice(200), logLine(SURE, { spam: noul("Spam?") })].join("\n"));
    const { questions, warnings } = json("eval copy.gguf later.jsonl");
    expect(questions.desk).toMatchObject({ rows: 100, accuracy: 1 });
    expect(warnings.join()).toMatch(/line 101: questions\.spam: the model never learned/);
  });

  test("refuses a log with nothing in it to learn", () => {
    write("torn.jsonl", LINES[0].slice(0, 50));
    expect(refuse("train torn.jsonl --out m.gguf")).toMatch(/no answer to learn from.*torn/);
    expect(refuse("eval s2-nano torn.jsonl")).toMatch(/nothing to score.*torn/);
    write("list.json", JSON.stringify([JSON.parse(LINES[0])], null, 2));
    expect(refuse("train list.json --out m.gguf")).toMatch(/list\.json is a log that was indented or made a list/);
  });
});
