import { beforeAll, describe, expect, test } from "vitest";
import { createRandom, pick } from "../../../src/base/random.js";
import { argmax, range } from "../../../src/base/statistics.js";
import { choice, Engine, noul, score, UnknownQuestionError } from "../../../src/index.js";
import { evaluateRows, trainRows } from "../../../src/train.js";
import { DESK, deskMessages } from "../../support/desk.js";

const COOKING = ["simmer", "whisk", "roast", "chop", "season"].flatMap((verb) =>
  ["the onions in butter", "two eggs with sugar", "a leg of lamb slowly", "garlic and fresh basil"].flatMap((what) =>
    ["until golden", "for ten minutes", "and serve hot"].map((how) => `${verb} ${what} ${how}`),
  ),
);
const share = (items, holds) => items.filter(holds).length / items.length;

describe("the desk model", () => {
  let engine;
  let bytes;
  let summary;
  beforeAll(async () => {
    const options = {
      label: ["desk", "hurry", "upset"],
      type: { hurry: "score" },
      question: { upset: DESK.upset.instructions },
    };
    ({ engine, bytes, summary } = await trainRows(deskMessages(400), options));
  });

  test("answers three questions about a plain string, and no level is starved", async () => {
    expect(engine.ask("I need it within the hour, I want to book a room, I am furious")).toMatchObject({
      desk: { choice: "rooms", abstain: false },
      hurry: { score: expect.closeTo(2, 0) },
      upset: { noul: expect.closeTo(1, 1) },
    });
    const { questions } = await evaluateRows(engine, deskMessages(200, 2));
    expect(
      Math.min(
        ...Object.values(questions).flatMap(({ labels, coverage }) => [
          coverage,
          ...labels.map(({ recall }) => recall),
        ]),
      ),
    ).toBeGreaterThan(0.9);
    expect(summary).toMatchObject({ trained_rows: 400, measured_on: "cross-validation", warnings: [] });
  });

  test("knows a question with no wording by its id, and one with a wording only by that", () => {
    const text = "please renew my loan, no rush";
    const asked = { Desk: DESK.desk, hurry: DESK.hurry, angry: DESK.upset };
    expect(engine.ask(text, asked)).toMatchObject({
      Desk: { choice: "loans" },
      hurry: { legend: { 0: "can wait" } },
      angry: { type: "noul" },
    });
    expect(engine.ask(text, { hurry: score("?", ["2", "1", "0"]) }).hurry.score).toBeCloseTo(
      2 - engine.ask(text).hurry.score,
      9,
    );
    for (const questions of [
      { other: DESK.hurry },
      { upset: noul("Is the reader happy?") },
      { anything: DESK.desk },
      { desk: choice("?", { loans: null, printing: null }) },
    ]) {
      expect(() => engine.ask(text, questions)).toThrow(UnknownQuestionError);
    }
  });

  test.each(["qzv xxk wlorp", "8841 0027", "???", "", {}, "წიგნი მინდა", "ขอจองห้อง"])(
    "abstains on %j, with finite numbers",
    (text) => {
      const answers = Object.values(engine.ask(text));
      expect(answers).toMatchObject(Array(3).fill({ abstain: true }));
      for (const answer of answers) expect(answer.noul ?? answer.confidence).toSatisfy(Number.isFinite);
    },
  );

  test("abstains on another subject", () =>
    expect(share(COOKING, (text) => engine.ask(text).desk.abstain)).toBeGreaterThan(0.9));

  test("reads control tokens, curly quotes and a dotted İ as ordinary text", () => {
    expect(engine.ask("the screen shows [MASK] and [SEP] where my late fee should be").desk.choice).toBe("fines");
    expect(engine.ask("I’d like to borrow “the map”")).toEqual(engine.ask(`i'd like to borrow "the map"`));
    expect(engine.systemOne({ state: "İADE", questions: { desk: DESK.desk } }).usage.input_tokens).toBe(1);
  });

  test("takes other thresholds at load, by question or by option", async () => {
    const abstains = async (abstainBelow, text) =>
      Object.values((await Engine.load(bytes, { abstainBelow })).ask(text)).map(({ abstain }) => abstain);
    const text = "I want to book a room, right now please, thank you";
    expect(await abstains(1, text)).toEqual([true, true, true]);
    expect(await abstains({ hurry: 1, desk: { loans: 1 } }, text)).toEqual([false, true, false]);
    expect(await abstains({ desk: { rooms: 1 } }, text)).toEqual([true, false, false]);
    await expect(abstains({ dsk: 0.5 }, text)).rejects.toThrow(/no question "dsk"/);
  });

  test("names the words that drove each answer, and answers as before afterwards", () => {
    const text = "refund the penalty for my atlas, it is urgent, I am furious";
    const { desk, hurry, upset } = engine.explain(text);
    expect(["refund", "penalty"]).toContain(desk.explanation[0].word);
    expect([hurry.explanation[0].word, upset.explanation[0]]).toEqual([
      "urgent",
      { input: "text", word: "furious", effect: expect.any(Number) },
    ]);
    expect(desk).toMatchObject(engine.ask(text).desk);
  });

  test("goes on to a table with a new label", async () => {
    const rows = [...deskMessages(150, 3), ...COOKING.map((text) => ({ text, desk: "canteen" }))];
    const options = { label: "desk", inputs: ["text"], from: engine };
    await expect(trainRows(rows, options)).rejects.toThrow(/lack hurry, upset, .*`dropLabels`/);
    const next = await trainRows(rows, { ...options, dropLabels: true });
    expect(["chop the onions", "pay the fine"].map((text) => next.engine.ask(text).desk.choice)).toEqual([
      "canteen",
      "fines",
    ]);
    expect(next.summary.warnings).toEqual([expect.stringMatching(/drops hurry, upset/)]);
  });
});

