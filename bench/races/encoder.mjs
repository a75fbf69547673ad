// all-MiniLM-L6-v2 on Banking77's messages, one at a time and on one thread. The peers run its ONNX export.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { env, pipeline } from "@huggingface/transformers";
import { parse } from "csv-parse/sync";
import * as web from "onnxruntime-web";
import { Encoder } from "../../dist/encoders/encoder.js";
import { readEncoder } from "../../dist/encoders/sentence-transformers.js";
import { findEncoderInNode } from "../../dist/node/encoders.js";
import { storeEncoder } from "../../dist/train/encoder/quantize.js";
import { trainRows } from "../../dist/train.node.js";
import { checkSame, microsEach, race } from "../race.mjs";

const EXPORT = "Xenova/all-MiniLM-L6-v2";
const ONE_THREAD = { intraOpNumThreads: 1, interOpNumThreads: 1 };
const rowsOf = (part) => parse(readFileSync(join(process.argv[2], `banking77/${part}.csv`)), { columns: true });
const texts = rowsOf("test").map(({ text }) => text);
const some = texts.filter((_, index) => index % 30 === 0);
const inTurn = (work) => async (items) => {
  for (const item of items) await work(item);
};

const encoder = await Encoder.start(
  await storeEncoder(await readEncoder(await findEncoderInNode("english", {})), "q8_0"),
);
web.env.wasm.numThreads = 1;
for (const file of ["model_quantized.onnx", "model.onnx"]) {
  const session = await web.InferenceSession.create(
    await (await findEncoderInNode(EXPORT, {})).read(`onnx/${file}`),
    ONE_THREAD,
  );
  const feeds = some.map((text) => {
    const ids = encoder.tokenizer.encode(text);
    const tensor = (values) => new web.Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
    return {
      input_ids: tensor(ids),
      attention_mask: tensor(ids.map(() => 1)),
      token_type_ids: tensor(ids.map(() => 0)),
    };
  });
  await race({
    work: "a message through the encoder",
    beside: `onnxruntime-web, ${file}, given the tokens`,
    unit: "µs",
    ours: () => microsEach(some, (all) => all.map((text) => encoder.encode(text))),
    theirs: () =>
      microsEach(
        feeds,
        inTurn((feed) => session.run(feed)),
      ),
  });
}

env.remoteHost = process.env.HF_ENDPOINT ?? env.remoteHost;
const extract = await pipeline("feature-extraction", EXPORT, { dtype: "q8", session_options: ONE_THREAD });
const embed = (text) => extract(text, { pooling: "mean", normalize: true });
checkSame("transformers.js", encoder.encode(some[0]), (await embed(some[0])).data, 0.05);
const { engine } = await trainRows(rowsOf("train"), { label: "label", encoder: "english" });
await race({
  work: "a Banking77 answer with an encoder",
  beside: "transformers.js in 8 bits, the vector alone",
  unit: "µs",
  ours: () => microsEach(texts, (all) => all.map((text) => engine.ask(text))),
  theirs: () => microsEach(some, inTurn(embed)),
});
