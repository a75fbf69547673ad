// A mock of a hosted model, and the server as a handler or as a process. Everything listens on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { MAIN } from "./cli.js";
import { DESK, deskMessages } from "./desk.js";
import { APIS, hostedText } from "./upstreams.mjs";

export const SURE = "please renew my loan of the atlas, no rush, thank you";
export const GIBBERISH = "qzv xxk wlorp";

const LABELS = new Map(deskMessages(2000).map((message) => [message.text, message]));

/** A desk message's label, or else the last option. */
export const deskPolicy = (state, id, options) =>
  (Object.hasOwn(DESK, id) ? LABELS.get(state)?.[id] : undefined) ?? options.at(-1);

export const hostedResponse = (request) => APIS.systemone(deskPolicy, request);

/** A reply for `mockUpstream`. */
export const speaking =
  (api, policy = deskPolicy) =>
  (response, body) =>
    response.setHeader("content-type", "application/json").end(hostedText(api, policy, body));

export const logLine = (state, questions, changes = {}) =>
  JSON.stringify({
    skycmd_log: 1,
    reason: "unlearned",
    rate: 1,
    state,
    questions,
    answers: hostedResponse({ state, questions }).answers,
    ...changes,
  });

/** Lasts for one test. Its `reply` may be replaced, and `seen` has what it was sent. */
export async function mockUpstream(reply?) {
  const mock = {
    url: "",
    seen: [],
    reply: reply ?? speaking("systemone"),
  };
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    mock.seen.push({ url: request.url, headers: request.headers, body });
    mock.reply(response, body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  mock.url = `http://127.0.0.1:${server.address().port}`;
  return mock;
}

/** Calls a handler, or a base URL. */
export function clientOf(target) {
  const call = async (path, init?) => {
    const response = await (typeof target === "string"
      ? fetch(target + path, init)
      : target(new Request(`http://127.0.0.1${path}`, init)));
    const { status, headers } = response;
    const body = await response.text();
    return { status, headers, text: body, json: /json/.test(headers.get("content-type")) && body && JSON.parse(body) };
  };
  const post = (body, headers = {}) => call("/v1/systemone", { method: "POST", body, headers, duplex: "half" });
  return {
    call,
    post,
    ask: (state, questions: object = DESK, headers = {}) => post(JSON.stringify({ state, questions }), headers),
    async metrics() {
      const lines = (await call("/metrics")).text.split("\n").filter((line) => /^skycmd_/.test(line));
      return Object.fromEntries(lines.map((line) => line.match(/^skycmd_(.*) (\S+)$/)).map(([, key, n]) => [key, +n]));
    },
  };
}

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** Runs `skycmd serve` for one test. `prefix` is a command that runs the rest. */
export async function serve(args, { cwd = undefined, env = {}, prefix = [] } = {}) {
  const [command, ...rest] = [...prefix, process.execPath, MAIN, "serve", "--port", "0", ...args];
  const child = spawn(command, rest, { cwd, env: { PATH: process.env.PATH, ...env } });
  const ended = once(child, "close");
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name].on("data", (piece) => (output[name] += piece));
  await eventually(() => expect(child.exitCode ?? output.stderr.match(/^Serving/)).not.toBeNull());
  expect(child.exitCode, output.stderr).toBeNull();
  const [url, port] = output.stderr.match(/http:\/\/127\.0\.0\.1:(\d+)/);
  return {
    ...clientOf(url),
    url,
    port: Number(port),
    pid: child.pid,
    output,
    /** Gives the exit code. */
    stop: async (signal = "SIGTERM") => child.kill(signal) && (await ended)[0],
  };
}

/** A zstd frame made by hand (RFC 8878), from blocks that are a text, or a character and how often it repeats. */
export function zstdFrame(...blocks) {
  const parts = blocks.map((block, place) => {
    const isRun = Array.isArray(block);
    const content = Buffer.from(isRun ? block[0] : block);
    const header = Buffer.alloc(3);
    header.writeUIntLE(8 * (isRun ? block[1] : content.length) + 2 * +isRun + +(place === blocks.length - 1), 0, 3);
    return Buffer.concat([header, content]);
  });
  return Buffer.concat([Buffer.from("28b52ffd0058", "hex"), ...parts]);
}
