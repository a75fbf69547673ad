// The questions that a model learned, and how an asked question is matched to one of them.

import { getOrCreate, groupBy } from "../base/collections.js";
import { InputError, listNames, show } from "../base/errors.js";
import { nameKey, normalize } from "../base/names.js";
import { option } from "../base/option-names.js";
import { range } from "../base/statistics.js";
import { wordsOfName } from "../inputs/kinds.js";
import type { LabelColumn } from "../inputs/label-reader.js";
import { type ItemName, type ItemPlace, itemNamedIn } from "../schema/items.js";
import type { LegalMask } from "../schema/legal.js";
import { MAX_OPTIONS, type QuestionType, type RenderedQuestion, renderOption } from "../schema/question.js";
import type { OpenChoice } from "./policy.js";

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
  /** Set for a choice that takes options which it never saw. */
  open?: OpenChoice;
  /** Set for a question that is asked for each item: where its wording names that. */
  item?: ItemPlace;
}

/** The model was not trained on a question, so it will not answer it. */
export class UnknownQuestionError extends InputError {
  override name = "UnknownQuestionError";
}

export interface Match {
  /** The learned question's index in the catalog. */
  question: number;
  /** For each asked option, its index among the learned ones, or `NEW`. A closed choice's others follow. */
  options: number[];
  /** Where any of those others must not be answered. */
  offered?: LegalMask;
  /** For an open choice: which asked option means "none of these". */
  none?: number;
  /** The item that it is asked for. */
  item?: ItemName;
}

export const NEW = -1;

export const takesAnyOption = ({ open }: Pick<LearnedQuestion, "open">): boolean => Boolean(open && !open.listed_only);

const NONE_KEY =
  /^(none|no ?(tool|match|agent|skill|option|action|ne)|nothing|neither|n\/a|null|other|unknown|ningun[oa]|nenhuma?|aucune?|keine?s?)( of .*| needed)?$/;
const NONE_DESCRIPTION = /^(none of|no \w+ (fits|applies|matches|is needed))/i;

export const saysNone = (key: string, description: string | null): boolean =>
  (/^[nNoOuUaAkK]/.test(key) && NONE_KEY.test(wordsOfName(key))) || NONE_DESCRIPTION.test(description ?? "");

