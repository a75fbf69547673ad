// The JSON files of a Laya folder, as an s1 definition.
import { at, InputError, show, wholeNumber } from "../../base/errors.js";
import { clamp, range } from "../../base/statistics.js";
import { NO_INPUTS } from "../../inputs/inputs.js";
import type { S1Definition } from "./definition.js";
import { activationNamed, MAX_SIZES } from "./metadata.js";
import { QUESTION_TYPES } from "./network.js";
import type { S1Shape } from "./shape.js";
import { TOKEN_TYPES, type TokenTable } from "./tokenizer.js";

export const CONFIG_FILES = {
  head: "rl_agent_config.json",
  encoder: "encoder/config.json",
  tokenizer: "tokenizer/tokenizer.json",
  specials: "tokenizer/tokenizer_config.json",
} as const;

/** Each file's parsed JSON. */
export type LayaConfig = Record<keyof typeof CONFIG_FILES, unknown>;

/** The value at a dotted path, with null taken for absent. */
const valueAt = (json: unknown, path: string): unknown =>
  path.split(".").reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key] ?? undefined, json);

function positive(name: string, value: unknown): number {
  if (typeof value === "number" && value >= 1e-30 && value <= 1e30) return value;
  throw new InputError(`${name} must be a number above 0, but is ${show(value)}.`);
}

function expect(json: unknown, path: string, ...supported: unknown[]): void {
  const value = valueAt(json, path);
  if (supported.includes(value)) return;
  throw new InputError(`${path} is ${show(value)}, and skycmd runs only ${show(supported[0])}.`);
}

function readEncoder(json: unknown): Omit<S1Shape, "headUnits" | "context"> {
  expect(json, "model_type", "modernbert");
  for (const key of ["attention_bias", "mlp_bias", "norm_bias"]) expect(json, key, false, undefined);
  const whole = (key: string, max: number, absent?: number): number =>
    wholeNumber(key, valueAt(json, key) ?? absent, 1, max);
  const base = (kind: string, key: string, absent: number): number => {
    expect(json, `rope_parameters.${kind}.rope_type`, "default", undefined);
    return positive(key, valueAt(json, `rope_parameters.${kind}.rope_theta`) ?? valueAt(json, key) ?? absent);
  };
  const layers = range(whole("num_hidden_layers", MAX_SIZES.blocks));
  const [period, kinds] = [whole("global_attn_every_n_layers", 2 ** 31, 3), valueAt(json, "layer_types")];
  const [width, heads] = [whole("hidden_size", MAX_SIZES.width), whole("num_attention_heads", MAX_SIZES.width)];
  if (width % (2 * heads) !== 0)
    throw new InputError(`a hidden_size of ${width} does not make ${heads} heads of an even size.`);
  return {
    vocabulary: whole("vocab_size", MAX_SIZES.vocabulary),
    width,
    heads,
    encoderUnits: layers.map(() => whole("intermediate_size", MAX_SIZES.units)),
    local: layers.map((layer) => (Array.isArray(kinds) ? kinds[layer] === "sliding_attention" : layer % period !== 0)),
    window: whole("local_attention", 2 ** 31, 128),
    globalBase: base("full_attention", "global_rope_theta", 160000),
    localBase: base("sliding_attention", "local_rope_theta", 10000),
    epsilon: positive("norm_eps", valueAt(json, "norm_eps") ?? valueAt(json, "layer_norm_eps") ?? 1e-5),
    activation: activationNamed(valueAt(json, "hidden_activation")),
  };
}

