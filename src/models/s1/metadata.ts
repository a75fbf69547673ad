// An s1 model's definition as GGUF metadata, in llama.cpp's keys. docs/s1.md lists ours.

import { InputError, listNames, show } from "../../base/errors.js";
import { range } from "../../base/statistics.js";
import { damaged, type Metadata } from "../../gguf/read.js";
import type { MetadataValue } from "../../gguf/write.js";
import { NO_INPUTS } from "../../inputs/inputs.js";
import type { Activation } from "../../kernels/kernels.js";
import { checkS1Lessons, FORMAT_VERSION, inputsAt, jsonAt, OWN_KEYS } from "../file-checks.js";
import { exitOf } from "../policy.js";
import type { PromptRules } from "./definition.js";
import { S1_HEAD, type S1Definition, temperatureOf } from "./definition.js";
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

class Entries {
  constructor(readonly metadata: Metadata) {}

  #check(key: string, value: unknown, rule: string, holds: (value: number) => boolean): number {
    if (typeof value === "number" && holds(value)) return value;
    throw damaged(`${key} is ${show(value)}, and must be ${rule}`);
  }

  whole(key: string, min: number, max: number, value: unknown = this.metadata.get(key)): number {
    const rule = `a whole number from ${min} to ${max}`;
    return this.#check(key, value, rule, (number) => Number.isInteger(number) && number >= min && number <= max);
  }

  positive(key: string, absent?: number): number {
    return this.#check(
      key,
      this.metadata.get(key) ?? absent,
      "above 0",
      (value) => value > 0 && Number.isFinite(value),
    );
  }

  texts(key: string): string[] {
    const value = this.metadata.get(key);
    if (!Array.isArray(value)) throw damaged(`${key} is ${show(value)}, and must be a list of texts`);
    return value;
  }

  /** A list of at least `count` numbers. */
  numbers(key: string, count: number): number[] {
    const value = this.metadata.get(key);
    if (value instanceof Float64Array && value.length >= count) return [...value.subarray(0, count)];
    throw damaged(`${key} must be a list of ${count} numbers`);
  }

  /** `absent` is what llama.cpp takes a missing key for. */
  expect(key: string, supported: readonly unknown[], absent?: unknown): void {
    const value = this.metadata.get(key) ?? absent;
    if (supported.includes(value)) return;
    throw new InputError(
      `the model's ${key} is ${show(value)}, and skycmd runs only ${supported.map(show).join(" or ")}. Give a Laya decision model.`,
    );
  }

  /** The entries under a prefix, at the six decimals that llama.cpp reads of them. */
  under(prefix: string, min: number): Map<string, number> {
    const keys = [...this.metadata.keys()].filter((key) => key.startsWith(prefix));
    const read = (key: string): number =>
      this.#check(key, this.metadata.get(key), `from ${min} to 1e9`, (value) => value >= min && value <= 1e9);
    return new Map(keys.map((key) => [key.slice(prefix.length), Number(read(key).toFixed(6))]));
  }
}

function readShape(entries: Entries, vocabulary: number): S1Shape {
  const { metadata } = entries;
  const blocks = entries.whole(`${A}block_count`, 2, MAX_SIZES.blocks);
  const layers = blocks - entries.whole(`${A}decision.block_count`, 1, blocks - 1);
  const width = entries.whole(`${A}embedding_length`, 2, MAX_SIZES.width);
  const heads = entries.whole(`${A}attention.head_count`, 1, width);
  if (width % (2 * heads) !== 0) throw damaged(`its width of ${width} does not make ${heads} heads of an even size`);
  entries.expect(`${A}attention.head_count_kv`, [heads], heads);
  entries.expect(`${A}rope.dimension_count`, [width / heads], width / heads);
  entries.expect(`${A}rope.scaling.type`, ["none"], "none");

  const unitsKey = `${A}feed_forward_length`;
  const units = (
    metadata.get(unitsKey) instanceof Float64Array
      ? entries.numbers(unitsKey, blocks)
      : range(blocks).map(() => undefined)
  ).map((value) => entries.whole(unitsKey, 1, MAX_SIZES.units, value));
  const [windowKey, patternKey] = [`${A}attention.sliding_window`, `${A}attention.sliding_window_pattern`];
  const window = entries.whole(windowKey, 0, 2 ** 32, metadata.get(windowKey) ?? 0);
  const pattern = metadata.get(patternKey) ?? 3;
  const flags =
    pattern instanceof Float64Array
      ? entries.numbers(patternKey, layers)
      : range(layers).map((layer) => layer % entries.whole(patternKey, 0, 2 ** 32, pattern));
  return {
    vocabulary,
    width,
    heads,
    encoderUnits: units.slice(0, layers),
    headUnits: units.slice(layers),
    // A pattern of 0 leaves NaN, and stands for no global layer at all.
    local: flags.map((flag) => window > 0 && flag !== 0),
    window,
    globalBase: entries.positive(`${A}rope.freq_base`, 10000),
    localBase: entries.positive(`${A}rope.freq_base_swa`, 10000),
    epsilon: entries.positive(`${A}attention.layer_norm_epsilon`),
    activation: activationNamed(metadata.get(`${A}hidden_activation`)),
    context: entries.whole(`${A}context_length`, 1, MAX_SIZES.context),
  };
}

function readRules(entries: Entries, { tokens, types }: TokenTable): PromptRules {
  const { metadata } = entries;
  const idAt = (key: string, value?: unknown): number => entries.whole(T + key, 0, tokens.length - 1, value);
  // The prompt opens with the token that the template spells out, whatever the file calls its first.
  const template = String(metadata.get(TEMPLATE) ?? "[CLS]{{");
  const opener = tokens.findIndex((token, id) => types[id] !== TOKEN_TYPES.normal && template.startsWith(`${token}{`));
  const rules = {
    cls: idAt("bos_token_id", opener >= 0 ? opener : metadata.get(`${T}cls_token_id`)),
    sep: idAt("seperator_token_id"),
    mask: idAt("mask_token_id"),
    headBudget: entries.whole(`${A}decision.max_head_tokens`, 1, 2 ** 32),
  };
  if (tokens[rules.mask] === "") throw damaged("its mask token is empty");
  return rules;
}

export function readMetadata(metadata: Metadata): S1Definition {
  const entries = new Entries(metadata);
  entries.expect(`${A}decision.type`, ["laya"]);
  entries.expect(`${T}model`, ["gpt2"]);
  entries.expect(`${T}pre`, ["gpt-2", "modern-bert"]);
  const tokens = entries.texts(`${T}tokens`);
  const shape = readShape(entries, entries.whole("the number of tokens", 3, MAX_SIZES.vocabulary, tokens.length));
  const table = {
    tokens,
    types: entries.numbers(`${T}token_type`, tokens.length),
    merges: entries.texts(`${T}merges`),
  };
  const temperatures = entries.under(TEMPERATURE, 1e-6);
  const cutKey = `${A}decision.max_tokens`;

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
    rules: readRules(entries, table),
    cutLength: Math.min(shape.context, entries.whole(cutKey, 1, 2 ** 32, metadata.get(cutKey) ?? shape.context)),
    composes: metadata.get(COMPOSES) === 1,
    temperatures,
    scoreBiases: entries.under(SCORE_BIAS, -1e9),
    otherIds: new Map(
      OTHER_IDS.filter((key) => metadata.has(T + key)).map((key) => [key, entries.whole(T + key, 0, 2 ** 32)]),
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
