// A tokenizer as the transformers library loads it. tokenizer.json has its steps and tokens, but a class such as
// BertTokenizer takes its settings from tokenizer_config.json.
import { show } from "../base/errors.js";
import { damaged } from "../gguf/read.js";
import { Field } from "../schema/field.js";
import type { AddedToken, TokenizerConfig, Vocabulary } from "./definition.js";
import { memberOf, requireSettings, unsupported } from "./settings.js";
import { MAX_PIECE_LENGTH } from "./unigram.js";

/** The classes that build their own steps, by their model. */
const CLASSES = {
  WordPiece: /^(Bert|DistilBert|Electra|MobileBert)Tokenizer(Fast)?$/,
  Unigram: /^XLMRobertaTokenizer(Fast)?$/,
};
const PLAIN_CLASS = /^(PreTrainedTokenizerFast|TokenizersBackend)$/;

/** The steps of each model, with the settings that skycmd follows. */
const STEPS: Record<string, Record<string, Record<string, unknown>>> = {
  WordPiece: { BertNormalizer: { clean_text: true }, BertPreTokenizer: {} },
  Unigram: {
    ...{ Precompiled: {}, Replace: {}, Strip: {}, WhitespaceSplit: {} },
    Metaspace: { replacement: "▁", add_prefix_space: true, prepend_scheme: "always" },
  },
};
const MODEL_SETTINGS = { continuing_subword_prefix: "##", max_input_chars_per_word: 100, byte_fallback: false };
/** A user who types one of these has only typed its characters. */
export const CONTROL_TOKENS = "[PAD] [UNK] [CLS] [SEP] [MASK] <s> </s> <pad> <unk> <mask>".split(" ");

/** A step of a tokenizer, or the steps of a sequence of them. */
const stepsOf = (step: Field | undefined, key: string): Field[] => memberOf(step, key)?.list() ?? (step ? [step] : []);

const contentOf = (token: Field): string =>
  typeof token.value === "string" ? token.value : token.member("content").text();

function checkSteps(type: string, steps: Field[], isPlain: boolean): void {
  const names = steps.map((step) => step.member("type").text());
  for (const [index, name] of names.entries()) {
    const step = steps[index];
    const changesText =
      name === "Replace" &&
      !(memberOf(step.member("pattern"), "Regex")?.value === " {2,}" && /^[ ▁]$/.test(step.member("content").text()));
    if (!Object.hasOwn(STEPS[type], name) || changesText) throw unsupported(`its tokenizer uses ${show(name)}`);
    requireSettings(`tokenizer's ${name}`, step, STEPS[type][name]);
  }
  const needed = type === "WordPiece" ? ["BertNormalizer", "BertPreTokenizer"] : ["WhitespaceSplit", "Metaspace"];
  const lacking = isPlain && needed.find((name) => !names.includes(name));
  if (lacking) throw unsupported(`its tokenizer has no ${lacking}`);
}

function specialIds(processor: Field | undefined): number[] {
  if (processor && memberOf(processor, "cls"))
    return ["cls", "sep"].map((name) => processor.member(name).list(2, 2)[1].whole());
  const items = memberOf(processor, "single")?.list() ?? [];
  const parts = items.map((item, index) => memberOf(item, index === 1 ? "Sequence" : "SpecialToken"));
  if (!processor || parts.length !== 3 || !parts.every((part) => part !== undefined))
    throw unsupported("its tokenizer's post_processor does not put one token on each side of a text");
  for (const part of parts) requireSettings("tokenizer's post_processor", part, { type_id: 0 });
  const special = processor.member("special_tokens");
  return [parts[0], parts[2]].map((part) =>
    special.member(part.member("id").text()).member("ids").list(1, 1)[0].whole(),
  );
}

