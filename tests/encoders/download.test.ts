import { existsSync, mkdirSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { choice } from "../../src/index.node.js";
import { trainQuestions, trainRows } from "../../src/train.node.js";
import { workshop } from "../support/cli.js";
import { deskMessages } from "../support/desk.js";
import { mockHub, tinyEncoder } from "../support/encoder.js";

const { path } = workshop();
const QUESTIONS = { desk: choice("Which desk?", { loan: null, room: null }) };
const train = (encoder = "acme/tiny", options = {}) => trainQuestions(QUESTIONS, { encoder, threads: 1, ...options });
const cached = () => readdirSync(cache, { recursive: true }).join(" ");
let [hub, cache] = [];

beforeEach(async () => {
  [hub, cache] = [await mockHub(), mkdtempSync(path("cache"))];
  const settings = { HF_ENDPOINT: `${hub.url}/`, HF_TOKEN: "", HF_HUB_OFFLINE: "", SKYCMD_CACHE: cache };
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(name, value);
});
afterEach(() => vi.unstubAllEnvs());

test("an encoder is fetched once, and then works offline", async () => {
  const { bytes, engine } = await train();
  expect(engine.info().encoder).toMatchObject({ origin: "acme/tiny", licence: "cc0-1.0" });
  expect(hub.seen).toContainEqual({ url: "/acme/tiny/resolve/main/model.safetensors", authorization: undefined });
  hub.seen.length = 0;
  expect((await train()).bytes).toEqual(bytes);
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  expect((await train()).bytes).toEqual(bytes);
  await expect(train("acme/other")).rejects.toThrow(/HF_HUB_OFFLINE is set/);
  expect(hub.seen).toEqual([]);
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

test("a download that breaks off leaves nothing, and the next try works", async () => {
  const { send } = hub;
  hub.send = (response, bytes, name) => {
    if (name !== "model.safetensors") return send(response, bytes);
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
  const weights = join(cache, "encoders/sentence-transformers/all-MiniLM-L6-v2/model.safetensors");
  expect(existsSync(weights)).toBe(false);
  mkdirSync(dirname(weights), { recursive: true });
  writeFileSync(weights, tinyEncoder()["model.safetensors"]);
  await expect(train("english")).rejects.toThrow(/known SHA-256/);
});

test("another architecture is refused before its weights are fetched", async () => {
  const other = await mockHub(tinyEncoder({ config: { model_type: "mpnet" } }));
  vi.stubEnv("HF_ENDPOINT", other.url);
  await expect(train()).rejects.toThrow(/acme\/tiny.*"mpnet"/);
  expect(other.seen).toHaveLength(1);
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
  hub.send = (response, bytes) => response.writeHead(200, { "content-length": 3e6 }).write(bytes);
  const onProgress = ({ stage }) => stage === "downloading config.json (3 MB)" && stop.abort(new Error("enough"));
  await expect(train("acme/tiny", { signal: stop.signal, onProgress })).rejects.toThrow("enough");
  expect(cached()).toBe("encoders");
});
