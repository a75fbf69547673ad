import { deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { games } from "../../src/games.js";
import { choice, Engine, noul } from "../../src/index.node.js";
import { createHandler } from "../../src/server.js";
import { trainRecords } from "../../src/train.js";
import { DESK, deskRecords } from "../support/desk.js";
import { ANSWERS, expectSameResponse, GOLDEN_BYTES, REQUESTS } from "../support/s1.js";
import { clientOf, GIBBERISH, SURE, zstdFrame } from "../support/server.js";

const { engine: desk } = await trainRecords(deskRecords(300), { name: "desk", threads: 1 });
const [nano, open] = [await Engine.load("s2-nano"), await Engine.load(GOLDEN_BYTES)];
const start = (engines, options = {}) => clientOf(createHandler({ engines, ...options }));
const [server, anything] = [start([desk]), start([open])];
const GOOD = JSON.stringify({ state: SURE, questions: DESK });
const YES = noul("Is it so?");

const expectError = ({ status, json }, code, message, type = "invalid_request_error") =>
  expect({ status, json }).toEqual({
    status: code,
    json: { error: { code, message: expect.stringMatching(message), type } },
  });

describe("answers", () => {
  test("are the library's, to the byte, whether or not the questions were seen before", async () => {
    for (const state of [SURE, GIBBERISH, SURE]) {
      const body = JSON.stringify({ model: "jev-latest", state, questions: DESK }, null, 1);
      const { text, headers, json } = await server.post(body);
      expect(text).toBe(desk.systemOne(body));
      expect(json.answers.desk.abstain).toBe(state === GIBBERISH);
      expect(headers.get("content-type")).toBe("application/json; charset=utf-8");
    }
  });

  test("of an s1 file are llama.cpp's", async () => {
    for (const [line, request] of REQUESTS.slice(0, 25).entries()) {
      expectSameResponse((await anything.post(request)).text, ANSWERS[line]);
    }
  });

  test("to a state that is too long for s1 are llama.cpp's error, unless it may be cut", async () => {
    const { status, json } = await anything.post(REQUESTS[25]);
    expect({ status, ...json.error }).toEqual({
      status: 400,
      code: 400,
      type: "exceed_context_size_error",
      message: expect.stringContaining("questions.next: input (329 tokens) is larger than the max context size (256"),
      n_prompt_tokens: 329,
      n_ctx: 256,
    });
    const cutting = start([await Engine.load(GOLDEN_BYTES, { truncate: true })]);
    expectSameResponse((await cutting.post(REQUESTS[25])).text, ANSWERS[24]);
  });

  test("of s1 are the same when a long request is answered in parts", async () => {
    const questions = Object.fromEntries(Array.from("abcdefg", (id) => [id, noul(`Is it ${id}?`)]));
    const body = JSON.stringify({ state: "vy 0", questions, padding: " ".repeat(40_000) });
    expect((await anything.post(body)).text).toBe(open.systemOne(body));
  });

  test("keep the order of keys, the spelling of numbers and names like __proto__", async () => {
    const days = '{"type":"choice","instructions":null,"criteria":{"30":"a month","7":null,"__proto__":null}}';
    const level = '{"type":"score","criteria":[1.0,{"9":2.50,"1":1e3}]}';
    const body = `{"state":{"b":1.0,"2":0},"questions":{"2":${days},"1":${level},"__proto__":${days}}}`;
    const { text } = await anything.post(body);
    expect(text).toMatch(/"answers":\{"2":.*\{"30":[^,]+,"7":[^,]+,"__proto__":.*,"1":\{.*,"__proto__":\{"type"/);
    expect(text).toContain('"legend":{"0":1.0,"1":{"9":2.50,"1":1e3}}');
    expect((await anything.post(body.replace("1.0,", "1,"))).json.answers[2]).not.toEqual(JSON.parse(text).answers[2]);
  });

  test("are not misled by known questions that stand elsewhere in the body", async () => {
    await anything.ask("x", { a: YES });
    const known = JSON.stringify({ a: YES });
    const other = JSON.stringify({ b: YES });
    for (const body of [
      `{"state":{"questions":${known}},"questions":${other}}`,
      `{"state":"x","questions":${known},"questions":${other}}`,
    ]) {
      expect(Object.keys((await anything.post(body)).json.answers)).toEqual(["b"]);
    }
    expectError(await anything.post(`{"state":{"questions":${known}}}`), 400, /"questions" must be/);
  });
});

describe("with several models", () => {
  const state = { text: SURE, vy: 1, dx: 9, up: 9, dn: 7, nxt: 10, alt: 32 };

  test("each question goes to the one that learned it, and any other to a file from elsewhere", async () => {
    const questions = { other: YES, desk: DESK.desk, ...games.flappy.questions };
    const { answers } = (await start([open, nano, desk]).ask(state, questions)).json;
    expect(Object.keys(answers)).toEqual(Object.keys(questions));
    for (const [id, question] of Object.entries(questions)) {
      const engine = { other: open, desk }[id] ?? nano;
      expect(answers[id]).toEqual({ ...engine.ask(state, { [id]: question })[id], model: engine.info().name });
    }
  });

  test("a request may name one", async () => {
    const { name } = open.info();
    const both = start([desk, open]);
    for (const model of [name, "jev-latest", name]) {
      const { json } = await both.post(JSON.stringify({ model, state: "a room", questions: { desk: DESK.desk } }));
      expect(json.model).toBe(model === name ? name : "desk");
    }
  });

  test("a question that none learned is refused by name, as is one with a new option", async () => {
    const both = start([nano, desk]);
    expectError(await both.ask(state, { other: YES }), 400, /^questions\.other: no model here .* desk/);
    const other = choice(DESK.desk.instructions, { loans: "borrowing and renewals", printing: null });
    expectError(await both.ask(state, { desk: other }), 400, /^questions\.desk: .*options/);
  });

  test("a function may swap them", async () => {
    let engines = [nano];
    const swapping = start(() => engines);
    expect((await swapping.post(GOOD)).status).toBe(400);
    engines = [desk];
    expect((await swapping.post(GOOD)).json.model).toBe("desk");
  });
});

describe("routes", () => {
  test("the models come in both of llama.cpp's lists", async () => {
    for (const path of ["/models", "/v1/models"]) {
      expect((await server.call(path)).json).toMatchObject({
        models: [{ name: "desk", description: "Answers desk, hurry, upset.", release_date: expect.any(String) }],
        object: "list",
        data: [{ id: "desk", architecture: { output_modalities: ["decisions"] } }],
      });
    }
  });

  test("an unknown one is llama.cpp's 404", async () => {
    for (const path of ["/", "/v1/systemone"])
      expectError(await server.call(path), 404, /^File Not Found$/, "not_found_error");
  });

  test("a key guards all but health and preflights", async () => {
    const guarded = start([desk], { apiKey: "sesame" });
    for (const key of ["", "sesam", "sesamesesame", "SESAME"]) {
      const response = await guarded.post(GOOD, { authorization: `Bearer ${key}` });
      expectError(response, 401, /^Invalid API Key$/, "authentication_error");
    }
    for (const path of ["/v1/models", "/metrics"]) expect((await guarded.call(path)).status).toBe(401);
    for (const headers of [{ authorization: "Bearer sesame" }, { "x-api-key": "sesame" }]) {
      expect((await guarded.post(GOOD, headers)).status).toBe(200);
    }
    for (const path of ["/health", "/v1/health"]) expect((await guarded.call(path)).text).toBe('{"status":"ok"}');
    expect((await guarded.call("/v1/systemone", { method: "OPTIONS" })).status).toBe(200);
  });

  test("CORS is off until asked for, and then allows the SDK's headers", async () => {
    const origin = "https://app.example.com";
    const asked = "authorization,content-type,x-typesafe-sdk";
    const preflight = (client, from = origin) =>
      client.call("/v1/systemone", {
        method: "OPTIONS",
        headers: { origin: from, "access-control-request-headers": asked },
      });
    const allowed = ({ headers }) => headers.get("access-control-allow-origin");
    const shared = start([desk], { cors: "https://App.example.com/", apiKey: "sesame" });
    expect(allowed(await preflight(server))).toBeNull();
    expect(allowed(await preflight(shared, "https://other.example.com"))).toBeNull();
    expect(allowed(await preflight(start([desk], { cors: "*" })))).toBe("*");
    const response = await preflight(shared);
    expect([response.status, response.headers.get("access-control-allow-headers")]).toEqual([200, asked]);
    const refused = await shared.post(GOOD, { origin });
    expect([refused.status, allowed(refused)]).toEqual([401, origin]);
    expectError(await server.post(GOOD, { origin }), 403, /Content-Type/, "permission_error");
  });

  test("metrics count requests and questions apart, and callers cannot make them grow for ever", async () => {
    const counted = start([desk, open]);
    for (const state of [SURE, SURE, SURE]) await counted.ask(state, { desk: DESK.desk });
    await counted.ask(GIBBERISH, { desk: DESK.desk, 'a"b\\': YES });
    await counted.post("{");
    expect(await counted.metrics()).toMatchObject({
      request_coverage: 3 / 4,
      question_coverage: 4 / 5,
      'questions_total{question="a\\"b\\\\",outcome="confident"}': 1,
      'errors_total{status="400"}': 1,
      'request_duration_seconds_bucket{source="local",le="+Inf"}': 4,
    });
    await counted.ask(SURE, Object.fromEntries(Array.from({ length: 200 }, (_, id) => [id, DESK.desk])));
    const metrics = await counted.metrics();
    expect(metrics['questions_total{question="(other)",outcome="confident"}']).toBe(200 - (128 - 2));
  });
});

describe("a compressed body", () => {
  const plain = JSON.stringify({ state: "the screen froze, ".repeat(8), questions: { a: noul(null) } });
  // From the zstd command, reading a pipe.
  const zstd = Buffer.from(
    "KLUv/QRYVQIA0oQPFKC3DUDIimy/7cl3k0DVt4+z/w0Ia61zFssmTTQePovQ5wuEWp2J1TkRGc3v4GEbL1ACDP9U0h6oz1eiaRUCADIqK+xKZx6SMkV3",
    "base64",
  );
  const packed = { gzip: gzipSync(plain), deflate: deflateSync(plain), zstd };

  test.each(Object.entries(packed))("in %s is read, unless it is cut short", async (encoding, bytes) => {
    const headers = { "content-encoding": encoding };
    expect((await anything.post(bytes, headers)).text).toBe(open.systemOne(plain));
    for (const bad of [bytes.subarray(0, 40), plain, ""]) {
      expectError(await anything.post(bad, headers), 400, `not valid ${encoding}`);
    }
    const limitedTo = (maxBodyBytes) => start([open], { maxBodyBytes }).post(bytes, headers);
    expect((await limitedTo(plain.length)).status).toBe(200);
    expectError(await limitedTo(plain.length - 1), 413, /unpacks to more than/);
  });

  test("is not unpacked past the limit", async () => {
    const gigabyte = zstdFrame(...Array.from({ length: 8192 }, () => [" ", 2 ** 17]));
    expectError(await server.post(gigabyte, { "content-encoding": "zstd" }), 413, /1,048,576 bytes/);
    expectError(await server.post(gzipSync(Buffer.alloc(2 ** 24)), { "content-encoding": "gzip" }), 413, /unpacks/);
    expect((await server.post(zstdFrame([" ", 5000], GOOD), { "content-encoding": "zstd" })).status).toBe(200);
  });
});

describe("a client's mistake", () => {
  const many = (count, value) => Object.fromEntries(Array.from({ length: count }, (_, key) => [`k${key}`, value]));
  const asking = (question) => JSON.stringify({ state: "x", questions: { q: question } });

  test.each([
    ["no body", "", /not valid JSON/],
    ["a comment", `${GOOD} // hi`, /not valid JSON/],
    ["a list", "[]", /must be an object/],
    ["a null state", JSON.stringify({ state: null, questions: DESK }), /^"state" must be provided/],
    ["no questions", '{"state":"x","questions":{}}', /^"questions" must be a non-empty object/],
    ["a question that is a text", asking("why?"), /^questions\.q: must be an object/],
    ["an unknown type", asking({ type: "box" }), /^questions\.q: "type" must be one of: choice, score, noul/],
    ["a bare choice", asking({ type: "choice" }), /^questions\.q: "criteria" must be a non-empty object/],
    ["a noul with a list", asking({ type: "noul", criteria: ["x"] }), /^questions\.q: "criteria" must be an object/],
    ["a score with a text", asking({ type: "score", criteria: "low" }), /^questions\.q: "criteria" must be an array/],
    ["4,097 options", asking(choice("?", many(4097, null))), /^questions\.q: too many options \(4097\).* 4096/],
    ["257 questions, and no end", `{"questions":${JSON.stringify(many(257, YES))}`, /limit of 256/],
    ["deep nesting, and no end", `{"state":${"[".repeat(200_000)}`, /nest 64 levels/],
    ["other fields", JSON.stringify({ state: { a: 1 }, questions: DESK }), /none of the model's inputs.* text/],
    ["an infinite number", GOOD.replace(`"${SURE}"`, '{"text":1e999}'), /field "text" is Infinity/],
    ["images", JSON.stringify({ state: "x", questions: DESK, images: ["AA"] }), /^"images" is not supported/],
    ["bytes that are not text", Uint8Array.of(123, 255, 125), /not UTF-8/],
  ])("of %s is a 400, and the next request is answered", async (_, body, message) => {
    expectError(await server.post(body), 400, message);
    expect((await server.post(GOOD)).status).toBe(200);
  });

  test("of endless accents is answered, as an unfamiliar text", async () => {
    const { json } = await server.post(GOOD.replace(SURE, "\u0301\u0323".repeat(200_000)));
    expect(json.answers.desk.abstain).toBe(true);
  });

  test("of another kind of body is a 415", async () => {
    expectError(await server.post(new FormData()), 415, /multipart/);
    expectError(await server.post(GOOD, { "content-encoding": "br" }), 415, /"br"/);
  });

  test("of a body with no end is refused while it is read", async () => {
    let sent = 0;
    const pull = (controller) => {
      sent += 65536;
      controller.enqueue(new Uint8Array(65536));
    };
    expectError(await server.post(new ReadableStream({ pull })), 413, /1,048,576 bytes/);
    expect(sent).toBeLessThan(1.2 * 2 ** 20);
  });
});

test.each([
  ["one of many slow questions", 1, 256, 100],
  ["several with huge states", 8, 1, 20_000],
])("a short request gets in ahead of %s", async (_, requests, asked, words) => {
  const questions = Object.fromEntries(Array.from({ length: asked }, (_, id) => [id, noul(`Is it ${id}?`)]));
  const finished = [];
  const long = Array.from({ length: requests }, async () => {
    await anything.ask("so ".repeat(words), questions);
    finished.push("long");
  });
  await new Promise((resume) => setImmediate(resume));
  finished.push((await anything.ask("x", { a: YES })).status);
  await Promise.all(long);
  expect(finished.slice(0, -1)).toContain(200);
});

test("a field that is a megabyte of spaces is answered", async () => {
  expect((await start([nano]).ask({ vy: `${" ".repeat(1e6)}x` }, games.flappy.questions)).status).toBe(200);
});

test.each([
  [{}, /nothing to serve/],
  [{ engines: desk }, /must be a list of loaded models/],
  [{ engines: [desk], apiKey: "" }, /API key is empty/],
  [{ engines: [desk], apiKey: undefined }, /API key is empty/],
  [{ engines: [desk], shadow: true }, /there is no upstream/],
  [{ engines: [desk], cors: "app.example.com" }, /must be \* or look like/],
  [{ upstream: "127.0.0.1:1" }, /must be a URL/],
  [{ upstream: "http://me:secret@127.0.0.1:1" }, /holds a user name or a password/],
  [{ upstream: "http://127.0.0.1:1", auditRate: 2 }, /audit rate must be/],
])("bad options are refused at once: %#", (options, message) => {
  expect(() => createHandler(options)).toThrow(message);
});

describe("fuzzed", () => {
  const json = fc.jsonValue({ maxDepth: 2, stringUnit: "binary" });
  const mostly = (usual) => fc.oneof({ arbitrary: usual, weight: 6 }, { arbitrary: json, weight: 1 });
  const key = fc.oneof(fc.constantFrom("__proto__", "2", "text", "true", "questions", "\ud800"), fc.string());
  const asked = fc.oneof(
    fc.constantFrom(...Object.values(DESK)),
    fc.record({ type: fc.constant("choice"), instructions: json, criteria: mostly(fc.dictionary(key, json)) }),
    fc.record({ type: fc.constant("score"), criteria: mostly(fc.array(json, { minLength: 2 })) }),
    fc.record({ type: mostly(fc.constant("noul")), criteria: mostly(fc.dictionary(key, json)) }),
  );
  const request = fc.record({
    state: mostly(fc.oneof(fc.string({ unit: "grapheme" }), fc.dictionary(key, json, { maxKeys: 2 }))),
    questions: mostly(fc.dictionary(key, mostly(asked), { minKeys: 1, maxKeys: 2 })),
  });
  const piece = fc.constantFrom(...'{}[]",:\\/0-.e \n\t\v\0\u00a0\u2028', "", "null", "\\u12", "1e999", "01", "/**/");
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), piece), { minLength: 1, maxLength: 2 });
  const edit = (text, [place, cut, added]) =>
    text.slice(0, place % text.length) + added + text.slice((place % text.length) + cut);
  const bodies = fc.oneof(
    request.map((value) => JSON.stringify(value)),
    edits.map((all) => all.reduce(edit, JSON.stringify({ state: { text: SURE, n: [10, -0.5] }, questions: DESK }))),
  );

  test.each([
    ["s2", desk, 1000],
    ["s1", open, 200],
  ])("a request to %s gets the library's answer, or a 400 where the library refuses", async (_, engine, numRuns) => {
    const client = start([engine]);
    const statuses = { 200: 0, 400: 0 };
    const property = fc.asyncProperty(bodies, async (body) => {
      const { status, text, json } = await client.post(body);
      statuses[status]++;
      if (status === 200)
        return void expect([text, JSON.parse(body)]).toEqual([engine.systemOne(body), expect.anything()]);
      expect([status, json.error.code]).toEqual([400, 400]);
      expect(() => engine.systemOne(body)).toThrow();
    });
    await fc.assert(property, { numRuns });
    for (const [status, count] of Object.entries(statuses)) expect(count, status).toBeGreaterThan(numRuns / 20);
  });

  test("damage to a compressed body is never a 5xx", async () => {
    const packed = fc.constantFrom(["gzip", gzipSync(GOOD)], ["zstd", zstdFrame([" ", 99], GOOD)]);
    const damage = fc.array(fc.tuple(fc.nat(40), fc.nat(255)), { minLength: 1, maxLength: 3 });
    let answered = 0;
    const property = fc.asyncProperty(packed, damage, async ([encoding, whole], changes) => {
      const bytes = Uint8Array.from(whole);
      for (const [place, byte] of changes) bytes[place] = byte;
      const { status } = await server.post(bytes, { "content-encoding": encoding });
      expect([200, 400, 413]).toContain(status);
      answered += Number(status === 200);
    });
    await fc.assert(property, { numRuns: 200 });
    expect(answered).toBeGreaterThan(5);
  });
});
