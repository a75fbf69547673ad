// What a model that goes on from another keeps of its questions.
import { InputError, listNames } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { option } from "../base/option-names.js";
import type { LabelColumn } from "../inputs/label-reader.js";
import { labelKey } from "../inputs/labels.js";
import {
  Catalog,
  canonicalForm,
  type LearnedOption,
  type LearnedQuestion,
  type Match,
  optionNames,
} from "../models/catalog.js";

export const union = <Item>(first: readonly Item[], second: readonly Item[]): Item[] => [
  ...new Set([...first, ...second]),
];

const hasKey = ({ keys }: LearnedOption): boolean => keys.length > 0;

/** For each question, the old one that it is a wording of. An option that was merged into another has no key, and is passed over. */
function matchOld(old: readonly LearnedQuestion[], learned: readonly LearnedQuestion[]): (Match | undefined)[] {
  const kept = old.map(({ options }) => [...options.keys()].filter((option) => hasKey(options[option])));
  const catalog = new Catalog(
    old.map(({ labels, ...own }, index) => ({
      ...own,
      options: own.options.filter(hasKey),
      labels: labels && { ...labels, values: kept[index].map((option) => labels.values[option]) },
    })),
  );
  return learned.map((question) => {
    const match = findOld(catalog, question);
    return match && { ...match, options: match.options.map((option) => kept[match.question][option] ?? -1) };
  });
}

/** The old question that `question` is a wording of, and the index there of each of its options. */
function findOld(catalog: Catalog, question: LearnedQuestion): Match | undefined {
  const asked = canonicalForm(question);
  // A table may have gained labels since, or spell them in another way.
  const namesake = catalog.questions.findIndex(
    ({ id, type, labels }) => labels && nameKey(id) === nameKey(question.id) && type === question.type,
  );
  if (question.labels && namesake >= 0) {
    const keys = (catalog.questions[namesake].labels as LabelColumn).values.map(labelKey);
    const indexOf = (value: string, option: number) =>
      question.type === "noul" ? option : keys.indexOf(labelKey(value));
    return { question: namesake, options: question.labels.values.map(indexOf) };
  }
  return question.instructions.flatMap((instructions) => catalog.matches({ ...asked, instructions })).at(0);
}

/**
 * Refuses rows that lack some of the old model's labels, since training would unlearn those and nothing would check it.
 * A model that shares no question with them is only a start for another job, which `dropLabels: false` forbids too.
 */
export function checkLabelsKept(
  old: readonly (LearnedQuestion & { abstain_below: number[] })[],
  learned: readonly LearnedQuestion[],
  labelsOf: (question: number) => ReadonlySet<number>,
  dropLabels: boolean | undefined,
): void {
  const matches = matchOld(old, learned);
  const isRelated =
    matches.some(Boolean) || old.some(({ id }) => learned.some((own) => nameKey(own.id) === nameKey(id)));
  if (dropLabels ?? !isRelated) return;
  const lost = old.flatMap((question, index) => {
    const own = matches.findIndex((match) => match?.question === index);
    if (own < 0) return question.options.some(hasKey) ? question.id : [];
    const taught = labelsOf(own);
    return optionNames(question).flatMap((name, option) => {
      const now = matches[own]?.options.indexOf(option) as number;
      if (!hasKey(question.options[option])) return [];
      // An option that was never answered has nothing to lose but its place.
      const wasUnused = question.abstain_below[option] > 1 || question.open?.untaught.includes(option);
      return taught.has(now) || (now >= 0 && wasUnused) ? [] : `${question.id}.${name}`;
    });
  });
  if (lost.length === 0) return;
  throw new InputError(
    `the new rows lack ${listNames(lost, 12)}, which the model to go on from has learned and would forget. Train on the earlier rows too, or allow it with ${option("dropLabels")}.`,
  );
}

export interface WarmStart {
  /** The new questions, with the old wordings too. */
  questions: LearnedQuestion[];
  matches: (Match | undefined)[];
  warnings: string[];
}

/** A question that the new data lacks is dropped: training moves the weights under it, and nothing would check it. */
export function warmStartQuestions(old: readonly LearnedQuestion[], learned: readonly LearnedQuestion[]): WarmStart {
  const matches = matchOld(old, learned);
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
  const dropped = old.filter(
    ({ options }, index) => options.some(hasKey) && !matches.some((match) => match?.question === index),
  );
  const warning = `the new model drops ${listNames(dropped.map(({ id }) => id))}, which the new data does not have. To keep a question, train on its data too.`;
  return { questions, matches, warnings: dropped.length > 0 ? [warning] : [] };
}
