// Tries other values for the constants of src/train/calibrate. It opens no test file: each training file is split into rows
// to train on, rows to judge, and labels to leave out. A model is fitted once, and only its policy again for each value.
// node bench/defaults.mjs DATA_FOLDER ["accuracy MARGIN.z=1.5 thresholds OPTION_SLACK=0.04" ...]
// $SEED is the first seed, and $SETS a pattern for the sets to use.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parse } from "csv-parse/sync";
import { createRandom, shuffle } from "../dist/base/random.js";
import { mean, range } from "../dist/base/statistics.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const [folder, ...given] = process.argv.slice(2);
const FIRST_SEED = Number(process.env.SEED ?? 1);
const TARGETS = [0.95, 0.985];
/** A set, its label, the labels to keep, the rows to train on, and the seeds. */
const RUNS = [
  ...["banking77", "clinc150", "massive-es", "tools"].flatMap((set) => [
    [set, "label", 5, 150, 4],
    [set, "label", 12, 300, 3],
    [set, "label", 50, 500, 2],
    [set, "label", 50, 2500, 1],
  ]),
  ["clinc-banking", "label", 8, 200, 4],
  ["tickets", "team", 4, 200, 8],
  ["products", "category", 300, 2500, 1],
  ["penguins", "species", 3, 150, 3],
  ...Object.entries({ "sms-spam": "label", hmeq: "BAD", telco: "Churn" }).flatMap(([set, label]) => [
    [set, label, 2, 200, 5],
    [set, label, 2, 1000, 4],
  ]),
];
const TRIED = {
  accuracy: {
    ASSURED_SHARE: [0.85, 0.99],
    SPARE_MISTAKES: [0.2, 0.8],
    CURVE_MISTAKES: [6, 24],
    "MARGIN.z": [1.5, 2.5],
    "FULL_MARGIN.labels": [3, 12],
  },
  thresholds: { UNKNOWN_SHARE: [0.025, 0.1], OPTION_SLACK: [0.01, 0.04], "LABEL_MARGIN.share": [0, 0.8] },
  "label-guards": { PRIOR_MISTAKES: [1, 3], MAX_MISSED: [0.15, 0.35] },
  familiarity: {
    BACKGROUND_SHARE: [0.3, 0.8],
    MIN_NOVELTY: [0.4, 0.9],
    "USUAL_FLOOR.maxLost": [0.02, 0.07],
    "USUAL_FLOOR.exchangeRate": [0.4, 1.5],
    "USUAL_FLOOR.unlikeness": [-0.5, 0.5],
    "USUAL_FLOOR.minStopped": [0.4, 0.75],
  },
  exits: { "SHARPNESS.deviation": [0.12, 0.5] },
};
const either = Object.entries(TRIED).flatMap(([file, own]) =>
  Object.entries(own).flatMap(([name, values]) => values.map((value) => `${file} ${name}=${value}`)),
);
const variants = ["", ...(given.length > 0 ? given : either)];

// A copy of the build, whose constants can be set, and which hands over its out-of-fold scores.
const root = mkdtempSync(join(tmpdir(), "skycmd-"));
const copy = join(root, "dist");
process.on("exit", () => rmSync(root, { recursive: true }));
for (const name of ["package.json", "node_modules"]) symlinkSync(here(`../${name}`), join(root, name));
cpSync(here("../dist"), copy, { recursive: true });
const edit = (path, change) => writeFileSync(join(copy, path), change(readFileSync(join(copy, path), "utf8")));
const load = (path) => import(pathToFileURL(join(copy, `${path}.js`)));
for (const file of readdirSync(join(copy, "train/calibrate")).filter((name) => name.endsWith(".js")))
  edit(
    `train/calibrate/${file}`,
    (code) => `${code.replace(/^(export )?const (?=[A-Z])/gm, "$1let ")}\nexport const run = (code) => eval(code);`,
  );
