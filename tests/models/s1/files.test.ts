import { readFileSync } from "node:fs";
import { gguf } from "@huggingface/gguf";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CODECS } from "../../../src/gguf/precision.js";
import { writeGguf } from "../../../src/gguf/write.js";
import { Engine, InputError } from "../../../src/index.node.js";
import { layaToGguf } from "../../../src/models/s1/laya.js";
import { writeMetadata } from "../../../src/models/s1/metadata.js";
import { workshop } from "../../support/cli.js";
import {
  ANSWERS,
  expectSameResponse,
  fileBytes,
  GOLDEN,
  GOLDEN_BYTES,
  goldenSafetensors,
  layaFiles,
  REQUESTS,
  randomS1,
  writeFolder,
} from "../../support/s1.js";

const { path, succeed, refuse, write } = workshop();
const FILES = layaFiles();
const loadLaya = async (changes) =>
  Engine.load(await layaToGguf("test", async (name) => fileBytes(changes[name] ?? FILES[name])));
const withConfig = (name, changes) => ({ [name]: { ...FILES[name], ...changes } });

describe("precision", () => {
  test.each([
    ["f32", 1e-4, 0],
    ["f16", 3e-3, 1],
    ["bf16", 3e-2, 30],
    ["q8_0", 5e-2, 8],
  ])("at %s the answers stay within %f, and only the encoder is rounded", async (type, bound, tensorType) => {
    const bytes = (await Engine.load(GOLDEN_BYTES)).convert(type);
    const engine = await Engine.load(bytes);
    for (const line of [0, 6, 22]) expectSameResponse(engine.systemOne(REQUESTS[line]), ANSWERS[line], bound);
    expect(engine.info().precision).toBe(type);
    const { tensorInfos } = await gguf(path(write(`${type}.gguf`, bytes)), { allowLocalFile: true });
    const typeOf = (name) => tensorInfos.find((tensor) => tensor.name === name).dtype;
    const names = ["blk.1.ffn_up.weight", "blk.1.ffn_norm.weight", "token_types.weight", "blk.2.ffn_up.weight"];
    expect(names.map(typeOf)).toEqual([tensorType, 0, 0, 0]);
  });

  test("BF16 rounds to the nearest, and a tie to even", () => {
    const view = new DataView(new ArrayBuffer(8));
    const values = Float32Array.of(1 + 2 ** -8, 1 + 3 * 2 ** -8, -(1 + 2 ** -8 + 2 ** -20), 3);
    CODECS.bf16.encode(values, view);
    CODECS.bf16.decode(view, values);
    expect([...values]).toEqual([1, 1 + 2 ** -6, -(1 + 2 ** -7), 3]);
  });
});

