// A definition read from a file is only trusted after these checks.

import { InputError, show } from "../base/errors.js";
import { damaged, type Metadata } from "../gguf/read.js";
import { COMPARED_AS, figureNames } from "../inputs/comparisons.js";
import { dateFields } from "../inputs/date-fields.js";
import { inputNames } from "../inputs/inputs.js";
import { Field, type FieldFault } from "../schema/field.js";
import { isQuestionType, MAX_OPTIONS, NOUL_KEYS } from "../schema/question.js";
import { INPUT_KINDS } from "../schema/state.js";
import type { ModelDefinition } from "./definition.js";
import { noSignals } from "./policy.js";
import type { S1Definition } from "./s1/definition.js";
import type { Definition } from "./s2/definition.js";

/** The metadata that both families have. */
export const OWN_KEYS = {
  version: "skycmd.format_version",
  inputs: "skycmd.inputs",
  questions: "skycmd.questions",
  training: "skycmd.training",
  encoder: "skycmd.encoder",
};

/** Of both families. Earlier versions are read, and only this one is written. */
export const FORMAT_VERSION = 3;

export function formatVersionOf(metadata: Metadata): number {
  const version = metadata.get(OWN_KEYS.version);
  if (typeof version !== "number" || !Number.isInteger(version) || version < 1)
    throw damaged(`its format version is ${show(version)}`);
  if (version <= FORMAT_VERSION) return version;
  throw new InputError(
    `the file has format version ${version}, and this skycmd reads up to ${FORMAT_VERSION}. Update skycmd.`,
  );
}

export function jsonAt(metadata: Metadata, key: string): unknown {
  try {
    return JSON.parse(metadata.get(key) as string);
  } catch {
    throw damaged(`${key} is not JSON`);
  }
}

export class FileField extends Field {
  protected override error({ message }: FieldFault): Error {
    return damaged(`its ${message}`);
  }
}

function checkFormat(format: Field): void {
  format.member("name").text();
  format.member("kind").among(INPUT_KINDS);
  format.member("decimal").optional()?.among(["point", "comma"]);
  format.member("order").optional()?.among(["dmy", "mdy"]);
  format.member("unit").optional()?.text();
  format.member("has_time").optional()?.boolean();
  for (const offset of format.member("offsets").optional()?.list(0, 1024) ?? []) offset.whole(-6100, 6100);
  for (const word of format.member("truth").optional()?.list(2, 2) ?? []) word.text();
  format.member("gaps").optional()?.texts();
}

/** Format 1 has no lists, and does not say how values were written. */
export const inputsAt = (metadata: Metadata): object => ({
  lists: [],
  formats: [],
  ...(jsonAt(metadata, OWN_KEYS.inputs) as object),
});

function checkInputs(inputs: Field): void {
  for (const field of inputs.member("fields").list()) {
    field.member("name").text();
    for (const knot of field.member("knots").list()) knot.number();
    field.member("categories").texts();
    for (const end of field.member("range").optional()?.list(2, 2) ?? []) end.number();
    field.member("open").optional()?.boolean();
  }
  for (const text of inputs.member("texts").list()) {
    text.member("name").text();
    text.member("familiar_from").number(0, 1);
    text.member("letterless").boolean();
    text.member("cleaned").optional()?.boolean();
    for (const length of text.member("lengths").optional()?.list(2, 2) ?? []) length.whole(1);
  }
  for (const list of inputs.member("lists").list()) {
    list.member("name").text();
    list.member("positions").whole(0, 1024);
  }
  for (const comparison of inputs.member("comparisons").optional()?.list(1) ?? []) {
    comparison.member("kind").among(COMPARED_AS);
    for (const side of ["left", "right"]) comparison.member(side).texts(1);
  }
  for (const format of inputs.member("formats").list()) checkFormat(format);
  inputs.member("dates").texts();
  inputs.member("pairs").boolean();
}

function checkQuestion(question: Field): void {
  question.member("id").text();
  question.member("source").text();
  const type = question.member("type");
  if (!isQuestionType(type.value)) type.refuse("choice, score or noul");
  question.member("instructions").texts();
  const labels = question.member("labels").optional();
  labels?.member("column").text();
  labels?.member("values").texts();
  labels?.member("tag").optional()?.text();
  labels?.member("separators").optional()?.text();
  labels?.member("places").optional()?.whole();
  labels?.member("gaps").optional()?.texts();
  for (const aliases of labels?.member("aliases").optional()?.list() ?? []) aliases.texts();
  for (const option of question.member("options").list(1, MAX_OPTIONS)) {
    option.member("keys").texts(1);
    for (const description of option.member("descriptions").list(1)) description.optional()?.text();
  }
  question.member("inputs").texts();
  question.member("required").optional()?.texts();
  question.member("least_inputs").optional()?.whole(0, 1e6);
  const options = question.member("options").list().length;
  for (const key of ["out_of_scope", "default_option"])
    question
      .member(key)
      .optional()
      ?.whole(0, options - 1);
  for (const key of ["mixed_from", "negated_from"]) question.member(key).optional()?.number(0, 2);
  for (const key of ["is_tag", "has_parts", "legal_only"]) question.member(key).optional()?.boolean();
  const item = question.member("item").optional();
  if (item?.member("fixed").given) {
    for (const member of item.member("fixed").list(1)) member.texts(2);
    item.member("members").texts(1);
  } else {
    item?.member("parts").texts(2);
    item?.member("list").texts();
    if (typeof item?.member("by").value !== "string") item?.member("by").optional()?.whole(0, 1);
  }
  const open = question.member("open").optional();
  open
    ?.member("none")
    .optional()
    ?.whole(0, options - 1);
  open?.member("listed_only").optional()?.boolean();
  for (const option of open?.member("untaught").list() ?? []) option.whole(0, options - 1);
  const checkThresholds = (owner: Field): void => {
    const count = options + Number(open !== undefined);
    for (const threshold of owner.member("abstain_below").list(count, count)) threshold.number(0, 2);
    for (const cutoff of owner.member("shortlist_from").optional()?.list(1, 2) ?? []) cutoff.number(0, 1);
  };
  checkThresholds(question);
  question.member("exit_threshold").number(0, 1);
  question.member("target_accuracy").optional()?.number(0, 1);
  for (const point of question.member("target_curve").optional()?.list(1) ?? []) {
    for (const share of ["target_accuracy", "coverage"]) point.member(share).number(0, 1);
    point.member("answered_accuracy").optional()?.number(0, 1);
    point.member("assured").boolean();
    checkThresholds(point);
  }
}

