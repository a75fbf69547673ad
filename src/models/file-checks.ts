// A definition read from a file is only trusted after these checks. A schema library would double the size of
// what a browser downloads to run a model.
import { InputError, show } from "../base/errors.js";
import { damaged, type Metadata } from "../gguf/read.js";
import { dateFields } from "../inputs/date-fields.js";
import { inputNames } from "../inputs/inputs.js";
import { isObject } from "../schema/json.js";
import { isQuestionType, MAX_OPTIONS, NOUL_KEYS } from "../schema/question.js";
import type { ModelDefinition } from "./model.js";
import type { S1Definition } from "./s1/definition.js";
import type { Definition } from "./s2/definition.js";

/** The metadata that both families have. */
export const OWN_KEYS = {
  version: "skycmd.format_version",
  inputs: "skycmd.inputs",
  questions: "skycmd.questions",
  training: "skycmd.training",
};

export function checkFormatVersion(metadata: Metadata, newest: number): void {
  const version = metadata.get(OWN_KEYS.version);
  if (version === newest) return;
  if (typeof version !== "number" || !(version > newest)) throw damaged(`its format version is ${show(version)}`);
  throw new InputError(`the file has format version ${version}, and this skycmd reads up to ${newest}. Update skycmd.`);
}

export function jsonAt(metadata: Metadata, key: string): unknown {
  try {
    return JSON.parse(metadata.get(key) as string);
  } catch {
    throw damaged(`${key} is not JSON`);
  }
}

/** Returns the path, below its value, of the first part that breaks the rule. */
type Rule = (value: unknown) => string | undefined;

const holds =
  (test: (value: unknown) => boolean): Rule =>
  (value) =>
    test(value) ? undefined : "";

const between = (low: number, high: number, step?: number): Rule =>
  holds((value) => typeof value === "number" && value >= low && value <= high && (!step || value % step === 0));

function firstFault(parts: Iterable<[name: string | number, fault: string | undefined]>): string | undefined {
  for (const [name, fault] of parts) if (fault !== undefined) return `.${name}${fault}`;
  return undefined;
}

const listOf =
  (rule: Rule, least = 0, most = Number.POSITIVE_INFINITY): Rule =>
  (value) =>
    Array.isArray(value) && value.length >= least && value.length <= most
      ? firstFault(value.map((item, index) => [index, rule(item)]))
      : "";

const objectOf =
  (rules: Record<string, Rule>): Rule =>
  (value) =>
    isObject(value)
      ? firstFault(Object.entries(rules).map(([key, rule]) => [key, rule((value as Record<string, unknown>)[key])]))
      : "";

const text = holds((value) => typeof value === "string");
const flag = holds((value) => typeof value === "boolean");

const optional =
  (rule: Rule): Rule =>
  (value) =>
    value === undefined || value === null ? undefined : rule(value);

const INPUTS = {
  fields: listOf(objectOf({ name: text, knots: listOf(holds(Number.isFinite)), categories: listOf(text) })),
  texts: listOf(objectOf({ name: text, familiar_from: between(0, 1), letterless: flag })),
  dates: listOf(text),
  pairs: flag,
};

const QUESTION = {
  id: text,
  source: text,
  type: holds(isQuestionType),
  instructions: listOf(text),
  labels: optional(objectOf({ column: text, values: listOf(text), tag: optional(text) })),
  options: listOf(objectOf({ keys: listOf(text, 1), descriptions: listOf(optional(text), 1) }), 1, MAX_OPTIONS),
  inputs: listOf(text),
  exit_threshold: between(0, 1),
  abstain_below: listOf(between(0, 2)),
};

const S2_DEFINITION = objectOf({
  name: text,
  sizes: objectOf({ width: between(32, 4096, 32), hidden: between(32, 16384, 32), blocks: between(0, 32, 1) }),
  inputs: objectOf({ ...INPUTS, vocabulary: objectOf({ unknownWeight: between(0, 1e6) }) }),
  questions: listOf(
    objectOf({ ...QUESTION, least_inputs: optional(between(0, 1e6, 1)), temperatures: listOf(between(1e-3, 1e3)) }),
    1,
  ),
  training: objectOf({}),
});

const base64 = holds(
  (value) => typeof value === "string" && value.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(value),
);

const S1_LESSONS = objectOf({
  inputs: objectOf(INPUTS),
  questions: listOf(objectOf({ ...QUESTION, state_tokens: base64 }), 1),
  training: objectOf({}),
});

type Lessons = Omit<ModelDefinition, "name">;

function inconsistency({ inputs, questions }: Lessons): string | undefined {
  const names = new Set(inputNames(inputs));
  if (names.size < inputs.fields.length + inputs.texts.length) return "the names of its inputs";
  if (!inputs.dates.flatMap(dateFields).every((name) => names.has(name))) return "its dates";
  if (inputs.fields.some(({ knots }) => knots.some((knot, index) => knot <= knots[index - 1]))) return "its knots";
  const misfit = questions.find(
    ({ type, options, abstain_below, inputs, labels }) =>
      (labels && labels.values.length !== options.length) ||
      abstain_below.length !== options.length ||
      !inputs.every((name) => names.has(name)) ||
      (type === "score" && options.length < 2) ||
      (type === "noul" && options.map(({ keys }) => keys).join() !== NOUL_KEYS.join()),
  );
  return misfit && `the parts of its question ${JSON.stringify(misfit.id)}`;
}

function check<Checked extends Lessons>(
  rule: Rule,
  value: unknown,
  more?: (value: Checked) => string | undefined,
): Checked {
  const path = rule(value);
  if (path !== undefined) throw damaged(`its ${path.slice(1)} is missing or out of range`);
  const fault = more?.(value as Checked) ?? inconsistency(value as Checked);
  if (fault) throw damaged(`${fault} do not fit together`);
  return value as Checked;
}

export const checkS2Definition = (value: unknown): Definition =>
  check<Definition>(S2_DEFINITION, value, ({ sizes, inputs, questions }) => {
    const { hashes, weights } = inputs.vocabulary;
    if (hashes.length !== weights.length || !weights.every((weight) => weight > 0 && weight < 1e6))
      return "its text weights";
    return questions.every(({ temperatures }) => temperatures.length === sizes.blocks + 1)
      ? undefined
      : "its temperatures";
  });

/** What skycmd adds to an s1 file that it trained. */
export const checkS1Lessons = (value: unknown): Pick<S1Definition, keyof Lessons> => check(S1_LESSONS, value);
