// One veto, by every way in.
import { readFileSync } from "node:fs";
import { createOpenAI } from "@ai-sdk/openai";
import { experimental_decide as decide } from "ai";
import { describe, expect, test, vi } from "vitest";
import { decisionModel } from "../../src/ai-sdk.js";
import { exportModel } from "../../src/export.js";
import { games, pilot } from "../../src/games.js";
import { Engine, noul } from "../../src/index.node.js";
import { createHandler } from "../../src/server.js";
import { evaluateRows, predictRows, trainRecords } from "../../src/train.js";
import { workshop } from "../support/cli.js";
import { DESK, deskRecords } from "../support/desk.js";
import { clientOf, eventually, GIBBERISH, logLine, mockUpstream, SURE, serve, speaking } from "../support/server.js";

const { bytes, engine: plain } = await trainRecords(deskRecords(300), { name: "desk", threads: 1 });
const shop = workshop();
shop.write("desk.gguf", bytes);

const ONE = { desk: DESK.desk };
const MARK = { reason: "over 500", proposed: "loans" };
const overLimit = (state) => (state.amount > 500 ? { answers: { desk: "fines" }, reason: "over 500" } : undefined);
const always = (answers) => () => ({ answers, reason: "rule" });
const withVeto = (veto) => Engine.load(bytes, { veto });
const collect = async (stream) => {
  const rows = [];
  for await (const row of stream) rows.push(row);
  return rows;
};

const BROKEN = [
  ["throws", () => JSON.parse("{"), /JSON/],
  ["is async", async () => Promise.reject(new Error("late")), /promise/],
  ["names no option", always({ desk: "attic" }), /"attic"\. Give one of loans, fines, rooms/],
  ["gives a word for a truth", always({ upset: "true" }), /Give true or false/],
  ["gives a level between two", always({ hurry: 0.5 }), /is 0\.5/],
  ["names no question", always({ dsek: "fines" }), /"dsek", which is none of the questions/],
  ["returns bare answers", () => ({ desk: "fines" }), /must return \{ answers, reason \}/],
];

describe("an engine", () => {
  test("marks only the answers that its veto changed, which are certain", async () => {
    const veto = vi.fn(always({ desk: "loans", hurry: 2, upset: null }));
    const [before, after] = [plain, await withVeto(veto)].map((engine) => engine.ask(SURE, DESK));
    expect(veto.mock.calls).toHaveLength(1);
    expect(veto.mock.calls[0]).toMatchObject([
      SURE,
      { desk: "loans", hurry: 0, upset: false },
      { abstain: false, probabilities: { desk: before.desk.probabilities } },
    ]);
    expect(after.desk).toEqual(before.desk);
    expect(after.hurry).toMatchObject({ score: 2, confidence: 1, abstain: false, veto: { proposed: 0 } });
    expect(after.upset).toEqual({
      ...before.upset,
      abstain: true,
      abstain_reason: { code: "vetoed" },
      veto: { reason: "rule", proposed: false },
    });
  });

  test("lets its veto end an abstention, and pass over a learned question that was not asked", async () => {
    const engine = await withVeto((_, { desk }, { abstain }) => abstain && { answers: { desk, upset: true } });
    const { choice } = plain.ask(GIBBERISH, ONE).desk;
    expect(engine.ask(GIBBERISH, ONE)).toMatchObject({
      desk: { choice, confidence: 1, abstain: false, veto: { reason: "vetoed", proposed: choice } },
    });
  });

  test("holds its veto to the legal options, and is not exported without it", async () => {
    const engine = await withVeto(always({ desk: "fines" }));
    expect(() => engine.ask(SURE, ONE, { legal: { desk: ["loans", "rooms"] } })).toThrow(/not legal/);
    expect(() => exportModel(engine, { to: "c" })).toThrow(/veto/);
    await expect(withVeto("rules.mjs")).rejects.toThrow(/"veto" must be a function/);
  });

  test("shows its veto a program's rows as they are, and counts its changes", async () => {
    const veto = vi.fn(overLimit);
    const engine = await withVeto(veto);
    const rows = [400, 600].map((amount) => ({ text: SURE, amount, user: { tags: ["a"] }, desk: "fines" }));
    expect(await collect(predictRows(engine, rows))).toMatchObject([
      { desk_answer: "loans", desk_veto_reason: null },
      { desk_answer: "fines", desk_probability: 1, desk_abstain: false, desk_veto_reason: "over 500" },
    ]);
    expect((await evaluateRows(engine, rows)).questions.desk).toMatchObject({ accuracy: 0.5, vetoes: 1 });
    const answers = { desk: "loans", hurry: 0, upset: false };
    expect(veto.mock.calls.map((call) => call.slice(0, 2))).toEqual([...rows, ...rows].map((row) => [row, answers]));
  });

  test("keeps its veto in a game", async () => {
    const world = games.flappy.start(() => 0.5, { max_pipes: 9 });
    const load = (veto) => Engine.load("s2-nano", { veto });
    const own = pilot(await load(undefined), "flappy").act(world).action;
    const other = own === "glide" ? "thrust" : "glide";
    const flying = pilot(await load(always({ action: other })), "flappy");
    expect(flying.act(world)).toEqual({ action: other });
    expect(flying.last()).toMatchObject({ requested: { action: own }, veto_reason: "rule" });
    const broken = await load(always({ action: "hover" }));
    expect(() => pilot(broken, "flappy").act(world)).toThrow(/"hover"/);
  });
});

