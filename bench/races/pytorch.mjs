// Training with all-MiniLM-L6-v2, on two threads. It needs sentence-transformers and scikit-learn in $PYTHON.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { range, sum } from "../../dist/base/statistics.js";
import { convertEncoder } from "../../dist/encoders/convert.js";
import { readEncoder } from "../../dist/encoders/sentence-transformers.js";
import { Tokenizer } from "../../dist/encoders/tokenizer.js";
import { createMemory, startMachine } from "../../dist/kernels/machine.js";
import { findEncoderInNode } from "../../dist/node/encoders.js";
import { openPool } from "../../dist/node/pool.js";
import { Tuner } from "../../dist/train/encoder/tuner.js";
import { execute, microsEach, race, scratchFile, secondsOf, skycmd } from "../race.mjs";

const [banking, sst] = ["banking77", "sst5"].map((set) => join(process.argv[2], set, "train.csv"));
const peer = (...args) =>
  execute(process.env.PYTHON ?? "python3", [join(import.meta.dirname, "../peers/sentence-encoder.py"), ...args]);
const [ROWS, BATCH, THREADS] = [320, 32, 2];

const flags = "--label label --encoder english --threads 2 --out".split(" ");
await race({
  work: "training on Banking77 with an encoder",
  beside: "sentence-transformers and scikit-learn",
  unit: "s",
  rounds: 3,
  warm: false,
  ours: () => secondsOf(() => skycmd("train", banking, ...flags, scratchFile("model.gguf"))),
  theirs: () => secondsOf(() => peer("head", banking)),
});

const encoder = convertEncoder(await readEncoder(await findEncoderInNode("english", {})), "f32");
const { width, hidden, layers } = encoder.config;
const tokenizer = new Tokenizer(encoder);
const targets = Float32Array.from(range(32), (option) => Number(option === 0));
const examples = parse(readFileSync(sst), { columns: true, to: ROWS }).map(({ text }) => ({
  ids: tokenizer.encode(text),
  targets,
}));
const head = { weight: new Float32Array(32 * width).map((_, at) => Math.sin(at)), bias: new Float32Array(32) };
const pool = openPool(THREADS);
const tuner = await Tuner.start(pool, encoder, head, { unpooled: 0, starts: [0, 32], tokens: 128 });
const tune = async () => {
  const seconds = await secondsOf(async () => {
    for (let step = 0; step < ROWS / BATCH; step++)
      await tuner.step(examples.slice(step * BATCH, (step + 1) * BATCH), 1e-5, step + 1);
  });
  return (1e6 * seconds) / sum(examples.map(({ ids }) => ids.length));
};
const common = { work: "fine-tuning, a token", unit: "µs", rounds: 3, ours: tune };
await race({ ...common, beside: "PyTorch", theirs: () => Number(peer("tune", sst, String(ROWS))) });

// A token meets each weight three times: forward, and backward to the input and to the weight.
const { kernels } = await startMachine(createMemory({ bytes: 2 ** 23 }));
const productsEach = (3 * layers * (4 * width + 2 * hidden)) / hidden / THREADS;
const multiply = () => kernels.matmulPacked(64, 2 ** 20, 2 ** 21, 128, hidden, width, 0, 0);
await race({
  ...common,
  beside: "its products alone, at the F32 kernel's rate",
  theirs: async () => productsEach * (await microsEach(range(128), multiply)),
});
await pool.close();
