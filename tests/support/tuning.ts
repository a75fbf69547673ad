// A tiny encoder under a random head, with a batch of two questions: one of 3 options, and one of 2 whose targets are soft.
import { callingThread } from "../../src/base/pool.js";
import { createRandom } from "../../src/base/random.js";
import { convertEncoder } from "../../src/encoders/convert.js";
import { unpooledIn } from "../../src/encoders/network.js";
import { readEncoder } from "../../src/encoders/sentence-transformers.js";
import { Tokenizer } from "../../src/encoders/tokenizer.js";
import { Tuner } from "../../src/train/encoder/tuner.js";
import { deskMessages } from "./desk.js";
import { asFiles } from "./encoder.js";

export const STARTS = [0, 3, 5];
const OPTIONS = 32;

/** Several threads take turns on the calling one. */
export async function startTuner(files, threads = 1) {
  const encoder = convertEncoder(await readEncoder(asFiles(files)), "f32");
  const [tokenizer, random] = [new Tokenizer(encoder), createRandom(3)];
  const { logits, width } = encoder.config;
  const inputs = logits ? 32 : width;
  const isUsed = (at) => at < 5 * inputs && at % inputs < (logits ?? width);
  const head = {
    weight: new Float32Array(OPTIONS * inputs).map((_, at) => (isUsed(at) ? 4 * random() - 2 : 0)),
    bias: new Float32Array(OPTIONS).map((_, at) => (at < 5 ? random() : 0)),
  };
  const batch = deskMessages(14, 4).map(({ text }, index) => {
    const targets = new Float32Array(OPTIONS);
    targets[index % 3] = 1 + (index % 2);
    if (index % 4) targets.set([0.25, 0.75], 3);
    return { ids: logits ? tokenizer.encodePair("my loan", text) : tokenizer.encode(text), targets };
  });
  const sizes = { unpooled: unpooledIn(encoder, tokenizer.promptLength), starts: STARTS, tokens: 48 };
  return { tuner: await Tuner.start({ ...callingThread, threads }, encoder, head, sizes), head, batch };
}
