import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { choice } from "../../src/index.node.js";
import { trainQuestions, trainRows } from "../../src/train.node.js";
import { workshop } from "../support/cli.js";
import { deskMessages } from "../support/desk.js";
import { mockHub, tinyEncoder } from "../support/encoder.js";

const { path } = workshop();
const QUESTIONS = { desk: choice("Which desk?", { loan: null, room: null }) };
const train = (encoder = "acme/tiny", options = {}) => trainQuestions(QUESTIONS, { encoder, threads: 1, ...options });
const cached = () => readdirSync(cache, { recursive: true }).join(" ");
const downloads = () => hub.seen.flatMap(({ method, url }) => (method === "GET" ? url.split("/main/")[1] : []));
let [hub, cache] = [];

beforeEach(async () => {
  [hub, cache] = [await mockHub(), mkdtempSync(path("cache"))];
  for (const name of Object.keys(process.env))
    if (/^(HF_|HUGGING|TRANSFORMERS_|SKYCMD_CACHE)|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  const settings = { HF_ENDPOINT: `${hub.url}/`, HF_HOME: cache };
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(name, value);
});
afterEach(() => vi.unstubAllEnvs());

test("an encoder is fetched once, and then works offline", async () => {
  const { bytes, engine } = await train();
  expect(engine.info().encoder).toMatchObject({ origin: "acme/tiny", licence: "cc0-1.0" });
  expect(downloads()).toContain("model.safetensors");
  hub.seen.length = 0;
  expect((await train()).bytes).toEqual(bytes);
  expect(downloads()).toEqual([]);
  hub.send = (response) => response.writeHead(503).end();
  expect((await train()).bytes).toEqual(bytes);
  hub.seen.length = 0;
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  expect((await train()).bytes).toEqual(bytes);
  await expect(train("acme/other")).rejects.toThrow(/HF_HUB_OFFLINE is set/);
  expect(hub.seen).toEqual([]);
});

test("the cache has huggingface_hub's layout, and a new commit costs only the files that changed", async () => {
  const files = tinyEncoder();
  hub = await mockHub(files);
  vi.stubEnv("HF_ENDPOINT", hub.url);
  await train();
  [hub.commit, hub.seen.length, files["README.md"]] = ["b".repeat(40), 0, "license: mit"];
  expect((await train()).engine.info().encoder.licence).toBe("mit");
  expect(downloads()).toEqual(["README.md"]);
  const folder = join(cache, "hub/models--acme--tiny");
  expect(readFileSync(join(folder, "refs/main"), "utf8")).toBe(hub.commit);
  expect(readlinkSync(join(folder, "snapshots", hub.commit, "config.json"))).toMatch(/^..\/..\/blobs\/[\da-f]{40}$/);
});

test.each(["SKYCMD_CACHE", "HF_HUB_CACHE"])("%s moves the cache, which works for a plain mirror too", async (name) => {
  hub.commit = undefined;
  vi.stubEnv(name, join(cache, "own"));
  await train();
  hub.seen.length = 0;
  await train();
  expect([readdirSync(cache), downloads()]).toEqual([["own"], []]);
});

test("a file that the hub once lacked is asked for again", async () => {
  const { send } = hub;
  hub.send = (response, bytes, name) => (name === "README.md" ? response.writeHead(404).end() : send(response, bytes));
  expect((await train()).engine.info().encoder.licence).toBe("not stated");
  hub.send = send;
  expect((await train()).engine.info().encoder.licence).toBe("cc0-1.0");
});

test("a rate limit or a passing failure is tried again, unless the wait is too long", async () => {
  const [{ send }, failures] = [hub, { HEAD: [429], GET: [429, 503] }];
  hub.send = (response, bytes) => {
    const status = failures[response.req.method].shift();
    return status ? response.writeHead(status, { "retry-after": "0" }).end() : send(response, bytes);
  };
  await train();
  expect(failures).toEqual({ HEAD: [], GET: [] });
  for (const headers of [{ "retry-after": "3600" }, { ratelimit: '"resolvers";r=0;t=3600' }]) {
    [hub.send, hub.seen.length] = [(response) => response.writeHead(429, headers).end(), 0];
    await expect(train("acme/other")).rejects.toThrow(/answered 429/);
    expect(hub.seen).toHaveLength(1);
  }
});

test("the token of a login is sent, unless a variable says otherwise", async () => {
  writeFileSync(join(cache, "token"), "hf_login\n");
  writeFileSync(join(cache, "other"), "hf_other");
  for (const [name, value, sent] of [
    ["HF_TOKEN", "", "Bearer hf_login"],
    ["HF_TOKEN_PATH", join(cache, "other"), "Bearer hf_other"],
    ["HF_TOKEN", "hf_given", "Bearer hf_given"],
    ["HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", undefined],
  ]) {
    vi.stubEnv(name, value);
    await train();
    expect(hub.seen.at(-1).authorization).toBe(sent);
  }
});

test("requests go through the proxy, unless NO_PROXY names the hub", async () => {
  const proxy = await mockHub();
  vi.stubEnv("HTTP_PROXY", proxy.url);
  await train();
  expect([proxy.seen[0].url, hub.seen]).toEqual([`${hub.url}/acme/tiny/resolve/main/config.json`, []]);
  proxy.seen.length = 0;
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  await train("acme/other");
  expect(proxy.seen).toEqual([]);
});

test.each(["HTTPS_PROXY", "https_proxy", "ALL_PROXY"])(
  "%s is asked for a tunnel, and its password is not shown",
  async (name) => {
    const tunnels = [];
    const proxy = createServer().on("connect", ({ url, headers }, socket) => {
      tunnels.push([url, headers["proxy-authorization"]]);
      socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => proxy.close());
    vi.stubEnv(name, `me:hush@127.0.0.1:${proxy.address().port}`);
    vi.stubEnv("HF_ENDPOINT", hub.url.replace("http", "https"));
    const { message } = await train().catch((error) => error);
    expect(tunnels).toEqual([[new URL(hub.url).host, `Basic ${btoa("me:hush")}`]]);
    expect(message).toMatch(/407.*HTTPS_PROXY/);
    expect(message).not.toMatch(/hush/);
  },
);

test("a download that breaks off goes on from where it was", async () => {
  const [{ send }, starts] = [hub, []];
  hub.send = (response, bytes, name) => {
    if (name !== "model.safetensors" || response.req.method === "HEAD") return send(response, bytes);
    const start = Number(/\d+/.exec(response.req.headers.range ?? "0"));
    if (starts.push(start) === 1)
      return response
        .writeHead(200, { "content-length": bytes.length })
        .write(bytes.subarray(0, 5000), () => response.destroy());
    const range = `bytes ${start}-${bytes.length - 1}/${bytes.length}`;
    response
      .writeHead(206, { "content-range": range, "content-length": bytes.length - start })
      .end(bytes.subarray(start));
  };
  await train();
  expect(starts).toEqual([0, 5000]);
});

test("without an encoder nothing is fetched, and few rows get the advice to use one", async () => {
  const rows = deskMessages(18).map(({ text, desk }) => ({ text, desk }));
  const { summary } = await trainRows(rows, { label: "desk", threads: 1 });
  expect(summary.advice).toEqual([expect.stringMatching(/encoder.*english/)]);
  expect(hub.seen).toEqual([]);
});

test("the token goes to the hub, and neither to where it redirects nor into an error", async () => {
  vi.stubEnv("HF_TOKEN", "hf_secret");
  const storage = await mockHub();
  hub.send = (response, _, name) =>
    response.writeHead(302, { location: `${storage.url}/x/resolve/main/${name}` }).end();
  await train();
  expect(new Set(hub.seen.map(({ authorization }) => authorization))).toEqual(new Set(["Bearer hf_secret"]));
  expect(new Set(storage.seen.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));

  hub.send = (response) => response.writeHead(401).end("hf_secret");
  await expect(train("acme/private")).rejects.toThrow(/401 for config.json\. Check the id, and set HF_TOKEN/);
  vi.stubEnv("HF_TOKEN", "hf_sec\nret");
  expect((await train("acme/private").catch((error) => error)).message).not.toMatch(/hf_sec/);
});

test("a download that cannot go on leaves nothing, and the next try works", async () => {
  const { send } = hub;
  hub.send = (response, bytes, name) => {
    if (name !== "model.safetensors" || response.req.method === "HEAD") return send(response, bytes);
    response.writeHead(200, { "content-length": bytes.length });
    response.write(bytes.subarray(0, 5000), () => response.destroy());
  };
  await expect(train()).rejects.toThrow(/download of model.safetensors failed/);
  expect(cached()).not.toMatch(/safetensors/);
  hub.send = send;
  await train();
  expect(cached()).toMatch(/model.safetensors/);
});

test.each(["config.json", "model.safetensors"])("a login page in the place of %s is not kept", async (page) => {
  const { send } = hub;
  hub.send = (response, bytes, name) => send(response, name === page ? "<html>Please log in</html>" : bytes);
  await expect(train()).rejects.toThrow(page);
  hub.send = send;
  expect((await train()).engine.info().encoder.origin).toBe("acme/tiny");
});

test("other weights under a named encoder's id are refused, from the hub and from the cache", async () => {
  await expect(train("english")).rejects.toThrow(/known SHA-256/);
  const weights = join(
    cache,
    `hub/models--sentence-transformers--all-MiniLM-L6-v2/snapshots/${hub.commit}/model.safetensors`,
  );
  expect(existsSync(weights)).toBe(false);
  mkdirSync(dirname(weights), { recursive: true });
  writeFileSync(weights, tinyEncoder()["model.safetensors"]);
  await expect(train("english")).rejects.toThrow(/known SHA-256/);
});

test("another architecture is refused before its weights are fetched", async () => {
  const other = await mockHub(tinyEncoder({ config: { model_type: "mpnet" } }));
  vi.stubEnv("HF_ENDPOINT", other.url);
  await expect(train()).rejects.toThrow(/acme\/tiny.*"mpnet"/);
  expect(other.seen.filter(({ url }) => !url.endsWith("/config.json"))).toEqual([]);
});

test.each(["spanish", "../up/x", "a/b/c", "./missing"])(
  "%s names no encoder, and nothing is asked for",
  async (name) => {
    await expect(train(name)).rejects.toThrow(/there is no encoder/);
    expect(hub.seen).toEqual([]);
  },
);

test("a large file's download is reported, and can be cancelled", async () => {
  const stop = new AbortController();
  hub.send = (response, bytes) =>
    response.req.method === "HEAD" ? response.end() : response.writeHead(200, { "content-length": 3e6 }).write(bytes);
  const onProgress = ({ stage }) => stage === "downloading config.json (3 MB)" && stop.abort(new Error("enough"));
  await expect(train("acme/tiny", { signal: stop.signal, onProgress })).rejects.toThrow("enough");
  expect(cached()).toBe("hub");
});
