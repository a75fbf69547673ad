// The whole command `predict` on two threads, from file to file: beside fastText, and with an encoder beside one thread.
import { readFileSync } from "node:fs";
import { range } from "../../dist/base/statistics.js";
import { csvField } from "../../dist/data/write-rows.js";
import { CHAR, FASTTEXT_MODEL, fileOf, spaced, test, train, trainFastText, writeLines } from "../peers/fasttext.mjs";
import { execute, race, scratchFile, secondsOf, skycmd } from "../race.mjs";

const ROWS = { plain: 500_000, encoder: 10_000 };

const textsOf = (rows, count) => range(count).map((row) => rows[(row * 7919) % rows.length].text);
const csvOf = (rows) => rows.map((cells) => cells.map((cell) => csvField(cell, { separator: "," })).join());
const tableOf = (name, texts) => writeLines(name, csvOf([["text"], ...texts.map((text) => [text])]));
const [model, outputOf] = [scratchFile("model.gguf"), (threads) => scratchFile(`out-${threads}.csv`)];
const predict = (file, threads) =>
  secondsOf(() => skycmd("predict", model, file, "--threads", `${threads}`, "--out", outputOf(threads), "--force"));
function sameOutput() {
  if (!readFileSync(outputOf(1)).equals(readFileSync(outputOf(2)))) throw new Error("two threads wrote another file.");
  return "the bytes that one thread writes";
}

const texts = textsOf(test, ROWS.plain);
const [table, lines] = [tableOf("many.csv", texts), writeLines("many.txt", texts.map(spaced))];
skycmd("train", fileOf("train"), "--label", "label", "--out", model);
trainFastText(CHAR);
await predict(table, 1);
await race({
  work: `predict on ${ROWS.plain.toLocaleString("en")} rows, two threads`,
  beside: "fastText, char, one thread",
  unit: "s",
  rounds: 5,
  note: sameOutput,
  ours: () => predict(table, 2),
  theirs: () =>
    secondsOf(() =>
      execute("sh", ["-c", 'fasttext predict-prob "$0" "$1" > "$2"', FASTTEXT_MODEL, lines, scratchFile("out.txt")]),
    ),
});

// Ten rows for each label, and texts that all differ, so that no vector serves twice.
const few = train.filter((_, row) => row % 13 === 0).map(({ text, label }) => [text, label]);
const labelled = writeLines("few.csv", csvOf([["text", "label"], ...few]));
skycmd("train", labelled, "--label", "label", "--encoder", "english", "--out", model, "--force");
const some = tableOf("some.csv", textsOf([...test, ...train], ROWS.encoder));
await race({
  work: `predict with an encoder on ${ROWS.encoder.toLocaleString("en")} rows, two threads`,
  beside: "one thread",
  unit: "s",
  rounds: 3,
  warm: false,
  note: sameOutput,
  ours: () => predict(some, 2),
  theirs: () => predict(some, 1),
});
