// Banking77 beside fastText, with two threads each for training and one for answering.
import { mean } from "../../dist/base/statistics.js";
import { Engine } from "../../dist/index.node.js";
import { CHAR, FASTTEXT_MODEL, fileOf, spaced, test, trainFastText, WORD, writeLines } from "../peers/fasttext.mjs";
import { execute, median, microsEach, race, scratchFile, secondsOf, skycmd } from "../race.mjs";

const REPEATS = 10;

const texts = test.map(({ text }) => spaced(text));
const [none, once] = [writeLines("none.txt", []), writeLines("test.txt", texts)];
const many = writeLines("many.txt", Array.from({ length: REPEATS }, () => texts).flat());
const ours = scratchFile("model.gguf");

const predict = (file) => execute("fasttext", ["predict", FASTTEXT_MODEL, file]);
const accuracyOf = (labels) => 100 * mean(test.map(({ label }, row) => Number(labels[row] === label)));
const theirAccuracy = () => accuracyOf(predict(once).replaceAll("__label__", "").split("\n"));
const labelAll = (engine, rows) => rows.map(({ text }) => engine.ask(text).label.choice);

const accuracies = { ours: [], theirs: [] };
await race({
  work: "training on Banking77",
  beside: "fastText, word",
  unit: "s",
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