/** A cross-encoder must be given `[CLS] A [SEP] B [SEP]`, with the token type 1 from B on. A plain class may give no types. */
function checkPairs(type: string, processor: Field | undefined, settings: Field, isPlain: boolean): void {
  const parts = memberOf(processor, "pair")
    ?.list()
    .flatMap((item) => Object.values(item.object()));
  const types = parts?.map((part) => new Field(part).member("type_id").value).join("");
  const given = memberOf(settings, "model_input_names")?.texts().includes("token_type_ids") ?? !isPlain;
  if (type !== "WordPiece" || !given || (types !== "00011" && memberOf(processor, "type")?.value !== "BertProcessing"))
    throw unsupported("its tokenizer does not mark the two texts of a pair as BERT's does");
  requireSettings("tokenizer_config.json", settings, { truncation_side: "right" });
}

function readPieces(entries: unknown, steps: Field[]) {
  const isPiece = (entry: unknown) => Array.isArray(entry) && typeof entry[0] === "string" && Number.isFinite(entry[1]);
  if (!Array.isArray(entries) || !entries.every(isPiece)) throw damaged("its tokens are no list of pieces and scores");
  const long = entries.find(([token]) => token.length > MAX_PIECE_LENGTH);
  if (long) throw unsupported(`its tokenizer has the piece ${show(long[0])}, of over ${MAX_PIECE_LENGTH} characters`);
  const table = steps.flatMap((step) => memberOf(step, "precompiled_charsmap")?.text() ?? [])[0] ?? "";
  if (!/^[A-Za-z\d+/]*={0,2}$/.test(table) || table.length % 4 !== 0)
    throw damaged("its table of characters is not base64");
  return {
    tokens: entries.map(([token]): string => token),
    scores: entries.map(([, score]): number => Math.fround(score)),
    charsmap: Uint8Array.from(atob(table), (character) => character.charCodeAt(0)),
  };
}

function readWordPieces(entries: Field) {
  const ids = Object.entries(entries.object());
  const tokens = new Array<string>(ids.length).fill("");
  for (const [token, id] of ids) tokens[new Field(id).whole(0, ids.length - 1)] = token;
  return { tokens, scores: [] as number[], charsmap: new Uint8Array(0) };
}

/** Older versions of the library kept added and special tokens in files of their own. */
async function readSettings(read: (name: string) => Promise<Field | undefined>, file: Field) {
  const own = (await read("tokenizer_config.json")) ?? new Field({});
  const inFile = memberOf(file, "added_tokens")?.list() ?? [];
  const withIds = inFile.map((token) => [token.member("id").whole(), token.value]);
  if (memberOf(own, "added_tokens_decoder")) return { settings: own, inFile };
  const loose = Object.entries((await read("added_tokens.json"))?.object() ?? {});
  const added_tokens_decoder = Object.fromEntries([...loose.map(([content, id]) => [id, { content }]), ...withIds]);
  const special = (await read("special_tokens_map.json"))?.object();
  return { settings: new Field({ ...own.object(), ...special, added_tokens_decoder }), inFile };
}

/** In the order in which the library adds them, where the last word on a token counts. */
function addedTokens(settings: Field, inFile: Field[]): Map<string, Field> {
  const decoder = settings.member("added_tokens_decoder");
  const listed = [...inFile, ...Object.keys(decoder.object()).map((id) => decoder.member(id))];
  const added = new Map(listed.map((token) => [contentOf(token), token]));
  const isNamed = ([key, value]: [string, unknown]) => /_token$|_special_tokens$/.test(key) && value && value !== true;
  for (const [key, value] of Object.entries(settings.object()).filter(isNamed)) {
    for (const token of key.endsWith("_token") ? [value] : Object.values(value)) {
      const content = contentOf(new Field(token, key));
      if (!added.has(content)) added.set(content, new Field({ ...(content !== token && token), special: true }));
    }
  }
  return added;
}

