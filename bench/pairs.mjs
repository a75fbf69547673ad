// Matching and relevance, on public data sets that are not part of this repository.
// node bench/pairs.mjs DATA_FOLDER [plain] [rapidfuzz] [relevance] [tuned] [transformers]
// `rapidfuzz` needs that package and scikit-learn in $PYTHON. `transformers` needs bench's peers, and $ONNX may name another export.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { mean } from "../dist/base/statistics.js";
import { Encoder } from "../dist/encoders/encoder.js";
import { readEncoder } from "../dist/encoders/sentence-transformers.js";
import { findEncoderInNode } from "../dist/node/encoders.js";
import { storeEncoder } from "../dist/train/encoder/quantize.js";
import { trainRows } from "../dist/train.node.js";
import { checkSame, execute, microsEach, race } from "./race.mjs";

const [folder, ...chosen] = process.argv.slice(2);
const sides = (...names) => names.map((name) => `left_${name}:right_${name}`);
/** Only the peer is told the pairs. */
const SETS = {
  "amazon-google": { label: "same", pairs: sides("title", "manufacturer", "price") },
  "abt-buy": { label: "same", pairs: sides("name", "description", "price") },
  trecqa: { label: "answers", pairs: ["question:passage"] },
};
const pathOf = (set, part) => join(folder, set, `${part}.csv`);
const rowsOf = (set, part) => parse(readFileSync(pathOf(set, part)), { columns: true });
const share = (items, holds) => `${(100 * mean(items.map((item) => Number(holds(item))))).toFixed(1)}%`;

/** `answers` are the test rows', each with `noul` and perhaps `abstain`. */
function score(set, answers) {
  const all = rowsOf(set, "test").map((row, index) => ({ ...answers[index], is: row[SETS[set].label] === "yes" }));
  const [trues, falses] = [true, false].map((wanted) => all.filter(({ is }) => is === wanted));
  const said = (some) => some.filter(({ noul }) => noul > 0.5).length;
  const f1 = (200 * said(trues)) / (said(all) + trues.length);
  const auc = mean(trues.map((one) => mean(falses.map(({ noul }) => (Math.sign(one.noul - noul) + 1) / 2))));
  const answered = all.filter(({ abstain }) => !abstain);
  return [
    `F1 ${f1.toFixed(1)}, AUC ${auc.toFixed(3)}, coverage ${share(all, ({ abstain }) => !abstain)}`,
    `right ${share(answered, ({ noul, is }) => noul > 0.5 === is)}`,
    `matches denied ${share(trues, ({ noul, abstain }) => !abstain && noul <= 0.5)}`,
  ].join(", ");
}

async function report(set, encoder, fineTune) {
  const { label } = SETS[set];
  const { engine, bytes, summary } = await trainRows(rowsOf(set, "train"), { label, encoder, fineTune });
  const states = rowsOf(set, "test").map(({ [label]: _, ...state }) => state);
  let answers;
  const micros = await microsEach(states, () => {
    answers = states.map((state) => engine.ask(state)[label]);
  });
  const costs = `${summary.seconds.toFixed(1)} s, ${micros.toFixed(0)} µs, ${(bytes.length / 1e6).toFixed(2)} MB`;
  console.log(`${set}, ${encoder ?? "plain"}${fineTune ? ", tuned" : ""}: ${score(set, answers)}, ${costs}`);
}

const SUITES = {
  async plain() {
    for (const set of Object.keys(SETS)) await report(set);
  },

  rapidfuzz() {
    const script = fileURLToPath(new URL("pairs.py", import.meta.url));
    for (const [set, { label, pairs }] of Object.entries(SETS)) {
      const args = [script, pathOf(set, "train"), pathOf(set, "test"), label, ...pairs];
      const { probabilities, seconds, micros } = JSON.parse(execute(process.env.PYTHON ?? "python3", args));
      const answers = probabilities.map((noul) => ({ noul }));
      console.log(`${set}, RapidFuzz: ${score(set, answers)}, ${seconds.toFixed(1)} s, ${micros.toFixed(0)} µs`);
    }
  },

  relevance: () => report("trecqa", "relevance"),

  async tuned() {
    await report("amazon-google", "english", true);
    await report("trecqa", "relevance", true);
  },

  async transformers() {
    const { AutoModelForSequenceClassification, AutoTokenizer } = await import("@huggingface/transformers");
    const id = process.env.ONNX ?? "Xenova/ms-marco-MiniLM-L-6-v2";
    const session_options = { intraOpNumThreads: 1, interOpNumThreads: 1 };
    const tokenize = await AutoTokenizer.from_pretrained(id);
    const model = await AutoModelForSequenceClassification.from_pretrained(id, { dtype: "q8", session_options });
    const theirs = async (rows) => {
      const logits = [];
      for (const { question, passage } of rows)
        logits.push((await model(tokenize(question, { text_pair: passage, truncation: true }))).logits.data[0]);
      return logits;
    };
    const { tokenizer, network } = await Encoder.start(
      await storeEncoder(await readEncoder(await findEncoderInNode("relevance", {})), "q8_0"),
    );
    const ours = (rows) => rows.map((row) => network.encode([tokenizer.encodePair(row.question, row.passage)])[0][0]);
    const all = rowsOf("trecqa", "test");
    const some = all.filter((_, index) => index % 50 === 0);
    checkSame("transformers.js", ours(some), await theirs(some), 1.5);
    const answers = (await theirs(all)).map((logit) => ({ noul: 1 / (1 + Math.exp(-logit)) }));
    console.log(`trecqa, transformers.js: ${score("trecqa", answers)}`);
    await race({
      ...{ work: "a pair through the cross-encoder", beside: "transformers.js in 8 bits", unit: "µs" },
      ...{ ours: () => microsEach(some, ours), theirs: () => microsEach(some, theirs) },
    });
  },
};

for (const name of chosen.length > 0 ? chosen : Object.keys(SUITES)) await SUITES[name]();
