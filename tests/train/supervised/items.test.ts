// Questions that are asked once for each item of a request.
import { beforeAll, describe, expect, test } from "vitest";
import { createRandom, pick, shuffle } from "../../../src/base/random.js";
import { mean, range } from "../../../src/base/statistics.js";
import { withItemsApart } from "../../../src/datasets/records/items.js";
import { noul, UnknownQuestionError } from "../../../src/index.js";
import { itemNamedIn, itemStates } from "../../../src/schema/items.js";
import { createHandler } from "../../../src/server/handler.js";
import { trainLog } from "../../../src/train.js";

describe("finding the item's place", () => {
  const placesIn = (state, ...wordings) => {
    const located = wordings.map((ins) => ({ location: "here", record: { src: "log", ins, state } }));
    return [...withItemsApart(located).places.values()];
  };
  const shop = {
    order: "tea",
    products: [
      { id: "p1", name: "Kettle" },
      { id: "p2", name: "Blue Kettle" },
      { id: "p3", name: "Mug" },
    ],
  };

  test.each([
    [
      "a path",
      shop,
      ["Is products[0] of use?", "Is products[2] of use?"],
      { parts: ["Is products[", "] of use?"], list: ["products"], by: 0 },
    ],
    [
      "a count from 1",
      shop,
      ["Is product 1 in the top 3?", "Is product 3 in the top 3?"],
      { parts: ["Is product ", " in the top 3?"], by: 1 },
    ],
    [
      "a name, twice",
      shop,
      ["Mug: is Mug apt?", "Blue Kettle: is Blue Kettle apt?"],
      { parts: ["", ": is ", " apt?"], by: "name" },
    ],
    ["an id", shop, ["Is p1 apt?", "Is p3 apt?"], { parts: ["Is ", " apt?"], by: "id", is_id: true }],
    [
      "a key",
      { cart: { rows: { a7: { n: 1 }, b9: { n: 2 } } } },
      ["Keep a7?", "Keep b9?"],
      { parts: ["Keep ", "?"], list: ["cart", "rows"] },
    ],
    [
      "a text of a list",
      { tags: ["red", "new"] },
      ["Is red right?", "Is new right?"],
      { parts: ["Is ", " right?"], list: ["tags"] },
    ],
    [
      "the item itself",
      "hello",
      range(6).map((n) => `{"skill": "s${n}", "question": "Is it needed?"}`),
      { fixed: [["question", "Is it needed?"]], members: ["skill"] },
    ],
  ])("by %s", (_, state, wordings, place) => expect(placesIn(state, ...wordings)).toMatchObject([place]));

  test.each([
    ["numbers that count nothing in the state", shop, ["Is it tier 1?", "Is it tier 2?"]],
    ["the names of a record's fields", { user: { age: 3, city: "Ulm" } }, ["Is the age right?", "Is the city right?"]],
    ["a word that a list happens to have", { tags: ["spam"] }, ["Is it spam?", "Is it rude?"]],
    [
      "JSON wordings that ask different things",
      "hi",
      range(8).map((n) => `{"context": "we run a small shop", "question": "Is it of kind ${n}?"}`),
    ],
  ])("but not by %s", (_, state, wordings) => expect(placesIn(state, ...wordings)).toEqual([]));

  test("every other word must match", () => {
    const listed = { parts: ["Is ", " apt?"], list: ["products"], by: "name" };
    const given = { fixed: [["question", "Needed?"]], members: ["skill"] };
    expect(["Is Mug apt?", "Is Mug cheap?", "Is  apt?"].map((text) => itemNamedIn(listed, text))).toEqual([
      "Mug",
      undefined,
      undefined,
    ]);
    const asked = [
      { question: "Needed?", skill: "pdf" },
      { question: "Harmful?", skill: "pdf" },
      { question: "Needed?", skill: "pdf", unless: "late" },
    ];
    expect(asked.map((own) => itemNamedIn(given, JSON.stringify(own)))).toEqual([
      new Map([["skill", "pdf"]]),
      undefined,
      undefined,
    ]);
    expect(itemStates(listed, shop)("Mug")).toEqual(
      new Map([
        ["order", "tea"],
        ["item", shop.products[2]],
      ]),
    );
  });
});

describe("a log of such questions", () => {
  const random = createRandom(1);
  const word = () =>
    range(6)
      .map(() => pick(random, [..."bcdfghklmprstvaeiou"]))
      .join("");
  const FILLER = range(20).map(word);
  const fill = (...words) => shuffle(random, [...words, ...range(4).map(() => pick(random, FILLER))]).join(" ");
  const ask = (name) => noul(`Does ${name} answer the query?`);

  /** A passage answers the query if it has its two words, which no other request has. */
  function request(count) {
    const topic = [word(), word()];
    const truths = range(count).map(() => random() < 0.3);
    const docs = truths.map((is) => ({ id: word(), text: is ? fill(...topic) : fill(word(), word()) }));
    return {
      state: { query: fill(...topic), docs },
      questions: Object.fromEntries(docs.map(({ id }, index) => [`hit_${index}`, ask(id)])),
      truths,
    };
  }

  let [engine, summary] = [];
  beforeAll(async () => {
    const lines = range(120).map(() => {
      const { state, questions, truths } = request(5);
      const answers = Object.fromEntries(
        truths.map((is, index) => [`hit_${index}`, { type: "noul", noul: Number(is) }]),
      );
      return JSON.stringify({ state, questions, answers });
    });
    ({ engine, summary } = await trainLog(lines, { threads: 1 }));
  });

  test("is one question, with its coverage by item and by request", () => {
    expect(engine.info().questions).toMatchObject([{ id: "hit", instructions: "Does {item} answer the query?" }]);
    const { rows, coverage, request_coverage } = summary.questions.hit;
    expect([rows, coverage > 0.9]).toEqual([600, true]);
    expect(request_coverage).toBeLessThanOrEqual(coverage);
    expect(request_coverage).toBeGreaterThanOrEqual(1 - 5 * (1 - coverage) - 1e-9);
  });

  test("is answered for items that it never met, by the library and the server alike", async () => {
    const { state, questions, truths } = request(40);
    const answers = engine.ask(state, questions);
    expect(
      mean(Object.values(answers).map(({ noul, abstain }, index) => Number(!abstain && noul > 0.5 === truths[index]))),
    ).toBeGreaterThan(0.9);
    expect(engine.ask(state, { hit_7: questions.hit_7 }).hit_7).toEqual(answers.hit_7);
    const sent = new Request("http://localhost/v1/systemone", {
      method: "POST",
      body: JSON.stringify({ state, questions }),
    });
    expect((await (await createHandler({ engines: [engine] })(sent)).json()).answers).toEqual(answers);
    const explained = Object.values(engine.explain(state, questions));
    expect(explained.map(({ explanation }) => explanation.length > 0)).not.toContain(false);
  });

  test("never guesses at an item that is missing or is there twice, nor at another wording", () => {
    const { state } = request(3);
    state.docs[2].id = state.docs[1].id;
    const answers = engine.ask(state, {
      one: ask(state.docs[0].id),
      twice: ask(state.docs[1].id),
      none: ask("nobody"),
    });
    expect(Object.values(answers).map(({ abstain_reason }) => abstain_reason?.code)).toEqual([
      undefined,
      "unreadable_value",
      "missing_input",
    ]);
    expect(answers.none.noul).toBe(0.5);
    expect(() => engine.ask(state, { other: noul(`Does ${state.docs[0].id} contradict the query?`) })).toThrow(
      UnknownQuestionError,
    );
  });
});
