import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { choice, Engine, noul } from "../../src/index.js";
import { readForeignAnswer } from "../../src/schema/foreign-answer.js";
import { renderQuestion } from "../../src/schema/question.js";
import { createHandler } from "../../src/server.js";
import { trainRecords } from "../../src/train.js";
import { DESK, deskMessages, deskRecords } from "../support/desk.js";
import { GOLDEN_BYTES, REQUESTS } from "../support/s1.js";
import { clientOf, eventually, GIBBERISH, hostedResponse, mockUpstream, SURE, speaking } from "../support/server.js";

const { engine: desk } = await trainRecords(deskRecords(300), { name: "desk", threads: 1 });
const KEY = "upstream-secret-0123456789";
const NEW = { ...DESK, spam: noul("Is it spam?") };
const ONE = { desk: DESK.desk };

async function start(options = {}, reply?) {
  const mock = await mockUpstream(reply);
  const [lines, warnings] = [[], []];
  const handler = createHandler({
    engines: [desk],
    upstream: mock.url,
    upstreamKey: KEY,
    auditRate: 0,
    onLog: (line) => lines.push(line),
    onWarning: (message) => warnings.push(message),
    ...options,
  });
  return { ...clientOf(handler), handler, mock, lines, warnings, logged: () => lines.map((line) => JSON.parse(line)) };
}

const origins = ({ headers, json }) => [
  headers.get("x-skycmd-source"),
  headers.get("x-skycmd-reason"),
  ...new Set(Object.values(json.answers).map(({ source }) => source)),
];

test("a confident request stays here, and any other goes whole and keeps all the upstream's answers", async () => {
  const { ask, mock, logged, metrics } = await start();
  expect(origins(await ask(SURE))).toEqual(["local", null, "local"]);
  expect(mock.seen).toEqual([]);
  const cases = [
    [SURE, NEW, "unlearned"],
    [GIBBERISH, DESK, "abstained"],
    [{ other: 1 }, DESK, "unreadable"],
  ];
  for (const [state, questions, reason] of cases) {
    const response = await ask(state, questions);
    const hosted = hostedResponse({ state, questions });
    expect(origins(response)).toEqual(["upstream", reason, "upstream"]);
    expect(response.json).toMatchObject(hosted);
    expect(logged().at(-1)).toEqual({
      skycmd_log: 1,
      time: expect.any(String),
      reason,
      rate: 1,
      state,
      questions,
      ...hosted,
    });
  }
  expect(await metrics()).toMatchObject({
    request_coverage: 1 / 4,
    question_coverage: 6 / 13,
    'responses_total{source="upstream"}': 3,
    'log_lines_total{result="written"}': 3,
  });
});

test("the upstream gets the caller's text under our key, and its own order and spelling come back", async () => {
  const answer = '{"type":"choice","choice":"7","probabilities":{"30":0.250,"7":7.5e-1},"confidence":0.50';
  const reply = (response) =>
    response.setHeader("x-typesafe-request-id", "r1").end(`{"answers":{"2":${answer}},"1":${answer}}},"cost":1.0}`);
  const { post, mock, lines } = await start({ apiKey: "ours" }, reply);
  const days = '{"type":"choice","instructions":null,\n"criteria":{"30":1.0,"7":null}}';
  const body = `{ "model":"jev-latest","state":{"b":1.0,"2":12345678901234567890},"questions":{"2":${days},"1":${days}},"x":1}`;
  const { text, headers } = await post(body, { authorization: "Bearer ours", cookie: "a=b" });
  expect(mock.seen).toMatchObject([{ url: "/v1/systemone", body, headers: { authorization: `Bearer ${KEY}` } }]);
  expect(JSON.stringify(mock.seen[0].headers)).not.toMatch(/ours|cookie/);
  const marked = `${answer},"abstain":false,"source":"upstream"}`;
  expect(text).toBe(`{"answers":{"2":${marked},"1":${marked}},"cost":1.0}`);
  expect(headers.get("x-typesafe-request-id")).toBe("r1");
  expect(lines[0]).toContain('"state":{"b":1.0,"2":12345678901234567890},"questions":{"2":');
  expect(lines[0]).toContain(`"criteria":{"30":1.0,"7":null}}},"answers":{"2":${answer}},"1":`);
  expect(lines[0]).not.toMatch(/\n|secret/);
});