describe("a Laya folder", () => {
  test("gives the golden answers, directly and once converted", async () => {
    const folder = writeFolder(path("laya"), FILES);
    succeed("convert laya --type f32 --out laya.gguf");
    for (const engine of [await Engine.load(folder), await Engine.load(readFileSync(path("laya.gguf")))]) {
      for (let line = 0; line < 25; line++) expectSameResponse(engine.systemOne(REQUESTS[line]), ANSWERS[line]);
      expect(engine.info()).toMatchObject({ name: "laya", n_params: 202_305 });
    }
  });

  test.each([
    ["f16", 1e-2],
    ["bf16", 5e-2],
  ])("may hold %s", async (precision, bound) => {
    const engine = await loadLaya({ "model.safetensors": goldenSafetensors(precision) });
    expectSameResponse(engine.systemOne(REQUESTS[0]), ANSWERS[0], bound);
  });

  test("is normalised if it asks for that, and its GGUF file is not", async () => {
    const composing = await loadLaya(withConfig("tokenizer/tokenizer.json", { normalizer: { type: "NFC" } }));
    expect(composing.systemOne(REQUESTS[11])).toBe(
      composing.systemOne(REQUESTS[11].replace("\\u0301", "\u0301").normalize()),
    );
    const converted = await Engine.load(composing.convert("f32"));
    expectSameResponse(converted.systemOne(REQUESTS[11]), ANSWERS[11]);
    expect(converted.systemOne(REQUESTS[11])).not.toBe(composing.systemOne(REQUESTS[11]));
  });

  const tensor = (name, changes) => ({
    "model.safetensors": goldenSafetensors("f32", (header) => ({
      ...header,
      [name]: changes && { ...header[name], ...changes },
    })),
  });
  test.each([
    [/model.safetensors: .*tensor scorer.1.bias is missing/, () => tensor("scorer.1.bias")],
    [/type_emb.weight is 64 × 3, not 3 × 64/, () => tensor("type_emb.weight", { shape: [64, 3] })],
    [/"scorer.0.bias" has the type "I32"/, () => tensor("scorer.0.bias", { dtype: "I32" })],
    [/overlaps/, () => tensor("scorer.0.bias", { data_offsets: [0, 256] })],
    [/ends after 9000 bytes/, () => ({ "model.safetensors": FILES["model.safetensors"].subarray(0, 9000) })],
    [
      /header claims 4294967295 bytes/,
      () => ({ "model.safetensors": Uint8Array.of(255, 255, 255, 255, 0, 0, 0, 0, 1) }),
    ],
    [/Git LFS pointer/, () => ({ "model.safetensors": Buffer.from("version https://git-lfs.github.com/spec/v1\n") })],
    [/config.json: model_type is "bert"/, () => withConfig("encoder/config.json", { model_type: "bert" })],
    [/encoder.layers.1.* has no place/, () => withConfig("encoder/config.json", { num_hidden_layers: 1 })],
    [/MiB of WASM memory/, () => withConfig("encoder/config.json", { hidden_size: 8192, num_hidden_layers: 9 })],
    [
      /rl_agent_config.json: the temperature of score/,
      () => withConfig("rl_agent_config.json", { temperature: [1, 0, 1] }),
    ],
    [/its mask_token is none/, () => withConfig("tokenizer/tokenizer_config.json", { mask_token: "<mask>" })],
    [/tokenizer.json: this is not JSON/, () => ({ "tokenizer/tokenizer.json": Buffer.from("{") })],
  ])("is refused with %s", (message, changes) => expect(loadLaya(changes())).rejects.toThrow(message));

  test("that lacks a file is told so", () => {
    writeFolder(path("half"), { "rl_agent_config.json": {} });
    expect(refuse("info half")).toMatch(/half: this folder has no encoder\/config.json/);
  });
});

describe("a GGUF file", () => {
  const rewritten = (entries, change = (tensors) => tensors) => {
    const metadata = Object.entries({ ...writeMetadata(GOLDEN.definition, 0), ...entries }).filter(
      ([, value]) => value,
    );
    const tensors = [...GOLDEN.tensors].map(([name, { shape, precision, data }]) => ({
      name,
      shape,
      precision,
      values: data,
    }));
    return writeGguf(Object.fromEntries(metadata), change(tensors));
  };
  const u32 = (value) => ({ type: "u32", value });
  const reshaped = (name, shape) => (tensors) =>
    tensors.map((tensor) => (tensor.name === name ? { ...tensor, shape } : tensor));

  test("may leave out what llama.cpp can do without", async () => {
    const optional = [
      "tokenizer.ggml.bos_token_id",
      "modern-bert.rope.freq_base_swa",
      "modern-bert.attention.sliding_window_pattern",
    ];
    const bytes = rewritten(
      Object.fromEntries(optional.map((key) => [key, undefined])),
      reshaped("cls.output.weight", [64]),
    );
    expectSameResponse((await Engine.load(bytes)).systemOne(REQUESTS[22]), ANSWERS[22]);
  });

  test.each([
    [/tensor cls.bias is missing/, {}, (tensors) => tensors.filter(({ name }) => name !== "cls.bias")],
    [/blk.0.ffn_down.weight is 128 × 64, not 64 × 128/, {}, reshaped("blk.0.ffn_down.weight", [128, 64])],
    [/"mlm.bias" has no place/, {}, (tensors) => [...tensors, { ...tensors[1], name: "mlm.bias" }]],
    [/architecture is "llama"/, { "general.architecture": "llama" }],
    [/decision.type is missing/, { "modern-bert.decision.type": undefined }],
    [/tokenizer.ggml.pre is "llama3"/, { "tokenizer.ggml.pre": "llama3" }],
    [/activation is "relu2"/, { "modern-bert.hidden_activation": "relu2" }],
    [/mask_token_id must be .* but is 1024/, { "tokenizer.ggml.mask_token_id": u32(1024) }],
    [/does not make 3 heads/, { "modern-bert.attention.head_count": u32(3) }],
    [/temperature.noul must be .* but is 0/, { "modern-bert.decision.temperature.noul": { type: "f32", value: 0 } }],
    [/needs \d+ MiB of WASM memory/, { "modern-bert.embedding_length": u32(16384) }],
  ])("is refused with %s", (message, entries, change) =>
    expect(Engine.load(rewritten(entries, change))).rejects.toThrow(message),
  );

  test("in another quantisation is refused by its name", async () => {
    const bytes = Buffer.from(GOLDEN_BYTES);
    const name = "blk.0.attn_qkv.weight";
    bytes.writeUInt32LE(12, bytes.indexOf(name) + name.length + 4 + 2 * 8);
    await expect(Engine.load(bytes)).rejects.toThrow(/"blk.0.attn_qkv.weight" has the GGUF type 12 \(Q4_K\)/);
  });
});

