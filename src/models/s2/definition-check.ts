// A definition read from a file is only trusted after these checks. A schema library would double the size of
// what a browser downloads to run a model.
import { damaged } from "../../gguf/read.js";
import { isObject } from "../../schema/json.js";
import { isQuestionType, MAX_OPTIONS, NOUL_KEYS } from "../../schema/question.js";
import { dateFields } from "./dates.js";
import type { Definition } from "./definition.js";
import { inputNames } from "./inputs.js";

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

const DEFINITION = objectOf({
  name: text,
  sizes: objectOf({ width: between(32, 4096, 32), hidden: between(32, 16384, 32), blocks: between(0, 32, 1) }),
  inputs: objectOf({
    fields: listOf(objectOf({ name: text, knots: listOf(holds(Number.isFinite)), categories: listOf(text) })),
    texts: listOf(objectOf({ name: text, familiar_from: between(0, 1), letterless: flag })),
    dates: listOf(text),
    pairs: flag,
    vocabulary: objectOf({ unknownWeight: between(0, 1e6) }),
  }),
  questions: listOf(
    objectOf({
      id: text,
      source: text,
      type: holds(isQuestionType),
      instructions: listOf(text),
      labels: optional(objectOf({ column: text, values: listOf(text), tag: optional(text) })),
      options: listOf(
        objectOf({
          keys: listOf(text, 1),
          descriptions: listOf(optional(text), 1),
        }),
        1,
        MAX_OPTIONS,
      ),
      inputs: listOf(text),
      least_inputs: optional(between(0, 1e6, 1)),
      temperatures: listOf(between(1e-3, 1e3)),
      exit_threshold: between(0, 1),
      abstain_below: listOf(between(0, 2)),
    }),
    1,
  ),
  training: objectOf({}),
});

function inconsistency({ sizes, inputs, questions }: Definition): string | undefined {
  const { hashes, weights } = inputs.vocabulary;
  if (hashes.length !== weights.length || !weights.every((weight) => weight > 0 && weight < 1e6))
    return "its text weights";
  const names = new Set(inputNames(inputs));
  if (names.size < inputs.fields.length + inputs.texts.length) return "the names of its inputs";
  if (!inputs.dates.flatMap(dateFields).every((name) => names.has(name))) return "its dates";
  if (inputs.fields.some(({ knots }) => knots.some((knot, index) => knot <= knots[index - 1]))) return "its knots";
  const misfit = questions.find(
    ({ type, options, temperatures, abstain_below, inputs, labels }) =>
      (labels && labels.values.length !== options.length) ||
      temperatures.length !== sizes.blocks + 1 ||
      abstain_below.length !== options.length ||
      !inputs.every((name) => names.has(name)) ||
      (type === "score" && options.length < 2) ||
      (type === "noul" && options.map(({ keys }) => keys).join() !== NOUL_KEYS.join()),
  );
  return misfit && `the parts of its question ${JSON.stringify(misfit.id)}`;
}

export function checkDefinition(value: unknown): Definition {
  const path = DEFINITION(value);
  if (path !== undefined) throw damaged(`its ${path.slice(1)} is missing or out of range`);
  const fault = inconsistency(value as Definition);
  if (fault) throw damaged(`${fault} do not fit together`);
  return value as Definition;
}
