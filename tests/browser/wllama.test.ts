// Files that skycmd writes, in llama.cpp.
import { afterAll, beforeAll, expect, test } from "vitest";
import { range } from "../../src/base/statistics.js";
import { GameSession, games } from "../../src/games.js";
import { choice, Engine, noul } from "../../src/index.node.js";
import { expectSameResponse, GOLDEN, REQUESTS, randomS1 } from "../support/s1.js";
import { startWllama } from "../support/wllama.mjs";

let wllama;
beforeAll(async () => {
  wllama = await startWllama();
});
afterAll(() => wllama?.close());

async function expectAgreement(bytes, requests) {
  const engine = await Engine.load(bytes);
  await wllama.load(bytes);
  const theirs = await wllama.ask(requests);
  expect(theirs).toHaveLength(requests.length);
  for (const [index, { json }] of theirs.entries())
    expectSameResponse(engine.systemOne(JSON.stringify(requests[index])), json);
}

const SAMPLE = [0, 5, 6, 13, 14, 18, 20, 21, 22].map((line) => JSON.parse(REQUESTS[line]));
const TRICKY = {
  state: "a    b [SEP] c  d",
  questions: {
    last: choice("One [SEP] two ", { "first ": "[SEP] x  ", second: `y [SEP] ${"and so on ".repeat(20)}` }),
    blank: noul("", { false: "no\n" }),
  },
};

test.each(["f32", "f16"])("the shipped s1-pico, as %s", async (precision) => {
  const requests = ["flappy", "rescue", "dodge"].flatMap((name) => {
    const session = new GameSession(name, 3);
    return range(4).map(() => ({ state: session.stepOracle().state_text, questions: games[name].questions }));
  });
  await expectAgreement((await Engine.load("s1-pico")).convert(precision), requests);
});

test("a shape that fills no panel, with its own window, bases, budget and temperatures", async () => {
  const shape = {
    width: 60,
    heads: 3,
    encoderUnits: [50, 50, 50],
    headUnits: [240, 240],
    local: [false, true, false],
    window: 10,
    globalBase: 5000,
    localBase: 300,
    epsilon: 1e-3,
    activation: "silu",
    context: 400,
  };
  const changes = {
    rules: { ...GOLDEN.definition.rules, headBudget: 60 },
    temperatures: new Map(Object.entries({ choice: 0.5, "score.6_10": 2, "noul.2": 0.8 })),
    scoreBiases: new Map(Object.entries({ "2.0": 0.5, "2.1": -0.25 })),
  };
  await expectAgreement(randomS1(shape, changes).bytes, [...SAMPLE, TRICKY]);
});

test("special tokens at the end, added runs of spaces, and a name that makes markers swallow spaces", async () => {
  const { tokens, types, merges } = GOLDEN.definition.table;
  const table = {
    tokens: [...tokens.slice(5), "  ", "   ", ...tokens.slice(0, 5)],
    types: [...types.slice(5), 4, 4, ...types.slice(0, 5)],
    merges,
  };
  const changes = {
    name: "My-Modern-BERT",
    table,
    rules: { cls: 1023, sep: 1024, mask: 1025, headBudget: 96 },
    otherIds: new Map(),
  };
  const shape = {
    vocabulary: 1026,
    width: 32,
    heads: 2,
    encoderUnits: [48, 48],
    headUnits: [128],
    local: [true, false],
    context: 400,
  };
  await expectAgreement(randomS1(shape, changes).bytes, [...SAMPLE, TRICKY]);
});
