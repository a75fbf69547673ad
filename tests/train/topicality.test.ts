import { expect, test } from "vitest";
import { mean, range } from "../../src/base/statistics.js";
import { inferInputs } from "../../src/datasets/infer-inputs.js";
import { Featurizer } from "../../src/models/featurizer.js";
import { topicalityFitter } from "../../src/train/topicality.js";

test("a word speaks for the subject if the fit's rows have it, and general English does not", () => {
  const states = ["what is the invoice", "what is the invoice total", "what is the zqxjkv"].map((text) => ({ text }));
  const inputs = inferInputs([states], { formats: [{ name: "text", kind: "text" }] });
  const folds = range(2).map(() => ({ rows: Int32Array.of(0, 1) }));
  const fitFold = topicalityFitter(inputs, { rows: states.map((state) => ({ state })) }, { folds });
  const [scores, featurizer] = [fitFold(0), new Featurizer(inputs)];
  const scoresOf = (text) => {
    featurizer.read(text);
    return Array.from(featurizer.features().keys(), (row) => scores[row]);
  };
  // Both rows have the word, and the background does not.
  expect(Math.max(...scoresOf("invoice"))).toBeCloseTo(Math.log(2.3 / 0.3) + 0.5, 5);
  expect(mean(scoresOf("the"))).toBeLessThan(mean(scoresOf("invoice")) - 0.5);
  expect(scoresOf("zqxjkv").filter(Boolean)).toEqual([]);
});
