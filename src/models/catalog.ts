// The questions that a model learned, and how an asked question is matched to one of them.

import { getOrCreate, groupBy } from "../base/collections.js";
import { InputError, listNames, show } from "../base/errors.js";
import { nameKey, normalize } from "../base/names.js";
import type { LabelColumn } from "../inputs/label-reader.js";
import { type QuestionType, type RenderedQuestion, renderOption } from "../schema/question.js";

/** Any of its keys with any of its descriptions means this option. The first of each is canonical. */
export interface LearnedOption {
  keys: string[];
  descriptions: (string | null)[];
}

export interface LearnedQuestion {
  id: string;
  /** Where its training data came from, such as `game:flappy`. */
  source: string;
  type: QuestionType;
  /** Its wordings. The first is canonical. With none it goes by its id. */
  instructions: string[];
  options: LearnedOption[];
  labels?: LabelColumn;
  /** The option that stands for "none of these". An answer that picks it abstains, and callers may leave it out. */
  out_of_scope?: number;
}

/** The model was not trained on a question, so it will not answer it. */
export class UnknownQuestionError extends InputError {
  override name = "UnknownQuestionError";
}

export interface Match {
  /** The learned question's index in the catalog. */
  question: number;
  /** For each asked option, its index among the learned ones. */
  options: number[];
}

export function canonicalForm({ id, type, instructions, options }: LearnedQuestion): RenderedQuestion {
  const keys = options.map((option) => option.keys[0]);
  const descriptions = options.map((option) => option.descriptions[0]);
  const texts = keys.map((key, index) => renderOption(type, key, descriptions[index]));
  const legend = type === "score" ? descriptions : undefined;
  return { id, type, instructions: instructions[0] ?? "", keys, descriptions, options: texts, legend };
}

/** Every text that means this option. */
export const optionTexts = (type: QuestionType, { keys, descriptions }: LearnedOption): string[] =>
  keys.flatMap((key) => descriptions.map((description) => normalize(renderOption(type, key, description))));

/** Compares without listing every pairing of a key and a description, which can be many. */
function means(type: QuestionType, { keys, descriptions }: LearnedOption, text: string): boolean {
  return keys.some(
    (key) =>
      (type !== "choice" || text.startsWith(normalize(key))) &&
      descriptions.some((description) => normalize(renderOption(type, key, description)) === text),
  );
}

/** With no wording there was no policy to change, so descriptions do not count: only keys, or a score's order. */
function indexUnworded({ type, options }: LearnedQuestion, asked: RenderedQuestion): number[] {
  if (type === "choice") return asked.keys.map((key) => options.findIndex(({ keys }) => keys[0] === normalize(key)));
  const byLevel = asked.descriptions.map((level) => options.findIndex(({ descriptions }) => descriptions[0] === level));
  return type === "score" && !byLevel.includes(-1) ? byLevel : [...asked.keys.keys()];
}

export class Catalog {
  readonly #byWording = new Map<string, Set<number>>();
  readonly #unworded: number[] = [];

