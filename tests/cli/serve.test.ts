import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, renameSync, statSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import { gzipSync } from "node:zlib";
import * as sdk6 from "typesafe-sdk-0.6";
import * as sdk7 from "typesafe-sdk-0.7";
import { describe, expect, test } from "vitest";
import { games } from "../../src/games.js";
import { Engine } from "../../src/index.node.js";
import { trainLog, trainRecords } from "../../src/train.js";
import { workshop } from "../support/cli.js";
import { DESK, deskMessages, record } from "../support/desk.js";
import { ANSWERS, expectSameResponse, GOLDEN_BYTES, REQUESTS } from "../support/s1.js";
import { eventually, GIBBERISH, hostedResponse, mockUpstream, SURE, serve, zstdFrame } from "../support/server.js";

const { folder: cwd, path, write, json, refuse } = workshop();
const OPEN = path(write("open.gguf", GOLDEN_BYTES));
const FRAME = JSON.stringify({ state: "vy 1 dx 9 up 9 dn 7 nxt 10 alt 32", questions: games.flappy.questions });
const linesOf = (name) => readFileSync(path(name), "utf8").split("\n");

/** Asks from several callers until `stop`, or until the server is gone. */
function keepAsking(ask) {
  const responses = [];
  let going = true;
  const callers = Array.from({ length: 4 }, async () => {
    while (going) responses.push(await ask());
  });
  const ended = Promise.allSettled(callers);
  return {
    responses,
    async stop() {
      going = false;
      return (await ended).filter(({ status }) => status === "rejected");
    },
  };
}

/** Sends the start of a request. */
async function openSocket(port, text) {
  const socket = connect(port, "127.0.0.1");
  const heard = { socket, text: "" };
  socket.on("data", (piece) => (heard.text += piece)).on("error", () => {});
  await once(socket, "connect");
  socket.write(text);
  return heard;
}

const head = (length) => `POST /v1/systemone HTTP/1.1\r\nhost: a\r\ncontent-length: ${length}\r\n\r\n`;

test("with no model named it serves the shipped one, however a request arrives", async () => {
  const server = await serve(["--cors", "--max-body-bytes", "2000"]);
  const expected = JSON.parse((await Engine.load("s2-nano")).systemOne(FRAME));
  const responses = await Promise.all([
    server.post(FRAME),
    server.post(new Blob([FRAME]).stream()),
    server.post(gzipSync(FRAME), { "content-encoding": "gzip" }),
    server.post(zstdFrame(FRAME), { "content-encoding": "zstd" }),
    server.post(FRAME, { origin: "https://app.example.com" }),
  ]);
  for (const response of responses) expect(response.json).toEqual(expected);
  expect(responses[4].headers.get("access-control-allow-origin")).toBe("*");

  const slow = await openSocket(server.port, head(FRAME.length) + FRAME.slice(0, 9));
  const gone = await openSocket(server.port, `${head(100)}{`);
  gone.socket.destroy();
  const huge = await openSocket(server.port, head(10 ** 9));
  await eventually(() => expect(huge.text).toMatch(/^HTTP\/1.1 413/));
  expect((await server.post(FRAME.padEnd(2001))).status).toBe(413);
  expect((await server.post("")).status).toBe(400);
  expect((await server.ask("x", { é: {} })).json.error.message).toMatch(/^questions\.é: "type"/);
  // The end of the slow request comes in one piece with two more, which are answered in order.
  slow.socket.write(`${FRAME.slice(9)}${head(1)}{${head(FRAME.length)}${FRAME}`);
  await eventually(() => expect(slow.text.match(/(?<=HTTP\/1.1 )\d+/g)).toEqual(["200", "400", "200"]));
  expect(await server.stop()).toBe(0);
  expect(server.output.stderr).toMatch(/^Serving s2-nano on .*\nStopped\. .* of 7 requests[^\n]*\n$/);
});