edit("train/supervised/supervised.js", (code) =>
  code.replaceAll("fitPolicies(outOfFold", "fitPolicies((globalThis.outOfFold = outOfFold)"),
);
const [{ trainRows }, { fitPolicies }, { goalsFor }, { decideAll }] = await Promise.all(
  ["train", "train/calibrate/policy", "train/calibrate/goals", "train/calibrate/samples"].map(load),
);
(await load("train/calibrate/thresholds")).run("TARGETS = []");

async function withValues(variant, work) {
  const undo = [];
  for (const [, file, name, value] of variant.matchAll(/(\S+) (\S+)=(\S+)/g)) {
    const { run } = await load(`train/calibrate/${file}`);
    undo.push(run.bind(undefined, `${name} = ${run(name)}`));
    run(`${name} = ${value}`);
  }
  await work();
  for (const step of undo) step();
}

const readCsv = (path) => parse(readFileSync(path), { columns: true });
const rowsOf = (set) => readCsv(set === "tickets" ? here("../examples/tickets.csv") : join(folder, set, "train.csv"));
const offTopic = readCsv(join(folder, "clinc150", "oos-train.csv")).map(({ text }) => text);
const results = new Map(variants.flatMap((variant) => TARGETS.map((target) => [`${target} ${variant}`, []])));

for (const [set, label, kept, size, seeds] of RUNS.filter(([set]) => set.match(process.env.SETS ?? ""))) {
  for (const seed of range(seeds).map((index) => FIRST_SEED + index)) {
    const all = shuffle(createRandom(seed, size), rowsOf(set));
    const labels = new Set([...new Set(all.map((row) => row[label]))].slice(0, kept));
    const own = all.filter((row) => labels.has(row[label]));
    const cut = Math.min(size, Math.floor(0.75 * own.length));
    const judged = own.slice(cut, cut + 600);
    const strangers = all.filter((row) => !labels.has(row[label])).slice(0, 150);
    const hasSubject = kept > 3 && !/massive|products|tools/.test(set);
    const { engine } = await trainRows(own.slice(0, cut), { label, seed, threads: 1 });
    const { model } = engine.runtime;
    const { questions } = model.definition;
    for (const [name, list] of results) {
      const targetAccuracy = Number.parseFloat(name);
      if (targetAccuracy !== TARGETS[0] && cut < 1000) continue;
      await withValues(name.slice(name.indexOf(" ")), async () => {
        const { policies } = await fitPolicies(globalThis.outOfFold, goalsFor(questions, { targetAccuracy }));
        const answered = (states) =>
          decideAll(
            questions,
            policies,
            states.map((state) => ({ scores: model, state, labels: [{ question: 0 }] })),
            ({ abstain, probabilities }, _, { state }) =>
              abstain
                ? []
                : Number(
                    questions[0].labels.values[probabilities.indexOf(Math.max(...probabilities))] === state[label],
                  ),
          )[0].flat();
        const [hits, passed] = [answered(judged), answered(strangers).length / strangers.length];
        const [coverage, right] = [hits.length / judged.length, mean(hits)];
        const withStrangers = (0.95 * coverage * right) / (0.95 * coverage + 0.05 * passed);
        const off = hasSubject ? answered(offTopic).length / offTopic.length : Number.NaN;
        list.push({ set, cut, counts: hits.length >= 50, coverage, right, passed, withStrangers, off });
      });
    }
  }
}

console.log(
  "coverage, runs over a point short (and with 5% strangers), strangers answered, off-topic answered (tickets)",
);
for (const [name, runs] of [...results].sort(([first], [second]) => parseFloat(first) - parseFloat(second))) {
  const percent = (figure, among = runs) =>
    (100 * mean(among.map((run) => run[figure]).filter(Number.isFinite))).toFixed(1);
  const counted = runs.filter(({ counts }) => counts);
  const short = (figure) => counted.filter((run) => run[figure] < Number.parseFloat(name) - 0.01).length;
  const tickets = runs.filter(({ set }) => set === "tickets");
  console.log(
    `${percent("coverage")}  ${short("right")} (${short("withStrangers")}) of ${counted.length}  ${percent("passed")}  ${percent("off")} (${percent("off", tickets)}, coverage ${percent("coverage", tickets)})  ${name}`,
  );
}
