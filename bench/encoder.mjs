// What a pretrained encoder gives, on public data sets that are not part of this repository.
// node bench/encoder.mjs DATA_FOLDER [few] [all] [none] [topic] [distill] [pick] [spanish] [tuned]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { mean } from "../dist/base/statistics.js";
import { choice, Engine } from "../dist/index.node.js";
import { pickRows, trainQuestions, trainRows } from "../dist/train.node.js";
import { microsEach, race } from "./race.mjs";

const [folder, ...chosen] = process.argv.slice(2);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const readCsv = (path) => parse(readFileSync(path), { columns: true });
const rowsOf = (set, part) => readCsv(join(folder, set, `${part}.csv`));
const OPTIONS = { label: "label", encoder: "english" };

function score(engine, rows) {
  const answers = rows.map(({ text, label }) => {
    const { choice, abstain } = Object.values(engine.ask(text))[0];
    return { right: choice === label, abstain, deep: engine.runtime.model.layersUsed > 2 };
  });
  const share = (holds, among = answers) => percent(mean(among.map((answer) => Number(holds(answer)))));
  const answered = answers.filter(({ abstain }) => !abstain);
  return `accuracy ${share(({ right }) => right)}, coverage ${share(({ abstain }) => !abstain)}, right ${share(({ right }) => right, answered)}, encoder ${share(({ deep }) => deep)}`;
}

async function report(set, part, options = {}, rows = rowsOf(set, part)) {
  const { engine, bytes, summary } = await trainRows(rows, { ...OPTIONS, ...options });
  console.log(
    `${set} ${part}: ${score(engine, rowsOf(set, "test"))}, ${summary.seconds.toFixed(1)} s, ${(bytes.length / 1e6).toFixed(1)} MB`,
  );
  return { engine, bytes };
}

function fromNoRows(set) {
  const labels = [...new Set(rowsOf(set, "train").map(({ label }) => label))].sort();
  return trainQuestions({ label: choice("", Object.fromEntries(labels.map((label) => [label, null]))) }, OPTIONS);
}

const SUITES = {
  async few() {
    for (const set of ["banking77", "clinc150"]) for (const part of ["train-5", "train-10"]) await report(set, part);
  },

  async all() {
    for (const set of ["banking77", "clinc150"]) {
      const { bytes } = await report(set, "train");
      console.log(`  the encoder alone: ${score(await Engine.load(bytes, { exitThreshold: 1 }), rowsOf(set, "test"))}`);
    }
  },

  async none() {
    for (const set of ["banking77", "clinc150", "sms-spam", "sst5"])
      console.log(`${set}, no rows: ${score((await fromNoRows(set)).engine, rowsOf(set, "test"))}`);
  },

  async topic() {
    const tickets = readCsv(new URL("../examples/tickets.csv", import.meta.url));
    for (const [name, rows, label] of [
      ["tickets", tickets, "team"],
      ["clinc-banking", rowsOf("clinc-banking", "train-10"), "label"],
    ]) {
      const { engine, summary } = await trainRows(rows, { ...OPTIONS, label });
      const answered = mean(rowsOf("clinc150", "oos-test").map(({ text }) => Number(!engine.ask(text)[label].abstain)));
      console.log(
        `${name}: ${percent(answered)} of off-topic messages answered, coverage ${percent(summary.questions[label].coverage)}`,
      );
    }
  },

  async distill() {
    for (const set of ["banking77", "clinc150"]) {
      const labelled = new Set(rowsOf(set, "train-10").map(({ text }) => text));
      const unlabelled = rowsOf(set, "train").flatMap(({ text }) => (labelled.has(text) ? [] : { text }));
      const distilled = await report(set, "train-10", { unlabelled, distill: true });
      const plain = await report(set, "train-10", { encoder: undefined });
      const texts = rowsOf(set, "test").map(({ text }) => text);
      const timeOf = ({ engine }) => microsEach(texts, (all) => all.map((text) => engine.ask(text)));
      await race({ work: "a distilled answer", ours: () => timeOf(distilled), theirs: () => timeOf(plain) });
    }
  },

  async pick() {
    const labels = new Map(rowsOf("banking77", "train").map(({ text, label }) => [text, label]));
    let { engine } = await fromNoRows("banking77");
    const rows = [];
    for (let round = 1; round <= 5; round++) {
      for (const { text, skycmd_pick } of await pickRows(
        engine,
        Array.from(labels.keys(), (text) => ({ text })),
        { count: 77 },
      )) {
        rows.push({ text, skycmd_pick, label: labels.get(text) });
        labels.delete(text);
      }
      const [{ keys }] = engine.info().questions;
      const questions = { label: choice("", Object.fromEntries(keys.map((key) => [key, null]))) };
      ({ engine } = await report("banking77", `after round ${round}`, { questions }, rows));
    }
  },

  async tuned() {
    for (const fineTune of [false, true]) await report("sst5", "train", { fineTune });
    await report("banking77", "train-10", { fineTune: true });
  },

  spanish: () => report("massive-es", "train-10", { encoder: "multilingual" }),
};

for (const name of chosen.length > 0 ? chosen : Object.keys(SUITES)) await SUITES[name]();
