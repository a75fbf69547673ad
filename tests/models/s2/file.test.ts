import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { GGMLQuantizationType, gguf } from "@huggingface/gguf";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CODECS, fromHalf, toHalf } from "../../../src/gguf/precision.js";
import { writeGguf } from "../../../src/gguf/write.js";
import { Engine, InputError } from "../../../src/index.node.js";
import { readModelFile } from "../../../src/models/open.js";
import { decodeWeights, writeS2 } from "../../../src/models/s2/file.js";
import { ROOT, workshop } from "../../support/cli.js";

const { path } = workshop();
const shipped = readFileSync(join(ROOT, "models/s2-nano.gguf"));
const fixture = readFileSync(join(ROOT, "tests/fixtures/s2-format-1.gguf"));
const STATE = "d 14 v 11 dz 6 hr 8 gw -2 dy 0 cl 15";

describe("half floats", () => {
  test.each([
    [1, 0x3c00],
    [-2, 0xc000],
    [65504, 0x7bff],
    [65520, 0x7c00],
    [2 ** -14, 0x0400],
    [2 ** -24, 0x0001],
    [2 ** -25, 0],
    [3 * 2 ** -25, 2],
    [1 + 2 ** -11, 0x3c00],
    [1 + 3 * 2 ** -11, 0x3c02],
    [0.1, 0x2e66],
  ])("%d is stored as %i", (value, half) => expect(toHalf(value)).toBe(half));

  test("every finite one decodes by the definition, and encodes back", () => {
    for (let half = 0; half < 0x7c00; half++) {
      const [exponent, fraction] = [half >> 10, half & 1023];
      const value = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
      if (fromHalf(half) !== value || toHalf(-value) !== (half | 0x8000)) expect.fail(`half ${half}`);
    }
    expect([fromHalf(0x7c00), fromHalf(0x7e00)]).toEqual([Number.POSITIVE_INFINITY, Number.NaN]);
  });
});

test("Q8_0 scales by the largest value and rounds halves away from zero", () => {
  const values = new Float32Array(64);
  values.set([254, -5, 5, 0.9]);
  const block = new DataView(new ArrayBuffer(68));
  CODECS.q8_0.encode(values, block);
  expect([...new Int8Array(block.buffer, 0, 6)]).toEqual([0, 0x40, 127, -3, 3, 0]);
  CODECS.q8_0.decode(block, values);
  expect([...values.slice(0, 4), values[40]]).toEqual([254, -6, 6, 0, 0]);
});

test.each([
  ["f32", "F32", 1e-7],
  ["f16", "F16", 1e-7],
  ["q8_0", "Q8_0", 0.03],
])("a file at %s is read by @huggingface/gguf and keeps its answers", async (precision, type, bound) => {
  const file = await readModelFile(shipped);
  const weights = decodeWeights(file);
  const bytes = writeS2(file.definition, weights, precision);
  writeFileSync(path("model.gguf"), bytes);
  const { metadata, tensorInfos, tensorDataOffset } = await gguf(path("model.gguf"), { allowLocalFile: true });
  expect(metadata).toMatchObject({ version: 3, "general.architecture": "skycmd-s2bag", "skycmd.format_version": 3 });
  expect(metadata["general.quantization_version"]).toBe(precision === "q8_0" ? 2 : undefined);
  const named = (name) => tensorInfos.find((tensor) => tensor.name === name);
  expect(named("blk.0.ffn_up.weight")).toMatchObject({ shape: [64n, 128n], dtype: GGMLQuantizationType[type] });
  const lastBias = Buffer.from(bytes).readFloatLE(Number(tensorDataOffset + named("exit.2.bias").offset));
  expect(lastBias).toBe(weights.get("exit.2.bias")[0]);

  const [before, after] = await Promise.all([shipped, bytes].map((model) => Engine.load(model, { exitThreshold: 1 })));
  const over = (engine) => engine.ask(STATE).maneuver.probabilities.over;
  expect(Math.abs(over(after) - over(before))).toBeLessThan(bound);
});

test("the shipped model is under 300 KB", () => expect(shipped.length).toBeLessThan(300_000));

test.each([
  ["s1", 1],
  ["s2", 1],
  ["s1", 2],
  ["s2", 2],
  ["s2-encoder", 2],
  ["s2-distilled", 2],
  ["s1", 3],
  ["s2", 3],
  ["s2-encoder", 3],
  ["s2-distilled", 3],
  ["s2-tuned", 3],
  ["s2-open", 3],
  ["s2-items", 3],
])("an %s file of format %d gives the answers that it gave when it was written", async (kind, version) => {
  const [stored, family] = [join(ROOT, `tests/fixtures/${kind}-format-${version}`), kind.slice(0, 2)];
  const engine = await Engine.load(`${stored}.gguf`);
  const cases = JSON.parse(readFileSync(`${stored}.answers.json`, "utf8"));
  expect(engine.info()).toMatchObject({ family, format_version: version });
  const near = (answers) =>
    JSON.parse(JSON.stringify(answers), (_, value) => (typeof value === "number" ? expect.closeTo(value, 4) : value));
  expect(cases.length).toBeGreaterThan(3);
  for (const { state, questions, answers } of cases) expect(engine.ask(state, questions)).toMatchObject(near(answers));
});

