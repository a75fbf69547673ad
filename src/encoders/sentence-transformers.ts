// An encoder from the files that the sentence-transformers library writes.
import { at, InputError, locate, show } from "../base/errors.js";
import type { Precision } from "../gguf/precision.js";
import { damaged } from "../gguf/read.js";
import { readSafetensors } from "../gguf/safetensors.js";
import type { Activation } from "../kernels/kernels.js";
import { Field } from "../schema/field.js";
import {
  checkConfig,
  type EncoderConfig,
  type EncoderDefinition,
  MAX_TOKENS,
  type TokenizerConfig,
  tensorShapes,
  type Vocabulary,
} from "./definition.js";
import { convertTensor } from "./tensors.js";

/** The files of one encoder, wherever they are. */
export interface EncoderFiles {
  origin: string;
  /** Nothing if there is no such file. */
  read(name: string): Promise<Uint8Array | undefined>;
  /** Called once the files have made a whole encoder. A cache that kept them sooner could keep a proxy's login page. */
  keep?(): Promise<void>;
}

const ACTIVATIONS: Readonly<Record<string, Activation>> = {
  ...{ gelu: "gelu", gelu_new: "gelu_tanh", gelu_pytorch_tanh: "gelu_tanh", silu: "silu", swish: "silu" },
};
const POOLING_MODES = {
  mean_tokens: "mean",
  mean_sqrt_len_tokens: "mean",
  cls_token: "cls",
  max_tokens: "max",
} as const;
const MODULES = ["Transformer", "Pooling", "Normalize"];

const unsupported = (what: string): InputError =>
  new InputError(`${what}. skycmd runs BERT sentence encoders, such as english and multilingual.`);

const lacks = (name: string): InputError =>
  new InputError(`it has no ${name}. Give an encoder as sentence-transformers saves it, with safetensors weights.`);

const memberOf = (field: Field | undefined, name: string): Field | undefined => field?.member(name).optional();

/** A step of a tokenizer, or the steps of a sequence of them. */
const stepsOf = (step: Field | undefined, key: string): Field[] => memberOf(step, key)?.list() ?? (step ? [step] : []);

function specialIds(processor: Field): [first: number, last: number] {
  if (memberOf(processor, "cls"))
    return ["cls", "sep"].map((name) => processor.member(name).list(2, 2)[1].whole()) as [number, number];
  const [first, , last] = processor.member("single").list(3, 3);
  return [first, last].map((item) => {
    const name = item.member("SpecialToken").member("id").text();
    return processor.member("special_tokens").member(name).member("ids").list(1, 1)[0].whole();
  }) as [number, number];
}

function readTokenizer(file: Field, lowercase: boolean): { tokenizer: TokenizerConfig; vocabulary: Vocabulary } {
  const model = file.member("model");
  const entries = model.member("vocab").value;
  const type = memberOf(model, "type")?.text() ?? (Array.isArray(entries) ? "Unigram" : "WordPiece");
  const [first, last] = specialIds(file.member("post_processor"));
  const normalizers = stepsOf(memberOf(file, "normalizer"), "normalizers");
  const steps = [...normalizers, ...stepsOf(memberOf(file, "pre_tokenizer"), "pretokenizers")];
  const known =
    type === "Unigram"
      ? ["Precompiled", "Replace", "Strip", "WhitespaceSplit", "Metaspace"]
      : ["BertNormalizer", "BertPreTokenizer"];
  const strange =
    type === "Unigram" || type === "WordPiece"
      ? steps.map((step) => step.member("type").text()).find((name) => !known.includes(name))
      : type;
  if (strange) throw unsupported(`its tokenizer uses ${show(strange)}`);

  if (type === "Unigram") {
    const isPiece = (entry: unknown) =>
      Array.isArray(entry) && typeof entry[0] === "string" && Number.isFinite(entry[1]);
    if (!Array.isArray(entries) || !entries.every(isPiece))
      throw damaged("its tokens are no list of pieces and scores");
    const table = normalizers.flatMap((step) => memberOf(step, "precompiled_charsmap")?.text() ?? [])[0] ?? "";
    if (!/^[A-Za-z\d+/]*={0,2}$/.test(table) || table.length % 4 !== 0)
      throw damaged("its table of characters is not base64");
    const unknown = model.member("unk_id").whole();
    return {
      tokenizer: { type: "unigram", first, last, unknown, lowercase, strip_accents: false, split_chinese: false },
      vocabulary: {
        tokens: entries.map(([token]) => token),
        scores: Float32Array.from(entries, ([, score]) => score),
        charsmap: Uint8Array.from(atob(table), (character) => character.charCodeAt(0)),
      },
    };
  }
  const ids = Object.entries(model.member("vocab").object());
  const tokens = new Array<string>(ids.length).fill("");
  for (const [token, id] of ids) tokens[new Field(id).whole(0, ids.length - 1)] = token;
  const flag = (name: string): boolean | undefined => memberOf(normalizers[0], name)?.boolean();
  const tokenizer: TokenizerConfig = {
    ...{ type: "wordpiece", first, last, unknown: tokens.indexOf(model.member("unk_token").text()) },
    lowercase: lowercase || (flag("lowercase") ?? false),
    strip_accents: flag("strip_accents") ?? flag("lowercase") ?? false,
    split_chinese: flag("handle_chinese_chars") ?? false,
  };
  return { tokenizer, vocabulary: { tokens, scores: [], charsmap: new Uint8Array(0) } };
}

