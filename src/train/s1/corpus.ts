// What a new tokenizer is fitted to, counted about as often as prompts will hold it.
import { ranked } from "../../base/collections.js";
import { tally } from "../../base/statistics.js";
import type { Example } from "../../datasets/dataset.js";
import { isHidden, isPersonalName } from "../../inputs/categories.js";
import type { Inputs } from "../../inputs/inputs.js";
import type { LearnedQuestion } from "../../models/catalog.js";
import { headText } from "../../models/s1/prompt.js";
import { splitWords } from "../../models/s1/tokenizer.js";
import { valueText } from "../../schema/json.js";
import { renderOption } from "../../schema/question.js";
import { forEachField, type State } from "../../schema/state.js";

const MAX_STATES = 30_000;
const MAX_STATE_LENGTH = 4096;
/** Small whole numbers get a token each, however rare, since a number in pieces is far harder to learn. */
const NUMBER = /^ ?\d{1,3}$/;
const NUMBER_SHARE = 0.25;
const PHRASE_SHARE = 0.2;

export interface Corpus {
  words: Map<string, number>;
  /** Instructions and descriptions never change, so one token for each halves a prompt and the time that it takes. */
  phrases: string[];
}

/** The words around a [SEP] or the like must stay apart from it. */
const isPhrase = (text: string): boolean => text.split(" ").length > 2 && /\S$/.test(text) && !/\[[A-Z]+\]/.test(text);

/** A token is text that anyone can read in the file, so none is made of a value that the file hides. */
function withoutHiddenValues(inputs: Inputs): (state: State) => string {
  if (inputs.formats.length === 0) return valueText;
  const hidden = new Set(inputs.fields.flatMap(({ name, categories }) => (categories.some(isHidden) ? name : [])));
  return (state) => {
    let text = valueText(state);
    forEachField(state, (path, value) => {
      const isPersonal = hidden.has(path) || (inputs.texts.some(({ name }) => name === path) && isPersonalName(path));
      if (isPersonal) text = text.replace(JSON.stringify(value), '""');
    });
    return text.replace(/\d{4,}/g, " ");
  };
}

export function buildCorpus(
  questions: readonly LearnedQuestion[],
  examples: readonly Example[],
  vocabulary: number,
  inputs: Inputs,
): Corpus {
  const counts = new Map<string, number>();
  const add = (text: string, times: number): void => {
    for (const word of splitWords(text)) tally(counts, word, Math.ceil(times));
  };
  const publicText = withoutHiddenValues(inputs);
  const turns = questions.map(() => 0);
  const stride = Math.ceil(examples.length / MAX_STATES);
  for (let index = 0; index < examples.length; index += stride) {
    const { state, labels } = examples[index];
    add(publicText(state).slice(0, MAX_STATE_LENGTH), 1);
    for (const { question } of labels) turns[question] += 1 / labels.length;
  }
  const numbers = ranked(counts).filter((word) => NUMBER.test(word));
  for (const word of numbers.slice(0, NUMBER_SHARE * vocabulary)) tally(counts, word, MAX_STATES);

  // The canonical text of each kind comes up in half the prompts, and all of them share the other half.
  const texts = new Map<string, number>();
  questions.forEach(({ type, instructions, options }, question) => {
    const heads = (instructions.length > 0 ? instructions : [""]).map((wording) => headText(type, wording));
    const kinds = options.flatMap(({ keys, descriptions }) => {
      const stem = (key: string): string => (type === "score" ? `level ${key}` : key);
      const tails = descriptions.map((description) =>
        renderOption(type, keys[0], description).slice(stem(keys[0]).length),
      );
      return [keys.map((key) => ` ${stem(key)}`), tails];
    });
    for (const kind of [heads, ...kinds]) {
      for (const [wordingIndex, text] of kind.entries())
        tally(texts, text, (turns[question] / 2) * (Number(wordingIndex === 0) + 1 / kind.length));
    }
  });
  const phrases = ranked(texts)
    .filter(isPhrase)
    .slice(0, PHRASE_SHARE * vocabulary);
  for (const phrase of phrases) texts.delete(phrase);
  for (const [text, times] of texts) add(text, times);
  return { words: counts, phrases };
}
