// The named encoders themselves. The first run downloads them.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { mean } from "../../src/base/statistics.js";
import { Encoder } from "../../src/encoders/encoder.js";
import { readEncoder } from "../../src/encoders/sentence-transformers.js";
import { choice, Engine } from "../../src/index.node.js";
import { findEncoderInNode } from "../../src/node/encoders.js";
import { dot } from "../../src/train/encoder/features.js";
import { storeEncoder } from "../../src/train/encoder/quantize.js";
import { trainQuestions, trainRows } from "../../src/train.node.js";
import { ROOT } from "../support/cli.js";
import { cosineWith, ODD_TEXTS, oddPairs } from "../support/encoder.js";

const REFERENCE = JSON.parse(readFileSync(join(ROOT, "tests/fixtures/pretrained-vectors.json"), "utf8"));
const TICKETS = parse(readFileSync(join(ROOT, "examples/tickets.csv")), { columns: true });
const accuracyOf = (engine, rows) =>
  mean(rows.map(({ message, team }) => Number(engine.ask(message).team.choice === team)));

test.each([
  // With 8-bit activations, an empty or meaningless text strays furthest. A test below holds the mean of usual ones to 0.995.
  ["english", "f32", 0.9999],
  ["english", "q8_0", 0.985],
  ["multilingual", "f32", 0.9999],
  ["multilingual", "q8_0", 0.985],
])("%s in %s gives the Python library's tokens and vectors", async (name, precision, least) => {
  const definition = await storeEncoder(await readEncoder(await findEncoderInNode(name, {})), precision);
  expect(definition.config.licence).toBe("apache-2.0");
  const encoder = await Encoder.start(definition);
  expect(REFERENCE[name]).toHaveLength(ODD_TEXTS.length);
  for (const [index, ids, vector] of REFERENCE[name]) {
    expect(encoder.tokenizer.encode(ODD_TEXTS[index]).join(" "), ODD_TEXTS[index]).toBe(ids);
    expect(cosineWith(encoder.encode(ODD_TEXTS[index]), vector), ODD_TEXTS[index]).toBeGreaterThan(least);
  }
});

test.each([
  ["f32", 0.001],
  ["q8_0", 0.3],
])("relevance in %s gives the Python library's logits", async (precision, bound) => {
  const { relevance } = JSON.parse(readFileSync(join(ROOT, "tests/fixtures/cross-encoder-logits.json"), "utf8"));
  const { tokenizer, network } = await Encoder.start(
    await storeEncoder(await readEncoder(await findEncoderInNode("relevance", {})), precision),
  );
  for (const [index, pair] of oddPairs(120).entries()) {
    const ids = tokenizer.encodePair(...pair);
    expect(ids).toHaveLength(relevance[index][0]);
    expect(Math.abs(network.encode([ids])[0][0] - relevance[index][1])).toBeLessThan(bound);
  }
});

test.each(["english", "multilingual"])("with 8-bit activations, %s stays near its vectors in floats", async (name) => {
  const source = await readEncoder(await findEncoderInNode(name, {}));
  const [exact, rounded] = [await Encoder.start(source), await Encoder.start(await storeEncoder(source, "q8_0"))];
  const cosines = TICKETS.slice(0, 80).map(({ message }) => dot(exact.encode(message), rounded.encode(message)));
  expect(mean(cosines)).toBeGreaterThan(0.995);
});

test("both builds of the kernels abstain alike", async () => {
  const { bytes } = await trainRows(TICKETS.slice(0, 60), { label: "team", encoder: "english" });
  const wasm = await WebAssembly.compile(readFileSync(join(ROOT, "dist/kernels.wasm")));
  const engines = [
    await Engine.load(bytes, { exitThreshold: 1 }),
    await Engine.load(bytes, { exitThreshold: 1, wasm }),
  ];
  const [fast, plain] = engines.map((engine) =>
    TICKETS.slice(60).map(({ message }) => engine.ask(message).team.abstain),
  );
  expect(new Set(fast).size).toBe(2);
  expect(mean(fast.map((abstains, row) => Number(abstains === plain[row])))).toBeGreaterThan(0.985);
});

test("with five rows a label, the encoder is far ahead of a model without one", async () => {
  const [rows, rest] = [TICKETS.slice(0, 20), TICKETS.slice(20)];
  const [plain, encoded] = [
    await trainRows(rows, { label: "team" }),
    await trainRows(rows, { label: "team", encoder: "english" }),
  ];
  expect(accuracyOf(encoded.engine, rest)).toBeGreaterThan(Math.max(0.85, accuracyOf(plain.engine, rest) + 0.15));
  expect(encoded.bytes.length).toBeLessThan(30e6);
});

test("with all rows, other subjects abstain, and a request at the end of a long text counts", async () => {
  const { engine } = await trainRows(TICKETS, { label: "team", encoder: "english" });
  for (const text of ["who won the football last night", "name a poem about autumn", "is the moon a planet"])
    expect(engine.ask(text).team.abstain_reason?.code, text).toBe("unfamiliar_text");
  const preamble = "Hello there, I hope that you are all well. ".repeat(400);
  const shares = ["my parcel was never delivered by the courier", "my card was charged twice for one invoice"].map(
    (request) => engine.ask(preamble + request).team.probabilities,
  );
  expect(shares[0].shipping / shares[0].billing).toBeGreaterThan((2 * shares[1].shipping) / shares[1].billing);
});

test("with no rows, descriptions answer some tickets rightly, and empty names answer none", async () => {
  const { team } = JSON.parse(readFileSync(join(ROOT, "examples/questions.json"), "utf8"));
  const { engine } = await trainQuestions({ team }, { encoder: "english" });
  const answered = TICKETS.filter(({ message }) => !engine.ask(message).team.abstain);
  expect(answered.length).toBeGreaterThan(0.1 * TICKETS.length);
  expect(accuracyOf(engine, answered)).toBeGreaterThan(0.95);

  const blank = await trainQuestions({ team: choice("Which?", { A: null, B: null, 3: null }) }, { encoder: engine });
  expect(TICKETS.filter(({ message }) => !blank.engine.ask(message).team.abstain)).toEqual([]);
});
