// Tries other values for the constants that change a fit, as defaults.mjs does for the policy's. It opens no test file: every
// figure is from rows of a training file that the model did not get.
// node bench/recipes.mjs DATA_FOLDER [text] [fields] [encoder] [names] [pick]
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parse } from "csv-parse/sync";
import { createRandom, shuffle } from "../dist/base/random.js";
import { mean } from "../dist/base/statistics.js";
import { scratchFile } from "./race.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const [folder, ...chosen] = process.argv.slice(2);
const LABELS = { hmeq: "BAD", telco: "Churn", wine: "quality", penguins: "species" };
const JUDGED = { share: 0.25, withEncoder: 600 };

function rowsOf(set, part = "train") {
  const options = { columns: true, delimiter: set === "wine" ? ";" : "," };
  return shuffle(createRandom(1), parse(readFileSync(join(folder, set, `${part}.csv`)), options));
}

let copies = 0;
/** `skycmd/train` from a copy of the build, in which `$` of `pattern` has another value. */
function withValue(file, pattern, value) {
  const root = scratchFile(`copy-${copies++}`);
  mkdirSync(root);
  for (const name of ["dist", "package.json"]) cpSync(here(`../${name}`), join(root, name), { recursive: true });
  symlinkSync(here("../node_modules"), join(root, "node_modules"));
  if (file) {
    const [path, [before, after]] = [join(root, "dist", `${file}.js`), pattern.split("$")];
    const [code, found] = [readFileSync(path, "utf8"), new RegExp(`(${before})[\\d.]+(${after})`)];
    if (!found.test(code)) throw new Error(`${file} has no ${pattern}.`);
    writeFileSync(
      path,
      code.replace(found, (_, start, end) => start + value + end),
    );
  }
  return import(pathToFileURL(join(root, "dist/train.node.js")));
}

async function judge({ evaluateRows }, { engine, summary }, rows) {
  const [scores] = Object.values((await evaluateRows(engine, rows)).questions);
  const { log_loss, accuracy, coverage, answered_accuracy } = scores;
  return { log_loss, accuracy, coverage, wrong: coverage * (1 - (answered_accuracy ?? 1)), seconds: summary.seconds };
}

async function onAllRows(library, set) {
  const rows = rowsOf(set);
  const judged = rows.splice(0, JUDGED.share * rows.length);
  const type = /sst5|wine/.test(set) ? "score" : undefined;
  return judge(library, await library.trainRows(rows, { label: LABELS[set] ?? "label", type }), judged);
}

/** A set's first 20 labels, as rows to judge, rows to learn from, and a question that lists them. */
function someLabels(set) {
  const all = rowsOf(set);
  const labels = [...new Set(all.map(({ label }) => label))].slice(0, 20);
  const rows = all.filter(({ label }) => labels.includes(label));
  const criteria = Object.fromEntries(labels.map((label) => [label, null]));
  const questions = { label: { type: "choice", instructions: "", criteria } };
  return { judged: rows.splice(0, JUDGED.withEncoder), rows, options: { questions, encoder: "english" } };
}

async function withOffTopic(library, trained, judged) {
  const offTopic = rowsOf("clinc150", "oos-train").map(({ text }) => Number(!trained.engine.ask(text).label.abstain));
  return { ...(await judge(library, trained, judged)), off_topic: mean(offTopic) };
}

const INTENTS = ["banking77", "clinc150"];
const GROUPS = {
  text: {
    sets: [...INTENTS, "massive-es", "sms-spam", "sst5"],
    measure: onAllRows,
    tried: [
      ["train/s2/recipes", "featureDropout: $", 0.5, 0.8],
      ["train/s2/recipes", "labelSmoothing: $", 0.02, 0.1],
      ["train/s2/recipes", "totalDecay: $", 0.03, 0.3],
      ["train/s2/recipes", "FEW_OPTIONS \\? 32 : $", 32, 128],
    ],
  },
  fields: {
    sets: Object.keys(LABELS),
    measure: onAllRows,
    tried: [
      ["train/s2/recipes", "totalDecay: $,\\s+fieldDropout: 0.2", 6, 24],
      ["train/s2/recipes", "totalDecay: 12,\\s+fieldDropout: $", 0.1, 0.3],
      ["train/s2/recipes", "labelSmoothing: $,\\s+muon", 0.05, 0.2],
      ["train/s2/recipes", "epochs: $,\\s+minSteps: 300", 12, 50],
    ],
  },
  encoder: {
    sets: INTENTS,
    async measure(library, set) {
      const { judged, rows, options } = someLabels(set);
      return withOffTopic(library, await library.trainRows(rows.slice(0, 200), options), judged);
    },
    tried: [
      ["train/encoder/features", "STRENGTH = { text: $", 10, 100],
      ["train/calibrate/policy", "exchangeRate: $", 0.2, 0.8],
      ["train/calibrate/policy", "unlikeness: $", 0.75, 3],
    ],
  },
  names: {
    sets: INTENTS,
    async measure(library, set) {
      const { judged, options } = someLabels(set);
      return withOffTopic(library, await library.trainQuestions(options.questions, options), judged);
    },
    tried: [
      ["train/encoder/zero-shot", "const ABSTAIN_BELOW = $", 0.9, 0.98],
      ["train/encoder/zero-shot", "MIN_COSINE = $", 0.25, 0.45],
    ],
  },
  pick: {
    sets: INTENTS,
    async measure(library, set) {
      const { judged, rows, options } = someLabels(set);
      const left = new Map(rows.slice(0, 1000).map(({ text, label }) => [text, label]));
      const labelled = [];
      let trained = await library.trainQuestions(options.questions, options);
      while (labelled.length < 90) {
        const pool = Array.from(left.keys(), (text) => ({ text }));
        for (const { text, skycmd_pick } of await library.pickRows(trained.engine, pool, { count: 30 })) {
          labelled.push({ text, skycmd_pick, label: left.get(text) });
          left.delete(text);
        }
        trained = await library.trainRows(labelled, options);
      }
      return judge(library, trained, judged);
    },
    tried: [
      ["labelling/pick", "const CANDIDATES = $", 8, 40],
      ["labelling/pick", "SURE_MARGIN = $", 0.4, 0.9],
    ],
  },
};

for (const name of chosen.length > 0 ? chosen : Object.keys(GROUPS)) {
  const { sets, measure, tried } = GROUPS[name];
  const table = {};
  for (const variant of [[], ...tried.flatMap(([file, at, ...values]) => values.map((value) => [file, at, value]))]) {
    const [library, results] = [await withValue(...variant), []];
    for (const set of sets) results.push(await measure(library, set));
    table[variant[1]?.replace("$", variant[2]) ?? `${name}, as it is`] = Object.fromEntries(
      Object.keys(results[0]).map((figure) => [figure, Number(mean(results.map((own) => own[figure])).toFixed(4))]),
    );
  }
  console.table(table);
}
