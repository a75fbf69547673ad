// The reference is what the Python library gives for the same files. Its fixture says how it was made.

import { readFileSync } from "node:fs";
import { Tokenizer as HubTokenizer } from "@huggingface/tokenizers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Encoder } from "../../src/encoders/encoder.js";
import { readEncoder } from "../../src/encoders/sentence-transformers.js";
import { Tokenizer } from "../../src/encoders/tokenizer.js";
import { choice, InputError } from "../../src/index.js";
import { readModelFile } from "../../src/models/open.js";
import { storeEncoder } from "../../src/train/encoder/quantize.js";
import { trainQuestions } from "../../src/train.node.js";
import { workshop } from "../support/cli.js";
import { asFiles, cosineWith, ODD_TEXTS, saveFolder, tinyEncoder, VARIANTS } from "../support/encoder.js";
import { FOLLOWED, REFUSED, SETTING_TEXTS, withSettings } from "../support/encoder-settings.mjs";

const { path } = workshop();
const SETTINGS = JSON.parse(readFileSync(new URL("../fixtures/encoder-settings.json", import.meta.url), "utf8"));
const REFERENCE = JSON.parse(readFileSync(new URL("../fixtures/encoder-vectors.json", import.meta.url), "utf8"));
const start = async (files = tinyEncoder(), precision = "f32", build = undefined) =>
  Encoder.start(await storeEncoder(await readEncoder(asFiles(files)), precision), build);

describe.each(Object.entries(VARIANTS))("%s", (name, variant) => {
  test.each([
    ["f32", "relaxed", 0.99999],
    ["f32", "simd128", 0.99999],
    ["f16", "relaxed", 0.9999],
    ["q8_0", "relaxed", 0.9995],
    ["q8_0", "simd128", 0.9995],
  ])("gives the library's tokens and vectors in %s, on the %s kernels", async (precision, build, least) => {
    const encoder = await start(tinyEncoder(variant), precision, build);
    expect(REFERENCE[name].length).toBeGreaterThan(6);
    for (const [index, ids, vector] of REFERENCE[name]) {
      expect(encoder.tokenizer.encode(ODD_TEXTS[index]).join(" "), ODD_TEXTS[index]).toBe(ids);
      expect(cosineWith(encoder.encode(ODD_TEXTS[index]), vector), ODD_TEXTS[index]).toBeGreaterThan(least);
    }
  });
});

test.each(Object.entries(FOLLOWED))("%s: the tokens and vectors are the library's", async (name, changes) => {
  const tokenizer = name.startsWith("unigram") ? "unigram" : "wordpiece";
  const encoder = await start(withSettings(tinyEncoder({ tokenizer, spare: 8 }), changes));
  for (const [index, text] of SETTING_TEXTS.entries()) {
    const [ids, vector] = SETTINGS[name][index];
    expect(encoder.tokenizer.encode(text).join(" "), text).toBe(ids);
    expect(cosineWith(encoder.encode(text), vector), text).toBeGreaterThan(0.99999);
  }
});

test.each(REFUSED)("%s is refused by name", async (name, changes, tokenizer = "wordpiece") => {
  const error = await start(withSettings(tinyEncoder({ tokenizer }), changes)).catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(new RegExp(`${name}.*skycmd runs BERT`));
});

test("a model file keeps its encoder's added tokens", async () => {
  const files = withSettings(tinyEncoder({ spare: 8 }), FOLLOWED["added tokens"]);
  const encoder = saveFolder(path("added"), files);
  const { bytes } = await trainQuestions(
    { desk: choice("Which?", { loan: null, room: null }) },
    { encoder, threads: 1 },
  );
  const ids = new Tokenizer((await readModelFile(bytes)).encoder).encode(SETTING_TEXTS[1]);
  expect(ids.join(" ")).toBe(SETTINGS["added tokens"][1][0]);
});