describe("a damaged file answers or gives an input error, and nothing else", () => {
  const edits = (from, to) =>
    fc.array(
      fc.tuple(fc.integer({ min: from, max: to - 1 }), fc.oneof(fc.nat(255), fc.constantFrom(0, 255, 48, 57, 45))),
      {
        minLength: 1,
        maxLength: 3,
      },
    );
  async function survive(original, ranges, load) {
    let answered = 0;
    await fc.assert(
      fc.asyncProperty(
        fc.oneof(...ranges.map(([from, to]) => edits(from, to))),
        fc.option(fc.nat(original.length), { freq: 2 }),
        fc.nat(3),
        async (changes, length, roll) => {
          const bytes = new Uint8Array(original.subarray(0, roll === 0 ? (length ?? undefined) : undefined));
          for (const [at, value] of changes) bytes[at] = value;
          try {
            expect((await load(bytes)).systemOne(REQUESTS[0])).not.toMatch(/null|NaN/);
            answered++;
          } catch (error) {
            if (!(error instanceof InputError)) throw error;
          }
        },
      ),
      { numRuns: 250, unbiased: true },
    );
    expect(answered).toBeGreaterThan(3);
  }

  test("GGUF", () => {
    const bytes = Buffer.from(randomS1({ width: 16, encoderUnits: [16, 16], headUnits: [16] }).bytes);
    const [tokens, ids, last] = ["tokenizer.ggml.tokens", "token_type_count", "cls.output.bias"].map((key) =>
      bytes.indexOf(key),
    );
    return survive(
      bytes,
      [
        [0, tokens + 60],
        [tokens, ids],
        [ids, last + 60],
      ],
      (damaged) => Engine.load(damaged),
    );
  });

  test("safetensors", () => {
    const bytes = FILES["model.safetensors"];
    return survive(
      bytes,
      [
        [0, 12],
        [8, 8 + bytes.readUInt32LE(0)],
      ],
      (damaged) => loadLaya({ "model.safetensors": damaged }),
    );
  });

  test("a folder's settings", async () => {
    const names = Object.keys(FILES).filter((name) => name.endsWith(".json"));
    const places = names.flatMap((name) => Object.keys(FILES[name]).map((key) => [name, key]));
    let loaded = 0;
    const property = fc.asyncProperty(fc.constantFrom(...places), fc.jsonValue({ maxDepth: 2 }), ([name, key], value) =>
      loadLaya(withConfig(name, { [key]: value })).then(
        (engine) => {
          expect(engine.info().n_params).toBe(202_305);
          loaded++;
        },
        (error) => void expect(error).toBeInstanceOf(InputError),
      ),
    );
    await fc.assert(property, { numRuns: 100 });
    expect(loaded).toBeGreaterThan(10);
  });
});