test.each([
  ["0.6", sdk6],
  ["0.7", sdk7],
])("the official client %s works unchanged", async (_, sdk) => {
  const server = await serve([OPEN], { env: { SKYCMD_API_KEY: "sesame" } });
  const client = new sdk.TypeSafeClient({ apiKey: "sesame", baseURL: server.url });
  for (const line of [0, 6, 24]) {
    // From 1 KiB, 0.7 compresses with zstd where Node has it.
    const request = { ...JSON.parse(REQUESTS[line]), padding: " ".repeat(100 * line) };
    expectSameResponse(JSON.stringify(await client.systemOne(request)), ANSWERS[line]);
  }
  const questions = { a: sdk.noul(null, { true: "so" }), b: sdk.score("How?", ["low", "high"]) };
  const engine = await Engine.load(OPEN);
  expect(await client.systemOne({ state: { n: 1 }, questions })).toEqual(
    engine.systemOne({ state: { n: 1 }, questions }),
  );
  expect(JSON.stringify(await client.models.list())).toContain(`"name":"${engine.info().name}"`);

  const tooLong = await client.systemOne(JSON.parse(REQUESTS[25])).catch((error) => error);
  expect(tooLong).toBeInstanceOf(sdk.BadRequestError);
  expect(tooLong.message).toMatch(/^400 questions\.next: input \(329 tokens\)/);
  const stranger = new sdk.TypeSafeClient({ apiKey: "other", baseURL: server.url });
  await expect(stranger.systemOne({ state: "x", questions })).rejects.toBeInstanceOf(sdk.AuthenticationError);
});

test("a file from elsewhere takes --truncate, and thresholds by question", async () => {
  const server = await serve([OPEN, "--truncate", "--abstain-below", "next=1"]);
  const { text, json } = await server.post(REQUESTS[25]);
  expectSameResponse(text, ANSWERS[24]);
  expect(json.answers.next).toMatchObject({ abstain: true, truncated_tokens: 329 - 256 });
});

test("the switch: forward and log, train, then answer here what the copy is sure of", async () => {
  const mock = await mockUpstream();
  const env = { SKYCMD_UPSTREAM_KEY: "upstream-secret" };
  const first = await serve(["--upstream", mock.url, "--log", "traffic.jsonl"], { cwd, env });
  await Promise.all(deskMessages(200).map(({ text }) => first.ask(text)));
  await first.stop();
  expect(mock.seen[0].headers.authorization).toBe("Bearer upstream-secret");
  expect(first.output.stderr + linesOf("traffic.jsonl")).not.toContain("secret");
  expect(statSync(path("traffic.jsonl")).mode & 0o077).toBe(0);
  expect(json("train traffic.jsonl --threads 1 --out copy.gguf").trained_rows).toBe(200);

  const second = await serve(["copy.gguf", "--upstream", mock.url, "--log", "-", "--audit-rate", "0"], { cwd });
  const fresh = deskMessages(250).slice(200);
  const answers = await Promise.all(fresh.map(async ({ text }) => (await second.ask(text)).json.answers.desk));
  expect(answers.map(({ choice }) => choice)).toEqual(fresh.map(({ desk }) => desk));
  expect(answers.filter(({ source }) => source === "local").length).toBeGreaterThan(40);
  expect((await second.ask(GIBBERISH)).json.model).toBe("hosted");
  await second.stop();
  expect(JSON.parse(second.output.stdout.split("\n").at(-2))).toMatchObject({ state: GIBBERISH, reason: "abstained" });
});

