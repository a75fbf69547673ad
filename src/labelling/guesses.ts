// A model's answers as the cells of its label columns.
import { optionNames } from "../models/catalog.js";
import type { TrainedQuestion } from "../models/definition.js";

export const columnFor = ({ id, labels }: TrainedQuestion): string => labels?.column ?? id;

/** A cell for each label column: the likeliest option, or the tags that are likelier than not. */
export function guessesOf(
  questions: readonly TrainedQuestion[],
  answers: readonly (number | undefined)[],
): Map<string, string> {
  const guesses = new Map(questions.map((question) => [columnFor(question), [] as string[]]));
  for (const [index, question] of questions.entries()) {
    const [answer, tag] = [answers[index], question.labels?.tag];
    if (answer !== undefined && (tag === undefined || answer === 1))
      guesses.get(columnFor(question))?.push(tag ?? optionNames(question)[answer]);
  }
  return new Map(Array.from(guesses, ([column, own]) => [column, own.join("; ")]));
}
