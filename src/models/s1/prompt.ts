// [CLS] head [SEP] [MASK] option [MASK] option … [SEP] state [SEP]
import { at } from "../../base/errors.js";
import { normalize } from "../../base/names.js";
import { sum } from "../../base/statistics.js";
import { valueText } from "../../schema/json.js";
import {
  checkOptionCount,
  MAX_PROMPT_OPTIONS,
  type QuestionType,
  type RenderedQuestion,
} from "../../schema/question.js";
import type { PromptRules, S1Definition } from "./definition.js";
import { Tokenizer } from "./tokenizer.js";

/** A question's part of a prompt. */
export interface Frame {
  type: QuestionType;
  /** The tokens before the state, and the one after it. */
  before: number[];
  last: number;
  /** The index of each option's [MASK]. */
  markers: number[];
}

/** These count an option's marker. */
export const MAX_OPTION_TOKENS = 49;
const MIN_OPTION_TOKENS = 4;
/** Options are cut so as to leave the head this much. */
export const HEAD_ROOM = 16;
const MIN_HEAD_TOKENS = 8;

export const headText = (type: QuestionType, instructions: string): string => `${type} question: ${instructions}`;

export function buildFrame(
  { cls, sep, mask, headBudget }: PromptRules,
  type: QuestionType,
  head: readonly number[],
  options: readonly (readonly number[])[],
): Frame {
  // llama.cpp finds the parts again in the finished prompt, so a [SEP] in the last option ends it.
  const final = options[options.length - 1];
  const end = final.includes(sep) ? final.indexOf(sep) : final.length;
  const lengths = options.map((option, index) => 1 + (index === options.length - 1 ? end : option.length));
  const cutTo = (max: number): number[] => lengths.map((length) => Math.min(length, max, MAX_OPTION_TOKENS));
  const share = Math.max(MIN_OPTION_TOKENS, Math.floor(Math.max(0, headBudget - HEAD_ROOM) / options.length));
  const kept = cutTo(sum(cutTo(MAX_OPTION_TOKENS)) + HEAD_ROOM > headBudget ? share : MAX_OPTION_TOKENS);

  const before = [cls, ...head.slice(0, Math.max(MIN_HEAD_TOKENS, headBudget - sum(kept))), sep];
  const markers = options.map((option, index) => before.push(mask, ...option.slice(0, kept[index] - 1)) - kept[index]);
  return { type, before: before.concat(final.slice(end), sep), last: sep, markers };
}

/** Turns questions and states into the tokens of one model. */
export class Prompter {
  readonly #tokenizer: Tokenizer;
  readonly #mask: string;

  constructor(private readonly definition: Pick<S1Definition, "name" | "table" | "rules" | "composes">) {
    this.#tokenizer = new Tokenizer(definition.table);
    this.#mask = definition.table.tokens[definition.rules.mask];
  }

  /** A user's text must not make a marker. */
  encode(text: string): number[] {
    return this.#tokenizer.encode((this.definition.composes ? normalize(text) : text).replaceAll(this.#mask, " "));
  }

  state(state: unknown): number[] {
    return this.encode(valueText(state));
  }

  frame({ id, type, instructions, options }: RenderedQuestion): Frame {
    at(`questions.${id}`, () => checkOptionCount(options.length, MAX_PROMPT_OPTIONS));
    // In a model with such a name, llama.cpp lets a marker swallow the white space before it.
    const swallows = /modern-bert/i.test(this.definition.name);
    const tokens = options.map((option, index) => {
      const text = ` ${option}`.replaceAll(this.#mask, " ");
      let end = text.length;
      while (swallows && index < options.length - 1 && end > 0 && " \t\n\v\f\r".includes(text[end - 1])) end--;
      return this.encode(text.slice(0, end));
    });
    return buildFrame(this.definition.rules, type, this.encode(headText(type, instructions)), tokens);
  }
}

/** The same prompt as a Jinja template, which is how llama.cpp builds it. */
export function promptTemplate({ table: { tokens }, rules }: S1Definition): string {
  const [cls, sep, mask] = [rules.cls, rules.sep, rules.mask].map((id) => tokens[id]);
  const text = (value: string): string => `{{ ${value} if ${value} is string else ${value} | tojson }}`;
  const description = text("o.description");
  return [
    `${cls}{{ type }} question: ${text("instructions")}${sep}{% for o in options %}${mask} `,
    `{% if type == 'choice' %}{{ o.key }}{% if o.description %}: ${description}{% endif %}`,
    `{% elif type == 'score' %}level {{ o.key }}: ${description}`,
    `{% else %}{{ o.key }}: {% if o.description %}${description}`,
    "{% elif o.key == 'true' %}yes, the statement holds{% else %}no, the statement does not hold{% endif %}",
    `{% endif %}{% endfor %}${sep}${text("state")}${sep}`,
  ].join("");
}