describe.each([1, 2])("with %i workers", (workers) => {
  test("a new file is served with no request dropped, and a broken one leaves the old", async () => {
    const file = write(`live-${workers}.gguf`, GOLDEN_BYTES);
    const server = await serve([file, "--workers", `${workers}`], { cwd });
    const load = keepAsking(() => server.post(FRAME));
    write(file, GOLDEN_BYTES.subarray(0, 5000));
    const reloads = async (result) => (await server.metrics())[`model_reloads_total{result="${result}"}`];
    await eventually(async () => expect(await reloads("failed")).toBeGreaterThanOrEqual(workers));
    await eventually(async () => expect(server.output.stderr).toMatch(/warning: live-.*The old model goes on serving/));
    expectSameResponse((await server.post(REQUESTS[0])).text, ANSWERS[0]);
    renameSync(
      path(write("next.gguf", readFileSync(new URL("../../models/s2-nano.gguf", import.meta.url)))),
      path(file),
    );
    await eventually(async () => expect(await reloads("loaded")).toBe(workers));
    expect((await server.post(FRAME)).json.model).toBe("s2-nano");
    expect(await load.stop()).toEqual([]);
    expect(new Set(load.responses.map(({ status }) => status))).toEqual(new Set([200]));
    expect((await server.metrics())['responses_total{source="local"}']).toBe(load.responses.length + 2);
  });

  test("SIGTERM lets what is under way end and be logged", async () => {
    const held = [];
    const mock = await mockUpstream((response) => held.push(response));
    const log = `stop-${workers}.jsonl`;
    const server = await serve(["--upstream", mock.url, "--log", log, "--workers", `${workers}`], { cwd });
    const { socket: unused } = await openSocket(server.port, "");
    const asked = [server.ask(SURE), server.ask(SURE)];
    await eventually(() => expect(held).toHaveLength(2));
    const stopped = server.stop();
    await once(unused, "close");
    for (const response of held) response.end(JSON.stringify(hostedResponse({ state: SURE, questions: DESK })));
    expect((await Promise.all(asked)).map(({ status }) => status)).toEqual([200, 200]);
    expect(await stopped).toBe(0);
    expect(server.output.stderr).not.toContain("warning");
    expect(linesOf(log)).toHaveLength(3);
  });
});

test("a worker that dies is replaced", async () => {
  const server = await serve(["--workers", "2"]);
  const workers = () =>
    execFileSync("pgrep", ["-P", `${server.pid}`], { encoding: "utf8" })
      .trim()
      .split("\n");
  const [victim] = workers();
  process.kill(Number(victim), "SIGKILL");
  await eventually(() => expect(server.output.stderr).toContain("is being replaced"));
  expect((await server.post(FRAME)).status).toBe(200);
  await eventually(() => expect(workers()).toHaveLength(2));
  expect(await server.stop()).toBe(0);
});

test("after kill -9 under load, every whole line trains, and a torn one does not spoil the next", async () => {
  const flags = ["--upstream", (await mockUpstream()).url, "--log", "crash.jsonl"];
  const first = await serve(flags, { cwd });
  const messages = deskMessages(2000).values();
  const load = keepAsking(() => first.ask(messages.next().value.text));
  await eventually(() => expect(load.responses.length).toBeGreaterThan(80));
  await first.stop("SIGKILL");
  await load.stop();
  const whole = linesOf("crash.jsonl").length - 1;
  // A kill seldom falls inside a write.
  appendFileSync(path("crash.jsonl"), '{"skycmd_log":1,"state":"pl');
  await (await serve(flags, { cwd })).ask(SURE);
  await eventually(() => expect(linesOf("crash.jsonl")).toHaveLength(whole + 3));
  const { summary } = await trainLog(linesOf("crash.jsonl"), { threads: 1, arch: "s2-pico" });
  expect(summary.trained_rows).toBe(whole + 1);
  expect(summary.warnings[0]).toContain(`torn or damaged. the log: line ${whole + 1}:`);
});

test("a log with no room does not stop the answers, and goes on once it is moved away", async () => {
  const prefix = ["sh", "-c", 'ulimit -f 4 && exec "$@"', "sh"];
  const server = await serve(["--upstream", (await mockUpstream()).url, "--log", "full.jsonl"], { cwd, prefix });
  for (let request = 0; request < 12; request++) expect((await server.ask(SURE)).status).toBe(200);
  const counted = async (result) => (await server.metrics())[`log_lines_total{result="${result}"}`];
  await eventually(async () => expect((await counted("lost")) + (await counted("written"))).toBe(12));
  expect(server.output.stderr.match(/warning: the log is losing lines: full\.jsonl/g)).toHaveLength(1);
  renameSync(path("full.jsonl"), path("moved.jsonl"));
  await server.ask(GIBBERISH);
  await eventually(() => expect(JSON.parse(linesOf("full.jsonl")[0]).state).toBe(GIBBERISH));
});

