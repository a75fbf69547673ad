// An s1 model's definition as GGUF metadata, in llama.cpp's keys. docs/s1.md lists ours.

import { InputError, listNames, show } from "../../base/errors.js";
import { range } from "../../base/statistics.js";
import { damaged, type Metadata } from "../../gguf/read.js";
import type { MetadataValue } from "../../gguf/write.js";
import { NO_INPUTS } from "../../inputs/inputs.js";
import type { Activation } from "../../kernels/kernels.js";
import { checkS1Lessons, FileField, FORMAT_VERSION, inputsAt, jsonAt, OWN_KEYS } from "../file-checks.js";
import { exitOf } from "../policy.js";
import { type PromptRules, S1_HEAD, type S1Definition, temperatureOf } from "./definition.js";
import { promptTemplate } from "./prompt.js";
import type { S1Shape } from "./shape.js";
import { TOKEN_TYPES, type TokenTable } from "./tokenizer.js";

export const ARCHITECTURE = "modern-bert";

const A = `${ARCHITECTURE}.`;
const T = "tokenizer.ggml.";
const TEMPLATE = "tokenizer.chat_template.systemone";
const TEMPERATURE = `${A}decision.temperature.`;
const SCORE_BIAS = `${A}decision.score_bias.`;
/** Only ever set on the way from a Laya folder to an engine. */
const COMPOSES = "skycmd.laya.nfc";
const OTHER_IDS = ["unknown_token_id", "padding_token_id"];

/** Far above any model that fits in memory. They keep a false header from costing time. */
export const MAX_SIZES = { blocks: 256, width: 2 ** 14, units: 2 ** 16, context: 2 ** 17, vocabulary: 2 ** 20 };

const ACTIVATION_NAMES: Record<Activation, string[]> = {
  gelu: ["gelu", "gelu_python"],
  gelu_tanh: ["gelu_pytorch_tanh", "gelu_new", "gelu_fast", "geglu"],
  silu: ["silu", "swish", "swiglu"],
};

export function activationNamed(name: unknown = "gelu"): Activation {
  const found = Object.entries(ACTIVATION_NAMES).find(([, names]) => names.includes(name as string));
  if (found) return found[0] as Activation;
  throw new InputError(
    `the model's activation is ${show(name)}, and skycmd runs ${listNames(Object.values(ACTIVATION_NAMES).flat())}.`,
  );
}

/** An entry of a file's metadata. */
class Entry extends FileField {
  positive(): number {
    return this.number() > 0 ? this.number() : this.refuse("above 0");
  }

  /** A list of at least `count` numbers. */
  numbers(count: number): number[] {
    const { value } = this;
    if (value instanceof Float64Array && value.length >= count) return [...value.subarray(0, count)];
    return this.refuse(`a list of ${count} numbers`);
  }

  /** The reader has checked each of them. */
  strings(): string[] {
    return Array.isArray(this.value) ? this.value : this.refuse("a list of texts");
  }

  expect(...supported: unknown[]): void {
    if (supported.includes(this.value)) return;
    throw new InputError(
      `the model's ${this.path} is ${show(this.value)}, and skycmd runs only ${supported.map(show).join(" or ")}. Give a Laya decision model.`,
    );
  }
}

/** `absent` is what llama.cpp takes a missing key for. */
type Entries = (key: string, absent?: unknown) => Entry;

