// Whether answers that do not abstain can be acted on, on public data sets that are not part of this repository.
// node bench/trust.mjs DATA_FOLDER [sets] [draws] [few] [unknown] [many] [shift] [topic] [speed]
// $SKYCMD_DIST names another build to measure. `speed` needs LightGBM in $PYTHON (python3 by default).
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parse } from "csv-parse/sync";
import { createRandom, shuffle } from "../dist/base/random.js";
import { mean, range, sum } from "../dist/base/statistics.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const dist = process.env.SKYCMD_DIST ?? here("../dist");
const { trainRows, evaluateRows } = await import(pathToFileURL(join(dist, "train.node.js")));

const SETS = {
  banking77: { label: "label" },
  clinc150: { label: "label" },
  "massive-es": { label: "label" },
  "sms-spam": { label: "label" },
  hmeq: { label: "BAD" },
  telco: { label: "Churn" },
  "clinc-banking": { label: "label" },
  sst5: { label: "label", type: "score" },
  boolq: { label: "answer" },
  penguins: { label: "species" },
  wine: { label: "quality", type: "score" },
};
const DRAWS = 10;

const [folder, ...chosen] = process.argv.slice(2);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const readCsv = (path) => parse(readFileSync(path), { columns: true, delimiter: path.includes("wine") ? ";" : "," });

function rowsOf(set, part) {
  if (set !== "boolq") return readCsv(join(folder, set, `${part}.csv`));
  return readFileSync(join(folder, set, `${part}.jsonl`), "utf8")
    .trim()
    .split("\n")
    .map(JSON.parse);
}

async function measure(training, test, options) {
  const { engine, summary } = await trainRows(training, options);
  const [scores] = Object.values((await evaluateRows(engine, test)).questions);
  const { accuracy, coverage, rows, log_loss } = scores;
  const right = scores.answered_accuracy ?? 1;
  const text = `accuracy ${percent(accuracy)}, coverage ${percent(coverage)}, right ${percent(right)}, ${(100 * coverage * (1 - right)).toFixed(1)} wrong in 100`;
  return { engine, summary, accuracy, coverage, right, answered: coverage * rows, log_loss, text };
}

const sample = (rows, count, seed) => shuffle(createRandom(seed, 99), [...rows]).slice(0, count);
const answeredShare = (engine, rows) =>
  mean(rows.map(({ text }) => Number(!Object.values(engine.ask(text))[0].abstain)));

