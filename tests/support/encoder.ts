// A tiny BERT with random weights, as sentence-transformers saves one, and a hub on loopback that serves it.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { createRandom } from "../../src/base/random.js";
import { deskMessages } from "./desk.js";

export const ODD_TEXTS = [
  "please renew my loan",
  "",
  "Café NAÏVE Ångström İstanbul ΟΔΟΣ",
  "我的卡在哪里? カードはどこ 카드",
  "thanks 🙂👍🏽 👨‍👩‍👧!!",
  "it's  a\ttab\nand—a dash… ½ ﬁne ＡＢＣ",
  "zero\u200bwidth\u00a0space e\u0301",
  `${"x".repeat(120)} unrenewable`,
  "¿Dónde está mi tarjeta? Где моя карта",
];

const WORDS = [...new Set(deskMessages(500).flatMap(({ text }) => text.toLowerCase().match(/[a-z]+/g)))].sort();
const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];
const SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"];
const TOKENS = [
  ...new Set([...SPECIAL, ...",.?!'我的卡οδσ", ...LETTERS, ...LETTERS.map((one) => `##${one}`), ...WORDS]),
];
const [WIDTH, HIDDEN, LAYERS, POSITIONS] = [64, 96, 2, 48];

function tokenizerOf(type) {
  const special = (id) => ({ SpecialToken: { id, type_id: 0 } });
  const text = { Sequence: { id: "A", type_id: 0 } };
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
  const shared = {
    version: "1.0",
    decoder: null,
    added_tokens: SPECIAL.map((content, id) => ({ id, content, ...flags })),
    post_processor: {
      type: "TemplateProcessing",
      single: [special("[CLS]"), text, special("[SEP]")],
      pair: [special("[CLS]"), text, special("[SEP]"), { Sequence: { id: "B", type_id: 1 } }],
      special_tokens: Object.fromEntries(
        [2, 3].map((id) => [SPECIAL[id], { id: SPECIAL[id], ids: [id], tokens: [SPECIAL[id]] }]),
      ),
    },
  };
  if (type === "unigram") {
    const random = createRandom(2);
    const pieceOf = (token) => (token === "'" ? "▁" : /^[a-z]/.test(token) ? `▁${token}` : token.replace("##", ""));
    const metaspace = { type: "Metaspace", replacement: "▁", prepend_scheme: "always", split: true };
    return {
      ...shared,
      normalizer: null,
      pre_tokenizer: { type: "Sequence", pretokenizers: [{ type: "WhitespaceSplit" }, metaspace] },
      model: { type: "Unigram", unk_id: 1, vocab: TOKENS.map((token) => [pieceOf(token), -2 - 9 * random()]) },
    };
  }
  return {
    ...shared,
    normalizer: {
      type: "BertNormalizer",
      clean_text: true,
      handle_chinese_chars: true,
      strip_accents: null,
      lowercase: true,
    },
    pre_tokenizer: { type: "BertPreTokenizer" },
    model: {
      ...{ type: "WordPiece", unk_token: "[UNK]", continuing_subword_prefix: "##", max_input_chars_per_word: 100 },
      vocab: Object.fromEntries(TOKENS.map((token, id) => [token, id])),
    },
  };
}

/** `spare` rows are for added tokens. */
function randomSafetensors(spare, rename, logits = 0) {
  const random = createRandom(11);
  const [header, parts] = [{ __metadata__: { format: "pt" } }, []];
  let offset = 0;
  const add = (name, shape, spread, mean = 0) => {
    const values = Float32Array.from({ length: shape[0] * (shape[1] ?? 1) }, () => mean + spread * (2 * random() - 1));
    header[rename(name)] = { dtype: "F32", shape, data_offsets: [offset, offset + values.byteLength] };
    offset += values.byteLength;
    parts.push(Buffer.from(values.buffer));
  };
  const addLayer = (name, ...shape) => {
    add(`${name}.weight`, shape, 0.15, shape.length === 1 ? 1 : 0);
    add(`${name}.bias`, [shape[0]], 0.03);
  };
  add("embeddings.word_embeddings.weight", [TOKENS.length + spare, WIDTH], 1);
  add("embeddings.position_embeddings.weight", [POSITIONS, WIDTH], 0.2);
  add("embeddings.token_type_embeddings.weight", [2, WIDTH], 0.05);
  addLayer("embeddings.LayerNorm", WIDTH);
  for (let index = 0; index < LAYERS; index++) {
    const layer = `encoder.layer.${index}`;
    for (const part of ["self.query", "self.key", "self.value", "output.dense"])
      addLayer(`${layer}.attention.${part}`, WIDTH, WIDTH);
    addLayer(`${layer}.attention.output.LayerNorm`, WIDTH);
    addLayer(`${layer}.intermediate.dense`, HIDDEN, WIDTH);
    addLayer(`${layer}.output.dense`, WIDTH, HIDDEN);
    addLayer(`${layer}.output.LayerNorm`, WIDTH);
  }
  if (logits) addLayer("pooler.dense", WIDTH, WIDTH);
  if (logits) addLayer("classifier", logits, WIDTH);
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...parts]);
}