/** `entry` takes the keys after the architecture's name. */
function readShape(entry: Entries, vocabulary: number): S1Shape {
  const blocks = entry("block_count").whole(2, MAX_SIZES.blocks);
  const layers = blocks - entry("decision.block_count").whole(1, blocks - 1);
  const width = entry("embedding_length").whole(2, MAX_SIZES.width);
  const heads = entry("attention.head_count").whole(1, width);
  if (width % (2 * heads) !== 0) throw damaged(`its width of ${width} does not make ${heads} heads of an even size`);
  entry("attention.head_count_kv", heads).expect(heads);
  entry("rope.dimension_count", width / heads).expect(width / heads);
  entry("rope.scaling.type", "none").expect("none");
  const [length, pattern] = [entry("feed_forward_length"), entry("attention.sliding_window_pattern", 3)];
  const lengths = length.value instanceof Float64Array ? length.numbers(blocks) : range(blocks).map(() => length.value);
  const units = lengths.map((value) => new Entry(value, length.path).whole(1, MAX_SIZES.units));
  const window = entry("attention.sliding_window", 0).whole(0, 2 ** 32);
  const period = pattern.value instanceof Float64Array ? undefined : pattern.whole(0, 2 ** 32);
  const flags = period === undefined ? pattern.numbers(layers) : range(layers).map((layer) => layer % period);
  return {
    vocabulary,
    width,
    heads,
    encoderUnits: units.slice(0, layers),
    headUnits: units.slice(layers),
    // A pattern of 0 leaves NaN, and stands for no global layer at all.
    local: flags.map((flag) => window > 0 && flag !== 0),
    window,
    globalBase: entry("rope.freq_base", 10000).positive(),
    localBase: entry("rope.freq_base_swa", 10000).positive(),
    epsilon: entry("attention.layer_norm_epsilon").positive(),
    activation: activationNamed(entry("hidden_activation").value),
    context: entry("context_length").whole(1, MAX_SIZES.context),
  };
}

function readRules(entry: Entries, { tokens, types }: TokenTable): PromptRules {
  const idAt = (name: string): number => entry(`${T}${name}_token_id`).whole(0, tokens.length - 1);
  // The prompt opens with the token that the template spells out, whatever the file calls its first.
  const template = String(entry(TEMPLATE, "[CLS]{{").value);
  const opener = tokens.findIndex((token, id) => types[id] !== TOKEN_TYPES.normal && template.startsWith(`${token}{`));
  const cls = opener >= 0 ? opener : idAt(entry(`${T}cls_token_id`).given ? "cls" : "bos");
  const [sep, mask] = [idAt("seperator"), idAt("mask")];
  if (tokens[mask] === "") throw damaged("its mask token is empty");
  return { cls, sep, mask, headBudget: entry(`${A}decision.max_head_tokens`).whole(1, 2 ** 32) };
}

export function readMetadata(metadata: Metadata): S1Definition {
  const entry: Entries = (key, absent) => new Entry(metadata.get(key) ?? absent, key);
  /** The entries under a prefix, at the six decimals that llama.cpp reads of them. */
  const under = (prefix: string, min: number): Map<string, number> => {
    const keys = [...metadata.keys()].filter((key) => key.startsWith(prefix));
    return new Map(keys.map((key) => [key.slice(prefix.length), Number(entry(key).number(min, 1e9).toFixed(6))]));
  };
  entry(`${A}decision.type`).expect("laya");
  entry(`${T}model`).expect("gpt2");
  entry(`${T}pre`).expect("gpt-2", "modern-bert");
  const tokens = entry(`${T}tokens`).strings();
  const vocabulary = new Entry(tokens.length, "number of tokens").whole(3, MAX_SIZES.vocabulary);
  const shape = readShape((key, absent) => entry(A + key, absent), vocabulary);
  const table = { tokens, types: entry(`${T}token_type`).numbers(vocabulary), merges: entry(`${T}merges`).strings() };
  const temperatures = under(TEMPERATURE, 1e-6);
  const isOurs = metadata.has(OWN_KEYS.questions);
  const lessons = isOurs
    ? checkS1Lessons({
        questions: jsonAt(metadata, OWN_KEYS.questions),
        inputs: inputsAt(metadata),
        training: jsonAt(metadata, OWN_KEYS.training),
      })
    : { questions: [], inputs: NO_INPUTS, training: {} };
  return {
    name: String(metadata.get("general.name") ?? "s1"),
    shape,
    table,
    rules: readRules(entry, table),
    cutLength: Math.min(shape.context, entry(`${A}decision.max_tokens`, shape.context).whole(1, 2 ** 32)),
    composes: metadata.get(COMPOSES) === 1,
    temperatures,
    scoreBiases: under(SCORE_BIAS, -1e9),
    otherIds: new Map(
      OTHER_IDS.filter((key) => metadata.has(T + key)).map((key) => [key, entry(T + key).whole(0, 2 ** 32)]),
    ),
    training: lessons.training,
    inputs: { ...lessons.inputs, vocabulary: NO_INPUTS.vocabulary },
    questions: lessons.questions.map((question) => ({
      ...question,
      exits: [exitOf(S1_HEAD, temperatureOf(temperatures, question.type, question.options.length))],
    })),
  };
}

