// Banking77 beside fastText, with two threads each for training and one for answering.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { createRandom, shuffle } from "../../dist/base/random.js";
import { mean } from "../../dist/base/statistics.js";
import { Engine } from "../../dist/index.node.js";
import { execute, median, microsEach, race, scratchFile, secondsOf, skycmd } from "../race.mjs";

const folder = process.argv[2];
if (!folder) {
  console.error("fasttext: give --data a folder with banking77/train.csv and test.csv, of the columns text and label.");
  process.exit(2);
}
const WORD = "-epoch 25 -lr 1.0 -wordNgrams 2 -dim 64 -bucket 200000 -thread 2".split(" ");
const CHAR = "-epoch 50 -lr 0.5 -wordNgrams 2 -minn 3 -maxn 5 -dim 64 -bucket 200000 -thread 2".split(" ");
const REPEATS = 10;

const fileOf = (part) => join(folder, "banking77", `${part}.csv`);
const [train, test] = ["train", "test"].map((part) => parse(readFileSync(fileOf(part)), { columns: true }));
const spaced = (text) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_\s]/gu, " $& ")
    .replace(/\s+/g, " ");
function writeLines(name, lines) {
  writeFileSync(scratchFile(name), lines.map((line) => `${line}\n`).join(""));
  return scratchFile(name);
}
const labelled = ({ text, label }) => `__label__${label} ${spaced(text)}`;
const input = writeLines("train.txt", shuffle(createRandom(0), train).map(labelled));
const texts = test.map(({ text }) => spaced(text));
const [none, once] = [writeLines("none.txt", []), writeLines("test.txt", texts)];
const many = writeLines("many.txt", Array.from({ length: REPEATS }, () => texts).flat());
const [ours, theirs] = [scratchFile("model.gguf"), scratchFile("fasttext")];

const trainFastText = (settings) =>
  execute("fasttext", ["supervised", "-input", input, "-output", theirs, ...settings]);
const predict = (file) => execute("fasttext", ["predict", `${theirs}.bin`, file]);
const accuracyOf = (labels) => 100 * mean(test.map(({ label }, row) => Number(labels[row] === label)));
const theirAccuracy = () => accuracyOf(predict(once).replaceAll("__label__", "").split("\n"));
const labelAll = (engine, rows) => rows.map(({ text }) => engine.ask(text).label.choice);

const accuracies = { ours: [], theirs: [] };
await race({
  work: "training on Banking77",
  beside: "fastText, word",
  unit: "s",
  rounds: 5,
  warm: false,
  note: () => `${median(accuracies.ours).toFixed(1)}% right, beside ${median(accuracies.theirs).toFixed(1)}%`,
  async theirs() {
    const seconds = await secondsOf(() => trainFastText(WORD));
    accuracies.theirs.push(theirAccuracy());
    return seconds;
  },
  async ours(round) {
    const flags = `--label label --threads 2 --seed ${round + 1} --out`.split(" ");
    const seconds = await secondsOf(() => skycmd("train", fileOf("train"), ...flags, ours));
    accuracies.ours.push(accuracyOf(labelAll(await Engine.load(ours), test)));
    return seconds;
  },
});

trainFastText(CHAR);
const engine = await Engine.load(ours);
await race({
  work: "a Banking77 answer",
  beside: "fastText, char",
  unit: "µs",
  note: () => `${accuracyOf(labelAll(engine, test)).toFixed(1)}% right, beside ${theirAccuracy().toFixed(1)}%`,
  ours: () => microsEach(test, (rows) => labelAll(engine, rows)),
  // Less the time that it takes to start and to load its model.
  theirs: async () =>
    (1e6 * ((await secondsOf(() => predict(many))) - (await secondsOf(() => predict(none))))) / (REPEATS * test.length),
});