const DESK_ONLY = { label: "desk", inputs: ["text"] };

test("out-of-scope rows are learned as the option unknown", async () => {
  const { engine } = await trainRows(deskMessages(200), {
    ...DESK_ONLY,
    outOfScope: COOKING.slice(0, 40).map((text) => ({ text })),
  });
  expect(engine.ask(COOKING.at(-1)).desk).toMatchObject({
    choice: "unknown",
    probabilities: { loans: expect.closeTo(0, 1) },
  });
});

test("one seed gives one file, whatever the order of the columns, and another seed another", async () => {
  const rows = deskMessages(80).map(({ text, desk, hurry }) => ({ text, hurry, desk }));
  const turned = rows.map(({ text, desk, hurry }) => ({ desk, hurry, text }));
  const [first, again, other] = await Promise.all(
    [
      [rows, 1],
      [turned, 1],
      [rows, 2],
    ].map(async ([table, seed]) => (await trainRows(table, { label: "desk", arch: "s2-pico", seed })).bytes),
  );
  expect(Buffer.compare(first, again)).toBe(0);
  expect(other.subarray(-500)).not.toEqual(first.subarray(-500));
});

test("negation is learned from pairs", async () => {
  const things = ["loan", "book", "atlas", "novel", "map", "comic", "checkpoint", "card", "hold", "order"];
  const rows = things.flatMap((thing) =>
    ["extend", "renew"].flatMap((verb) => [
      { text: `please ${verb} my ${thing}`, act: "renew" },
      { text: `please do not ${verb} my ${thing}`, act: "leave" },
    ]),
  );
  const { engine } = await trainRows(rows, { label: "act" });
  expect(
    ["please extend my dictionary", "please do not extend my dictionary"].map((text) => engine.ask(text).act.choice),
  ).toEqual(["renew", "leave"]);
});

test.each([
  ["Thai", ["ขอจองห้อง", "ขอยืมหนังสือ"], ["วันนี้", "พรุ่งนี้", "ครับ", "ค่ะ", "ด่วน", "หน่อย", "ตอนเช้า", "ได้ไหม"]],
  ["Chinese", ["订房间", "借书"], ["今天", "明天", "请问", "我想", "可以", "谢谢", "下午", "马上"]],
])("%s, with no spaces, is learned", async (_, topics, fillers) => {
  const rows = topics.flatMap((topic, label) =>
    fillers
      .slice(1)
      .flatMap((first) => fillers.slice(1).map((last) => ({ text: first + topic + last, label: `t${label}` }))),
  );
  const { engine } = await trainRows(rows, { label: "label" });
  expect(topics.map((topic) => engine.ask(fillers[0] + topic).label.choice)).toEqual(["t0", "t1"]);
});

test("built-in names are ordinary columns, labels and words", async () => {
  const names = ["__proto__", "constructor", "toString"];
  const rows = range(90).map((row) =>
    JSON.parse(`{"__proto__":"${names[row % 3]} said number ${row}","constructor":"${names[row % 3]}"}`),
  );
  const engine = await Engine.load((await trainRows(rows, { label: "constructor" })).bytes);
  expect(names.map((name) => engine.ask(`${name} said`).constructor.choice)).toEqual(names);
});