  constructor(readonly questions: readonly LearnedQuestion[]) {
    questions.forEach(({ type, instructions }, index) => {
      if (instructions.length === 0) this.#unworded.push(index);
      for (const wording of instructions) {
        getOrCreate(this.#byWording, type + normalize(wording), () => new Set<number>()).add(index);
      }
    });
  }

  /** The learned questions that `asked` would be if its options were theirs. */
  #candidates({ id, type, instructions }: RenderedQuestion): number[] {
    const unworded = this.#unworded.filter((index) => {
      const learned = this.questions[index];
      return learned.type === type && nameKey(learned.id) === nameKey(id);
    });
    return [...(this.#byWording.get(type + normalize(instructions)) ?? []), ...unworded];
  }

  /** −1 stands for an option that the learned question does not have. */
  #optionIndices(question: number, asked: RenderedQuestion): number[] {
    const learned = this.questions[question];
    if (learned.instructions.length === 0) return indexUnworded(learned, asked);
    return asked.options.map((text) => {
      const normalized = normalize(text);
      return learned.options.findIndex((option) => means(learned.type, option, normalized));
    });
  }

  /** The learned questions that `asked` is a wording of. Where there are several, its id decides if it can. */
  matches(asked: RenderedQuestion): Match[] {
    const matches = this.#candidates(asked)
      .filter((question) => this.questions[question].options.length === asked.options.length)
      .map((question) => ({ question, options: this.#optionIndices(question, asked) }))
      .filter(({ options }) => !options.includes(-1) && new Set(options).size === options.length);
    const sameId = matches.filter(({ question }) => this.questions[question].id === asked.id);
    return sameId.length > 0 ? sameId : matches;
  }

  /** `asked`, with the out-of-scope option last if that is all that it lacks. */
  completed(asked: RenderedQuestion): RenderedQuestion {
    const candidates = this.#candidates(asked).flatMap((index) => {
      const learned = this.questions[index];
      if (learned.out_of_scope === undefined || learned.options.length !== asked.options.length + 1) return [];
      const own = canonicalForm(learned);
      const withOwn = <Item>(given: readonly Item[], all: readonly Item[]) => [
        ...given,
        all[learned.out_of_scope as number],
      ];
      return {
        ...asked,
        keys: withOwn(asked.keys, own.keys),
        descriptions: withOwn(asked.descriptions, own.descriptions),
        options: withOwn(asked.options, own.options),
      };
    });
    const isWhole = candidates.length === 0 || this.matches(asked).length > 0;
    return (isWhole ? undefined : candidates.find((candidate) => this.matches(candidate).length > 0)) ?? asked;
  }

  /** Says why `asked` has no single match, and what the model does answer. */
  refusal(asked: RenderedQuestion): UnknownQuestionError {
    return new UnknownQuestionError(`questions.${asked.id}: ${this.#explain(asked)}`);
  }

  #explain(asked: RenderedQuestion): string {
    const rivals = this.matches(asked).map(({ question }) => this.questions[question].id);
    if (rivals.length > 1)
      return `this wording fits several learned questions. Ask it as one of: ${listNames(rivals)}.`;
    const [near] = this.#candidates(asked);
    if (near === undefined) {
      const learned = this.questions
        .slice(0, 8)
        .map(
          ({ id, type, instructions }) =>
            `${id} (${instructions.length > 0 ? `${type} ${show(instructions[0])}` : `a ${type}, in any wording under that id`})`,
        );
      const more = this.questions.length > learned.length ? ", and more that info lists" : "";
      return `the model never learned the ${asked.type} ${show(asked.instructions)}. Ask one that it did, or train it on this one. It knows ${learned.join(", ")}${more}.`;
    }
    const stranger = asked.options[this.#optionIndices(near, asked).indexOf(-1)];
    const fault = stranger === undefined ? "with another set of options" : `without the option ${show(stranger)}`;
    return `the model learned this question ${fault}. Ask it with exactly ${listNames(canonicalForm(this.questions[near]).options, 12)}, or train it again.`;
  }
}

/** What people call each option: a table's value, a score's level, or else the key. */
export const optionNames = ({ type, options, labels }: LearnedQuestion): string[] =>
  labels?.values ?? options.map(({ keys, descriptions }) => (type === "score" ? String(descriptions[0]) : keys[0]));

/** The questions' ids, as `source/id` where two share one. */
export function uniqueIds(questions: readonly LearnedQuestion[]): string[] {
  const namesakes = groupBy(questions, ({ id }) => id);
  return questions.map(({ id, source }) => (namesakes.get(id)?.length === 1 ? id : `${source}/${id}`));
}

/** The index of each question's first option among those of all questions, and last the number of options. */
export function optionStarts(questions: readonly LearnedQuestion[]): number[] {
  const starts = [0];
  for (const { options } of questions) starts.push(starts[starts.length - 1] + options.length);
  return starts;
}