test("a base URL may have a path or the route, and the model may be renamed", async () => {
  const mock = await mockUpstream();
  for (const path of ["/team", "/team/v1/", "/team/v1/systemone"]) {
    await clientOf(createHandler({ upstream: mock.url + path, upstreamModel: "big" })).ask(SURE);
  }
  expect(mock.seen.map(({ url, body }) => [url, JSON.parse(body).model])).toEqual(
    Array(3).fill(["/team/v1/systemone", "big"]),
  );
});

test("a malformed request is not forwarded, but one that is too long for s1 is", async () => {
  const { post, mock } = await start({ engines: [await Engine.load(GOLDEN_BYTES)] });
  for (const body of ["{", "[]", '{"state":"x"}']) expect((await post(body)).status).toBe(400);
  expect(origins(await post(REQUESTS[0]))).toEqual(["local", null, "local"]);
  expect(mock.seen).toEqual([]);
  expect(origins(await post(REQUESTS[25]))).toEqual(["upstream", "unreadable", "upstream"]);
});

test.each([
  ["images", { state: SURE, questions: DESK, images: ["data:image/png;base64,AA=="] }],
  ["files", { state: SURE, questions: DESK, files: [{ id: 1 }] }],
  [
    "an image in a chat",
    { state: [{ role: "user", content: [{ type: "image_url", image_url: "x" }] }], questions: DESK },
  ],
  ["a type that is new", { state: SURE, questions: { where: { type: "box", instructions: "Where?" } } }],
])("a request with %s is forwarded as it is, and not learned from", async (_, request) => {
  const reply = { answers: { ...hostedResponse({ state: SURE, questions: DESK }).answers, where: { type: "box" } } };
  const { post, mock, lines } = await start({}, (response) => response.end(JSON.stringify(reply)));
  const response = await post(JSON.stringify(request));
  expect(origins(response)).toEqual(["upstream", "unsupported", "upstream"]);
  expect(response.json).toMatchObject(reply);
  expect([JSON.parse(mock.seen[0].body), lines]).toEqual([request, []]);
  expect((await clientOf(createHandler({ engines: [desk] })).post(JSON.stringify(request))).status).toBe(400);
});

test("a multipart request is forwarded with its boundary", async () => {
  const { post, mock } = await start({}, (response) => response.end('{"answers":{}}'));
  const form = new FormData();
  form.set("request", "{}");
  expect((await post(form)).status).toBe(200);
  const [{ headers, body }] = mock.seen;
  expect((await new Response(body, { headers }).formData()).get("request")).toBe("{}");
});

test("a vendor's headers are forwarded, but none that holds a key or says who is calling", async () => {
  const { ask, mock } = await start();
  const kept = { "x-typesafe-beta": "box-2026-11-01", "openai-beta": "decisions=v1", "x-zero-retention": "true" };
  const held = {
    authorization: "Bearer hunter2hunter2",
    "x-api-key": "a",
    "api-key": "b",
    "x-goog-api-key": "c",
    "helicone-auth": "d",
    "openai-organization": "e",
    "x-forwarded-for": "10.0.0.1",
    "x-custom": "is hunter2hunter2",
    "x-other": "sk-abc",
    "x-random": "q7w8e9r0t1y2u3i4o5p6a7s8",
  };
  await ask(GIBBERISH, DESK, { ...kept, ...held });
  const { authorization, ...seen } = mock.seen[0].headers;
  expect([seen, authorization]).toMatchObject([kept, `Bearer ${KEY}`]);
  expect(Object.keys(held).filter((name) => name in seen)).toEqual([]);
});

test("with no model here, the list of models is the upstream's", async () => {
  const { call, mock } = await start({ engines: [] }, (response) => response.end('{"models":[{"name":"hosted"}]}'));
  expect((await call("/v1/models")).json.models).toEqual([{ name: "hosted" }]);
  mock.reply = (response) => response.end('{"data":[{"id":"chatty"}]}');
  expect((await call("/v1/models")).json).toMatchObject({ models: [{ name: "chatty" }], data: [{ id: "chatty" }] });
  mock.reply = (response) => response.writeHead(401).end('{"detail":"who?"}');
  expect(await call("/v1/models")).toMatchObject({ status: 401, json: { detail: "who?" } });
});

