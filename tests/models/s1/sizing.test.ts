import { expect, test } from "vitest";
import { Engine, noul } from "../../../src/index.node.js";
import { firstNetwork, longestPrompt } from "../../../src/models/s1/sizing.js";
import { trainRecords } from "../../../src/train.js";
import { workshop } from "../../support/cli.js";
import { deskRecords } from "../../support/desk.js";
import { GOLDEN, layaFiles, randomS1, writeFolder } from "../../support/s1.js";

const { path } = workshop();
const questions = { q: noul("Is it so?") };

test("the shape of Laya's large model fits, with prompts of thousands of tokens", () => {
  const sizes = {
    vocabulary: 50368,
    width: 1024,
    heads: 16,
    encoderUnits: Array(28).fill(2624),
    headUnits: [4096, 4096],
  };
  const network = firstNetwork({ ...GOLDEN.definition.shape, ...sizes, local: Array(28).fill(true), context: 8192 });
  expect(network.workspace.layout.bytes).toBeLessThan(1.03 * 4 * 421e6);
  expect(longestPrompt(network)).toBeGreaterThan(4000);
});

test("an answer is the same whatever longer or shorter prompts came before it", async () => {
  const { bytes } = randomS1({ width: 40, heads: 2, context: 4096 });
  const states = [20, 300, 900, 20, 300].map((words) => Array.from({ length: words }, (_, word) => word % 7).join(" "));
  const engine = await Engine.load(bytes);
  for (const state of states)
    expect(engine.ask(state, questions)).toEqual((await Engine.load(bytes)).ask(state, questions));
});

test("a folder that is too large to train is refused before its weights are looked for", async () => {
  const { "model.safetensors": _, ...files } = layaFiles();
  Object.assign(files["encoder/config.json"], {
    hidden_size: 1024,
    num_attention_heads: 16,
    num_hidden_layers: 28,
    intermediate_size: 2624,
  });
  const from = writeFolder(path("large"), files);
  await expect(trainRecords(deskRecords(10), { from, threads: 1 })).rejects.toThrow(
    /training this model needs \d+ MiB/,
  );
});

test("a folder's temperatures are kept from 0.5 to 5, and a layout of options that is not run is refused", async () => {
  const folderWith = (name, settings) => {
    const files = layaFiles();
    Object.assign(files["rl_agent_config.json"], settings);
    return writeFolder(path(name), files);
  };
  const settings = {
    temperature: [0.1, 9, 2],
    temperature_by_options: { "choice:11+": 0.1 },
    option_layout: "sequential",
  };
  const { temperatures } = (await Engine.load(folderWith("cold", settings))).info();
  expect(temperatures).toEqual({ choice: [0.5], score: [5], noul: [2], "choice.11": [0.5] });
  await expect(Engine.load(folderWith("parallel", { option_layout: "parallel" }))).rejects.toThrow(
    'option_layout is "parallel"',
  );
});
