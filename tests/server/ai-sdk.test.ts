import { createOpenAI } from "@ai-sdk/openai";
import { experimental_decide as decide } from "ai";
import { expect, onTestFinished, test, vi } from "vitest";
import { decisionModel } from "../../src/ai-sdk.js";
import { createRandom } from "../../src/base/random.js";
import { DriftMonitor } from "../../src/server/drift.js";
import { trainLog, trainRecords } from "../../src/train.js";
import { DESK, deskMessages, deskRecords } from "../support/desk.js";
import { deskPolicy, GIBBERISH, mockUpstream, SURE, speaking } from "../support/server.js";

const { engine: desk } = await trainRecords(deskRecords(300), { name: "desk", threads: 1 });
const questions = { ...DESK, upset: { ...DESK.upset, type: "boolean" } };
const ONE = { desk: DESK.desk };

/** As a language model answers: with no probabilities. */
function plainModel(answer) {
  const calls = [];
  const doDecide = async (call) => {
    calls.push(call);
    const ids = Object.keys(call.questions);
    return { answers: Object.fromEntries(ids.map((id) => [id, answer(call.state[0].text, id)])), warnings: [] };
  };
  return {
    specificationVersion: "v4",
    provider: "test",
    modelId: "plain",
    supportedQuestionTypes: ["choice", "score", "box"],
    doDecide,
    calls,
  };
}

test("with no engine it forwards and logs, and the model from that log answers in its place", async () => {
  const mock = await mockUpstream(speaking("decisions"));
  const fallback = createOpenAI({ baseURL: `${mock.url}/v1`, apiKey: "k" }).decisionModel("hosted");
  const lines = [];
  let engine;
  const model = decisionModel(() => engine, { fallback, auditRate: 0, onLog: (line) => lines.push(line) });
  for (const { text, desk } of deskMessages(300)) {
    const { answers, providerMetadata, rounding } = await decide({ model, state: text, questions });
    expect([answers.desk.choice, providerMetadata.skycmd, rounding.probabilityDecimals]).toEqual([
      desk,
      { source: "upstream", reason: "unlearned" },
      2,
    ]);
  }
  ({ engine } = await trainLog(lines, { threads: 1, targetAccuracy: 0.9, name: "copy" }));
  const local = await decide({ model, state: SURE, questions });
  const own = engine.ask(SURE, DESK);
  expect(local.answers).toEqual({
    desk: { type: "choice", choice: "loans", probabilities: own.desk.probabilities },
    hurry: { type: "score", score: own.hurry.score, probabilities: own.hurry.probabilities },
    upset: { type: "boolean", probability: own.upset.noul },
  });
  expect([local.response.modelId, mock.seen.length]).toEqual(["copy", 300]);
  expect((await decide({ model, state: GIBBERISH, questions })).providerMetadata.skycmd.reason).toBe("abstained");
});

test("with no fallback an abstention is a refusal, and a strange question or a file is an error", async () => {
  const model = decisionModel(desk);
  expect((await decide({ model, state: [{ type: "text", text: SURE }], questions })).answers.desk.choice).toBe("loans");
  await expect(decide({ model, state: GIBBERISH, questions: ONE })).rejects.toMatchObject({ questionIds: ["desk"] });
  await expect(
    decide({ model, state: SURE, questions: { spam: { type: "boolean", instructions: "Spam?" } } }),
  ).rejects.toThrow("never learned");
  const file = { type: "file", mediaType: "image/png", data: new Uint8Array(4) };
  await expect(decide({ model, state: [{ type: "text", text: SURE }, file], questions })).rejects.toThrow("has a file");
  expect(() => decisionModel(undefined)).toThrow("nothing to answer with");
  expect(() => decisionModel(desk, { fallback: "openai/gpt" })).toThrow("must be a decision model");
  expect(() => decisionModel(desk, { onLog() {} })).toThrow(`needs the answers of a "fallback"`);
});

