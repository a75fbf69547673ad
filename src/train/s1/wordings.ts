// The ways in which training asks a question. s1 reads the words, so it has to meet every wording and order.
import { pick, type Random, shuffle, uniformInt } from "../../base/random.js";
import { range } from "../../base/statistics.js";
import { canonicalForm, type LearnedQuestion } from "../../models/catalog.js";
import type { PromptRules } from "../../models/s1/definition.js";
import { buildFrame, type Frame, headText, type Prompter } from "../../models/s1/prompt.js";
import { type QuestionType, renderOption } from "../../schema/question.js";

/** Training cuts a longer prompt. Its time grows with the square of the length. */
export const MAX_TRAINED_TOKENS = 2048;

const MAX_TEXTS = 256;
const CANONICAL_SHARE = 0.5;
/** Of the canonical wordings of a choice, those that also keep their order. */
const ORDERED_SHARE = 0.5;
const MAX_FILLER = { head: 16, option: 8 };

/** A question's texts as tokens. The first of each list is canonical. */
export interface TokenWordings {
  type: QuestionType;
  heads: number[][];
  options: number[][][];
  /** Set for a question that goes by its id: what stays of each option when its description is anything at all. */
  stems?: number[][];
}

export const stemOf = (type: QuestionType, key: string): string => ` ${renderOption(type, key, "").trimEnd()}`;

export function tokenizeWordings(question: LearnedQuestion, prompter: Prompter): TokenWordings {
  const { type, instructions, options } = question;
  const isWorded = instructions.length > 0;
  const heads = isWorded ? instructions : [canonicalForm(question).instructions];
  return {
    type,
    heads: heads.slice(0, MAX_TEXTS).map((wording) => prompter.encode(headText(type, wording))),
    options: options.map(({ keys, descriptions }) =>
      range(Math.min(MAX_TEXTS, keys.length * descriptions.length)).map((pairing) => {
        const description = descriptions[Math.floor(pairing / keys.length)];
        return prompter.encode(` ${renderOption(type, keys[pairing % keys.length], description)}`);
      }),
    ),
    stems: isWorded ? undefined : options.map(({ keys }) => prompter.encode(stemOf(type, keys[0]))),
  };
}

const canonical = (texts: number[][]): number[] => texts[0];

export const canonicalFrame = (rules: PromptRules, { type, heads, options }: TokenWordings): Frame =>
  buildFrame(rules, type, heads[0], options.map(canonical));

/** One wording at random, with the canonical index of each of its options. `fillers` are the ids of ordinary tokens. */
export function drawFrame(
  rules: PromptRules,
  { type, heads, options, stems }: TokenWordings,
  fillers: readonly number[],
  random: Random,
): { frame: Frame; order: number[] } {
  const isCanonical = random() < CANONICAL_SHARE;
  const order = range(options.length);
  if (type === "choice" && !(isCanonical && random() < ORDERED_SHARE)) shuffle(random, order);
  const oneOf = (texts: number[][]): number[] => (isCanonical ? texts[0] : pick(random, texts));
  // Words at random teach a model that goes by the id to pay no heed to a wording.
  const filler = (max: number): number[] => range(uniformInt(random, 1, max)).map(() => pick(random, fillers));
  const isLoose = stems !== undefined && !isCanonical;
  const describes = isLoose && random() < 0.5;
  const head = isLoose ? [...heads[0].slice(0, -1), ...filler(MAX_FILLER.head)] : oneOf(heads);
  const texts = order.map((option) =>
    describes && random() < 0.7 ? [...stems[option], ...filler(MAX_FILLER.option)] : oneOf(options[option]),
  );
  return { frame: buildFrame(rules, type, head, texts), order };
}