test("tensors may have the names of old checkpoints", async () => {
  const rename = (name) => `bert.${name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")}`;
  expect((await start(tinyEncoder({ rename }))).encode("my loan")).toEqual((await start()).encode("my loan"));
});

test.each(["wordpiece", "unigram"])("%s cuts any mix of words as Hugging Face's tokenizer does", async (tokenizer) => {
  const files = tinyEncoder({ tokenizer });
  const [ours, theirs] = [(await start(files)).tokenizer, new HubTokenizer(JSON.parse(files["tokenizer.json"]), {})];
  const part = fc.constantFrom("renew", "Loan", "s", "é", " ", "  ", "\n", ",", "?!", "我", "q", "room", "$", "ñ");
  fc.assert(
    fc.property(fc.array(part, { maxLength: 8 }), (parts) => {
      expect(ours.encode(parts.join(""))).toEqual(theirs.encode(parts.join("")).ids);
    }),
    { numRuns: 300 },
  );
});

test("a typed special token is only its characters", async () => {
  const ids = (await start()).tokenizer.encode("[SEP] loan [CLS]");
  expect(ids.slice(1, -1).filter((id) => id === 2 || id === 3)).toEqual([]);
});

test("a long text is cut to the model's length, and keeps its beginning and its end", async () => {
  const { tokenizer } = await start();
  const [first, atlas, room, last] = tokenizer.encode("atlas room");
  for (const repeats of [60, 500_000]) {
    const ids = tokenizer.encode(`atlas ${"loan ".repeat(repeats)}room`);
    expect([ids.length, ...ids.slice(0, 2), ...ids.slice(-2)]).toEqual([48, first, atlas, room, last]);
  }
});

test("a text's vector is the same alone, in a batch, and while another pass is paused", async () => {
  const encoder = await start(tinyEncoder(), "q8_0");
  const alone = ODD_TEXTS.map((text) => encoder.encode(text));
  const ids = ODD_TEXTS.map((text) => encoder.tokenizer.encode(text));
  expect(encoder.network.encode(ids)).toEqual(alone);
  expect(await encoder.queue.encode(ids)).toEqual(alone);
  const pass = encoder.network.forward([ids[2]], true);
  let step = pass.next();
  for (; !step.done; step = pass.next()) expect(encoder.encode(ODD_TEXTS[0])).toEqual(alone[0]);
  expect(step.value).toEqual([alone[2]]);
});

const edited = (name, change) => {
  const files = tinyEncoder();
  return { ...files, [name]: Buffer.from(JSON.stringify(change(JSON.parse(files[name])))) };
};

test.each([
  [/architecture is "mpnet".*BERT/, tinyEncoder({ config: { model_type: "mpnet" } })],
  [/activation is "relu"/, tinyEncoder({ config: { hidden_act: "relu" } })],
  [/pooling is "lasttoken"/, tinyEncoder({ pooling: "lasttoken" })],
  [/"models.Dense" module/, edited("modules.json", (own) => [...own, { path: "2", type: "models.Dense" }])],
  [/pooling is in "..\/x"/, edited("modules.json", ([first, second]) => [first, { ...second, path: "../x" }])],
  [/tokenizer uses "BPE"/, edited("tokenizer.json", (own) => ({ ...own, model: { ...own.model, type: "BPE" } }))],
  [/no modules.json/, { ...tinyEncoder(), "modules.json": undefined }],
  [/no model.safetensors/, { ...tinyEncoder(), "model.safetensors": undefined }],
  [/config.json is not JSON/, { ...tinyEncoder(), "config.json": Buffer.from("<html>") }],
  [/no tensor encoder.layer.2/, tinyEncoder({ config: { num_hidden_layers: 3 } })],
  [/encoder tiny/, { ...tinyEncoder(), "model.safetensors": tinyEncoder()["model.safetensors"].subarray(0, 9000) }],
])("an encoder is refused with %s", async (message, files) => {
  const error = await start(files).catch((caught) => caught);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});
