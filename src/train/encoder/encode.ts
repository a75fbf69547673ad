// Many texts through an encoder, on every thread.

import { mapTasks, type Task } from "../../base/pool.js";
import { range } from "../../base/statistics.js";
import { type EncoderDefinition, TOKEN_TABLE } from "../../encoders/definition.js";
import { startNetwork } from "../../encoders/network.js";
import { Tokenizer } from "../../encoders/tokenizer.js";
import { storedBytes } from "../../gguf/precision.js";
import type { StoredTensor } from "../../gguf/read.js";
import { keyOf } from "../../models/encoded/vectors.js";
import type { Run } from "../run.js";

interface EncodeJob extends Pick<EncoderDefinition, "config" | "tensors"> {
  promptLength: number;
  texts: number[][];
}

/** Where the progress bar stands once the encoder has read all the texts. */
export const ENCODED_AT = 0.6;
/** A second or two of work, so that loading the weights for it costs little. */
const TOKENS_PER_JOB = 16_000;

export const encodeTask: Task<EncodeJob, Float32Array[]> = {
  name: "encode",
  run: async (job) => (await startNetwork(job, job.promptLength)).encode(job.texts),
};

/** A job is copied to its thread, so it takes only the rows of the token table that its texts have. */
function jobFor({ config, tensors }: EncoderDefinition, promptLength: number, texts: number[][]): EncodeJob {
  const { precision, data } = tensors.get(TOKEN_TABLE) as StoredTensor;
  const rows = new Map([...new Set(texts.flat())].map((id, row) => [id, row]));
  const size = storedBytes(precision, config.width);
  const bytes = new Uint8Array(rows.size * size);
  for (const [id, row] of rows) bytes.set(new Uint8Array(data.buffer, data.byteOffset + id * size, size), row * size);
  const table = { shape: [rows.size, config.width], precision, data: new DataView(bytes.buffer) };
  return {
    config: { ...config, tokenizer: { ...config.tokenizer, last: rows.get(config.tokenizer.last) ?? -1 } },
    promptLength,
    tensors: new Map([...tensors, [TOKEN_TABLE, table]]),
    texts: texts.map((ids) => ids.map((id) => rows.get(id) as number)),
  };
}

const encoded = new WeakMap<EncoderDefinition["tensors"], Map<string, Float32Array>>();

/** The vectors that these weights have given so far, by the keys of their texts. */
export const vectorsOf = ({ tensors }: EncoderDefinition): Map<string, Float32Array> =>
  encoded.get(tensors) ?? (encoded.set(tensors, new Map()).get(tensors) as Map<string, Float32Array>);

/** No text is encoded twice. */
export async function encodeAll(
  { pool, signal }: Run,
  encoder: EncoderDefinition,
  all: readonly number[][],
  onProgress?: (done: number) => void,
): Promise<Float32Array[]> {
  const [known, keys] = [vectorsOf(encoder), all.map(keyOf)];
  const wanted = new Map(keys.flatMap((key, index) => (known.has(key) ? [] : [[key, all[index]] as const])));
  const texts = [...wanted.values()];
  const tokens = texts.reduce((count, { length }) => count + length, 0);
  const count =
    pool.threads * Math.ceil(tokens / (pool.threads * (pool.threads > 1 ? TOKENS_PER_JOB : TOKENS_PER_JOB / 8)));
  const [share, { promptLength }] = [Math.ceil(texts.length / count), new Tokenizer(encoder)];
  const jobs = range(count && Math.ceil(texts.length / share)).map((job) =>
    jobFor(encoder, promptLength, texts.slice(job * share, (job + 1) * share)),
  );
  const vectors = (
    await mapTasks(pool, encodeTask, jobs, { signal, onDone: (done, total) => onProgress?.(done / total) })
  ).flat();
  for (const [index, key] of [...wanted.keys()].entries()) known.set(key, vectors[index]);
  return keys.map((key) => known.get(key) as Float32Array);
}
