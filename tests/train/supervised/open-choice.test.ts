// Choices whose options differ from request to request.
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, test } from "vitest";
import { createRandom, pick, shuffle } from "../../../src/base/random.js";
import { mean, range } from "../../../src/base/statistics.js";
import { exportModel } from "../../../src/export.js";
import { choice, Engine } from "../../../src/index.js";
import { createHandler } from "../../../src/server/handler.js";
import { evaluateRows, predictRows, trainLog, trainRows } from "../../../src/train.js";

const WORDING = "Which tool should handle this?";
const random = createRandom(1);
const word = () =>
  range(7)
    .map(() => pick(random, [..."bcdfghklmprstvaeiou"]))
    .join("");
/** A request has words of its tool's description, and others that only its rows can teach. */
const TOOLS = range(40).map(() => ({ key: word(), described: range(4).map(word), slang: range(3).map(word) }));
const [KNOWN, NEW] = [TOOLS.slice(0, 28), TOOLS.slice(28)];
const FILLER = range(30).map(word);
const describeTool = ({ key, described }) => [key, `handles ${described.join(" ")}`];
const say = (words) =>
  shuffle(random, [...range(2).map(() => pick(random, words)), ...range(3).map(() => pick(random, FILLER))]).join(" ");

/** The option that means "none of these" does not say so. */
function request(tool, pool, words = [...tool.described, ...tool.slang], isAbsent = random() < 0.15) {
  const rivals = shuffle(
    random,
    pool.filter((other) => other !== tool),
  );
  const offered = shuffle(random, [...rivals.slice(0, 5), isAbsent ? rivals[5] : tool]);
  const criteria = { ...Object.fromEntries(offered.map(describeTool)), human: "Hand over" };
  return { state: say(words), questions: { tool: choice(WORDING, criteria) }, right: isAbsent ? "human" : tool.key };
}

function line({ state, questions, right }) {
  const probabilities = Object.fromEntries(
    Object.keys(questions.tool.criteria).map((key) => [key, Number(key === right)]),
  );
  return JSON.stringify({ state, questions, answers: { tool: { type: "choice", choice: right, probabilities } } });
}

describe("a log whose options differ", () => {
  let [engine, summary, bytes] = [];
  const SECRET = { key: "private", described: ["onecustomersownproject"], slang: [] };
  beforeAll(async () => {
    const requests = [
      ...range(1200).map(() => request(pick(random, KNOWN), KNOWN)),
      request(SECRET, KNOWN, undefined, false),
    ];
    ({ engine, summary, bytes } = await trainLog(shuffle(random, requests).map(line), { threads: 1 }));
  });
  const outcomes = (requests) => {
    const answers = requests.map(({ state, questions, right }) => ({
      ...engine.ask(state, questions, { shortlist: true }).tool,
      right,
    }));
    const answered = answers.filter(({ abstain }) => !abstain);
    return {
      accuracy: mean(answers.map(({ choice, right }) => Number(choice === right))),
      coverage: answered.length / answers.length,
      right: mean(answered.map(({ choice, right }) => Number(choice === right))),
      listed: mean(answers.map(({ shortlist, right }) => Number(shortlist.includes(right)))),
    };
  };

  test("teaches one open choice, and says how it does on known and on new options", () => {
    expect(engine.info().questions).toMatchObject([{ id: "tool", open: true }]);
    const { known, new: fresh } = summary.questions.tool.options;
    expect(known.accuracy).toBeGreaterThan(0.95);
    // In 9 requests of 49, both words are slang, which no description has.
    expect(fresh.accuracy).toBeGreaterThan(0.75);
    expect(fresh.accuracy).toBeLessThan(0.92);
  });

  test("a known option is found by what its rows taught, until its description changes", () => {
    const requests = range(100)
      .map(() => pick(random, KNOWN))
      .map((tool) => request(tool, KNOWN, tool.slang, false));
    expect(outcomes(requests).accuracy).toBeGreaterThan(0.95);
    for (const { questions, right } of requests) questions.tool.criteria[right] = "does something else now";
    expect(outcomes(requests).accuracy).toBeLessThan(0.3);
  });

  test("the promise holds where every right option is new, and such an option does as well beside known ones", () => {
    const among = (pool) => outcomes(range(400).map(() => request(pick(random, NEW), pool)));
    const [beside, alone] = [among(TOOLS), among(NEW)];
    expect(beside.right).toBeGreaterThan(0.94);
    expect(beside.coverage).toBeGreaterThan(0.5);
    expect(beside.listed).toBeGreaterThan(0.93);
    expect(beside.accuracy).toBeGreaterThan(alone.accuracy - 0.04);
  });

  test("'none' is right by what else is offered, and without it the model abstains", () => {
    const requests = range(100).map(() => request(pick(random, KNOWN), KNOWN, undefined, true));
    expect(outcomes(requests).accuracy).toBeGreaterThan(0.9);
    for (const { questions } of requests) delete questions.tool.criteria.human;
    expect(outcomes(requests).coverage).toBeLessThan(0.05);
  });

  test("the file holds no text of an option that was hardly chosen, and answers alike once converted", async () => {
    const text = Buffer.from(bytes).toString("latin1");
    expect([text.includes(KNOWN[0].described[0]), text.includes(SECRET.described[0])]).toEqual([true, false]);
    const { state, questions } = request(NEW[0], TOOLS);
    expect((await Engine.load(engine.convert("f32"))).ask(state, questions)).toEqual(engine.ask(state, questions));
  });

  test("answers the same after more options than it keeps", () => {
    const { state, questions } = request(NEW[1], TOOLS);
    const before = engine.ask(state, questions);
    for (const batch of range(40))
      engine.ask(state, {
        tool: choice(WORDING, Object.fromEntries(range(250).map((index) => [`t${batch}x${index}`, null]))),
      });
    expect(engine.ask(state, questions)).toEqual(before);
  });

  test("is answered by the server, and its exported type takes any key", async () => {
    const { state, questions, right } = request(NEW[2], TOOLS, NEW[2].described, false);
    const sent = new Request("http://localhost/v1/systemone", {
      method: "POST",
      body: JSON.stringify({ state, questions }),
    });
    expect((await (await createHandler({ engines: [engine] })(sent)).json()).answers.tool.choice).toBe(right);
    expect(exportModel(engine, { to: "types" }).content).toContain("tool: skycmd.ChoiceQuestion;");
  });
});