test.each(BROKEN)("a veto that %s lets no answer through", async (_, veto, message) => {
  const engine = await withVeto(veto);
  expect(() => engine.ask(SURE)).toThrow(message);
  await expect(collect(predictRows(engine, [{ text: SURE }]))).rejects.toThrow(message);
  await expect(evaluateRows(engine, [{ text: SURE, desk: "loans" }])).rejects.toThrow(message);
  await expect(
    decide({ model: decisionModel(plain, { veto, onWarning() {} }), state: SURE, questions: SDK }),
  ).rejects.toThrow(message);
  const client = clientOf(createHandler({ engines: [engine], upstream: (await mockUpstream()).url, fallback: true }));
  for (const state of [SURE, GIBBERISH])
    expect((await client.ask(state)).json).toEqual({
      error: { code: 500, type: "server_error", message: expect.stringMatching(message) },
    });
});

const SDK = { ...DESK, upset: { ...DESK.upset, type: "boolean" } };

describe("a server", () => {
  test.each(["systemone", "decisions"])("overrules a %s upstream, and logs what that said", async (upstreamApi) => {
    const [mock, lines] = [await mockUpstream(speaking(upstreamApi)), []];
    const veto = vi.fn(overLimit);
    const engines = [await withVeto(veto), await withVeto(veto)];
    const client = clientOf(
      createHandler({ engines, upstream: mock.url, upstreamApi, onLog: (line) => lines.push(line) }),
    );
    const questions = JSON.stringify({ ...ONE, spam: noul("Spam?") });
    const { json } = await client.post(`{"state":{"text":"x","amount":600.0,"of":[{"a":1}]},"questions":${questions}}`);
    expect(veto.mock.calls.map(([state]) => state)).toStrictEqual([{ text: "x", amount: 600, of: [{ a: 1 }] }]);
    expect(json.answers.desk).toMatchObject({ choice: "fines", source: "upstream", veto: { proposed: "rooms" } });
    expect(json.answers.spam).not.toHaveProperty("veto");
    expect(JSON.parse(lines[0]).answers.desk.choice).toBe("rooms");

    const choices = Object.entries(DESK.desk.criteria).map(([value]) => ({ value }));
    const asked = [{ type: "choice", name: "desk", instructions: "Another wording?", choices }];
    const body = JSON.stringify({ model: "m", input: '{"amount":501}', questions: asked });
    const second = await client.call("/v1/decisions", { method: "POST", body });
    expect(second.json.answers).toMatchObject([{ choice: "fines", veto: { proposed: "rooms" } }]);
    expect(await client.metrics()).toMatchObject({ 'vetoes_total{question="desk",source="upstream"}': 2 });
  });

  test("audits the model's own answer, and not the veto's", async () => {
    const mock = await mockUpstream(speaking("systemone", () => "loans"));
    const client = clientOf(createHandler({ engines: [plain], veto: overLimit, upstream: mock.url, auditRate: 1 }));
    expect((await client.ask({ text: SURE, amount: 600 }, ONE)).json.answers.desk.veto).toEqual(MARK);
    await eventually(async () =>
      expect(await client.metrics()).toMatchObject({
        'comparisons_total{question="desk",covered="true",agreed="true"}': 1,
      }),
    );
  });

  test("passes on nothing that the veto cannot read", async () => {
    const mock = await mockUpstream();
    const client = clientOf(createHandler({ veto: overLimit, upstream: mock.url }));
    expect((await client.ask(SURE, { where: { type: "box" } })).status).toBe(400);
    expect((await client.post("--x--", { "content-type": "multipart/form-data; boundary=x" })).status).toBe(415);
    expect(mock.seen).toEqual([]);

    const doDecide = vi.fn(async () => ({ answers: { desk: { type: "choice", choice: "attic" } }, warnings: [] }));
    const model = decisionModel(undefined, { veto: overLimit, fallback: { doDecide } });
    await expect(model.doDecide({ state: [{ type: "file" }], questions: ONE })).rejects.toThrow(/has a file/);
    expect(doDecide).not.toHaveBeenCalled();
    await expect(model.doDecide({ state: [{ type: "text", text: "x" }], questions: ONE })).rejects.toThrow(
      /cannot judge/,
    );
  });

  test("overrules the AI SDK's fallback", async () => {
    const mock = await mockUpstream(speaking("decisions"));
    const fallback = createOpenAI({ baseURL: `${mock.url}/v1`, apiKey: "k" }).decisionModel("hosted");
    const model = decisionModel(undefined, { fallback, veto: overLimit });
    expect(await decide({ model, state: { amount: 600 }, questions: ONE })).toMatchObject({
      answers: { desk: { choice: "fines" } },
      providerMetadata: { skycmd: { source: "upstream", vetoes: { desk: { ...MARK, proposed: "rooms" } } } },
    });
  });
});