/** The one that was learned as "none of these", or else a new one that says so. `options` are as in a `Match`. */
export function noneAmong(
  { open }: LearnedQuestion,
  { keys, descriptions }: RenderedQuestion,
  options: readonly number[],
): number | undefined {
  const learned = open?.none === undefined ? -1 : options.indexOf(open.none);
  const found =
    learned >= 0
      ? learned
      : options.findIndex((own, index) => own === NEW && saysNone(keys[index], descriptions[index]));
  return found < 0 ? undefined : found;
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

/** A score with no wording goes by its levels' names where they are all known, and otherwise by their order. */
function indexUnworded({ type, options }: LearnedQuestion, asked: RenderedQuestion): number[] {
  const byLevel = asked.descriptions.map((level) => options.findIndex(({ descriptions }) => descriptions[0] === level));
  return type === "score" && !byLevel.includes(NEW) ? byLevel : [...asked.keys.keys()];
}

export class Catalog {
  readonly #byWording = new Map<string, Set<number>>();
  readonly #unworded: number[] = [];
  readonly #ofItems: number[] = [];
  /** For each choice that has been asked: the options of each key, but for those of an open one that have no rows. */
  readonly #byKey = new Map<number, Map<string, number[]>>();

  constructor(readonly questions: readonly LearnedQuestion[]) {
    questions.forEach(({ type, instructions, item }, index) => {
      if (item) this.#ofItems.push(index);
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

  #optionsByKey(question: number): Map<string, number[]> {
    return getOrCreate(this.#byKey, question, () => {
      const { options, open } = this.questions[question];
      const [byKey, untaught] = [new Map<string, number[]>(), new Set(open?.listed_only ? [] : open?.untaught)];
      for (const [index, { keys }] of options.entries())
        for (const key of untaught.has(index) ? [] : keys) getOrCreate(byKey, normalize(key), () => []).push(index);
      return byKey;
    });
  }

  #optionIndices(question: number, asked: RenderedQuestion): number[] {
    const learned = this.questions[question];
    const { type, options, instructions } = learned;
    const open = takesAnyOption(learned);
    if (type !== "choice" && instructions.length === 0) return indexUnworded(learned, asked);
    const byKey = this.#optionsByKey(question);
    return asked.keys.map((key, index) => {
      const namesakes = byKey.get(key) ?? byKey.get(normalize(key));
      const isMeant = (option: number): boolean => {
        const [own] = options[option].descriptions;
        // Where there was no wording, or no description, there is none to have changed.
        if (own === asked.descriptions[index] || (open ? own === null : instructions.length === 0)) return true;
        return means(type, options[option], normalize(asked.options[index]));
      };
      const found = namesakes?.find(isMeant);
      if (found !== undefined || open || instructions.length === 0) return found ?? NEW;
      // A key may hold the colon that parts it from a description, and a score's keys are only positions.
      const text = normalize(asked.options[index]);
      return options.findIndex((option) => means(type, option, text));
    });
  }

  /** An open choice takes any options, a closed one any of its own, and another question only all of them. */
  matchWith(question: number, asked: RenderedQuestion): Match | undefined {
    const learned = this.questions[question];
    const options = this.#optionIndices(question, asked);
    if (takesAnyOption(learned)) return { question, options, none: noneAmong(learned, asked, options) };
    const given = new Set(options);
    if (given.has(NEW) || given.size < options.length) return undefined;
    if (given.size === learned.options.length) return { question, options };
    if (learned.type !== "choice") return undefined;
    const all = [...options, ...range(learned.options.length).filter((option) => !given.has(option))];
    const offered = Uint8Array.from(all, (option) => Number(given.has(option) || option === learned.out_of_scope));
    return { question, options: all, offered };
  }

  #itemMatches(asked: RenderedQuestion): Match[] {
    return this.#ofItems.flatMap((question) => {
      const { type, item: place } = this.questions[question];
      const item = type === asked.type ? itemNamedIn(place as ItemPlace, asked.instructions) : undefined;
      const match = item === undefined ? undefined : this.matchWith(question, asked);
      return match ? { ...match, item } : [];
    });
  }

  /** The learned questions that `asked` is a wording of. The closest in its options goes first, and then its id decides. */
  matches(asked: RenderedQuestion): Match[] {
    const worded = this.#candidates(asked).flatMap((question) => this.matchWith(question, asked) ?? []);
    const matches = worded.length > 0 ? worded : this.#itemMatches(asked);
    if (matches.length < 2) return matches;
    const distances = matches.map(({ question, options, item }) => {
      const [open, { id }] = [takesAnyOption(this.questions[question]), this.questions[question]];
      // Of two wordings that fit, the one that leaves less to the item's name has matched more words.
      return (
        2 * ((open ? MAX_OPTIONS + 1 : options.length) + (typeof item === "string" ? item.length : 0)) +
        Number(id !== asked.id)
      );
    });
    return matches.filter((_, index) => distances[index] === Math.min(...distances));
  }

  /** `asked`, with the options of its match that it left out. */
  completed(asked: RenderedQuestion, { question, options }: Match): RenderedQuestion {
    if (options.length === asked.keys.length) return asked;
    const own = canonicalForm(this.questions[question]);
    const withOwn = <Item>(given: readonly Item[], all: readonly Item[]): Item[] =>
      options.map((option, index) => (index < given.length ? given[index] : all[option]));
    return {
      ...asked,
      keys: withOwn(asked.keys, own.keys),
      descriptions: withOwn(asked.descriptions, own.descriptions),
      options: withOwn(asked.options, own.options),
    };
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
    const own = listNames(canonicalForm(this.questions[near]).options, 12);
    if (asked.type !== "choice")
      return `the model learned this question ${fault}. Ask it with exactly ${own}, or train it again.`;
    return `the model learned this question ${fault}. Ask it with some of ${own}, or train it again, with ${option("open")} if its options change.`;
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