describe("a table", () => {
  const rows = parse(readFileSync("examples/tool-calls.csv"), { columns: true });
  const questions = JSON.parse(readFileSync("examples/tools.json", "utf8"));
  const offering = (...keys) => ({
    tool: choice(WORDING, Object.fromEntries(keys.map((key) => [key, questions.tool.criteria[key] ?? null]))),
  });

  test("that is closed takes any subset of its options, and no other", async () => {
    const { engine, summary } = await trainRows(rows, { questions, threads: 1, targetAccuracy: 0.8 });
    // The question lists both "flights" and "lights".
    expect(summary.warnings).toEqual([]);
    const [all, some] = [questions, offering("music", "timer")].map(
      (asked) => engine.ask("set a timer for an hour", asked).tool,
    );
    const { music, timer } = all.probabilities;
    expect(some).toMatchObject({
      abstain: false,
      probabilities: { timer: expect.closeTo(timer / (music + timer), 9) },
    });
    expect(Object.keys(some.probabilities)).toEqual(["music", "timer"]);
    expect(engine.ask("set a timer for an hour", offering("music", "email")).tool.abstain_reason).toEqual({
      code: "not_offered",
    });
    const limited = engine.ask("set a timer for an hour", offering("music", "timer"), {
      legal: { tool: ["music"] },
    }).tool;
    expect(limited).toMatchObject({ probabilities: { music: 1, timer: 0 }, abstain_reason: { code: "not_offered" } });
    expect(() => engine.ask("hello", offering("music", "parcels"))).toThrow(/without the option "parcels".*`open`/);
    const predicted = [];
    for await (const row of predictRows(engine, [{ request: "play a song" }], { shortlist: true })) predicted.push(row);
    expect(predicted).toMatchObject([{ tool_shortlist: "music" }]);
  });

  test("that is open finds an option with no rows by its description", async () => {
    const [taught, held] = [false, true].map((is) => rows.filter(({ tool }) => (tool === "lights") === is));
    const { engine } = await trainRows(taught, { questions, open: true, threads: 1 });
    expect(mean(held.map(({ request }) => Number(engine.ask(request).tool.choice === "lights")))).toBeGreaterThan(0.7);
  });

  test("that is closed finds a listed option with no rows too, and still takes no other", async () => {
    const tickets = parse(readFileSync("examples/tickets.csv"), { columns: true });
    const asked = JSON.parse(readFileSync("examples/questions.json", "utf8"));
    const [taught, held] = [false, true].map((is) => tickets.filter(({ team }) => (team === "shipping") === is));
    const { engine, summary } = await trainRows(taught, { questions: asked, threads: 1 });
    const answers = held.map(({ message }) => engine.ask(message, asked).team);
    expect(answers.filter(({ choice, abstain }) => choice === "shipping" && !abstain).length).toBeGreaterThan(25);
    expect(answers.filter(({ choice, abstain }) => choice !== "shipping" && !abstain).length).toBeLessThan(3);
    const { labels } = (await evaluateRows(engine, held)).questions.team;
    expect(labels.find(({ label }) => label === "shipping").recall).toBeGreaterThan(0.75);
    expect(summary.warnings.join()).not.toMatch(/no row has/);
    expect(engine.info().questions[0].open).toBeUndefined();
    const wider = { team: { ...asked.team, criteria: { ...asked.team.criteria, legal: "contracts" } } };
    expect(() => engine.ask("hello", wider)).toThrow(/without the option "legal/);
  });

  test("with no text cannot find such an option, and says so", async () => {
    const sizes = range(40).map((grams) => ({ grams, box: grams < 20 ? "small" : "large" }));
    const box = choice("Which box?", { small: null, large: null, crate: null });
    const { summary } = await trainRows(sizes, { questions: { box }, threads: 1 });
    expect(summary.warnings).toContainEqual(expect.stringMatching(/no row has crate\./));
  });

  test("cannot be open without a choice, with a recall, or as an s1", async () => {
    const options = { questions, open: true, threads: 1 };
    await expect(trainRows(rows, { ...options, minRecall: { music: 0.9 } })).rejects.toThrow(
      /options of its choice differ/,
    );
    await expect(trainRows(rows, { ...options, arch: "s1-pico" })).rejects.toThrow(
      /s1 model cannot learn a choice whose options differ/,
    );
    const yesOrNo = rows.map(({ request, tool }) => ({ request, music: tool === "music" }));
    await expect(trainRows(yesOrNo, { label: "music", open: true })).rejects.toThrow(/is for a choice/);
  });
});