describe("--veto", () => {
  shop.write("rules.mjs", `export default ${overLimit};`);

  test("reads a state and a table alike, with the columns that the model does not read", () => {
    const state = JSON.stringify({ text: SURE, amount: 600 });
    expect(shop.json(["ask", "desk.gguf", state, "--veto", "rules.mjs"]).answers.desk.veto).toEqual(MARK);
    const rows = [`${SURE};1.200,50 €;007;FALSE;pro;fines`, `${SURE};499,9 €;120;true;;loans`];
    shop.write("rows.csv", ["Text;amount;zip;vip;user.plan;desk", ...rows].join("\n"));
    expect(shop.json("eval desk.gguf rows.csv --veto rules.mjs").questions.desk).toMatchObject({
      accuracy: 1,
      vetoes: 1,
    });
    shop.write("echo.mjs", "export default (state) => ({ answers: { desk: null }, reason: JSON.stringify(state) });");
    shop.succeed("predict desk.gguf rows.csv --veto echo.mjs --out seen.json");
    expect(
      JSON.parse(readFileSync(shop.path("seen.json"))).map((row) => JSON.parse(row.desk_veto_reason)),
    ).toMatchObject([
      { text: SURE, amount: 1200.5, zip: "007", vip: false, user: { plan: "pro" } },
      { text: SURE, amount: 499.9, zip: "120", vip: true, user: { plan: "" } },
    ]);
  });

  test("fails the evaluation of a log, and names a module with no veto", () => {
    shop.write("log.jsonl", `${logLine(SURE, DESK)}\n`);
    shop.write("throws.mjs", 'export default () => { throw new Error("no rule"); };');
    expect(shop.refuse("eval desk.gguf log.jsonl --veto throws.mjs")).toMatch(/line 1: the veto failed: no rule/);
    shop.write("named.mjs", "export const veto = () => {};");
    expect(shop.refuse("ask desk.gguf hi --veto named.mjs")).toMatch(
      /named.mjs: its default export must be a function/,
    );
  });

  test("holds in every worker, through a new model and new rules", async () => {
    shop.write("live.cjs", `module.exports = ${overLimit};`);
    const server = await serve(["desk.gguf", "--veto", "live.cjs", "--workers", "2"], { cwd: shop.folder });
    const ask = async () => (await server.ask({ text: SURE, amount: 600 }, ONE, { connection: "close" })).json.answers;
    shop.write("desk.gguf", bytes);
    await eventually(() => expect(server.output.stderr).toMatch(/Loaded the new desk.gguf/));
    for (const { desk } of await Promise.all([ask(), ask(), ask(), ask()])) expect(desk.veto).toEqual(MARK);
    shop.write("live.cjs", "module.exports = () => {};");
    await eventually(async () => expect((await ask()).desk.choice).toBe("loans"));
  });
});
