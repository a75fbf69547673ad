// Beside llama.cpp's WebAssembly build, one thread each.
import { readFileSync } from "node:fs";
import { Engine } from "../../dist/index.node.js";
import { startWllama } from "../../tests/support/wllama.mjs";
import { checkSame, median, microsEach, race } from "../race.mjs";
import { requests, rungFile } from "../s1-models.mjs";

const GOLDEN = new URL("../../tests/fixtures/golden/s1-pico-random.gguf", import.meta.url);
const numbersOf = ({ answers, usage }) => [
  answers.action.probabilities.thrust,
  answers.danger.noul,
  usage.input_tokens,
];

const wllama = await startWllama();
const timeWllama = async (some) => median((await wllama.ask(some)).map(({ micros }) => micros));

async function raceOn(work, bytes, count = requests.length, tolerance = 1e-4) {
  const [engine, some] = [await Engine.load(bytes), requests.slice(0, count)];
  await wllama.load(bytes);
  const answers = (await wllama.ask(some)).flatMap(({ json }) => numbersOf(JSON.parse(json)));
  const own = some.map((request) => engine.systemOne(request));
  checkSame(`wllama's ${work}`, own.flatMap(numbersOf), answers, tolerance);
  const texts = some.map((request) => JSON.stringify(request));
  await race({
    work,
    beside: "wllama",
    unit: "µs",
    note: () => `${own[0].usage.input_tokens} tokens`,
    theirs: () => timeWllama(some),
    ours: () => microsEach(texts, (all) => all.map((text) => engine.systemOne(text))),
  });
}

try {
  await raceOn("s1-pico, plain tokenizer, F32", readFileSync(GOLDEN));
  await raceOn("s1-pico, F32", await rungFile("s1-pico", "f32"));
  await raceOn("s1-nano, F32", await rungFile("s1-nano", "f32"), 10);
  await raceOn("s1-micro, F32", await rungFile("s1-micro", "f32"), 4);
  // F16 is what training writes. wllama rounds its sums' terms to it, and so agrees less closely.
  await raceOn("s1-pico, F16", await rungFile("s1-pico", "f16"), 40, 0.01);
  await raceOn("s1-nano, F16", await rungFile("s1-nano", "f16"), 10, 0.01);
  await raceOn("s1-micro, F16", await rungFile("s1-micro", "f16"), 4, 0.01);
} finally {
  await wllama.close();
}
