// Which option a chat model's reply names. A server that does not hold its model to a schema lets it say so in any way.
import { InputError, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { labelKey, truthOf } from "../../inputs/labels.js";
import { JsonSyntaxError, parseJson } from "../../schema/json.js";
import type { RenderedQuestion } from "../../schema/question.js";

/** The model has had its say, and gave no answer. */
export class NoAnswer extends InputError {}

const REASONING =
  /^.*(<\/(think|thinking|thought|reasoning)>|\[\/THINK\]|<\|channel\|>final<\|message\|>)|^\s*<think>.*/s;
const ANSWER_KEY = "(?:answer|label|choice|option|value)";
/** After a key: a quoted text, alone or in a list or an object, or else the words up to the next key. */
const VALUE = String.raw`["'*\x60]* ?[:=][\s*]*(?:\{\s*"${ANSWER_KEY}" ?:\s*|\[\s*(?="[^"]*"\s*\]))?("(?:[^"\\]|\\.)*"(?=\s*(?:$|[\n,.}\]]))|[^\n}]{1,300}?(?=[,;]\s*["'*]*[^\n,;:]{1,60}:|[\n}]|$))`;
const DECORATION = /^[\s"'`*_([{#-]+|[\s"'`*_)\]}.!]+$/g;
const CLAUSE_END = /\n|[,;:!]\s|(?<!\d)\.\s|\s[-(]|—/;
const HEDGE = /\b(or|either|maybe|perhaps|sorry|unable|unsure|unclear|cannot|can't|won't)\b|\?/;
const NEGATION = /\b(no|not|none|neither|never|without|except|than)\b|n't\b/;
/** Longer prose weighs the options, and does not plainly name one. */
const MAX_PROSE = 2000;

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const wordsOf = (text: string): string => labelKey(text).replace(/[_-]/g, " ");
const wholeWords = (pattern: string, rest = "(?![\\p{L}\\p{N}])"): RegExp =>
  new RegExp(`(?<![\\p{L}\\p{N}_])${pattern}${rest}`, "giu");

/** The option, if all are the same one, or else −1. */
const agreed = (options: readonly number[]): number => (new Set(options).size === 1 ? options[0] : -1);

function parsed(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof JsonSyntaxError) return undefined;
    throw error;
  }
}

/** As a table's labels are matched. A level also goes by its description. */
function optionNamed({ type, keys, legend = [] }: RenderedQuestion, name: string): number {
  if (keys.includes(name)) return keys.indexOf(name);
  if (type === "noul") return Number(truthOf(labelKey(name)) ?? -1);
  const alike = (names: readonly unknown[]): number[] =>
    [...names.keys()].filter((index) => names[index] !== null && wordsOf(String(names[index])) === wordsOf(name));
  return agreed(alike(keys).length > 0 ? alike(keys) : alike(legend));
}

/** A clause that is only an option's name, or else the one choice that is mentioned, where nothing denies it. */
function optionInProse(question: RenderedQuestion, text: string): number {
  if (text.length > MAX_PROSE) return -1;
  const clauses = [text, ...text.split(CLAUSE_END)].map((part) => optionNamed(question, part.replace(DECORATION, "")));
  let rest = wordsOf(text);
  if (clauses[0] >= 0 || HEDGE.test(rest)) return clauses[0];
  const named = clauses.filter((option) => option >= 0);
  if (named.length > 0 || question.type !== "choice") return agreed(named);
  // The longest first, as one name may be part of another. A letter or two is any word.
  for (const key of question.keys.filter(({ length }) => length > 2).toSorted((a, b) => b.length - a.length)) {
    const without = rest.replace(wholeWords(escaped(wordsOf(key))), "");
    if (without !== rest) named.push(optionNamed(question, key));
    rest = without;
  }
  return NEGATION.test(rest) ? -1 : agreed(named);
}

function optionIn(question: RenderedQuestion, text: string, object: unknown, isAlone: boolean): number {
  const members = object instanceof Map ? object : new Map();
  const key = members.has(question.id)
    ? question.id
    : [...members.keys()].find((one) => nameKey(one) === nameKey(question.id));
  const given = members.get(key);
  let values = [given === null ? "null" : String(given)];
  if (given === undefined || given instanceof Map || Array.isArray(given)) {
    const under = (pattern: string): string[] =>
      Array.from(text.matchAll(wholeWords(pattern, VALUE)), ([, value]) => value);
    values = under(escaped(question.id));
    if (values.length === 0 && isAlone) values = under(ANSWER_KEY).length > 0 ? under(ANSWER_KEY) : [text];
  }
  const option = agreed(
    values.map((value) => {
      const exact = typeof given === "string" ? given : value.startsWith('"') && parsed(value);
      return typeof exact === "string" ? optionNamed(question, exact) : optionInProse(question, value);
    }),
  );
  if (option >= 0) return option;
  throw new NoAnswer(`the model's answer to ${show(question.id)} is ${show(values[0])}, which is no option.`);
}

/** For each question, the index of its option. */
export function optionsIn(reply: string, questions: readonly RenderedQuestion[]): number[] {
  const text = parsed(reply) instanceof Map ? reply : reply.replace(REASONING, "").trim();
  if (text === "") throw new InputError("the model's reply is empty.");
  const object = parsed(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  return questions.map((question) => optionIn(question, text, object, questions.length === 1));
}