test("a log may be a pipe whose reader comes late", async () => {
  execFileSync("mkfifo", [path("pipe")]);
  const server = await serve(["--upstream", (await mockUpstream()).url, "--log", "pipe"], { cwd });
  await server.ask(SURE);
  expect(JSON.parse(execFileSync("head", ["-n", "1", path("pipe")], { encoding: "utf8" })).state).toBe(SURE);
  expect((await server.ask(SURE)).status).toBe(200);
  expect(await server.stop()).toBe(0);
});

test("it refuses to start on a bad flag", async () => {
  const { url } = await mockUpstream();
  for (const [args, message] of [
    [["--api-key", ""], /API key is empty/],
    [["--host", ""], /--host is empty/],
    [["--log", "x.jsonl"], /there is no upstream/],
    [[OPEN, "--upstream", url, "--log", OPEN], /also an input/],
    [[OPEN, "--abstain-below", "5"], /from 0 to 1/],
    [["--port", new URL(url).port], /is in use/],
    [["absent.gguf", "--workers", "2"], /absent\.gguf: there is no such file/],
  ]) {
    expect(refuse(["serve", "--port", "0", ...args])).toMatch(message);
  }
});

test("a page cannot reach it by pointing its own name at this machine", async () => {
  const mock = await mockUpstream();
  const flags = ["--upstream", mock.url, "--cors", "https://app.example.com"];
  const [open, keyed] = await Promise.all([serve(flags), serve([...flags, "--api-key", "k"])]);
  const statusOf = async ({ port }, host, headers, path = "/v1/systemone") => {
    const method = path === "/metrics" ? "GET" : "POST";
    const sent = request({
      host: "127.0.0.1",
      port,
      path,
      method,
      headers: { host, "content-type": "application/json", ...headers },
    });
    const [response] = await once(sent.end(method === "POST" ? FRAME : undefined), "response");
    return response.resume().statusCode;
  };
  const pageAt = (host, ...rest) => statusOf(open, host, { origin: `http://${host}` }, ...rest);
  for (const host of ["rebound.example:9931", "localhost.example", "127.0.0.1.example"])
    expect(await pageAt(host)).toBe(403);
  expect(await pageAt("rebound.example", "/v1/decisions")).toBe(403);
  expect(await statusOf(open, "rebound.example", { "user-agent": "Mozilla/5.0" }, "/metrics")).toBe(403);
  expect(mock.seen).toEqual([]);
  for (const host of ["localhost:9931", "127.0.0.1:9931", "[::1]:9931"]) expect(await pageAt(host)).toBe(200);
  expect(await statusOf(open, "service-name:9931", {})).toBe(200);
  expect(await statusOf(open, "api.example.com", { origin: "https://app.example.com" })).toBe(200);
  expect(await statusOf(keyed, "api.example.com", { origin: "https://api.example.com", "x-api-key": "k" })).toBe(200);
});

test("a new model that lacks an option leaves the old one to answer the old options, and says so", async () => {
  const options = (keys) => ({ desk: { ...DESK.desk, criteria: Object.fromEntries(keys.map((key) => [key, null])) } });
  const [two, three] = [options(["loans", "fines"]), options(["loans", "fines", "rooms"])];
  const modelOf = async ({ desk }) => {
    const messages = deskMessages(200).filter((message) => message.desk in desk.criteria);
    const records = messages.map((message) => record("desk", desk, message.text, message.desk));
    return (await trainRecords(records, { threads: 1 })).bytes;
  };
  const server = await serve([write("shrinking.gguf", await modelOf(three))], { cwd });
  write("shrinking.gguf", await modelOf(two));
  await eventually(() => expect(server.output.stderr).toMatch(/warning: the new shrinking.gguf does not answer desk/));
  for (const questions of [two, three])
    expect((await server.ask(SURE, questions)).json.answers.desk.choice).toBe("loans");
  const listed = (await server.call("/v1/models")).json.models.map(({ questions }) => questions);
  expect(listed).toEqual([two, three]);
});
