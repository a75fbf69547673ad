import { beforeAll, describe, expect, test } from "vitest";
import { range, sum } from "../../src/base/statistics.js";
import { games } from "../../src/games.js";
import { choice, Engine, noul, score, UnknownQuestionError } from "../../src/index.node.js";
import { parseJson } from "../../src/schema/json.js";
import { trainRecords } from "../../src/train.js";
import { DESK, deskRecords, record } from "../support/desk.js";

const FLAPPY = "vy -12 dx -4 up 13 dn 3 nxt 4 alt 25";
const near = (probabilities) =>
  Object.fromEntries(Object.entries(probabilities).map(([key, p]) => [key, expect.closeTo(p, 6)]));

describe("the shipped model", () => {
  const { action, danger } = games.flappy.questions;
  let engine;
  beforeAll(async () => {
    engine = await Engine.load("s2-nano");
  });

  test("thrusts when it is low and falling", () => {
    expect(engine.ask(FLAPPY, { action, danger })).toMatchObject({
      action: { choice: "thrust", abstain: false },
      danger: { noul: expect.closeTo(0.95, 1) },
    });
  });

  test("answers French, synonyms and another order as it answers the canonical question", () => {
    const { thrust, glide } = engine.ask(FLAPPY, { action }).action.probabilities;
    const french = choice("Faut-il monter ou descendre pour passer entre les tuyaux ?", {
      planer: "laisser le drone redescendre",
      monter: null,
    });
    expect(engine.ask(FLAPPY, { french }).french).toMatchObject({
      choice: "monter",
      probabilities: near({ planer: glide, monter: thrust }),
    });
  });

  test.each([
    ["another wording", choice("Which way?", action.criteria), /never learned the choice "Which way\?".*action/],
    ["another type", noul(action.instructions), /never learned the noul/],
    [
      "a changed description",
      choice(action.instructions, { ...action.criteria, thrust: "never do this" }),
      /without the option "thrust: never do this"/,
    ],
    [
      "swapped descriptions",
      choice(action.instructions, { thrust: action.criteria.glide, glide: action.criteria.thrust }),
      /without the option/,
    ],
    ["one option twice", choice(action.instructions, { thrust: null, flap: null }), /another set of options/],
    [
      "reversed levels",
      score(games.rescue.questions.risk.instructions, games.rescue.questions.risk.criteria.toReversed()),
      /level 0: critical/,
    ],
  ])("refuses %s", (_, mine, message) => {
    expect(() => engine.ask(FLAPPY, { mine })).toThrow(UnknownQuestionError);
    expect(() => engine.ask(FLAPPY, { mine })).toThrow(message);
  });

  test("guesses only when told to, and then abstains", async () => {
    const guesser = await Engine.load("s2-nano", { guess: true });
    const mine = choice("Which input for the gap?", { sink: "let gravity work", lift: "fire the rotors" });
    expect(guesser.ask(FLAPPY, { mine }).mine).toMatchObject({ choice: "lift", abstain: true });
  });

  test("sees a question that was changed after it was cached", () => {
    const mine = structuredClone(action);
    engine.ask(FLAPPY, { mine });
    mine.criteria.glide = "a new policy";
    expect(() => engine.ask(FLAPPY, { mine })).toThrow(UnknownQuestionError);
  });

  test("reads pairs, objects and any spelling of a number alike", () => {
    const ask = (state) =>
      JSON.parse(engine.systemOne(`{"state":${state},"questions":${JSON.stringify({ action })}}`)).answers.action
        .probabilities;
    // Fields in another order are summed in another order, which can move the last bits.
    const expected = near(ask(JSON.stringify(FLAPPY)));
    expect(ask('{"alt":25,"vy":-12.0,"dx":-4e0,"up":"13","dn":3,"nxt":4,"other":"x"}')).toEqual(expected);
    expect(ask('" dx -4.0\\tvy -12 up +13\\n dn 3 nxt 4 alt 2.5e1 unheard_of 1"')).toEqual(expected);
  });

  test("answers all its questions when given none, and abstains on those of other games", () => {
    const abstains = Object.entries(engine.ask(FLAPPY)).map(([id, answer]) => [id, answer.abstain]);
    expect(Object.fromEntries(abstains)).toEqual({
      action: false,
      danger: false,
      move: true,
      risk: true,
      maneuver: true,
      abort: true,
    });
  });

  test.each([
    [{ speed: 3 }, /none of the model's inputs.*vy, dx/],
    ["hello there", /none of the model's inputs/],
    ["vy 3 dx", /"dx" has no value/],
    ["vy 3 vy 4", /"vy" twice/],
    [{ vy: Number.NaN }, /"vy" is NaN/],
    ["vy NaN dx 3", /"vy" is NaN/],
    ["vy 1e999", /"vy" is 1e999/],
    [null, /"state" must be provided/],
  ])("refuses the state %j", (state, message) => expect(() => engine.ask(state, { action })).toThrow(message));

  test("takes a missing field for a gap, and abstains on a huge number or a garbled one", () => {
    const ask = (state) => engine.ask(state, { action }).action;
    expect(ask({ vy: -9, dn: 3, up: null })).toEqual(ask({ vy: -9, dn: 3 }));
    const whole = { vy: -9, dx: 20, dn: 3, nxt: 4, alt: 25 };
    expect(ask({ ...whole, up: 1e308 })).toEqual({
      ...ask({ ...whole, up: 20 }),
      abstain: true,
      abstain_reason: { code: "out_of_range", input: "up" },
    });
    expect([13, "low"].map((up) => ask({ ...whole, up }).abstain)).toEqual([false, true]);
  });

  test("answers one question the same alone as among others", () => {
    expect(engine.ask(FLAPPY, { danger }).danger).toEqual(engine.ask(FLAPPY, { action, danger }).danger);
  });

  test("wraps answers in a response", () => {
    const response = engine.systemOne({ model: "any", state: FLAPPY, questions: { danger } });
    expect(response).toEqual({
      model: "s2-nano",
      answers: engine.ask(FLAPPY, { danger }),
      usage: { input_tokens: 6, output_tokens: 0 },
    });
  });
});

describe("a model of texts", () => {
  let engine;
  beforeAll(async () => {
    ({ engine } = await trainRecords(deskRecords()));
  });

  test("gives the same probabilities in all six orders", () => {
    const text = "can I keep the atlas and pay for the extra week";
    const expected = near(engine.ask(text).desk.probabilities);
    for (const order of ["012", "021", "102", "120", "201", "210"]) {
      const criteria = Object.fromEntries([...order].map((place) => Object.entries(DESK.desk.criteria)[place]));
      const { probabilities } = engine.ask(text, { desk: choice(DESK.desk.instructions, criteria) }).desk;
      expect(probabilities).toEqual(expected);
      expect(Object.keys(probabilities)).toEqual(Object.keys(criteria));
    }
  });

  test("scores by the text and not by the slot", () => {
    const [calm, urgent] = ["no rush, any day next month is fine", "I need it within the hour"].map(
      (text) => engine.ask(text).hurry,
    );
    expect(calm.probabilities[0]).toBeGreaterThan(0.5);
    expect(urgent.probabilities[2]).toBeGreaterThan(0.5);
    expect(urgent.score).toBeCloseTo(urgent.probabilities[1] + 2 * urgent.probabilities[2], 12);
  });

  test("a noul is p(true) of the state", () => {
    expect(engine.ask("third wrong fine this year, I am furious", DESK).upset.noul).toBeGreaterThan(0.5);
    expect(engine.ask("true, all sorted, thank you", DESK).upset.noul).toBeLessThan(0.5);
  });

  test("reads through typos, letter case and composed accents", () => {
    expect(engine.ask("plese renw my laon").desk.choice).toBe("loans");
    expect(engine.ask("RE\u0301SERVER a ROOM")).toEqual(engine.ask("r\u00e9server a room"));
  });

  test("the end of a long text still counts", () => {
    const filler = "and so the day went on ".repeat(500);
    const fines = (ending) => engine.ask(filler + ending).desk.probabilities.fines;
    expect(fines("I want to dispute this late fee")).toBeGreaterThan(fines("I want to book a room") + 0.05);
  });

  test("abstains where narrowed options lack the one that it favours", () => {
    const narrowed = choice(DESK.desk.instructions, {
      loans: DESK.desk.criteria.loans,
      fines: DESK.desk.criteria.fines,
    });
    expect(engine.ask("I want to book a room, no rush", { narrowed }).narrowed.abstain_reason).toEqual({
      code: "not_offered",
    });
  });
});

describe("any name is an ordinary name", () => {
  const NAMES = ["30", "__proto__", "7", "constructor", "toString", "room: group, large"];
  const questionText = `{"type":"choice","instructions":"Which?","criteria":{${NAMES.map((name) => `"${name}":null`)}}}`;
  const stateText = (name) => `{"__proto__":"${name}","constructor":${NAMES.indexOf(name)},"valueOf":1}`;
  let engine;
  beforeAll(async () => {
    const records = ["__proto__", "2"].flatMap((id) =>
      range(120).map((row) =>
        record(id, parseJson(questionText), JSON.parse(stateText(NAMES[row % 6])), NAMES[row % 6], { group: row }),
      ),
    );
    engine = await Engine.load((await trainRecords(records)).bytes);
  });

  test("as a key, an id and a field", () => {
    for (const name of NAMES) {
      const answer = Object.getOwnPropertyDescriptor(engine.ask(JSON.parse(stateText(name))), "__proto__").value;
      expect(answer.choice).toBe(name);
      expect(Object.keys(answer.probabilities).sort()).toEqual(NAMES.toSorted());
      expect(Object.getOwnPropertyDescriptor(answer.probabilities, name).value).toBeGreaterThan(0.5);
    }
  });

  test("and JSON text keeps its order", () => {
    const answers = parseJson(
      engine.systemOne(`{"state":${stateText("7")},"questions":{"__proto__":${questionText},"2":${questionText}}}`),
    ).get("answers");
    expect([...answers.keys()]).toEqual(["__proto__", "2"]);
    expect([...answers.get("2").get("probabilities").keys()]).toEqual(NAMES);
    expect(answers.get("2").get("choice")).toBe("7");
  });

  test("but a wording that fits two questions needs one of their ids", () => {
    expect(() => engine.systemOne(`{"state":${stateText("7")},"questions":{"other":${questionText}}}`)).toThrow(
      /fits several/,
    );
  });
});

test("260 options train, can each win, and sum to 1", async () => {
  const keys = range(260).map((shelf) => `shelf_${shelf}`);
  const shelf = choice("Which shelf?", Object.fromEntries(keys.map((key) => [key, null])));
  const cue = (place) => `cue${(place * 7919).toString(26)}`;
  const records = range(4 * 260).map((row) =>
    record(
      "shelf",
      shelf,
      `find ${cue(row % 260)} ${["now", "please", "for me", "again"][Math.floor(row / 260)]}`,
      keys[row % 260],
    ),
  );
  const { engine } = await trainRecords(records);
  expect(keys.filter((key, place) => engine.ask(`find ${cue(place)}`).shelf.choice !== key)).toEqual([]);
  const probabilities = Object.values(
    JSON.parse(engine.systemOne(JSON.stringify({ state: "find", questions: { shelf } }))).answers.shelf.probabilities,
  );
  expect([probabilities.length, sum(probabilities)]).toEqual([260, expect.closeTo(1, 9)]);
});