test("answers with no probabilities are labels, and refusals, unsound answers and boxes are none", async () => {
  const [lines, warnings] = [[], []];
  const given = {
    desk: { type: "choice", choice: "fines" },
    hurry: { type: "score", score: 1.25 },
    where: { type: "box", box: { top: 0, bottom: 1, left: 0, right: 1 } },
  };
  const fallback = plainModel((_, id) => given[id]);
  const model = decisionModel(undefined, {
    fallback,
    onLog: (line) => lines.push(JSON.parse(line)),
    onWarning: (text) => warnings.push(text),
  });
  await decide({ model, state: { when: new Date(0), n: 1 }, questions: { desk: DESK.desk, hurry: DESK.hurry } });
  expect(lines).toMatchObject([
    {
      model: "plain",
      state: { when: "1970-01-01T00:00:00.000Z", n: 1 },
      answers: {
        desk: { probabilities: { loans: 0, fines: 1, rooms: 0 } },
        hurry: { probabilities: { 0: 0, 1: 0.75, 2: 0.25 } },
      },
    },
  ]);
  expect((await decide({ model, state: SURE, questions: { where: { type: "box" } } })).answers.where).toEqual(
    given.where,
  );
  for (given.desk of [{ type: "refusal" }, { type: "choice", choice: "cafe" }])
    await expect(decide({ model, state: SURE, questions: ONE })).rejects.toThrow();
  expect([lines.length, warnings]).toEqual([1, [expect.stringContaining('"cafe"')]]);
});

test("an audit outlives its caller's signal, and its failure quotes nothing of the fallback's error", async () => {
  const [audits, warnings] = [[], []];
  const fallback = plainModel(() => {
    throw new Error("the key sk-123 is wrong");
  });
  const model = decisionModel(desk, {
    fallback,
    auditRate: 1,
    waitUntil: (audit) => audits.push(audit),
    onWarning: (text) => warnings.push(text),
  });
  await decide({ model, state: SURE, questions: ONE, abortSignal: new AbortController().signal });
  await Promise.all(audits);
  expect([fallback.calls.length, fallback.calls[0].abortSignal, warnings]).toEqual([
    1,
    undefined,
    ["an audit failed with Error."],
  ]);
  await expect(decide({ model, state: GIBBERISH, questions: ONE })).rejects.toThrow("sk-123");
});

test("a copy whose upstream changes its policy stops answering, until they agree again or a new model comes", async () => {
  const spy = vi.spyOn(Math, "random").mockImplementation(createRandom(1));
  onTestFinished(() => spy.mockRestore());
  const keys = Object.keys(DESK.desk.criteria);
  let [shift, engine] = [0, desk];
  const fallback = plainModel((text) => ({
    type: "choice",
    choice: keys[(keys.indexOf(deskPolicy(text, "desk", keys)) + shift) % 3],
  }));
  const warnings = [];
  const model = decisionModel(() => engine, { fallback, onWarning: (text) => warnings.push(text) });
  const messages = deskMessages(2000);
  const reasons = async () => {
    const all = [];
    for (const { text } of messages)
      all.push((await decide({ model, state: text, questions: ONE })).providerMetadata.skycmd.reason);
    return all;
  };
  expect(await reasons()).not.toContain("drifted");
  shift = 1;
  const changed = await reasons();
  expect(changed.slice(changed.indexOf("drifted"))).not.toContain(undefined);
  expect(changed.indexOf("drifted")).toBeLessThan(1000);
  shift = 0;
  expect((await reasons()).slice(500)).not.toContain("drifted");
  expect(warnings).toEqual([expect.stringContaining('"desk" has drifted'), expect.stringContaining("again")]);
  shift = 1;
  expect((await reasons()).at(-1)).toBe("drifted");
  ({ engine } = await trainRecords(deskRecords(300), { threads: 1 }));
  expect((await decide({ model, state: SURE, questions: ONE })).providerMetadata.skycmd.source).toBe("local");
});

test.each([0.8, 0.95, 0.988])(
  "at a target of %d, a copy that just meets it is left alone, and one with twice the error is not",
  (target) => {
    const random = createRandom(2);
    /** The number of requests until it trips. */
    const run = (agreement, requests) => {
      const monitor = new DriftMonitor(target, true, 0.02);
      for (let request = 0; request < requests; ) {
        request += Math.ceil(Math.log(random()) / Math.log(monitor.isSuspicious ? 0.8 : 0.98));
        if (monitor.record(random() < agreement, 1)) return request;
      }
      return Number.POSITIVE_INFINITY;
    };
    const trips = (agreement, requests, length = 500) =>
      Array.from({ length }, () => run(agreement, requests)).filter((at) => at <= requests).length;
    expect(trips(target, 100_000)).toBeLessThan(5);
    expect(trips(0, 1000)).toBe(500);
    expect(trips(2 * target - 1, 1500 / (1 - target), 40)).toBeGreaterThan(35);
    expect(trips(target / 2, target > 0.9 ? 2000 : 5000)).toBeGreaterThan(495);
  },
);