/** Each file's bytes by its name. */
export function tinyEncoder({
  pooling = "mean_tokens",
  prompt = "",
  poolsPrompt = true,
  tokenizer = "wordpiece",
  config = {},
  spare = 0,
  rename = (name) => name,
} = {}) {
  const json = {
    "config.json": {
      ...{ model_type: "bert", hidden_size: WIDTH, intermediate_size: HIDDEN, num_hidden_layers: LAYERS },
      ...{ num_attention_heads: 2, max_position_embeddings: POSITIONS, vocab_size: TOKENS.length + spare, ...config },
    },
    "modules.json": ["", "1_Pooling"].map((path, idx) => ({
      ...{ idx, name: String(idx), path },
      type: `sentence_transformers.models.${path ? "Pooling" : "Transformer"}`,
    })),
    "1_Pooling/config.json": {
      ...{ word_embedding_dimension: WIDTH, include_prompt: poolsPrompt, pooling_mode_mean_tokens: false },
      [`pooling_mode_${pooling}`]: true,
    },
    "sentence_bert_config.json": { max_seq_length: POSITIONS, do_lower_case: false },
    ...(prompt && {
      "config_sentence_transformers.json": { prompts: { query: prompt }, default_prompt_name: "query" },
    }),
    "tokenizer_config.json": { tokenizer_class: "PreTrainedTokenizerFast", pad_token: "[PAD]", sep_token: "[SEP]" },
    "tokenizer.json": tokenizerOf(tokenizer),
  };
  return {
    ...Object.fromEntries(Object.entries(json).map(([name, value]) => [name, Buffer.from(JSON.stringify(value))])),
    "README.md": Buffer.from("---\nlicense: cc0-1.0\n---\n"),
    "model.safetensors": randomSafetensors(spare, rename),
  };
}

/** As transformers saves a BERT that classifies pairs. */
export function tinyCrossEncoder(logits = 1) {
  const id2label = Object.fromEntries(Array.from({ length: logits }, (_, id) => [id, `LABEL_${id}`]));
  const files = tinyEncoder({ config: { architectures: ["BertForSequenceClassification"], id2label } });
  const tokenizer = tokenizerOf("wordpiece");
  tokenizer.post_processor.pair.push({ SpecialToken: { id: "[SEP]", type_id: 1 } });
  return {
    "config.json": files["config.json"],
    "tokenizer.json": Buffer.from(JSON.stringify(tokenizer)),
    "tokenizer_config.json": Buffer.from('{ "tokenizer_class": "BertTokenizer" }'),
    "model.safetensors": randomSafetensors(0, (name) => (/^classifier/.test(name) ? name : `bert.${name}`), logits),
  };
}

/** Pairs that fit, that are empty on one side, and that are too long on either side or on both. */
export const oddPairs = (long) => [
  ["can I renew my loan?", "Please renew a loan at the desk."],
  ["Café NAÏVE 我的卡", ""],
  ["", "book a room"],
  ["renew it", "my loan is late, ".repeat(long)],
  ["my loan is late, ".repeat(long), "renew it"],
  ["book a room ".repeat(long + 1), "renew my loan ".repeat(long)],
  ["book a room ".repeat(long), "renew my loan ".repeat(long)],
];

export const VARIANTS = {
  mean: {},
  cls: { pooling: "cls_token" },
  max: { pooling: "max_tokens", config: { hidden_act: "gelu_new" } },
  prompt: { prompt: "please book: " },
  "prompt left out": { prompt: "please book: ", poolsPrompt: false },
  unigram: { tokenizer: "unigram" },
};

export const asFiles = (files) => ({ origin: "tiny", read: async (name) => files[name] });

export function saveFolder(folder, files = tinyEncoder()) {
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  return folder;
}

/** Serves the files under any model's id, for one test. Its `send` may be replaced, and `seen` has what it was asked. */
export async function mockHub(files = tinyEncoder()) {
  const hub = { url: "", commit: "a".repeat(40), seen: [], send: (response, bytes, _name) => response.end(bytes) };
  const server = createServer((request, response) => {
    const { method, url, headers } = request;
    hub.seen.push({ method, url, authorization: headers.authorization });
    const name = url.split("/resolve/main/")[1];
    if (hub.commit) response.setHeader("x-repo-commit", hub.commit);
    if (!files[name]) return response.writeHead(404).end();
    if (hub.commit) response.setHeader("etag", `"${createHash("sha1").update(files[name]).digest("hex")}"`);
    hub.send(response, files[name], name);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  hub.url = `http://127.0.0.1:${server.address().port}`;
  return hub;
}

/** A fixture's vectors are 16-bit integers in base64. */
export function cosineWith(vector, stored) {
  const other = new Int16Array(Uint8Array.from(Buffer.from(stored, "base64")).buffer);
  return (
    vector.reduce((total, value, index) => total + value * other[index], 0) /
    Math.hypot(...other) /
    Math.hypot(...vector)
  );
}
