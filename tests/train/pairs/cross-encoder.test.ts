import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRandom, shuffle } from "../../../src/base/random.js";
import { mean, range } from "../../../src/base/statistics.js";
import { Encoder } from "../../../src/encoders/encoder.js";
import { readEncoder } from "../../../src/encoders/sentence-transformers.js";
import { Engine } from "../../../src/index.js";
import { readModelFile } from "../../../src/models/open.js";
import { storeEncoder } from "../../../src/train/encoder/quantize.js";
import { trainRows } from "../../../src/train.node.js";
import { ROOT, workshop } from "../../support/cli.js";
import { asFiles, oddPairs, saveFolder, tinyCrossEncoder } from "../../support/encoder.js";
import { withSettings } from "../../support/encoder-settings.mjs";

const { path } = workshop();
const REFERENCE = JSON.parse(readFileSync(join(ROOT, "tests/fixtures/cross-encoder-logits.json"), "utf8"));
const start = async (files, precision = "f32") =>
  Encoder.start(await storeEncoder(await readEncoder(asFiles(files)), precision));

test.each([
  [1, "f32", 1e-4],
  [3, "f32", 1e-4],
  [3, "q8_0", 0.03],
])("%i logits in %s are the Python library's, in a batch too", async (logits, precision, bound) => {
  const { tokenizer, network } = await start(tinyCrossEncoder(logits), precision);
  const pairs = oddPairs(12).map((pair) => tokenizer.encodePair(...pair));
  for (const [index, vector] of network.encode(pairs).entries()) {
    const [length, ...expected] = REFERENCE[logits][index];
    expect(pairs[index]).toHaveLength(length);
    expect(Math.max(...range(logits).map((logit) => Math.abs(vector[logit] - expected[logit])))).toBeLessThan(bound);
  }
});

test.each([
  [/mark the two texts/, { "tokenizer.json": { "post_processor/pair/3/Sequence/type_id": 0 } }],
  [/truncation_side/, { "tokenizer_config.json": { truncation_side: "left" } }],
  [/default_prompt_name/, { "config_sentence_transformers.json": { default_prompt_name: "query" } }],
])("a cross-encoder that skycmd cannot follow is refused: %s", (message, changes) =>
  expect(start(withSettings(tinyCrossEncoder(), changes))).rejects.toThrow(message),
);

/** Pairs whose label only the cross-encoder knows, and only if it reads `question` first. */
async function judgedPairs(count, seed) {
  const { tokenizer, network } = await start(tinyCrossEncoder());
  const random = createRandom(seed);
  const words = "book room loan renew please late my the desk can you thank".split(" ");
  const text = (length) =>
    range(length)
      .map(() => words[Math.floor(words.length * random())])
      .join(" ");
  const pairs = range(3 * count).map(() => ({ question: text(4), answer: text(9) }));
  const logits = network.encode(pairs.map(({ question, answer }) => tokenizer.encodePair(question, answer)));
  const ranked = [...pairs.keys()].sort((first, second) => logits[first][0] - logits[second][0]);
  const rankOf = (index) => ranked.indexOf(index) / pairs.length;
  return pairs.flatMap((pair, index) =>
    Math.abs(rankOf(index) - 0.5) > 1 / 3 ? { ...pair, fits: rankOf(index) > 0.5 } : [],
  );
}

const OPTIONS = { label: "fits", compare: [["answer", "question"]], threads: 1 };
const encoder = () => saveFolder(path("cross"), tinyCrossEncoder());

test("training finds the order of the texts, and the model's file holds the cross-encoder as its last exit", async () => {
  const all = await judgedPairs(100, 1);
  const [rows, others] = [all.slice(60), all.slice(0, 60)];
  const { bytes, engine } = await trainRows(rows, { ...OPTIONS, encoder: encoder() });
  const accuracyOf = (model) =>
    mean(others.map(({ fits, ...pair }) => Number(model.ask(pair).fits.noul > 0.5 === fits)));
  expect(accuracyOf(await Engine.load(bytes, { exitThreshold: 1 }))).toBe(1);
  expect(accuracyOf(await Engine.load(bytes, { exitThreshold: 0 }))).toBeLessThan(1);
  expect(engine.explain({ question: "renew my loan", answer: "my desk" }).fits.explanation).toContainEqual(
    expect.objectContaining({ agreed: ["my"] }),
  );
  expect((await readModelFile(bytes)).encoder.config.reversed).toBe(true);
  expect(engine.ask({ question: "renew my loan" }).fits.abstain_reason).toEqual({
    code: "missing_input",
    input: "answer",
  });
});

test.each([
  [2, true],
  [40, false],
])("where 1 pair in %i is true, the rows can show that the fast exit keeps the order: %s", async (every, isShown) => {
  const random = createRandom(3);
  const rows = range(1200).map((row) => {
    const words = shuffle(random, "book room loan renew please late my the desk can you thank".split(" "));
    const fits = row % every === 0;
    const answer = fits ? words.slice(0, 5).reverse() : words.slice(5, 10);
    return { question: words.slice(0, 5).join(" "), answer: answer.join(" "), fits };
  });
  const { engine } = await trainRows(shuffle(random, rows), { ...OPTIONS, encoder: encoder() });
  expect(engine.info().questions[0].exit_threshold < 0.999).toBe(isShown);
});

test("it teaches the fast exit through unlabelled pairs, and a distilled model holds none of it", async () => {
  const rows = await judgedPairs(110, 2);
  const unlabelled = rows.slice(24).map(({ fits: _, ...pair }) => pair);
  const options = { ...OPTIONS, encoder: encoder(), distill: true };
  const [taught, plain] = [
    await trainRows(rows.slice(0, 24), { ...options, unlabelled }),
    await trainRows(rows.slice(0, 24), OPTIONS),
  ];
  const accuracyOf = ({ engine }) =>
    mean(rows.slice(24).map(({ fits, ...pair }) => Number(engine.ask(pair).fits.noul > 0.5 === fits)));
  expect(taught.engine.info().encoder).toBeUndefined();
  expect(accuracyOf(taught)).toBeGreaterThan(accuracyOf(plain));
  await expect(trainRows(rows, options)).rejects.toThrow(/unlabelled/);
  await expect(trainRows(rows, { ...options, compare: "none" })).rejects.toThrow(/none are compared.*answer:question/);
});
