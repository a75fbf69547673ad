// The s1 model that a run begins with: a new one with a tokenizer of its own, or an older one.

import { groupBy } from "../../base/collections.js";
import { InputError, listNames } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import { clamp, range } from "../../base/statistics.js";
import { type Inputs, NO_INPUTS } from "../../inputs/inputs.js";
import { canonicalForm, type LearnedQuestion } from "../../models/catalog.js";
import { S1_HEAD, type S1Definition } from "../../models/s1/definition.js";
import { decodeS1Weights, type S1File } from "../../models/s1/file.js";
import { HEAD_ROOM, MAX_OPTION_TOKENS, Prompter } from "../../models/s1/prompt.js";
import { isPadded, type S1Shape, tensorAxes } from "../../models/s1/shape.js";
import { type Initialization, type InitialModel, uncalibrated } from "../family.js";
import { warmStartQuestions } from "../warm-start.js";
import { buildCorpus } from "./corpus.js";
import { initialWeights } from "./initial-weights.js";
import { SPECIAL_TOKENS, trainTokenizer } from "./train-tokenizer.js";
import { MAX_TRAINED_TOKENS, stemOf } from "./wordings.js";

const MIN_CONTEXT = 256;
const MIN_HEAD_BUDGET = 96;
const CONTEXT_STEP = 64;

function rung(width: number, layers: number, headLayers: number): S1Shape {
  return {
    vocabulary: 16 * width,
    width,
    heads: width / 64,
    encoderUnits: range(layers).map(() => 2 * width),
    headUnits: range(headLayers).map(() => 4 * width),
    local: range(layers).map((layer) => layer % 3 !== 0),
    window: 128,
    globalBase: 160000,
    localBase: 10000,
    epsilon: 1e-5,
    activation: "gelu",
    context: MIN_CONTEXT,
  };
}

export const LADDER: ReadonlyMap<string, S1Shape> = new Map([
  ["s1-pico", rung(64, 2, 1)],
  ["s1-nano", rung(128, 4, 1)],
  ["s1-micro", rung(256, 6, 2)],
]);

/** s1 never sees a question's id. So where only that would tell questions apart, it becomes their wording. */
function wordLookalikes(questions: readonly LearnedQuestion[], warnings: string[]): LearnedQuestion[] {
  const lookOf = ({ type, options }: LearnedQuestion): string =>
    JSON.stringify([type, options.map(({ keys }) => keys[0]).sort()]);
  const looks = groupBy(questions, lookOf);
  const unclear = questions.filter(
    (question) => question.instructions.length === 0 && looks.get(lookOf(question))?.length !== 1,
  );
  if (unclear.length > 0) {
    warnings.push(
      `s1 tells questions apart by their words, so ask ${listNames(unclear.map(({ id }) => id))} with the id as the instructions, or set ${option("question")}.`,
    );
  }
  return questions.map((question) =>
    unclear.includes(question) ? { ...question, instructions: [question.id] } : question,
  );
}

const isEnd = (_: number, index: number, { length }: number[]): boolean => index === 0 || index === length - 1;

/** s1 reads a state as text, so it keeps only what says how to read a table, and what `info` shows. */
const outline = (inputs: Inputs): Inputs => ({
  ...inputs,
  fields: inputs.fields.map((field) => ({ ...field, knots: field.knots.filter(isEnd) })),
  vocabulary: NO_INPUTS.vocabulary,
});

function freshBody({ arch, questions, examples, inputs }: Initialization, name: string) {
  const shape = LADDER.get(arch as string) as S1Shape;
  const { words, phrases } = buildCorpus(questions, examples, shape.vocabulary, inputs);
  const table = trainTokenizer(words, shape.vocabulary, phrases);
  const [padding, unknown, cls, sep, mask] = SPECIAL_TOKENS.keys();
  const prompter = new Prompter({ name, table, rules: { cls, sep, mask, headBudget: 0 }, composes: false });
  // Options are cut evenly when they overrun the budget, which must never reach their keys.
  const needs = questions.map(({ type, options }) => {
    const longest = Math.max(...options.map(({ keys }) => prompter.encode(stemOf(type, keys[0])).length));
    return HEAD_ROOM + options.length * Math.min(MAX_OPTION_TOKENS, 1 + longest);
  });
  const headBudget = clamp(Math.max(...needs), MIN_HEAD_BUDGET, MAX_TRAINED_TOKENS - MIN_CONTEXT);
  const longestState = examples.reduce((longest, { state }) => Math.max(longest, prompter.state(state).length), 0);
  // New states may be somewhat longer than any that training has.
  const wanted = Math.ceil((headBudget + 1.25 * longestState + HEAD_ROOM) / CONTEXT_STEP) * CONTEXT_STEP;
  const context = clamp(wanted, MIN_CONTEXT, MAX_TRAINED_TOKENS);
  return {
    shape: { ...shape, context },
    table,
    rules: { cls, sep, mask, headBudget },
    cutLength: context,
    otherIds: new Map(Object.entries({ unknown_token_id: unknown, padding_token_id: padding })),
  };
}

function checkQuestionsFit(definition: S1Definition, warnings: string[]): void {
  const prompter = new Prompter(definition);
  const context = Math.min(definition.shape.context, MAX_TRAINED_TOKENS);
  for (const question of definition.questions) {
    const { before, markers } = prompter.frame(canonicalForm(question));
    if (before.length + HEAD_ROOM > context) {
      throw new InputError(
        `the ${markers.length} options of ${question.id} take ${before.length} of the model's ${context} tokens, and leave no room for a state. Train s2, or an s1 model from nothing.`,
      );
    }
    const cut = markers.map((marker, option) => before.slice(marker, markers[option + 1] ?? -1).join());
    if (new Set(cut).size < cut.length) {
      warnings.push(
        `some options of ${question.id} are the same once they are cut to fit. Make them differ in their first words.`,
      );
    }
  }
}

export function begin(initialization: Initialization): InitialModel {
  const from = initialization.from as S1File | undefined;
  const name = initialization.name ?? from?.definition.name ?? (initialization.arch as string);
  if (from && [...tensorAxes(from.definition.shape).values()].some(isPadded)) {
    throw new InputError(
      "the model to go on from can be run but not trained: its width, head size and feed-forward sizes must be multiples of 16.",
    );
  }
  const { warnings, ...inherited } = warmStartQuestions(from?.definition.questions ?? [], initialization.questions);
  const questions = wordLookalikes(inherited.questions, warnings);
  const definition: S1Definition = {
    ...(from?.definition ?? freshBody({ ...initialization, questions }, name)),
    name,
    inputs: outline(initialization.inputs),
    questions: questions.map((question) => ({ ...uncalibrated(question, [S1_HEAD]), state_tokens: "" })),
    training: {},
    composes: false,
    temperatures: new Map(),
    scoreBiases: new Map(),
  };
  checkQuestionsFit(definition, warnings);
  const weights = from ? decodeS1Weights(from) : initialWeights(definition, initialization.seed);
  return { definition, weights, warnings };
}
