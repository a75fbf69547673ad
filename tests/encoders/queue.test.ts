import { experimental_decide as decide } from "ai";
import { expect, test, vi } from "vitest";
import { decisionModel } from "../../src/ai-sdk.js";
import { BusyError } from "../../src/base/errors.js";
import { argmax, range } from "../../src/base/statistics.js";
import { EncoderQueue, MAX_WAITING_TOKENS } from "../../src/encoders/queue.js";
import { Engine } from "../../src/index.node.js";
import { createHandler } from "../../src/server.node.js";
import { predictRows } from "../../src/train.node.js";
import { DESK, deskMessages } from "../support/desk.js";
import { mockUpstream, speaking } from "../support/server.js";

/** A queue whose encoder only notes the first id of each text. */
function noting() {
  const order = [];
  const forward = function* (batch) {
    yield;
    order.push(...batch.map(([first]) => first));
    return batch.map(([first]) => Float32Array.of(first));
  };
  return { order, queue: new EncoderQueue({ forward }) };
}
const textOf = (id, length) => [new Array(length).fill(id)];

test("a short text passes long ones, and many short ones do not starve a long one", async () => {
  const { order, queue } = noting();
  const longs = range(3).map((id) => queue.encode(textOf(-1 - id, 128)));
  await Promise.all([...longs, ...range(12).map((id) => queue.encode(textOf(id, 32)))]);
  expect(order).toEqual([0, 1, -1, 2, 3, 4, 5, -2, 6, 7, 8, 9, -3, 10, 11]);
});

test("a full line refuses at once, and what was given up is dropped and makes room", async () => {
  const { order, queue } = noting();
  const stop = new AbortController();
  const waiter = { signal: stop.signal, isRefusable: true };
  const waiting = Promise.allSettled(range(MAX_WAITING_TOKENS / 256).map(() => queue.encode(textOf(1, 256), waiter)));
  await expect(queue.encode(textOf(2, 256), waiter)).rejects.toThrow(BusyError);
  const admitted = [queue.encode(textOf(3, 8), { isRefusable: true }), queue.encode(textOf(4, 256))];
  stop.abort("gone");
  await Promise.all([...admitted, queue.encode(textOf(5, 256), { isRefusable: true })]);
  expect(order).toEqual([3, 4, 5]);
  expect(new Set((await waiting).map(({ reason }) => reason))).toEqual(new Set(["gone"]));
});

const engine = await Engine.load("tests/fixtures/s2-encoder-format-3.gguf", { exitThreshold: 1 });
const questions = { desk: DESK.desk };
const post = (handler, state, signal) =>
  handler(
    new Request("http://127.0.0.1/v1/systemone", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ state, questions }),
      signal,
    }),
  );

test("a busy encoder gives a 503, or the upstream's answer, or an error that the AI SDK retries", async ({
  onTestFinished,
}) => {
  const encode = vi.spyOn(EncoderQueue.prototype, "encode").mockRejectedValue(new BusyError("full"));
  onTestFinished(() => encode.mockRestore());
  const refused = await post(createHandler({ engines: [engine] }), "renew my loan");
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"]);
  expect(encode.mock.calls[0][1].isRefusable).toBe(true);
  const { url } = await mockUpstream(speaking("systemone"));
  const forwarded = await post(createHandler({ engines: [engine], upstream: url }), "renew my loan");
  expect([forwarded.status, forwarded.headers.get("x-skycmd-reason")]).toEqual([200, "busy"]);
  encode.mockReset().mockRejectedValueOnce(new BusyError("full"));
  const { answers } = await decide({ model: decisionModel(engine), state: "renew my loan", questions });
  expect(answers.desk.choice).toBe(engine.ask("renew my loan").desk.choice);
});

test("a request, a call of the AI SDK and a stream of rows all end when their signal does", async ({
  onTestFinished,
}) => {
  let stop;
  const { encode } = EncoderQueue.prototype;
  const spy = vi.spyOn(EncoderQueue.prototype, "encode").mockImplementation(function (...given) {
    const vectors = encode.apply(this, given);
    stop.abort(new Error("gone"));
    return vectors;
  });
  onTestFinished(() => spy.mockRestore());
  const signal = () => {
    stop = new AbortController();
    return stop.signal;
  };
  expect((await post(createHandler({ engines: [engine] }), "book a room", signal())).status).toBe(499);
  const call = { model: decisionModel(engine), state: "book a room", questions };
  await expect(decide({ ...call, abortSignal: signal() })).rejects.toThrow("gone");
  await expect(predictRows(engine, [{ text: "book a room" }], { signal: signal() }).next()).rejects.toThrow("gone");
});

test("a long text is explained in a few readings, with the word whose absence costs most", async () => {
  const quick = await Engine.load(engine.runtime.bytes, { exitThreshold: 0 });
  const words = deskMessages(300).flatMap(({ text }) => text.split(" "));
  const read = vi.spyOn(quick.runtime.model.network, "read");
  const { explanation, choice } = quick.explain(words.join(" ")).desk;
  expect(read.mock.calls.filter(([state]) => state.length > 1000).length).toBeLessThan(20);
  const without = (word) => quick.ask(words.filter((own) => own !== word).join(" ")).desk.probabilities[choice];
  const distinct = [...new Set(words)];
  expect(distinct.length).toBeGreaterThan(60);
  expect(explanation[0].word).toBe(distinct[argmax(distinct.map((word) => -without(word)))]);
});
