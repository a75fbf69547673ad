// Banking77 as fastText reads it, and its two usual settings.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { createRandom, shuffle } from "../../dist/base/random.js";
import { execute, scratchFile } from "../race.mjs";

const folder = process.argv[2];
if (!folder) {
  console.error("Give --data a folder with banking77/train.csv and test.csv, of the columns text and label.");
  process.exit(2);
}
export const WORD = "-epoch 25 -lr 1.0 -wordNgrams 2 -dim 64 -bucket 200000 -thread 2".split(" ");
export const CHAR = "-epoch 50 -lr 0.5 -wordNgrams 2 -minn 3 -maxn 5 -dim 64 -bucket 200000 -thread 2".split(" ");

export const fileOf = (part) => join(folder, "banking77", `${part}.csv`);
export const [train, test] = ["train", "test"].map((part) => parse(readFileSync(fileOf(part)), { columns: true }));
export const spaced = (text) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_\s]/gu, " $& ")
    .replace(/\s+/g, " ");
export function writeLines(name, lines) {
  writeFileSync(scratchFile(name), lines.map((line) => `${line}\n`).join(""));
  return scratchFile(name);
}
const labelled = ({ text, label }) => `__label__${label} ${spaced(text)}`;
const input = writeLines("train.txt", shuffle(createRandom(0), train).map(labelled));

export const FASTTEXT_MODEL = scratchFile("fasttext.bin");
export const trainFastText = (settings) =>
  execute("fasttext", ["supervised", "-input", input, "-output", scratchFile("fasttext"), ...settings]);
