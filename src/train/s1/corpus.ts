// The words that a new tokenizer is fitted to, counted about as often as prompts will hold them.
import { ranked } from "../../base/collections.js";
import { tally } from "../../base/statistics.js";
import { type LearnedQuestion, optionTexts } from "../../models/catalog.js";
import { headText } from "../../models/s1/prompt.js";
import { splitWords } from "../../models/s1/tokenizer.js";
import { valueText } from "../../schema/json.js";
import type { Example } from "../examples.js";

const MOST_STATES = 30_000;
const MOST_STATE_LENGTH = 4096;
/** Small whole numbers get a token each, however rare, since a number in pieces is far harder to learn. */
const NUMBER = /^ ?\d{1,3}$/;
const NUMBER_SHARE = 0.25;

export function countWords(
  questions: readonly LearnedQuestion[],
  examples: readonly Example[],
  vocabulary: number,
): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (text: string, times: number): void => {
    for (const word of splitWords(text)) tally(counts, word, Math.ceil(times));
  };
  const turns = questions.map(() => 0);
  const stride = Math.ceil(examples.length / MOST_STATES);
  for (let index = 0; index < examples.length; index += stride) {
    const { state, labels } = examples[index];
    add(valueText(state).slice(0, MOST_STATE_LENGTH), 1);
    for (const { question } of labels) turns[question] += 1 / labels.length;
  }
  const numbers = ranked(counts).filter((word) => NUMBER.test(word));
  for (const word of numbers.slice(0, NUMBER_SHARE * vocabulary)) tally(counts, word, MOST_STATES);

  questions.forEach(({ id, type, instructions, options }, question) => {
    const heads = (instructions.length > 0 ? instructions : [id]).map((wording) => headText(type, wording));
    for (const texts of [heads, ...options.map((option) => optionTexts(type, option).map((text) => ` ${text}`))]) {
      add(texts[0], turns[question] / 2);
      for (const text of texts) add(text, turns[question] / 2 / texts.length);
    }
  });
  return counts;
}