const SUITES = {
  async sets() {
    const results = [];
    for (const [set, options] of Object.entries(SETS)) {
      const result = await measure(rowsOf(set, "train"), rowsOf(set, "test"), options);
      results.push(result);
      console.log(`${set}: ${result.text}, ${result.summary.seconds.toFixed(1)} s`);
    }
    const [accuracy, coverage] = [results.map((one) => one.accuracy), results.slice(0, 6).map((one) => one.coverage)];
    console.log(`mean accuracy ${percent(mean(accuracy))}, mean coverage of the first six ${percent(mean(coverage))}`);
  },

  async draws() {
    const counted = [];
    for (const [set, options] of Object.entries(SETS)) {
      const [training, test] = [rowsOf(set, "train"), rowsOf(set, "test")];
      for (const size of [50, 200, 1000, training.length].filter((count) => count <= training.length)) {
        const runs = [];
        for (const seed of range(DRAWS))
          runs.push(await measure(sample(training, size, seed), test, { ...options, seed: seed + 1 }));
        const answering = runs.filter(({ answered }) => answered >= 50);
        counted.push(...answering);
        const low = answering.filter(({ right }) => right < 0.94).map(({ right }) => percent(right));
        const coverage = percent(mean(runs.map((run) => run.coverage)));
        console.log(`${set}, ${size} rows: coverage ${coverage}, ${answering.length} runs count, under 94%: ${low}`);
      }
    }
    console.log(`${counted.filter(({ right }) => right >= 0.94).length} of ${counted.length} runs are right in 94%`);
  },

  async few() {
    const files = ["banking77", "clinc150", "massive-es", "clinc-banking"].map((set) => [set, "train-10"]);
    for (const [set, part] of [["clinc150", "train-5"], ...files]) {
      const runs = [];
      for (const seed of range(DRAWS))
        runs.push(await measure(rowsOf(set, part), rowsOf(set, "test"), { ...SETS[set], seed: seed + 1 }));
      const [coverages, rights] = [runs.map((run) => run.coverage), runs.map((run) => run.right)];
      const spread = (shares) => `${percent(mean(shares))}, at least ${percent(Math.min(...shares))}`;
      console.log(`${set} ${part}: coverage ${spread(coverages)}; right ${spread(rights)}`);
    }
    const [training, test, runs] = [rowsOf("clinc-banking", "train"), rowsOf("clinc-banking", "test"), []];
    for (const seed of range(2 * DRAWS)) runs.push(await measure(sample(training, 50, seed), test, { label: "label" }));
    const right = sum(runs.map((run) => run.right * run.answered)) / sum(runs.map((run) => run.answered));
    console.log(
      `clinc-banking, 50 rows: coverage ${percent(mean(runs.map((run) => run.coverage)))}, right ${percent(right)}`,
    );
  },

  async unknown() {
    const [training, test] = [rowsOf("banking77", "train"), rowsOf("banking77", "test")];
    const absent = new Set([...new Set(training.map(({ label }) => label))].filter((_, index) => index % 10 === 3));
    const known = (rows) => rows.filter(({ label }) => !absent.has(label));
    const banking = [known(training), known(test), test.filter(({ label }) => absent.has(label))];
    const clinc = ["train", "test", "near-oos-test"].map((part) => rowsOf("clinc-banking", part));
    for (const [name, [rows, own, strangers], options] of [
      ["banking77", banking, { unknownShare: 0 }],
      ["banking77", banking, {}],
      ["clinc-banking", clinc, {}],
      ["clinc-banking", clinc, { encoder: "english", unknownShare: 0.2 }],
    ]) {
      const { engine, text } = await measure(rows, own, { label: "label", ...options });
      console.log(
        `${name} ${JSON.stringify(options)}: ${percent(answeredShare(engine, strangers))} of unknown answered, ${text}`,
      );
    }
  },

  async many() {
    for (const seed of [1, 2, 3, 4, 5]) {
      const { text } = await measure(rowsOf("products", "train"), rowsOf("products", "test"), {
        label: "category",
        seed,
      });
      console.log(`products, seed ${seed}: ${text}`);
    }
  },

  async shift() {
    const inCents = (row) => ({
      ...row,
      ...Object.fromEntries(["LOAN", "MORTDUE", "VALUE"].map((name) => [name, row[name] && 100 * row[name]])),
    });
    const cents = await measure(rowsOf("hmeq", "train"), rowsOf("hmeq", "test").map(inCents), SETS.hmeq);
    console.log(`hmeq in cents: ${cents.text}`);
    const elec = await measure(rowsOf("elec", "train"), rowsOf("elec", "test"), { label: "class" });
    console.log(`elec: ${elec.text}`);
    const { engine } = await trainRows(rowsOf("goemotions", "train"), { multi: "tags" });
    const tags = Object.values((await evaluateRows(engine, rowsOf("goemotions", "test"))).questions);
    const rare = tags.map(({ labels }) => labels.reduce((least, label) => (label.rows < least.rows ? label : least)));
    const denied = sum(rare.map(({ rows, caught }) => rows * (1 - caught))) / sum(rare.map(({ rows }) => rows));
    console.log(
      `goemotions: ${percent(denied)} of true tags denied, coverage ${percent(mean(tags.map((tag) => tag.coverage)))}`,
    );
  },

  async topic() {
    const offTopic = rowsOf("clinc150", "oos-test");
    const tickets = readCsv(here("../examples/tickets.csv"));
    const { engine, summary } = await trainRows(tickets, { label: "team" });
    const folds = [];
    for (const fold of range(10)) {
      const part = (isHeld) => sample(tickets, tickets.length, 0).filter((_, row) => (row % 10 === fold) === isHeld);
      folds.push(await measure(part(false), part(true), { label: "team" }));
    }
    console.log(
      `tickets: ${percent(answeredShare(engine, offTopic))} of off-topic messages answered, coverage ${percent(summary.questions.team.coverage)} by its summary and ${percent(mean(folds.map((fold) => fold.coverage)))} over ten folds`,
    );
    for (const [set, part] of [
      ["clinc-banking", "train-10"],
      ["clinc-banking", "train"],
      ["banking77", "train"],
      ["clinc150", "train"],
    ]) {
      const result = await measure(rowsOf(set, part), rowsOf(set, "test"), SETS[set]);
      console.log(`${set} ${part}: ${percent(answeredShare(result.engine, offTopic))} answered, ${result.text}`);
    }
  },

  async speed() {
    for (const [set, ...ignored] of [["telco", "customerID"], ["hmeq"]]) {
      const files = ["train", "test"].map((part) => join(folder, set, `${part}.csv`));
      const [ours, theirs] = [[], []];
      for (const seed of [1, 2, 3]) {
        ours.push(await measure(rowsOf(set, "train"), rowsOf(set, "test"), { ...SETS[set], seed, threads: 2 }));
        const peer = [here("peers/lightgbm-cv.py"), ...files, SETS[set].label, "2", ...ignored];
        theirs.push(JSON.parse(execFileSync(process.env.PYTHON ?? "python3", peer)));
      }
      const seconds = [mean(ours.map(({ summary }) => summary.seconds)), mean(theirs.map((peer) => peer.seconds))];
      const losses = [ours, theirs].map((runs) => mean(runs.map((run) => run.log_loss)).toFixed(4));
      console.log(
        `${set}: ${seconds[0].toFixed(2)} s, ${(seconds[0] / seconds[1]).toFixed(1)} times LightGBM's ${seconds[1].toFixed(2)} s; log loss ${losses.join(" against ")}`,
      );
    }
  },
};

for (const name of chosen.length > 0 ? chosen : Object.keys(SUITES)) await SUITES[name]();