test("numbers, categories and dates are learned together, gaps and all", async () => {
  const random = createRandom(1);
  const draw = () => {
    const day = new Date(Date.UTC(2024, 0, 1 + Math.floor(300 * random())));
    const [sum, plan] = [Math.round(1000 * random()), pick(random, ["free", "paid"])];
    const route = day.getUTCDay() % 6 === 0 ? "queue" : sum > 500 === (plan === "paid") ? "agent" : "bot";
    return { day, sum, account: { plan }, age: random() < 0.3 ? null : Math.round(80 * random()), route };
  };
  const { engine } = await trainRows(range(700).map(draw), { label: "route" });
  expect((await evaluateRows(engine, range(300).map(draw))).questions.route.accuracy).toBeGreaterThan(0.93);
  const sunday = engine.explain({ day: "2024-06-02T10:00:00Z", sum: 900, account: { plan: "Paid" }, age: "NA" }).route;
  expect([sunday.choice, sunday.abstain, sunday.explanation[0].input]).toEqual(["queue", false, "day"]);
  expect(engine.ask({ sum: 900 }).route.abstain).toBe(true);
  expect(() => engine.ask({ day: "02/06/2024" })).toThrow(/Write a date as/);
  expect(() => engine.ask({ colour: 1 })).toThrow(/none of the model's inputs.*account.plan, sum, day/);
});

describe("trust", () => {
  const noisy = (count, seed, noise) => {
    const random = createRandom(seed, 1);
    return deskMessages(count, seed).map(({ text, desk }) => ({
      text,
      desk:
        random() < noise
          ? pick(
              random,
              ["loans", "fines", "rooms"].filter((other) => other !== desk),
            )
          : desk,
    }));
  };

  test("copies of mislabelled rows do not flatter the summary", async () => {
    const copies = noisy(300, 1, 0.25).flatMap((row) =>
      range(10).map((copy) => (copy % 2 ? { ...row, text: row.text.toUpperCase() } : row)),
    );
    const { engine, summary } = await trainRows(copies, DESK_ONLY);
    const [reported, fresh] = [summary, await evaluateRows(engine, noisy(3000, 2, 0.25))].map(
      ({ questions }) => questions.desk,
    );
    expect(Math.abs(reported.accuracy - fresh.accuracy)).toBeLessThan(0.06);
    expect(reported.rows).toBeLessThanOrEqual(300);
    expect(Math.abs(reported.ece - fresh.ece)).toBeLessThan(0.06);
    expect(fresh.coverage).toBe(0);
    expect(summary.warnings).toEqual([
      expect.stringMatching(/^desk: the model abstains on every row\. With a lower `targetAccuracy`.*% at 0\.[567]/),
    ]);
  });

  test("the rows that were mislabelled head the list of suspects", async () => {
    const rows = deskMessages(300).map((row, index) =>
      [17, 140, 260].includes(index + 1) ? { ...row, desk: row.desk === "rooms" ? "loans" : "rooms" } : row,
    );
    const { suspects } = (await trainRows(rows, DESK_ONLY)).summary.questions.desk;
    expect(
      suspects
        .slice(0, 3)
        .map(({ place }) => place)
        .sort(),
    ).toEqual(["the rows: row 140", "the rows: row 17", "the rows: row 260"]);
  });

  test("thirty easy rows do not make a certain model, and it says that they are too few", async () => {
    const { engine, summary } = await trainRows(deskMessages(30), DESK_ONLY);
    const probabilities = Object.values(
      engine.ask("renew my loan and pay the late fee and book a room").desk.probabilities,
    );
    expect(probabilities[argmax(probabilities)]).toBeLessThan(0.95);
    expect(summary.targets.desk.assured).toBe(false);
    expect(summary.warnings).toEqual([expect.stringMatching(/27 different rows/)]);
  });

  test("a hundred clean rows train well with no option", async () => {
    const twoDesks = (count, seed) =>
      deskMessages(2 * count, seed)
        .filter(({ desk }) => desk !== "rooms")
        .slice(0, count)
        .map(({ text, desk }) => ({ text, desk }));
    const { engine } = await trainRows(twoDesks(100, 1), { label: "desk" });
    const { accuracy, coverage } = (await evaluateRows(engine, twoDesks(200, 2))).questions.desk;
    expect(accuracy).toBeGreaterThan(0.98);
    expect(coverage).toBeGreaterThan(0.8);
  });

  test("random labels stand beside the majority baseline, with a warning", async () => {
    const random = createRandom(1);
    const { summary } = await trainRows(
      deskMessages(500).map(({ text }) => ({ text, mark: random() < 0.8 ? "a" : "b" })),
      { label: "mark" },
    );
    expect(summary.questions.mark).toMatchObject({
      majority_baseline: expect.closeTo(0.8, 1),
      accuracy: expect.closeTo(0.8, 1),
      coverage: 0,
    });
    expect(summary.warnings[0]).toMatch(/no better than the majority baseline/);
  });

  test("a recall for a rare label holds on fresh rows", async () => {
    const draw = (count, seed) => {
      const random = createRandom(seed);
      return range(count).map(() => {
        const rudeness = random();
        return { rudeness, length: random(), verdict: random() < 0.45 * rudeness ** 9 ? "abuse" : "fine" };
      });
    };
    const caught = async (options) => {
      const { engine } = await trainRows(draw(2500, 1), { label: "verdict", arch: "s2-pico", ...options });
      const { labels, coverage } = (await evaluateRows(engine, draw(10_000, 2))).questions.verdict;
      return { abuse: labels[0].caught, coverage };
    };
    const assured = await caught({ minRecall: { abuse: 0.9 } });
    expect(assured.abuse).toBeGreaterThanOrEqual(0.9);
    expect(assured.coverage).toBeGreaterThan(0.5);
    await expect(trainRows(draw(99, 1), { label: "verdict", minRecall: { abuze: 0.9 } })).rejects.toThrow(
      /no label "abuze".*abuse, fine/,
    );
  });
});
