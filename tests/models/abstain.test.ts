// An answer abstains where it hangs on what the model has not seen, and says why.
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, test } from "vitest";
import { createRandom, pick } from "../../src/base/random.js";
import { range } from "../../src/base/statistics.js";
import { choice } from "../../src/schema/question.js";
import { createHandler } from "../../src/server/handler.js";
import { trainRows } from "../../src/train/train-rows.js";
import { deskMessages } from "../support/desk.js";

const random = createRandom(1);
const DESKS = { sofa: "furniture", bed: "furniture", lamp: "electric", kettle: "electric" };
const orders = range(800).map((row) => {
  const [product, price] = [pick(random, Object.keys(DESKS)), Math.round(100 + 900 * random())];
  const city = row % 5 === 0 ? `town${row}` : pick(random, ["north", "south"]);
  const note = row % 2 ? null : Math.round(9 * random());
  return { product, price, city, note, desk: price > 700 ? "manager" : DESKS[product] };
});
const INPUTS = ["product", "price", "city", "note"];
const USUAL = { product: "lamp", price: 200, city: "north", note: 3 };

describe("a table's model", () => {
  let engine;
  beforeAll(async () => {
    ({ engine } = await trainRows(orders, { label: "desk", inputs: INPUTS }));
  });

  test.each([
    [{ price: -5e6 }, "out_of_range", "price"],
    [{ price: 20_000 }, "out_of_range", "price"],
    [{ price: 2 }, "out_of_range", "price"],
    [{ price: "cheap" }, "unreadable_value", "price"],
    [{ price: null }, "missing_input", "price"],
    [{ product: "drill" }, "unknown_category", "product"],
    [{ product: undefined }, "missing_input", "product"],
    [{ note: 5000, product: "drill" }, "unknown_category", "product"],
  ])("abstains on %j for %s", (change, code, input) =>
    expect(engine.ask({ ...USUAL, ...change }).desk).toMatchObject({ abstain: true, abstain_reason: { code, input } }),
  );

  test.each([
    [{ price: 1100 }, "manager"],
    [{ price: 950, product: "drill" }, "manager"],
    [{ price: 950, product: null }, "manager"],
    [{ note: 5000 }, "electric"],
    [{ note: null }, "electric"],
    [{ city: "elsewhere" }, "electric"],
  ])("answers %j, as no known value would change the answer", (change, desk) => {
    const answer = engine.ask({ ...USUAL, ...change }).desk;
    expect([answer.choice, answer.abstain, "abstain_reason" in answer]).toEqual([desk, false, false]);
  });

  test("has its reasons counted by the server", async () => {
    const handler = createHandler({ engines: [engine] });
    const questions = { desk: choice("Which desk?", { electric: null, furniture: null, manager: null }) };
    const body = JSON.stringify({ state: { ...USUAL, price: 1e6 }, questions });
    const response = await handler(new Request("http://localhost/v1/systemone", { method: "POST", body }));
    expect((await response.json()).answers.desk.abstain_reason).toEqual({ code: "out_of_range", input: "price" });
    expect(await (await handler(new Request("http://localhost/metrics"))).text()).toContain(
      'skycmd_abstentions_total{question="desk",reason="out_of_range",input="price"} 1',
    );
  });
});

test("an s1 model abstains on any value that it has not seen, and reads true as yes", async () => {
  const rows = range(60).map((row) => ({ paid: row % 2 ? "yes" : "no", days: row % 9, late: row % 2 === 0 }));
  const { engine } = await trainRows(rows, {
    label: "late",
    arch: "s1-pico",
    inputs: ["paid", "days"],
    targetAccuracy: 0,
    // These save the folds.
    validation: rows.map((row) => ({ ...row, days: row.days + 0.5 })),
    threads: 1,
  });
  const ask = (state) => engine.ask({ days: 3, paid: "yes", ...state }).late;
  expect(ask({ paid: true })).toEqual({ ...ask({}), abstain: false });
  expect(ask({ days: 88 }).abstain_reason).toEqual({ code: "out_of_range", input: "days" });
});

