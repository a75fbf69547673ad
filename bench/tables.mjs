// Accuracy, calibration and training time on public data sets, which are not part of this repository.
// node bench/tables.mjs DATA_FOLDER [accuracy] [few] [scale]
// `few` needs scikit-learn in $PYTHON (python3 by default), and `scale` GNU time.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { groupBy } from "../dist/base/collections.js";
import { createRandom, pick, shuffle } from "../dist/base/random.js";
import { mean } from "../dist/base/statistics.js";
import { Engine } from "../dist/index.node.js";

const SETS = {
  banking77: "--label label",
  clinc150: "--label label",
  "massive-es": "--label label",
  "sms-spam": "--label label --type noul",
  sst5: "--label label --type score",
  penguins: "--label species",
  wine: "--label quality --type score",
  boolq: "--label answer",
};
const SEEDS = [1, 2, 3];

const [folder, ...chosen] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), "skycmd-bench-"));
const [MODEL, SAMPLE] = ["model.gguf", "sample.csv"].map((name) => join(scratch, name));
const MAIN = fileURLToPath(new URL("../dist/cli/main.cjs", import.meta.url));
const fileOf = (set, part) => join(folder, set, `${part}.${set === "boolq" ? "jsonl" : "csv"}`);
const rowsOf = (set, part) => parse(readFileSync(fileOf(set, part)), { columns: true });
const percent = (share) => (100 * share).toFixed(1);

function timed(command, args) {
  const start = performance.now();
  execFileSync(command, args, { stdio: "pipe" });
  return (performance.now() - start) / 1000;
}

const trainArguments = (file, flags) => [MAIN, "train", file, ...flags.split(" "), "--out", MODEL];
const train = (file, flags) => timed(process.execPath, trainArguments(file, flags));

function score(set) {
  const json = execFileSync(process.execPath, [MAIN, "eval", MODEL, fileOf(set, "test"), "--json", "-"], {
    stdio: "pipe",
  });
  return Object.values(JSON.parse(json).questions)[0];
}

function writeSample(rows) {
  writeFileSync(
    SAMPLE,
    ["text,label", ...rows.map(({ text, label }) => `"${text.replaceAll('"', '""')}",${label}`)].join("\n"),
  );
}

/** The share of out-of-scope rows under the highest threshold that keeps 90% of the test rows answered and right. */
async function outOfScopeRecall(set) {
  const engine = await Engine.load(MODEL);
  const answer = ({ text, label }) => {
    const { choice, probabilities } = engine.ask(text).label;
    return { right: choice === label, top: probabilities[choice] };
  };
  const answers = rowsOf(set, "test").map(answer);
  const surest = answers.filter(({ right }) => right).sort((first, second) => second.top - first.top);
  const { top: threshold } = surest[Math.ceil(0.9 * answers.length) - 1];
  return mean(rowsOf(set, "oos-test").map((row) => Number(answer(row).top < threshold)));
}

const PARTS = {
  async accuracy() {
    const table = [];
    for (const [set, flags] of Object.entries(SETS)) {
      for (const seed of SEEDS) {
        const seconds = train(fileOf(set, "train"), `${flags} --seed ${seed}`).toFixed(1);
        const { accuracy, ece, coverage, answered_accuracy } = score(set);
        const outOfScope = set === "clinc150" ? percent(await outOfScopeRecall(set)) : "";
        const answering = { coverage: percent(coverage), answered: coverage > 0 ? percent(answered_accuracy) : "" };
        table.push({
          set,
          seed,
          accuracy: (100 * accuracy).toFixed(2),
          ece: ece.toFixed(3),
          ...answering,
          outOfScope,
          seconds,
          MB: (statSync(MODEL).size / 1e6).toFixed(2),
        });
      }
    }
    return table;
  },

  few: () =>
    SEEDS.map((draw) => {
      const byLabel = groupBy(shuffle(createRandom(draw), rowsOf("banking77", "train")), ({ label }) => label);
      writeSample([...byLabel.values()].flatMap((rows) => rows.slice(0, 10)));
      train(SAMPLE, SETS.banking77);
      const script = fileURLToPath(new URL("tfidf.py", import.meta.url));
      const { svm, logistic } = JSON.parse(
        execFileSync(process.env.PYTHON ?? "python3", [script, SAMPLE, fileOf("banking77", "test")]),
      );
      const { accuracy, ece } = score("banking77");
      return {
        draw,
        skycmd: percent(accuracy),
        ece: ece.toFixed(3),
        "TF-IDF SVM": percent(svm),
        "TF-IDF logistic": percent(logistic),
      };
    }),

  // New rows are spliced from two of one label, since plain copies would count once and cost little.
  scale() {
    const rows = rowsOf("banking77", "train");
    const byLabel = groupBy(rows, ({ label }) => label);
    const random = createRandom(1);
    const half = (text, side) => text.split(" ").filter((_, index, words) => index < words.length / 2 === side);
    const spliced = ({ text, label }) => ({
      text: [...half(text, true), ...half(pick(random, byLabel.get(label)).text, false)].join(" "),
      label,
    });
    return [1, 10, 100].map((times) => {
      writeSample(Array.from({ length: times }, (_, copy) => (copy === 0 ? rows : rows.map(spliced))).flat());
      const { status, stderr } = spawnSync(
        "time",
        ["-f", "%e %M", process.execPath, ...trainArguments(SAMPLE, SETS.banking77)],
        { encoding: "utf8" },
      );
      if (status !== 0) throw new Error(stderr);
      const [seconds, kilobytes] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
      return {
        rows: times * rows.length,
        seconds,
        MB: Math.round(kilobytes / 1000),
        accuracy: percent(score("banking77").accuracy),
      };
    });
  },
};

try {
  if (!folder) throw new Error("Give the folder that holds the data sets.");
  for (const part of chosen.length > 0 ? chosen : Object.keys(PARTS)) console.table(await PARTS[part]());
} finally {
  rmSync(scratch, { recursive: true });
}
