import fc from "fast-check";
import { expect, test } from "vitest";
import { Engine } from "../../../src/index.node.js";
import { deskMessages } from "../../support/desk.js";

const load = async () => (await Engine.load("tests/fixtures/s2-format-3.gguf")).runtime.model;
const WORDS = [...new Set(deskMessages(50).flatMap(({ text }) => text.split(" "))), "qzv", "2024", "aaaaaa", "é"];

test("summed words give the vector of their features one by one, whatever was read before", async () => {
  const [summed, plain] = [await load(), await load()];
  plain.network.featurizer.sumsWords = false;
  const texts = fc.sample(fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 150, size: "max" }), {
    seed: 1,
    numRuns: 200,
  });
  let fewer = 0;
  const vectors = texts.map((words) => {
    const [vector, expected] = [summed, plain].map((model) => model.embedding(words.join(" ")));
    expect(Math.max(...vector.map((value, channel) => Math.abs(value - expected[channel])))).toBeLessThan(1e-5);
    fewer += Number(summed.network.featurizer.count < plain.network.featurizer.count);
    return vector;
  });
  expect(fewer).toBeGreaterThan(50);
  const fresh = await load();
  expect(texts.toReversed().map((words) => fresh.embedding(words.join(" ")))).toEqual(vectors.toReversed());
});
