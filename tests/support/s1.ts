import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { CODECS, storedBytes } from "../../src/gguf/precision.js";
import { readModelFile } from "../../src/models/open.js";
import { decodeS1Weights, writeS1 } from "../../src/models/s1/file.js";
import { sizesOf, tensorAxes, valueCount } from "../../src/models/s1/shape.js";
import { ROOT } from "./cli.js";

// A random s1-pico, with requests and the answers that wllama 3.13.0 gave them on one thread.
const golden = (name) => readFileSync(join(ROOT, "tests/fixtures/golden", name));
const lines = (name) => golden(name).toString().trimEnd().split("\n");
export const GOLDEN_BYTES = new Uint8Array(golden("s1-pico-random.gguf"));
export const GOLDEN = await readModelFile(GOLDEN_BYTES);
export const REQUESTS = lines("requests.jsonl");
export const ANSWERS = lines("wllama-answers.jsonl");

/** Every key, in order, and every value but our own fields and the model's name. Numbers may differ by `bound`. */
export function expectSameResponse(ours, theirs, bound = 1e-4) {
  const flatten = (value, path) =>
    typeof value === "object" && value !== null
      ? Object.entries(value).flatMap(([key, member]) =>
          /^(\.model|\.answers\.[^.]*\.(abstain|abstain_reason|truncated_tokens))$/.test(`${path}.${key}`)
            ? []
            : flatten(member, `${path}.${key}`),
        )
      : [[path, value]];
  const [actual, expected] = [ours, theirs].map((json) => flatten(JSON.parse(json), ""));
  const isNear = (value, place) => typeof value === "number" && Math.abs(value - expected[place]?.[1]) < bound;
  expect(actual.map(([path, value], place) => [path, isNear(value, place) ? expected[place][1] : value])).toEqual(
    expected,
  );
}

/** The golden tokenizer with random weights of another shape. */
export function randomS1(shapeChanges, changes = {}) {
  const shape = { ...GOLDEN.definition.shape, ...shapeChanges };
  const definition = { ...GOLDEN.definition, shape, ...changes };
  const random = createRandom(8);
  const weights = new Map(
    [...tensorAxes(shape)].map(([name, axes]) => {
      const reach = axes.length === 1 ? 0.3 : name.startsWith("token") ? 1 : 2 / Math.sqrt(sizesOf(axes)[1]);
      const centre = axes.length === 1 && name.endsWith("weight") ? 1 : 0;
      return [name, new Float32Array(valueCount(axes)).map(() => centre + reach * (2 * random() - 1))];
    }),
  );
  return { definition, weights, bytes: writeS1(definition, weights, "f32") };
}

const LAYA_NAMES = [
  [/^token_embd\./, "encoder.embeddings.tok_embeddings."],
  [/^token_embd_norm/, "encoder.embeddings.norm"],
  [/^blk\.([01])\.attn_norm/, "encoder.layers.$1.attn_norm"],
  [/^blk\.([01])\.attn_qkv/, "encoder.layers.$1.attn.Wqkv"],
  [/^blk\.([01])\.attn_output/, "encoder.layers.$1.attn.Wo"],
  [/^blk\.([01])\.ffn_norm/, "encoder.layers.$1.mlp_norm"],
  [/^blk\.([01])\.ffn_up/, "encoder.layers.$1.mlp.Wi"],
  [/^blk\.([01])\.ffn_down/, "encoder.layers.$1.mlp.Wo"],
  [/^output_norm/, "encoder.final_norm"],
  [/^token_types/, "type_emb"],
  [/^blk\.2\.attn_norm/, "head.layers.0.norm1"],
  [/^blk\.2\.attn_qkv\./, "head.layers.0.self_attn.in_proj_"],
  [/^blk\.2\.attn_output/, "head.layers.0.self_attn.out_proj"],
  [/^blk\.2\.ffn_norm/, "head.layers.0.norm2"],
  [/^blk\.2\.ffn_up/, "head.layers.0.linear1"],
  [/^blk\.2\.ffn_down/, "head.layers.0.linear2"],
  [/^cls\.norm/, "scorer.0"],
  [/^cls\.output/, "scorer.3"],
  [/^cls/, "scorer.1"],
];

export function goldenSafetensors(precision = "f32", change = (header) => header) {
  const header = { __metadata__: { format: "pt" } };
  const parts = [];
  let end = 0;
  const tensors = [...decodeS1Weights(GOLDEN), ["act_head.0.weight", new Float32Array(4)]];
  for (const [name, values] of tensors) {
    const data = new Uint8Array(storedBytes(precision, values.length));
    CODECS[precision].encode(values, new DataView(data.buffer));
    const [pattern, replacement] = LAYA_NAMES.find(([pattern]) => pattern.test(name)) ?? ["", ""];
    const shape = sizesOf(tensorAxes(GOLDEN.definition.shape).get(name) ?? [{ runs: 1, length: 4 }]);
    header[name.replace(pattern, replacement)] = {
      dtype: precision.toUpperCase(),
      shape,
      data_offsets: [end, end + data.length],
    };
    end += data.length;
    parts.push(data);
  }
  const json = Buffer.from(JSON.stringify(change(header)));
  return Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(json.length)).buffer), json, ...parts]);
}

export function tokenizerJson({ tokens, types, merges }) {
  const byteLevel = { type: "ByteLevel", add_prefix_space: false, trim_offsets: true, use_regex: true };
  return {
    added_tokens: tokens.flatMap((content, id) => (types[id] === 3 ? [{ id, content, special: true }] : [])),
    normalizer: null,
    pre_tokenizer: byteLevel,
    decoder: byteLevel,
    post_processor: null,
    model: {
      type: "BPE",
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
      merges: merges.map((merge) => merge.split(" ")),
    },
  };
}

/** The golden model as the files of a Laya folder. */
export function layaFiles() {
  const { table, temperatures } = GOLDEN.definition;
  const buckets = [...temperatures].filter(([key]) => key.includes("."));
  return {
    "rl_agent_config.json": {
      head_layers: 1,
      max_len: 256,
      head_max_len: 96,
      temperature: ["choice", "score", "noul"].map((type) => temperatures.get(type) ?? 1),
      temperature_by_options: Object.fromEntries(
        buckets.map(([key, value]) => [key.replace(".", ":").replace("_", "-").replace("11", "11+"), value]),
      ),
    },
    "encoder/config.json": {
      model_type: "modernbert",
      vocab_size: 1024,
      hidden_size: 64,
      num_hidden_layers: 2,
      num_attention_heads: 1,
      intermediate_size: 128,
      global_attn_every_n_layers: 3,
      local_attention: 128,
      rope_parameters: { full_attention: { rope_theta: 160000 }, sliding_attention: { rope_theta: 10000 } },
      norm_eps: 1e-5,
    },
    "tokenizer/tokenizer.json": tokenizerJson(table),
    "tokenizer/tokenizer_config.json": { cls_token: "[CLS]", sep_token: { content: "[SEP]" }, mask_token: "[MASK]" },
    "model.safetensors": goldenSafetensors(),
  };
}

export const fileBytes = (content) => (content instanceof Uint8Array ? content : Buffer.from(JSON.stringify(content)));

export function writeFolder(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), fileBytes(content));
  }
  return folder;
}
