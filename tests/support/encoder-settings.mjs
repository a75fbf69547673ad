// Changes to the tiny encoder's files, by file and then by the path of a setting. `undefined` removes a file or a setting.
const [TOKENIZER, SETTINGS, MODULE] = ["tokenizer.json", "tokenizer_config.json", "sentence_bert_config.json"];
export const POOLING = "1_Pooling/config.json";

export function withSettings(files, changes) {
  const changed = { ...files };
  for (const [name, settings] of Object.entries(changes)) {
    const json = JSON.parse(files[name] ?? "{}");
    for (const [path, value] of Object.entries(settings ?? {})) {
      const keys = path.split("/");
      const holder = keys.slice(0, -1).reduce((outer, key) => outer[key], json);
      if (keys.at(-1) === "+") holder.push(...value);
      else holder[keys.at(-1)] = value;
    }
    if (settings) changed[name] = Buffer.from(JSON.stringify(json));
    else delete changed[name];
  }
  return changed;
}

export const SETTING_TEXTS = [
  "Please RENEW my Café loan, é 我的卡",
  "an e-Book, xe-booksy and E-BOOKS",
  "wi\tfi Wi Fi ab_ ab éab (ab)",
  "<url> <URL>loan<url>s roombook",
];

const flags = { single_word: false, lstrip: false, rstrip: false, normalized: true, special: false };
const added = (...tokens) => tokens.map(([content, own], index) => ({ id: 900 + index, content, ...flags, ...own }));
const ADDED = added(["e-book"], ["e-books"], ["Wi Fi"], ["ab", { single_word: true }], ["room"]);
const RAW = added(["e-Book", { normalized: false, lstrip: true }], ["<url>", { normalized: false, special: true }]);
const byId = (tokens) => Object.fromEntries(tokens.map(({ id, ...token }) => [id, token]));
const inFile = (tokens) => ({ [TOKENIZER]: { "added_tokens/+": tokens } });
const bert = (settings) => ({ [SETTINGS]: { tokenizer_class: "BertTokenizer", ...settings } });
const CASED = { [TOKENIZER]: { "normalizer/lowercase": false } };

/** Those that skycmd follows. A name that starts with "unigram" is for that tokenizer. */
export const FOLLOWED = {
  "no lower case in the settings": bert({ do_lower_case: false }),
  "lower case by the class's default": { ...bert(), ...CASED },
  "no settings at all": { [SETTINGS]: undefined, ...CASED },
  "accents kept": bert({ strip_accents: false }),
  "accents stripped, case kept": bert({ do_lower_case: false, strip_accents: true }),
  "Chinese left whole": bert({ tokenize_chinese_chars: false }),
  "a class in config.json": {
    [SETTINGS]: { tokenizer_class: undefined },
    "config.json": { tokenizer_class: "PreTrainedTokenizerFast" },
    ...CASED,
  },
  "another class of BERT's": bert({ tokenizer_class: "DistilBertTokenizerFast", do_lower_case: false }),
  "settings of the slow tokenizer": bert({ do_basic_tokenize: false, never_split: ["e-Book"] }),
  "a plain class goes by tokenizer.json": { [SETTINGS]: { do_lower_case: true, strip_accents: true }, ...CASED },
  "lower case in the module": { ...bert({ do_lower_case: false }), [MODULE]: { do_lower_case: true } },
  "the module's file of another name": {
    ...CASED,
    [MODULE]: undefined,
    "sentence_distilbert_config.json": { do_lower_case: true },
  },
  "added tokens": inFile(ADDED),
  "added tokens, with case": { ...inFile(ADDED), ...bert({ do_lower_case: false }) },
  "added tokens before normalising": inFile(RAW),
  "added tokens in the settings": bert({
    added_tokens_decoder: byId([...ADDED, ...RAW.map((one) => ({ ...one, id: one.id + 9 }))]),
  }),
  "added tokens that the settings lack": { ...inFile(ADDED), ...bert({ added_tokens_decoder: {} }) },
  "added tokens that a plain class's settings lack": { ...inFile(ADDED), [SETTINGS]: { added_tokens_decoder: {} } },
  "added_tokens.json": { ...bert(), "added_tokens.json": { "wi fi": 901, "e-book": 900 } },
  "more special tokens": bert({ additional_special_tokens: ["<url>", "e-Book"] }),
  "special_tokens_map.json": { ...bert(), "special_tokens_map.json": { additional_special_tokens: ["<URL>"] } },
  "special tokens split": { ...inFile(RAW), ...bert({ split_special_tokens: true }) },
  "an added token in the prompt": {
    ...inFile(RAW),
    "config_sentence_transformers.json": { prompts: { query: "<url> " }, default_prompt_name: "query" },
    [POOLING]: { include_prompt: false },
  },
  "pooling by its newer name": { [POOLING]: { pooling_mode: "max" } },
  "pooling by the root of the length": { [POOLING]: { pooling_mode: ["mean_sqrt_len_tokens"] } },
  "another epsilon and activation": { "config.json": { layer_norm_eps: 0.3, hidden_act: "silu" } },
  "unigram with added tokens": inFile([...ADDED, ...RAW.map((one) => ({ ...one, id: one.id + 9 }))]),
  "unigram ignores do_lower_case": { [SETTINGS]: { do_lower_case: true } },
  "unigram with lower case in the module": { [MODULE]: { do_lower_case: true } },
};