/** What both families store. */
function checkLessons(file: Field): void {
  checkInputs(file.member("inputs"));
  for (const question of file.member("questions").list(1)) checkQuestion(question);
  file.member("training").object();
}

function checkWidth(width: Field, max: number): void {
  if (width.whole(32, max) % 32 !== 0) width.refuse("a multiple of 32");
}

function checkWeights(weights: Field, checkName: (name: Field) => void): void {
  for (const [name, weight] of weights.list(0, 64).map((term) => term.list(2, 2))) {
    checkName(name);
    weight.number(-1e3, 1e3);
  }
}

function checkExit(exit: Field): void {
  checkWeights(exit.member("mix"), (head) => head.text());
  exit.member("temperature").number(1e-3, 1e3);
  exit.member("encoder").optional()?.boolean();
  const familiarity = exit.member("familiarity").optional();
  if (familiarity) checkWeights(familiarity.member("weights"), (signal) => signal.among(Object.keys(noSignals())));
  for (const key of ["from", "bias"]) familiarity?.member(key).optional()?.number();
}

function checkS2Fields(file: Field): void {
  file.member("name").text();
  const sizes = file.member("sizes");
  checkWidth(sizes.member("width"), 4096);
  checkWidth(sizes.member("hidden"), 16384);
  sizes.member("blocks").whole(0, 32);
  file.member("inputs").member("vocabulary").member("unknownWeight").number(0, 1e6);
  for (const question of file.member("questions").list()) question.member("exits").list(1, 64).forEach(checkExit);
}

function checkS1Fields(file: Field): void {
  for (const question of file.member("questions").list()) {
    const tokens = question.member("state_tokens");
    if (tokens.text().length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(tokens.text())) tokens.refuse("base64");
  }
}

type Lessons = Omit<ModelDefinition, "name">;

function inconsistency({ inputs, questions }: Lessons): string | undefined {
  const names = new Set(inputNames(inputs));
  if (names.size < inputs.fields.length + inputs.texts.length) return "the names of its inputs";
  if (!inputs.dates.every((date) => dateFields(date).some((name) => names.has(name)))) return "its dates";
  if (inputs.comparisons?.flatMap(figureNames).some((name) => !inputs.rarities || !names.has(name))) return "its pairs";
  if (inputs.fields.some(({ knots }) => knots.some((knot, index) => knot <= knots[index - 1]))) return "its knots";
  const misfit = questions.find(
    ({ type, options, inputs, required = [], labels }) =>
      (labels && [labels.values, labels.aliases ?? options].some(({ length }) => length !== options.length)) ||
      ![...inputs, ...required].every((name) => names.has(name)) ||
      (type === "score" && options.length < 2) ||
      (type === "noul" && options.map(({ keys }) => keys).join() !== NOUL_KEYS.join()),
  );
  return misfit && `the parts of its question ${JSON.stringify(misfit.id)}`;
}

function check<Checked extends Lessons>(
  checkFields: (file: Field) => void,
  value: unknown,
  more?: (value: Checked) => string | undefined,
): Checked {
  const file = new FileField(value);
  checkLessons(file);
  checkFields(file);
  const fault = more?.(value as Checked) ?? inconsistency(value as Checked);
  if (fault) throw damaged(`${fault} do not fit together`);
  return value as Checked;
}

export const checkS2Definition = (value: unknown): Definition =>
  check<Definition>(checkS2Fields, value, ({ inputs, lexicon }) => {
    const { hashes, weights, topicality = weights } = inputs.vocabulary;
    const fits = (keys: Int32Array, values: Float32Array): boolean =>
      keys.length === values.length && values.every(Number.isFinite);
    if (
      !fits(hashes, topicality) ||
      (lexicon && !(fits(lexicon.hashes, lexicon.counts) && lexicon.counts.every((count) => count > 0)))
    )
      return "its text scores";
    if (inputs.rarities && !fits(inputs.rarities.hashes, inputs.rarities.weights)) return "its rarities";
    const areWeights = fits(hashes, weights) && weights.every((weight) => weight > 0 && weight < 1e6);
    return areWeights ? undefined : "its text weights";
  });

/** What skycmd adds to an s1 file that it trained. */
export const checkS1Lessons = (value: unknown): Pick<S1Definition, keyof Lessons> => check(checkS1Fields, value);
