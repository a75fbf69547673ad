// Users' text, as the languages that we write must hold it.
import { type LearnedQuestion, uniqueIds } from "../models/catalog.js";
import { sourceName } from "../schema/record.js";

/** Gives each name the first of `name`, `name_2` and so on that is free. The earlier of two namesakes keeps it. */
export function distinctNames(names: readonly string[], taken = new Set<string>()): string[] {
  const claim = (name: string): string | undefined => (taken.has(name) ? undefined : taken.add(name) && name);
  return names.map(claim).map((name, index) => {
    for (let suffix = 2; name === undefined; suffix++) name = claim(`${names[index].replace(/_$/, "")}_${suffix}`);
    return name;
  });
}

/** The questions' ids, as `flappy/action` where two games share one. */
export const exportedIds = (questions: readonly LearnedQuestion[]): string[] =>
  distinctNames(uniqueIds(questions.map((question) => ({ ...question, source: sourceName(question.source) }))));

const escaped = (text: string): string =>
  text
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");

/** A JSON string on one line, with no character that is invisible or turns the direction of the text. */
export const quoted = (text: string): string => JSON.stringify(text).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, escaped);

/** The same for a block comment, which it can neither end nor open, and in which it makes no trigraph. */
export const quotedInComment = (text: string): string =>
  quoted(text.length > 120 ? `${text.slice(0, 119)}…` : text).replace(/(?<=\*)\/|\/(?=\*)|(?<=\?)\?/g, escaped);