const OTHER_SUBJECTS = [
  "who won the football last night",
  "how do I get my sourdough to rise",
  "what is the tallest mountain in my country",
  "can you tell me when the shops close for the holiday",
  "I want to learn to play the drums",
  "is it going to rain on my wedding day",
  "why does my dog bark at night",
  "how many moons does Saturn have",
  "I need a present for my aunt",
  "when was the first film made",
];

describe("the example model", () => {
  let [engine, summary] = [];
  beforeAll(async () => {
    const tickets = parse(readFileSync("examples/tickets.csv"), { columns: true });
    ({ engine, summary } = await trainRows(tickets, { label: "team" }));
  });
  const reasonFor = (text, options?) => engine.ask(text, undefined, options).team.abstain_reason;

  test("answers few fluent messages on other subjects, and most of its own", () => {
    expect(OTHER_SUBJECTS.filter((text) => !reasonFor(text)).length).toBeLessThanOrEqual(2);
    expect(reasonFor("мой заказ не пришёл")).toEqual({ code: "unfamiliar_text", input: "message" });
    expect(summary.questions.team.coverage).toBeGreaterThan(0.78);
  });

  test("reads through markup and a signature", () => {
    const wrapped = "<div><p>I was charged twice</p><p>Best regards,<br>Purchasing</p></div>";
    expect(engine.ask(wrapped)).toEqual(engine.ask("I was charged twice"));
  });

  test.each([
    ["please delete my account", undefined],
    ["please do not delete my account", "negated"],
    ["my parcel has not arrived", undefined],
    ["I was charged twice\nSent from my iPhone\nmy parcel is lost and the tracking is stuck", "mixed_text"],
    ["the app crashes on launch\n\nOn Monday, the shop wrote:\n> I was charged twice for my invoice", "mixed_text"],
  ])("gives %j the reason %s", (text, code) => expect(reasonFor(text)?.code).toBe(code));

  test("does not answer with another option than the one that it favours", () => {
    expect(reasonFor("I was charged twice", { legal: { team: ["tech", "shipping"] } })).toEqual({
      code: "not_offered",
    });
    expect(reasonFor("I was charged twice", { legal: { team: ["tech", "billing"] } })).toBeUndefined();
  });

  test("knows its question by its id, in any case, and not by its keys", () => {
    const question = choice("Which team must not see this?", {
      account: null,
      billing: null,
      shipping: null,
      tech: null,
    });
    expect(engine.ask("I was charged twice", { Team: question }).Team.choice).toBe("billing");
    expect(() => engine.ask("I was charged twice", { exclude: question })).toThrow(
      /never learned.* team \(a choice, in any wording under that id/,
    );
  });
});

test("an out-of-scope answer abstains, and callers need not know its option", async () => {
  const outOfScope = range(6).flatMap((time) => OTHER_SUBJECTS.map((text) => ({ text: `${text} ${"abcdef"[time]}` })));
  const rows = deskMessages(300).map(({ text, desk }) => ({ text, desk }));
  const { engine } = await trainRows(rows, { label: "desk", outOfScope });
  expect(engine.ask(OTHER_SUBJECTS[0]).desk).toMatchObject({
    choice: "unknown",
    abstain_reason: { code: "out_of_scope" },
  });
  const desk = choice("Which desk?", { rooms: null, loans: null, fines: null });
  const [outside, inside] = [OTHER_SUBJECTS[0], rows[0].text].map((text) => engine.ask(text, { desk }).desk);
  expect([outside.abstain, inside.abstain, inside.choice]).toEqual([true, false, rows[0].desk]);
  const { rooms, loans, fines, ...others } = outside.probabilities;
  expect([rooms + loans + fines, others]).toEqual([expect.closeTo(1, 9), {}]);
});