test("shadow mode forwards everything and measures agreement", async () => {
  const { ask, logged, metrics } = await start({ shadow: true });
  // The mock knows the first three, and says rooms to any other.
  const states = [...deskMessages(3).map(({ text }) => text), `${SURE}!`];
  for (const state of states) expect(origins(await ask(state, ONE))).toEqual(["upstream", "shadow", "upstream"]);
  expect(await metrics()).toMatchObject({
    request_coverage: 1,
    agreement: 3 / 4,
    'responses_total{source="local"}': 0,
  });
  expect(logged().map(({ reason, rate }) => [reason, rate])).toEqual(Array(4).fill(["shadow", 1]));
});

describe("an audit", () => {
  test("takes its share of the confident requests, and logs its rate", async () => {
    const spy = vi.spyOn(Math, "random").mockImplementation(createRandom(1));
    onTestFinished(() => spy.mockRestore());
    const { handler, logged, metrics } = await start({ auditRate: 0.2 });
    const audits = [];
    const { ask } = clientOf((request) => handler(request, {}, { waitUntil: (work) => audits.push(work) }));
    for (const { text } of deskMessages(300)) expect((await ask(text, ONE)).json.answers.desk.source).toBe("local");
    await Promise.all(audits);
    // Three deviations of a binomial with a mean of 60.
    expect(Math.abs(audits.length - 60)).toBeLessThan(21);
    expect(logged().map(({ reason, rate }) => [reason, rate])).toEqual(audits.map(() => ["audit", 0.2]));
    expect((await metrics()).agreement).toBe(1);
  });

  test("neither holds up the caller nor fails it", async () => {
    const held = [];
    const { ask, warnings } = await start({ auditRate: 1 }, (response) => held.push(response));
    expect((await ask(SURE)).status).toBe(200);
    await eventually(() => expect(held).toHaveLength(1));
    held[0].writeHead(500).end();
    await eventually(() => expect(warnings).toEqual(["the upstream answered 500."]));
  });
});

