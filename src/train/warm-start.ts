// What a model that goes on from another keeps of its questions.
import { listNames } from "../base/errors.js";
import type { LabelColumn } from "../inputs/label-reader.js";
import { Catalog, canonicalForm, type LearnedQuestion, type Match } from "../models/catalog.js";

export const union = <Item>(first: readonly Item[], second: readonly Item[]): Item[] => [
  ...new Set([...first, ...second]),
];

/** The old question that `question` is a wording of, and the index there of each of its options. */
function findOld(catalog: Catalog, question: LearnedQuestion): Match | undefined {
  const asked = canonicalForm(question);
  // A table may have gained or lost labels since, and those that it kept should keep what was learned of them.
  const namesake = catalog.questions.findIndex(
    ({ id, type, labels }) => labels && id === question.id && type === question.type,
  );
  if (question.labels && namesake >= 0) {
    const { values } = catalog.questions[namesake].labels as LabelColumn;
    return { question: namesake, options: question.labels.values.map((value) => values.indexOf(value)) };
  }
  return question.instructions.flatMap((instructions) => catalog.matches({ ...asked, instructions })).at(0);
}

export interface WarmStart {
  /** The new questions, with the old wordings too. */
  questions: LearnedQuestion[];
  matches: (Match | undefined)[];
  warnings: string[];
}

/** A question that the new data lacks is dropped: training moves the weights under it, and nothing would check it. */
export function warmStartQuestions(old: readonly LearnedQuestion[], learned: readonly LearnedQuestion[]): WarmStart {
  const catalog = new Catalog(old);
  const matches = learned.map((question) => findOld(catalog, question));
  const questions = learned.map((question, index) => {
    const match = matches[index];
    if (!match || question.labels) return question;
    const { instructions, options } = old[match.question];
    const widened = question.options.map(({ keys, descriptions }, option) => ({
      keys: union(options[match.options[option]].keys, keys),
      descriptions: union(options[match.options[option]].descriptions, descriptions),
    }));
    return { ...question, instructions: union(instructions, question.instructions), options: widened };
  });
  const dropped = old.filter((_, index) => !matches.some((match) => match?.question === index));
  const warning = `the new model drops ${listNames(dropped.map(({ id }) => id))}, which the new data does not have. To keep a question, train on its data too.`;
  return { questions, matches, warnings: dropped.length > 0 ? [warning] : [] };
}
