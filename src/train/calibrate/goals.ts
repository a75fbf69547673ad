import { fraction, InputError, listNames, show } from "../../base/errors.js";
import { labelKey } from "../../inputs/labels.js";
import { type LearnedQuestion, optionNames, takesAnyOption } from "../../models/catalog.js";
import { isGameSource } from "../../schema/record.js";
import { defaultUnknownShare, type Goal } from "./thresholds.js";

export interface GoalOptions {
  /** The model abstains so as to be right in this share of what it answers. 0 never abstains for doubt. The default is 0.95, or 0 for the records of a game. */
  targetAccuracy?: number;
  /**
   * By label, or by `question.label`: the share of its rows that must be answered with it or abstained on. For its
   * question it replaces the default accuracy.
   */
  minRecall?: Readonly<Record<string, number>>;
  /** For a choice about text: the share of messages on subjects that training never had, with which the target must hold. The default is 0.05, or what a higher target leaves for mistakes. */
  unknownShare?: number;
}

const DEFAULT_ACCURACY = 0.95;
export const MAX_UNKNOWN_SHARE = 0.5;

function target(name: string, value: unknown): number {
  if (fraction(name, value) === 1)
    throw new InputError(`${name} is 1, which no number of rows can assure. Give a share under 1, such as 0.99.`);
  return value as number;
}

/** A label goes by its value or its key, with or without its question's id. A noul's id alone means its true. */
function optionNamed(question: LearnedQuestion, name: string): number {
  const wanted = labelKey(name);
  if (question.type === "noul" && labelKey(question.id) === wanted) return 1;
  const isNamed = (text: string): boolean => [text, `${question.id}.${text}`].some((form) => labelKey(form) === wanted);
  const byValue = optionNames(question).findIndex(isNamed);
  return byValue >= 0 || question.type === "score"
    ? byValue
    : question.options.findIndex(({ keys }) => isNamed(keys[0]));
}

export function goalsFor(
  questions: readonly LearnedQuestion[],
  { targetAccuracy, minRecall = {}, unknownShare: askedShare }: GoalOptions,
): Goal[] {
  if (fraction("the unknown share", askedShare ?? 0) > MAX_UNKNOWN_SHARE)
    throw new InputError(
      `the unknown share is ${askedShare}, and can be at most ${MAX_UNKNOWN_SHARE}. Give such messages a label of their own.`,
    );
  const recalls = questions.map(() => new Map<number, number>());
  for (const [name, value] of Object.entries(minRecall)) {
    const options = questions.map((question) => optionNamed(question, name));
    if (options.every((option) => option < 0)) {
      throw new InputError(
        `there is no label ${show(name)} to assure the recall of. Name one of: ${listNames(new Set(questions.flatMap(optionNames)))}.`,
      );
    }
    for (const [question, option] of options.entries()) {
      if (option >= 0 && takesAnyOption(questions[question]))
        throw new InputError(
          `a recall cannot be assured for ${show(name)}, as the options of its choice differ. Ask for an accuracy.`,
        );
      if (option >= 0) recalls[question].set(option, target(`the recall of ${show(name)}`, value));
    }
  }
  const asked = targetAccuracy === undefined ? undefined : target("the target accuracy", targetAccuracy);
  return recalls.map((own, question) => {
    // In a game, a close call is mostly between moves that are as good as each other, and to abstain is to stop playing.
    const isExempt = own.size > 0 || isGameSource(questions[question].source);
    const { type, source } = questions[question];
    const hasSubjects = type === "choice" && !isGameSource(source);
    const accuracy = asked ?? (isExempt ? 0 : DEFAULT_ACCURACY);
    const unknownShare = hasSubjects ? (askedShare ?? defaultUnknownShare(accuracy)) : 0;
    return { accuracy, recalls: own, unknownShare, isDefaultShare: askedShare === undefined };
  });
}