describe("an upstream that fails", () => {
  const sound = hostedResponse({ state: GIBBERISH, questions: DESK }).answers;
  const answering = (answers) => (response) => response.end(JSON.stringify({ answers }));
  const giving = ([loans, fines, rooms], choice = "loans") =>
    answering({ ...sound, desk: { type: "choice", choice, probabilities: { loans, fines, rooms } } });

  test.each([
    ["no answers", answering({}), /answers\.desk: the answer is missing/],
    ["two answers of three", answering({ ...sound, upset: undefined }), /answers\.upset: the answer is missing/],
    ["a null", answering({ ...sound, upset: { noul: null } }), /answers\.upset: "noul" is null/],
    ["another type", answering({ ...sound, hurry: sound.upset }), /answers\.hurry: "type"/],
    ["zeros", giving([0, 0, 0]), /sum to 0/],
    ["values out of range", giving([1.2, -0.1, -0.1]), /"loans" is 1.2/],
    ["a choice that is not the likeliest", giving([0.9, 0.05, 0.05], "fines"), /"choice" is "fines"/],
    ["a page", (response) => response.end(`<html>${KEY}`), /not JSON/],
    ["a huge body", (response) => response.end(Buffer.alloc(5 * 2 ** 20)), /more than the limit/],
    ["a 500 that quotes the key", (response) => response.writeHead(500).end(`{"error":"${KEY}"}`), /500\. \[key\]/],
    ["a redirect", (response) => response.writeHead(307, { location: "/moved" }).end(), /Redirects are not followed/],
    ["a broken connection", (response) => response.destroy(), /cannot be reached/],
  ])("with %s gives a 502, and nothing to learn from", async (_, reply, message) => {
    const { ask, mock, lines, warnings } = await start({}, reply);
    const { status, json, text } = await ask(GIBBERISH);
    expect([status, json.error]).toEqual([
      502,
      { code: 502, type: "server_error", message: expect.stringMatching(message) },
    ]);
    expect([mock.seen.length, lines, warnings]).toEqual([1, [], [json.error.message]]);
    expect(text).not.toContain("secret");
  });

  test("to begin or to end its response is cut off", async () => {
    for (const reply of [() => {}, (response) => response.write("{")]) {
      const { ask } = await start({ upstreamTimeoutMs: 50 }, reply);
      expect((await ask(GIBBERISH)).json.error).toMatchObject({
        code: 502,
        message: expect.stringContaining("0.05 s"),
      });
    }
  });

  test("only in rounding is believed", async () => {
    expect((await (await start({}, giving([0.33, 0.33, 0.33], "fines"))).ask(GIBBERISH)).status).toBe(200);
    const keys = Array.from({ length: 200 }, (_, key) => `k${key}`);
    const probabilities = Object.fromEntries(keys.map((key) => [key, 0]));
    const { ask } = await start({}, answering({ q: { choice: "k0", probabilities } }));
    expect((await ask("x", { q: choice("?", probabilities) })).status).toBe(502);
  });

  test("by rounding its choice under another option is believed, and the choice is the label", async () => {
    const { ask, logged, mock } = await start({}, giving([0.47, 0.46, 0.07], "fines"));
    expect((await ask(GIBBERISH)).json.answers.desk.choice).toBe("fines");
    const [line] = logged();
    const { probabilities } = readForeignAnswer(renderQuestion("desk", DESK.desk), line.answers);
    expect(probabilities).toEqual([0.46, 0.47, 0.07].map((p) => expect.closeTo(p, 6)));
    mock.reply = giving([0.48, 0.46, 0.06], "fines");
    expect((await ask(GIBBERISH)).status).toBe(502);
  });

  test.each([400, 401, 402, 403, 404, 413, 422, 429])("with a %i is seen by the caller as it is", async (status) => {
    const body = { error: { type: "exceed_context_size_error", message: "no", n_ctx: 256 }, detail: [1] };
    const { ask, lines } = await start({}, (response) =>
      response.writeHead(status, { "retry-after": "3", "set-cookie": "a=b" }).end(JSON.stringify(body)),
    );
    const response = await ask(GIBBERISH);
    expect([response.status, response.json, lines]).toEqual([status, body, []]);
    expect(["retry-after", "set-cookie"].map((name) => response.headers.get(name))).toEqual(["3", null]);
  });

  test.each([KEY, `Bearer ${KEY}.`, "upstream-sec****6789", "upstream-secret-01...", "...23456789", `?key=${KEY}&a`])(
    "and quotes the key as %s gives it to nobody",
    async (quoted) => {
      const body = JSON.stringify({ error: { message: `Incorrect key: ${quoted}`, details: [{ quoted }] } });
      const { ask, warnings } = await start({}, (response) => response.writeHead(401).end(body));
      const { text } = await ask(GIBBERISH);
      for (const said of [text, warnings[0]]) expect(said).toMatch(/Incorrect key: .*\[key\]/);
      expect(text + warnings).not.toMatch(/-sec|6789/);
    },
  );

  test("to keep up gets no more than the limit at once, and the rest are refused quickly", async () => {
    const held = [];
    const { ask, mock } = await start({ maxForwards: 3 }, (...pair) => held.push(pair));
    const waiting = [0, 1, 2].map(() => ask(GIBBERISH));
    await eventually(() => expect(held).toHaveLength(3));
    const [refused, local] = [await ask(GIBBERISH), await ask(SURE)];
    expect([refused.status, refused.headers.get("retry-after"), local.status]).toEqual([503, "1", 200]);
    mock.reply = speaking("systemone");
    for (const pair of held) mock.reply(...pair);
    expect([...(await Promise.all(waiting)), await ask(GIBBERISH)].map(({ status }) => status)).toEqual([
      200, 200, 200, 200,
    ]);
  });

  test("is replaced, where that is asked for, by local answers that abstain, and never by invented ones", async () => {
    const { ask } = await start({ fallback: true, shadow: true }, (response) => response.writeHead(500).end());
    const response = await ask(SURE);
    expect(origins(response)).toEqual(["fallback", "shadow", "local"]);
    for (const [id, answer] of Object.entries(desk.ask(SURE))) {
      expect(response.json.answers[id]).toEqual({
        ...answer,
        abstain: true,
        abstain_reason: { code: "upstream_failed" },
        source: "local",
      });
    }
    expect((await ask(SURE, NEW)).status).toBe(502);
  });

  test("by leading back here ends in an error", async () => {
    const { ask, post, mock } = await start();
    mock.reply = async (response, body) => {
      const { status, text } = await post(body, mock.seen.at(-1).headers);
      response.writeHead(status).end(text);
    };
    expect((await ask(GIBBERISH)).json.error.message).toContain("leads back to this server");
  });
});

test("a log that fails or stalls does not stop the answers", async () => {
  const failing = await start({ onLog: () => Promise.reject(new Error("no room")) });
  expect((await failing.ask(GIBBERISH)).status).toBe(200);
  expect(failing.warnings).toEqual(["the log is losing lines: no room"]);
  expect((await (await start({ onLog: () => new Promise(() => {}) })).ask(GIBBERISH)).status).toBe(200);
});