function readPooling(file: Field): EncoderConfig["pooling"] {
  const flagged = Object.entries(file.object()).flatMap(
    ([key, isOn]) => (isOn === true && /^pooling_mode_(.*)/.exec(key)?.[1]) || [],
  );
  const modes = [memberOf(file, "pooling_mode")?.value ?? flagged].flat().map(String);
  const pooling = Object.entries(POOLING_MODES).find(([flag, name]) => modes[0] === flag || modes[0] === name)?.[1];
  if (!pooling || modes.length > 1) throw unsupported(`its pooling is ${show(modes.join(" and "))}`);
  return pooling;
}

/** The small files come first, so that an encoder of another kind is refused before its weights are fetched. */
export async function readEncoder(files: EncoderFiles, precision: Precision): Promise<EncoderDefinition> {
  const text = async (name: string): Promise<string | undefined> => {
    const bytes = await files.read(name);
    return bytes && new TextDecoder().decode(bytes);
  };
  const optional = async (name: string): Promise<Field | undefined> => {
    const json = await text(name);
    try {
      return json === undefined ? undefined : new Field(JSON.parse(json));
    } catch {
      throw damaged(`its ${name} is not JSON`);
    }
  };
  const needed = async (name: string): Promise<Field> => (await optional(name)) ?? Promise.reject(lacks(name));
  try {
    const bert = await needed("config.json");
    const architecture = memberOf(bert, "model_type")?.value;
    if (architecture !== "bert") throw unsupported(`its architecture is ${show(architecture)}`);
    const positions = memberOf(bert, "position_embedding_type")?.text() ?? "absolute";
    const activation = memberOf(bert, "hidden_act")?.text() ?? "gelu";
    if (positions !== "absolute") throw unsupported(`its positions are ${show(positions)}`);
    if (!Object.hasOwn(ACTIVATIONS, activation)) throw unsupported(`its activation is ${show(activation)}`);
    const modules = (await needed("modules.json")).list(2);
    const kinds = modules.map((module) => module.member("type").text().split(".").at(-1));
    const extra = kinds.find((kind, index) => kind !== MODULES[index]);
    if (extra) throw unsupported(`it has a ${show(extra)} module`);
    const folder = modules[1].member("path").text();
    if (!/^\w[\w.-]*$/.test(folder)) throw damaged(`its pooling is in ${show(folder)}`);
    const pooling = await needed(`${folder}/config.json`);
    const [settings, prompts] = [
      await optional("sentence_bert_config.json"),
      await optional("config_sentence_transformers.json"),
    ];
    const promptName = memberOf(prompts, "default_prompt_name")?.text();
    const length =
      memberOf(settings, "max_seq_length") ?? memberOf(await optional("tokenizer_config.json"), "model_max_length");
    const { tokenizer, vocabulary } = readTokenizer(
      await needed("tokenizer.json"),
      memberOf(settings, "do_lower_case")?.boolean() ?? false,
    );
    const config: EncoderConfig = {
      origin: files.origin,
      licence: /^license: *["']?([\w.+-]+)/m.exec((await text("README.md")) ?? "")?.[1] ?? "not stated",
      width: bert.member("hidden_size").whole(),
      heads: bert.member("num_attention_heads").whole(),
      layers: bert.member("num_hidden_layers").whole(),
      hidden: bert.member("intermediate_size").whole(),
      epsilon: memberOf(bert, "layer_norm_eps")?.number() ?? 1e-12,
      activation: ACTIVATIONS[activation],
      max_tokens: Math.min(MAX_TOKENS, bert.member("max_position_embeddings").whole(), length?.number() ?? MAX_TOKENS),
      pooling: readPooling(pooling),
      prompt: promptName === undefined ? "" : (prompts as Field).member("prompts").member(promptName).text(),
      pools_prompt: memberOf(pooling, "include_prompt")?.boolean() ?? true,
      tokenizer,
    };
    checkConfig(new Field(config), vocabulary.tokens.length);

    const shapes = tensorShapes(config, vocabulary.tokens.length);
    const bare = (name: string): string => name.replace(/^bert\./, "");
    const weights = await files.read("model.safetensors");
    if (!weights) throw lacks("model.safetensors");
    const named = at("model.safetensors", () => readSafetensors(weights, (name) => shapes.has(bare(name))));
    const stored = new Map(Array.from(named, ([name, tensor]) => [bare(name), tensor]));
    const tensors = Array.from(shapes, ([name, shape]) => {
      const tensor = stored.get(name);
      // A table may have more rows than are used.
      const isTable = name.includes("_embeddings");
      const fits =
        tensor?.shape.length === shape.length &&
        tensor.shape.every((size, axis) => size === shape[axis] || (isTable && axis === 0 && size > shape[0]));
      if (!tensor || !fits) throw damaged(`it has no tensor ${name} of the shape [${shape}]`);
      // The small tables are added to every token, and cost little at full precision.
      return [name, convertTensor(tensor, isTable && !name.includes("word_") ? "f32" : precision, shape)] as const;
    });
    await files.keep?.();
    return { config, vocabulary, tensors: new Map(tensors) };
  } catch (error) {
    throw locate(`the encoder ${files.origin}`, error);
  }
}
