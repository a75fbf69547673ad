import { normalize } from "../base/names.js";
import { argmax } from "../base/statistics.js";
import type { RenderedQuestion } from "../schema/question.js";
import { type LearnedQuestion, type Match, optionTexts } from "./catalog.js";

const wordsOf = (texts: readonly string[]): Set<string> =>
  new Set(
    normalize(texts.join(" "))
      .toLowerCase()
      .match(/[\p{L}\p{N}\p{M}]+/gu),
  );

/** The cosine of two sets of words. */
function likeness(asked: readonly string[], learned: readonly string[]): number {
  const [first, second] = [wordsOf(asked), wordsOf(learned)];
  const shared = [...first].filter((word) => second.has(word)).length;
  return shared === 0 ? 0 : shared / Math.sqrt(first.size * second.size);
}

/** The learned question of the same type that shares most words with `asked`, and each option's nearest in it. */
export function guessMatch(questions: readonly LearnedQuestion[], asked: RenderedQuestion): Match | undefined {
  const fits = questions.map(({ type, instructions, options }) => {
    if (type !== asked.type) return -1;
    const texts = options.flatMap((option) => optionTexts(type, option));
    return likeness([asked.instructions], instructions) + likeness(asked.options, texts);
  });
  const question = argmax(fits);
  if (fits[question] < 0) return undefined;
  const { type, options } = questions[question];
  const nearest = (text: string, index: number): number =>
    type === "choice"
      ? argmax(options.map((option) => likeness([text], optionTexts(type, option))))
      : Math.round((index * (options.length - 1)) / (asked.options.length - 1));
  return { question, options: asked.options.map(nearest) };
}