describe("a bad file", () => {
  const edited = (edit) => {
    const bytes = Buffer.from(shipped);
    edit(bytes);
    return bytes;
  };
  const valueAt = (key) => shipped.indexOf(key) + key.length + 4;

  test.each([
    ["empty", new Uint8Array(0), /empty/],
    ["a web page", Buffer.from("<!doctype html><title>404</title>"), /HTML.*<!doctype/],
    ["another format", Buffer.from("PK\x03\x04 and so on"), /not a GGUF file/],
    ["another architecture", writeGguf({ "general.architecture": "llama" }, []), /architecture is "llama"/],
    ["cut in its metadata", shipped.subarray(0, 3000), /cut short.*3000 bytes/],
    ["cut in its weights", shipped.subarray(0, shipped.length - 5000), /cut short.*tensor/],
    ["padded", Buffer.concat([shipped, Buffer.alloc(100)]), /100 bytes follow/],
    ["newer", edited((bytes) => bytes.writeUInt32LE(9, valueAt("skycmd.format_version"))), /format version 9.*Update/],
    ["false in its counts", edited((bytes) => bytes.writeBigUInt64LE(2n ** 60n, 8)), /tensors, and the limit is 65536/],
    [
      "false in its sizes",
      edited((bytes) => bytes.writeUInt32LE(4096, valueAt("embedding_length"))),
      /state_embd.weight is \d+ × 64/,
    ],
    ["holding a NaN", edited((bytes) => bytes.writeFloatLE(Number.NaN, bytes.length - 64)), /not a finite number/],
    ["too large", new ArrayBuffer(2 ** 30 + 1), /1024 MiB/],
  ])("that is %s is named as such", async (_, bytes, message) => {
    await expect(Engine.load(bytes)).rejects.toThrow(message);
  });

  test("with any bytes changed answers finitely or gets an input error", async () => {
    const header = fixture.indexOf("skycmd.text.hashes") + 40;
    const place = fc.oneof(
      fc.nat(header),
      fc.nat(800).map((offset) => fixture.indexOf("state_embd") + offset),
      fc.nat(fixture.length - 1),
    );
    let answered = 0;
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(place, fc.oneof(fc.nat(255), fc.integer({ min: 48, max: 57 }))), {
          minLength: 1,
          maxLength: 2,
        }),
        async (changes) => {
          const bytes = Buffer.from(fixture);
          for (const [at, byte] of changes) bytes[at] = byte;
          try {
            const engine = await Engine.load(bytes);
            engine.info();
            const answers = Object.values(engine.ask({ days: 3, kind: "book", note: "please renew" }));
            for (const answer of answers) expect(answer.noul ?? answer.confidence).toSatisfy(Number.isFinite);
            answered++;
          } catch (error) {
            if (!(error instanceof InputError)) throw error;
          }
        },
      ),
      { numRuns: 1500 },
    );
    expect(answered).toBeGreaterThan(100);
  });
});

test("a model loads from a URL, and a bad download says what arrived", async () => {
  const bodies = { "/model": shipped, "/page": "<html>sign in</html>", "/half": shipped.subarray(0, 80_000) };
  const server = createServer(({ url }, response) => response.writeHead(bodies[url] ? 200 : 404).end(bodies[url]));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const base = `http://127.0.0.1:${server.address().port}`;
  try {
    expect((await Engine.load(new URL("/model", base))).info().name).toBe("s2-nano");
    await expect(Engine.load(`${base}/page`)).rejects.toThrow(/page: this is an HTML/);
    await expect(Engine.load(`${base}/half`)).rejects.toThrow(/cut short/);
    await expect(Engine.load(`${base}/none`)).rejects.toThrow(/answered 404/);
  } finally {
    server.close();
  }
});

test("the exported kernels run a model where bytes may not be compiled", async () => {
  const wasm = await WebAssembly.compile(readFileSync(join(ROOT, "dist/kernels.wasm")));
  const [given, builtIn] = await Promise.all([Engine.load(shipped, { wasm }), Engine.load(shipped)]);
  expect(given.ask(STATE).abort.noul).toBeCloseTo(builtIn.ask(STATE).abort.noul, 5);
});