export async function readTokenizer(
  read: (name: string) => Promise<Field | undefined>,
  file: Field,
  bert: Field,
  readsPairs: boolean,
): Promise<{ tokenizer: TokenizerConfig; vocabulary: Vocabulary; settings: Field }> {
  const model = file.member("model");
  const entries = model.member("vocab");
  const type = memberOf(model, "type")?.text() ?? (Array.isArray(entries.value) ? "Unigram" : "WordPiece");
  if (type !== "Unigram" && type !== "WordPiece") throw unsupported(`its tokenizer uses ${show(type)}`);
  const { settings, inFile } = await readSettings(read, file);
  const kind = (memberOf(settings, "tokenizer_class") ?? memberOf(bert, "tokenizer_class"))?.text() ?? "BertTokenizer";
  const isPlain = PLAIN_CLASS.test(kind);
  if (!isPlain && !CLASSES[type].test(kind)) throw unsupported(`its tokenizer_class is ${show(kind)}, over ${type}`);
  const isBert = type === "WordPiece";
  requireSettings("tokenizer_config.json", settings, {
    ...{ auto_map: null, fast_tokenizer_files: null },
    ...(!isPlain && !isBert && { add_prefix_space: true }),
  });
  requireSettings("tokenizer.json", model, MODEL_SETTINGS);
  const steps = [
    ...stepsOf(memberOf(file, "normalizer"), "normalizers"),
    ...stepsOf(memberOf(file, "pre_tokenizer"), "pretokenizers"),
  ];
  checkSteps(type, steps, isPlain);
  if (readsPairs) checkPairs(type, memberOf(file, "post_processor"), settings, isPlain);

  const vocabulary = isBert ? readWordPieces(entries) : readPieces(entries.value, steps);
  const { tokens, scores } = vocabulary;
  const [first, last] = specialIds(memberOf(file, "post_processor"));
  const unknown = isBert ? tokens.indexOf(model.member("unk_token").text()) : model.member("unk_id").whole();
  const roles = { [isBert ? "cls_token" : "bos_token"]: first, [isBert ? "sep_token" : "eos_token"]: last };
  for (const [role, id] of isPlain ? [] : Object.entries({ ...roles, unk_token: unknown })) {
    const named = memberOf(settings, role);
    if (named && contentOf(named) !== tokens[id]) throw unsupported(`its ${role} is not that of its tokenizer.json`);
  }

  const added: AddedToken[] = [];
  let ids: Map<string, number> | undefined;
  for (const [content, token] of addedTokens(settings, isPlain ? inFile : [])) {
    const isSpecial = memberOf(token, "special")?.boolean() ?? false;
    if (CONTROL_TOKENS.includes(content) && tokens.includes(content)) continue;
    ids ??= new Map(tokens.map((piece, id) => [piece, id]));
    // A new token is no piece of a word, so its row has no text.
    const id = ids.get(content) ?? tokens.push("") - 1;
    if (!isBert) scores[id] ??= 0;
    if ([first, last, unknown].includes(id) || (isSpecial && memberOf(settings, "split_special_tokens")?.value))
      continue;
    const normalized = memberOf(token, "normalized")?.boolean() ?? !isSpecial;
    added.push({ content, id, normalized, single_word: memberOf(token, "single_word")?.boolean() ?? false });
  }

  const flag = (inStep: string, inSettings: string): boolean | undefined =>
    isBert && (isPlain ? memberOf(steps[0], inStep) : memberOf(settings, inSettings))?.boolean();
  const lowercase = flag("lowercase", "do_lower_case") ?? true;
  const tokenizer: TokenizerConfig = {
    ...{ type: isBert ? "wordpiece" : "unigram", first, last, unknown, lowercase },
    strip_accents: flag("strip_accents", "strip_accents") ?? lowercase,
    split_chinese: flag("handle_chinese_chars", "tokenize_chinese_chars") ?? true,
    ...(added.length > 0 && { added }),
  };
  return { tokenizer, vocabulary, settings };
}