/** What the message must name, and the change. */
export const REFUSED = [
  ["is_decoder", { "config.json": { is_decoder: true } }],
  ["position_embedding_type", { "config.json": { position_embedding_type: "relative_key" } }],
  ["pruned_heads", { "config.json": { pruned_heads: { 0: [1] } } }],
  ["quantization_config", { "config.json": { quantization_config: { bits: 8 } } }],
  ["auto_map", { "config.json": { auto_map: { AutoModel: "own.Model" } } }],
  ["adapter", { "adapter_config.json": {} }],
  ["own.Transformer", { "modules.json": { "0/type": "own.Transformer" } }],
  ["0_Transformer", { "modules.json": { "0/path": "0_Transformer" } }],
  ["tokenizer_args", { [MODULE]: { tokenizer_args: { do_lower_case: false } } }],
  ["pooler_output", { [MODULE]: { modality_config: { text: { method_output_name: "pooler_output" } } } }],
  ["truncate_dim", { "config_sentence_transformers.json": { truncate_dim: 32 } }],
  ["SparseEncoder", { "config_sentence_transformers.json": { model_type: "SparseEncoder" } }],
  ["prompt", { "config_sentence_transformers.json": { prompts: { q: "a [SEP] " }, default_prompt_name: "q" } }],
  [
    "include_prompt",
    {
      "config_sentence_transformers.json": { prompts: { q: "a " }, default_prompt_name: "q" },
      [POOLING]: { pooling_mode: "cls", include_prompt: false },
    },
  ],
  ["mean_tokens and cls_token", { [POOLING]: { pooling_mode_cls_token: true } }],
  ["BertJapaneseTokenizer", bert({ tokenizer_class: "BertJapaneseTokenizer" })],
  ["cls_token", bert({ cls_token: "[MASK]" })],
  ["unk_token", { ...bert(), "special_tokens_map.json": { unk_token: { content: "[MASK]" } } }],
  ["clean_text", { [TOKENIZER]: { "normalizer/clean_text": false } }],
  ["BertNormalizer", { [TOKENIZER]: { normalizer: null } }],
  ["BertPreTokenizer", { [TOKENIZER]: { pre_tokenizer: null } }],
  ["continuing_subword_prefix", { [TOKENIZER]: { "model/continuing_subword_prefix": "@@" } }],
  ["max_input_chars_per_word", { [TOKENIZER]: { "model/max_input_chars_per_word": 5 } }],
  ["post_processor", { [TOKENIZER]: { post_processor: null } }],
  ["type_id", { [TOKENIZER]: { "post_processor/single/1/Sequence/type_id": 1 } }],
  ["byte_fallback", { [TOKENIZER]: { "model/byte_fallback": true } }, "unigram"],
  ["prepend_scheme", { [TOKENIZER]: { "pre_tokenizer/pretokenizers/1/prepend_scheme": "never" } }, "unigram"],
  ["WhitespaceSplit", { [TOKENIZER]: { pre_tokenizer: { type: "Metaspace" } } }, "unigram"],
  ["Replace", { [TOKENIZER]: { normalizer: { type: "Replace", pattern: { String: "a" }, content: "b" } } }, "unigram"],
  ["BertTokenizer", bert(), "unigram"],
];