const u32 = (value: number): MetadataValue => ({ type: "u32", value });
const f32 = (value: number): MetadataValue => ({ type: "f32", value });
const flag = (value: boolean): MetadataValue => ({ type: "bool", value: Number(value) });

/** A period where one fits, which every version of llama.cpp reads, and otherwise a flag for each block. */
function windowPattern({ local, headUnits }: S1Shape): MetadataValue {
  const period = [3, ...range(local.length + 1)].find((every) =>
    local.every((isLocal, layer) => isLocal === (layer % every !== 0)),
  );
  return period === undefined
    ? { type: "bool", value: [...local.map(Number), ...headUnits.map(() => 0)] }
    : u32(period);
}

export function writeMetadata(definition: S1Definition, fileType: number): Record<string, MetadataValue> {
  const { name, shape, table, rules, questions, inputs, training } = definition;
  const under = (prefix: string, values: ReadonlyMap<string, number>, type: typeof u32) =>
    Object.fromEntries([...values].map(([key, value]) => [prefix + key, type(value)]));
  return {
    "general.architecture": ARCHITECTURE,
    "general.name": name,
    "general.file_type": u32(fileType),
    [`${A}block_count`]: u32(shape.encoderUnits.length + shape.headUnits.length),
    [`${A}context_length`]: u32(shape.context),
    [`${A}embedding_length`]: u32(shape.width),
    [`${A}feed_forward_length`]: { type: "i32", value: [...shape.encoderUnits, ...shape.headUnits] },
    [`${A}vocab_size`]: u32(shape.vocabulary),
    [`${A}hidden_activation`]: ACTIVATION_NAMES[shape.activation][0],
    [`${A}attention.head_count`]: u32(shape.heads),
    [`${A}attention.layer_norm_epsilon`]: f32(shape.epsilon),
    [`${A}attention.causal`]: flag(false),
    ...(shape.window > 0 && {
      [`${A}attention.sliding_window`]: u32(shape.window),
      [`${A}attention.sliding_window_pattern`]: windowPattern(shape),
    }),
    [`${A}rope.freq_base`]: f32(shape.globalBase),
    [`${A}rope.freq_base_swa`]: f32(shape.localBase),
    [`${A}rope.scaling.type`]: "none",
    [`${A}decision.type`]: "laya",
    [`${A}decision.block_count`]: u32(shape.headUnits.length),
    [`${A}decision.max_head_tokens`]: u32(rules.headBudget),
    [`${A}decision.max_tokens`]: u32(definition.cutLength),
    ...under(TEMPERATURE, definition.temperatures, f32),
    ...under(SCORE_BIAS, definition.scoreBiases, f32),
    [`${T}model`]: "gpt2",
    [`${T}pre`]: "gpt-2",
    [`${T}tokens`]: table.tokens,
    [`${T}token_type`]: { type: "i32", value: table.types },
    [`${T}merges`]: table.merges,
    [`${T}token_type_count`]: u32(3),
    [`${T}bos_token_id`]: u32(rules.cls),
    [`${T}eos_token_id`]: u32(rules.sep),
    [`${T}seperator_token_id`]: u32(rules.sep),
    [`${T}mask_token_id`]: u32(rules.mask),
    ...under(T, definition.otherIds, u32),
    [TEMPLATE]: promptTemplate(definition),
    "tokenizer.chat_templates": ["systemone"],
    ...(definition.composes && { [COMPOSES]: flag(true) }),
    ...(questions.length > 0 && {
      [OWN_KEYS.version]: u32(FORMAT_VERSION),
      [OWN_KEYS.questions]: JSON.stringify(questions.map((question) => ({ ...question, exits: undefined }))),
      [OWN_KEYS.inputs]: JSON.stringify({ ...inputs, vocabulary: undefined }),
      [OWN_KEYS.training]: JSON.stringify(training),
    }),
  };
}
