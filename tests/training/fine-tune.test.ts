// Which of two words comes first is beyond a bag of words, and a random encoder has only a rough idea of it until it is tuned.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { createRandom, pick, shuffle } from "../../src/base/random.js";
import { mean, range } from "../../src/base/statistics.js";
import { Engine } from "../../src/index.node.js";
import { readModelFile } from "../../src/models/open.js";
import { trainRows } from "../../src/train.node.js";
import { MAIN, workshop } from "../support/cli.js";
import { saveFolder } from "../support/encoder.js";

const { folder, path, refuse, succeed, write } = workshop();
const encoder = saveFolder(path("tiny"));
const WORDS = "please late my the desk can you thank book renew atlas is".split(" ");

function rowsOf(count, seed) {
  const random = createRandom(seed);
  const filler = () =>
    range(2)
      .map(() => pick(random, WORDS))
      .join(" ");
  return range(count).map(() => {
    const [first, second] = shuffle(random, ["loan", "room"]);
    return { text: `${filler()} ${first} ${filler()} ${second} ${filler()}`, first };
  });
}

const [ROWS, FRESH] = [rowsOf(2400, 1), rowsOf(300, 2)];
const OPTIONS = { label: "first", encoder, threads: 2 };
const accuracyOf = ({ engine }) =>
  mean(FRESH.map(({ text, first }) => Number(engine.ask(text).first.choice === first)));
const progress = [];
let tuned;

beforeAll(async () => {
  tuned = await trainRows(ROWS, { ...OPTIONS, fineTune: true, onProgress: (own) => progress.push(own) });
});

test("tuning goes beyond the frozen encoder, and the model keeps its promise on new rows", async () => {
  const frozen = await trainRows(ROWS, OPTIONS);
  expect(accuracyOf(tuned)).toBeGreaterThan(Math.max(0.95, accuracyOf(frozen) + 0.03));
  expect([tuned, frozen].map(({ engine }) => engine.info().encoder.tuned)).toEqual([true, false]);
  const answered = FRESH.filter(({ text }) => !tuned.engine.ask(text).first.abstain);
  expect(answered.length).toBeGreaterThan(0.8 * FRESH.length);
  expect(
    mean(answered.map(({ text, first }) => Number(tuned.engine.ask(text).first.choice === first))),
  ).toBeGreaterThan(0.95);
  expect(accuracyOf({ engine: await Engine.load(tuned.engine.convert("f16")) })).toBeGreaterThan(0.95);
});

test("progress never goes back, and the time left comes down to nothing", () => {
  const fractions = progress.map(({ fraction }) => fraction);
  expect(fractions).toEqual(fractions.toSorted((first, second) => first - second));
  const times = progress.flatMap(({ secondsLeft }) => secondsLeft ?? []);
  expect(times[0]).toBeGreaterThan(0);
  expect(times.at(-1)).toBe(0);
});

test("where the labels are noise, the model is the one that the frozen encoder gives", async () => {
  const random = createRandom(5);
  const rows = ROWS.slice(0, 200).map(({ text }) => ({ text, first: pick(random, ["loan", "room"]) }));
  const { bytes, summary } = await trainRows(rows, { ...OPTIONS, fineTune: true });
  expect(summary.warnings.join()).toMatch(/fine-tuning did not clearly help/);
  expect(Buffer.compare(bytes, (await trainRows(rows, OPTIONS)).bytes)).toBe(0);
});

test("a tuned encoder that is lent is judged only on rows that are new to it", async () => {
  const options = { ...OPTIONS, encoder: tuned.engine };
  const next = await trainRows([...ROWS, ...rowsOf(1200, 3)], options);
  expect(next.engine.info().encoder.tuned).toBe(true);
  expect(next.summary.questions.first.rows).toBeLessThan(1200 + 2400 / 4);
  await expect(trainRows(ROWS, options)).rejects.toThrow(/too few of these rows are surely new.*tiny/);
});

test("a sentence encoder learns to read a pair, and its file says so", async () => {
  const pairOf = ({ text, first }, index) => ({
    left: `${WORDS[index % 12]} ${WORDS[index % 11]} ${WORDS[index % 7]} ${WORDS[index % 5]}`,
    right: text,
    first,
  });
  const options = { ...OPTIONS, compare: [["left", "right"]], inputs: ["left", "right"] };
  const learned = await trainRows(ROWS.map(pairOf), { ...options, fineTune: true });
  const frozen = await trainRows(ROWS.map(pairOf), options);
  const accuracyOn = ({ engine }) =>
    mean(FRESH.map(pairOf).map(({ first, ...pair }) => Number(engine.ask(pair).first.choice === first)));
  expect((await readModelFile(learned.bytes)).encoder.config.marks_shared).toBe(true);
  expect(accuracyOn(learned)).toBeGreaterThan(Math.max(0.9, accuracyOn(frozen) + 0.1));
});

test("a run that is killed goes on from its saved progress, and ends with the same file", async () => {
  write("rows.csv", `text,first\n${ROWS.map(({ text, first }) => `${text},${first}\n`).join("")}`);
  const command = (out) => `train rows.csv --label first --encoder ./tiny --fine-tune --threads 2 --out ${out}`;
  expect(succeed(command("whole.gguf")).stderr).toMatch(/fine-tuning the encoder, .* left/);
  expect(succeed("info whole.gguf").stdout).toContain("fine-tuned");
  const args = [MAIN, ...command("cut.gguf").split(" "), "--checkpoint-every", "0"];
  const child = spawn(process.execPath, args, { cwd: folder, stdio: "ignore" });
  await expect.poll(() => readdirSync(folder), { interval: 5, timeout: 60_000 }).toContain("cut.gguf.checkpoint");
  child.kill("SIGKILL");
  await once(child, "exit");
  expect(readdirSync(folder)).not.toContain("cut.gguf");

  expect(refuse(`${command("cut.gguf")} --seed 2`)).toMatch(/cut.gguf.checkpoint: .*other data, settings/);
  expect(succeed(command("cut.gguf")).stderr).toContain("going on from cut.gguf.checkpoint");
  expect(readFileSync(path("cut.gguf")).compare(readFileSync(path("whole.gguf")))).toBe(0);
  expect(readdirSync(folder)).not.toContain("cut.gguf.checkpoint");
  expect(refuse("train rows.csv --label first --fine-tune --out none.gguf")).toMatch(/--fine-tune needs an encoder/);
});
