// An encoder from the files that the sentence-transformers library writes.
import { at, InputError, locate, show } from "../base/errors.js";
import { damaged } from "../gguf/read.js";
import { readSafetensors } from "../gguf/safetensors.js";
import type { Activation } from "../kernels/kernels.js";
import { Field } from "../schema/field.js";
import { checkConfig, type EncoderConfig, type EncoderDefinition, MAX_TOKENS, tensorShapes } from "./definition.js";
import { memberOf, requireSettings, unsupported } from "./settings.js";
import { CONTROL_TOKENS, readTokenizer } from "./tokenizer-files.js";

/** The files of one encoder, wherever they are. */
export interface EncoderFiles {
  origin: string;
  /** Nothing if there is no such file. */
  read(name: string): Promise<Uint8Array | undefined>;
  /** Called once the files have made a whole encoder. A cache that kept them sooner could keep a proxy's login page. */
  keep?(): Promise<void>;
  /** What to do about a file that is lacking. */
  advice?: string;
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

const BERT_SETTINGS = {
  ...{ position_embedding_type: "absolute", is_decoder: false, is_causal: false, add_cross_attention: false },
  ...{ pruned_heads: null, quantization_config: null, auto_map: null, transformers_weights: "model.safetensors" },
};
const MODULE_SETTINGS = {
  ...{ tokenizer_name_or_path: null, model_args: null, tokenizer_args: null, config_args: null },
  ...{ model_kwargs: null, processor_kwargs: null, config_kwargs: null, processing_kwargs: null },
};
/** What the library writes for each kind of model. */
const TASKS = {
  texts: { type: "SentenceTransformer", task: "feature-extraction", from: "last_hidden_state", to: "token_embeddings" },
  pairs: { type: "CrossEncoder", task: "sequence-classification", from: "logits", to: "scores" },
};
/** The library takes the first of `sentence_NAME_config.json` that there is. */
const SETTINGS_NAMES = ["bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet"];

/** The folder of the pooling's settings. */
function poolingFolder(modules: Field[]): string {
  for (const [index, module] of modules.entries()) {
    const type = module.member("type").text();
    if (!type.startsWith("sentence_transformers.") || !type.endsWith(`.${MODULES[index]}`))
      throw unsupported(`it has a ${show(type)} module`);
  }
  requireSettings("modules.json", modules[0], { path: "" });
  const folder = modules[1].member("path").text();
  if (/^\w[\w.-]*$/.test(folder)) return folder;
  throw damaged(`its pooling is in ${show(folder)}`);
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

/**
 * Its tensors are views of the file's, whose tables may have rows to spare. The small files come first, so that an encoder of
 * another kind is refused before its weights are fetched.
 */
export async function readEncoder(files: EncoderFiles): Promise<EncoderDefinition> {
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
  const { advice = "Give an encoder as sentence-transformers saves it, with safetensors weights." } = files;
  const lacks = (name: string): InputError => new InputError(`it has no ${name}. ${advice}`);
  const needed = async (name: string): Promise<Field> => (await optional(name)) ?? Promise.reject(lacks(name));
  try {
    const bert = await needed("config.json");
    const architecture = memberOf(bert, "model_type")?.value;
    if (architecture !== "bert") throw unsupported(`its architecture is ${show(architecture)}`);
    requireSettings("config.json", bert, BERT_SETTINGS);
    const activation = memberOf(bert, "hidden_act")?.text() ?? "gelu";
    if (!Object.hasOwn(ACTIVATIONS, activation)) throw unsupported(`its activation is ${show(activation)}`);
    const classifies = memberOf(bert, "architectures")?.texts().includes("BertForSequenceClassification");
    const readsPairs = classifies === true && ((await optional("modules.json"))?.list().length ?? 1) === 1;
    const { type, task, from, to } = TASKS[readsPairs ? "pairs" : "texts"];
    const pooling = readsPairs
      ? new Field({ pooling_mode: "cls" })
      : await needed(`${poolingFolder((await needed("modules.json")).list(2))}/config.json`);
    if (await files.read("adapter_config.json")) throw unsupported("it has an adapter, in adapter_config.json");
    let module: Field | undefined;
    for (const name of SETTINGS_NAMES) module ??= await optional(`sentence_${name}_config.json`);
    requireSettings("sentence_bert_config.json", module, {
      ...MODULE_SETTINGS,
      transformer_task: task,
      module_output_name: to,
    });
    const output = memberOf(memberOf(module, "modality_config"), "text");
    requireSettings("modality_config", output, { method: "forward", method_output_name: from });
    const prompts = await optional("config_sentence_transformers.json");
    const whole = {
      model_type: type,
      truncate_dim: bert.member("hidden_size").value,
      ...(readsPairs && { default_prompt_name: null }),
    };
    requireSettings("config_sentence_transformers.json", prompts, whole);
    const promptName = memberOf(prompts, "default_prompt_name")?.text();
    const { tokenizer, vocabulary, settings } = await readTokenizer(
      optional,
      await needed("tokenizer.json"),
      bert,
      readsPairs,
    );
    tokenizer.lowercase ||= memberOf(module, "do_lower_case")?.boolean() ?? false;
    const length =
      memberOf(module, "max_seq_length") ?? memberOf(settings, "model_max_length") ?? memberOf(settings, "max_len");
    const labels = Object.keys(memberOf(bert, "id2label")?.object() ?? {}).length;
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
      ...(readsPairs && { logits: labels || (memberOf(bert, "num_labels")?.whole() ?? 2) }),
    };
    checkConfig(new Field(config), vocabulary.tokens.length);
    const { first, last, unknown } = tokenizer;
    const control = [...CONTROL_TOKENS, ...[first, last, unknown].map((id) => vocabulary.tokens[id])];
    if (control.some((token) => config.prompt.includes(token) && vocabulary.tokens.includes(token)))
      throw unsupported(`its prompt ${show(config.prompt)} has a special token`);
    // The library's versions disagree on which token is then pooled.
    if (config.prompt && config.pooling === "cls") requireSettings("CLS pooling", pooling, { include_prompt: true });

    const shapes = tensorShapes(config, vocabulary.tokens.length);
    const bare = (name: string): string =>
      name
        .replace(/^bert\./, "")
        .replace(/\.gamma$/, ".weight")
        .replace(/\.beta$/, ".bias");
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
      return [name, tensor] as const;
    });
    await files.keep?.();
    return { config, vocabulary, tensors: new Map(tensors) };
  } catch (error) {
    throw locate(`the encoder ${files.origin}`, error);
  }
}