function readTable(json: unknown, vocabulary: number): TokenTable {
  expect(json, "model.type", "BPE");
  expect(json, "pre_tokenizer.type", "ByteLevel");
  expect(json, "pre_tokenizer.add_prefix_space", false, undefined);
  expect(json, "pre_tokenizer.use_regex", true, undefined);
  expect(json, "normalizer.type", "NFC", undefined);
  const [vocab, merges, added = []] = ["model.vocab", "model.merges", "added_tokens"].map((path) =>
    valueAt(json, path),
  );
  if (typeof vocab !== "object" || !Array.isArray(merges) || !Array.isArray(added)) {
    throw new InputError("it needs an object model.vocab, and the lists model.merges and added_tokens.");
  }
  // The embedding table may have more rows than the tokenizer has tokens.
  const tokens = range(vocabulary).map((id) => `[PAD${id}]`);
  const types: number[] = tokens.map(() => TOKEN_TYPES.unused);
  const put = (token: unknown, id: unknown, type: number): void => {
    if (typeof token !== "string") throw new InputError(`a token is ${show(token)}, and must be a text.`);
    const index = wholeNumber(`the id of ${show(token)}`, id, 0, vocabulary - 1);
    tokens[index] = token;
    types[index] = type;
  };
  for (const [token, id] of Object.entries(vocab as object)) put(token, id, TOKEN_TYPES.normal);
  for (const token of added) {
    const type = valueAt(token, "special") ? TOKEN_TYPES.control : TOKEN_TYPES.added;
    put(valueAt(token, "content"), valueAt(token, "id"), type);
  }
  const spell = (merge: unknown): string => {
    const parts = [merge].flat();
    if (parts.every((part) => typeof part === "string")) return parts.join(" ");
    throw new InputError(`a merge is ${show(merge)}, and must be a text or two.`);
  };
  return { tokens, types, merges: merges.map(spell) };
}

/** Laya's `choice:3-5` and `choice:11+` are llama.cpp's `choice.3_5` and `choice.11`. Laya keeps each from 0.5 to 5. */
function readTemperatures(json: unknown): Map<string, number> {
  const byType = valueAt(json, "temperature") ?? [];
  const given = [
    ...QUESTION_TYPES.map((type, index) => [type, Array.isArray(byType) ? byType[index] : byType] as const),
    ...Object.entries(valueAt(json, "temperature_by_options") ?? {}),
  ];
  const temperatures = new Map<string, number>();
  for (const [key, value] of given) {
    const name = key.replace(":", ".").replace("-", "_").replace("+", "");
    if (value !== undefined) temperatures.set(name, clamp(positive(`the temperature of ${key}`, value), 0.5, 5));
  }
  return temperatures;
}

export function readLayaConfig(name: string, { head, encoder, tokenizer, specials }: LayaConfig): S1Definition {
  at(CONFIG_FILES.head, () => expect(head, "option_layout", "sequential", undefined));
  const sizes = at(CONFIG_FILES.encoder, () => readEncoder(encoder));
  const table = at(CONFIG_FILES.tokenizer, () => readTable(tokenizer, sizes.vocabulary));
  const setting = (key: string, absent: number, max: number): number =>
    at(CONFIG_FILES.head, () => wholeNumber(key, valueAt(head, key) ?? absent, 1, max));
  const find = (role: string): number => {
    const token = valueAt(specials, `${role}_token.content`) ?? valueAt(specials, `${role}_token`);
    return table.tokens.indexOf(String(token ?? `[${role.toUpperCase()}]`));
  };
  const [cls, sep, mask] = ["cls", "sep", "mask"].map((role) => {
    if (find(role) < 0)
      throw new InputError(`${CONFIG_FILES.specials}: its ${role}_token is none of the tokenizer's tokens.`);
    (table.types as number[])[find(role)] = TOKEN_TYPES.control;
    return find(role);
  });
  const context = setting("max_len", 512, MAX_SIZES.context);
  const headUnits = range(setting("head_layers", 2, MAX_SIZES.blocks)).map(() => 4 * sizes.width);
  const otherIds = [["unknown_token_id", find("unk")] as const, ["padding_token_id", find("pad")] as const];
  return {
    name,
    shape: { ...sizes, context, headUnits },
    table,
    rules: { cls, sep, mask, headBudget: setting("head_max_len", 192, MAX_SIZES.context) },
    cutLength: context,
    composes: valueAt(tokenizer, "normalizer.type") === "NFC",
    temperatures: at(CONFIG_FILES.head, () => readTemperatures(head)),
    scoreBiases: new Map(),
    otherIds: new Map(otherIds.filter(([, id]) => id >= 0)),
    questions: [],
    inputs: NO_INPUTS,
    training: {},
  };
}
