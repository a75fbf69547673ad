// Why a model that reads whole texts answered as it did. It is asked again with each word or field left out.

import { InputError } from "../base/errors.js";
import { argmax, clamp, mean, tally } from "../base/statistics.js";
import type { Attribution } from "../schema/answer.js";
import { entriesOf, isObject } from "../schema/json.js";
import { logOdds } from "./attribution.js";
import { rescore } from "./decide.js";
import type { BoundQuestion, Scores } from "./scores.js";

type Part = Omit<Attribution, "effect"> & { repeats?: number };

/** Each omission reads the whole state, so a long one gets few: as many as come to this many words. */
const WORDS_READ = { plain: 32_768, encoder: 2048 };
const OMISSIONS = { min: 12, max: 256 };
/** Where not every word can be left out, this many are tried alone, beside the first characters of the other texts. */
const SCREENED = { words: 2048, characters: 256 };

/** The repeated words come first, and those near the ends, which are all that an encoder reads of a long text. */
function wordParts(input: string, words: readonly string[]): Part[] {
  const [repeats, depths] = [new Map<string, number>(), new Map<string, number>()];
  for (const [index, word] of words.entries()) {
    tally(repeats, word);
    depths.set(word, Math.min(depths.get(word) ?? Infinity, index + 1, words.length - index));
  }
  return Array.from(repeats, ([word, count]) => ({ word, count, rank: (depths.get(word) as number) / count }))
    .sort((first, second) => first.rank - second.rank)
    .slice(0, SCREENED.words)
    .map(({ word, count }) => ({ input, word, repeats: count }));
}

/** `plainText` is the input that a state which is a text fills. */
export function explainByLeavingOut(
  model: Scores & { family: string; tokens: number },
  state: unknown,
  bound: readonly BoundQuestion[],
  plainText: string,
): Attribution[][] {
  const isPlain = typeof state === "string";
  const fields: [string, unknown][] = isPlain ? [[plainText, state]] : isObject(state) ? [...entriesOf(state)] : [];
  const texts = new Map<string, string[]>();
  for (const [input, value] of fields)
    if (typeof value === "string" && (isPlain || /\S\s+\S/.test(value))) texts.set(input, value.match(/\S+/g) ?? []);
  const answers = bound.map(({ probabilities }) => argmax(probabilities));
  const budget = bound.some(({ policy, exit }) => policy.exits[exit].encoder) ? WORDS_READ.encoder : WORDS_READ.plain;
  const count = clamp(Math.floor(budget / model.tokens), OMISSIONS.min, OMISSIONS.max);

  /** Each answer's log-odds with this value for the input. Nothing if that cannot be read, as half a date cannot. */
  function oddsWith(others: typeof fields, input: string, value: unknown, exit?: number): number[] | undefined {
    try {
      model.read(isPlain ? value : new Map([...others, [input, value]]));
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
    return bound.map((question, index) => logOdds(rescore(model, question, exit), answers[index]));
  }

  /** The parts that are worth an omission, by the first exit where that is quick. */
  function likeliest(parts: Part[]): Part[] {
    if (parts.length <= count || model.family === "s1" || bound.some(({ policy }) => policy.exits[0].encoder))
      return parts.slice(0, count);
    const short: typeof fields = fields.map(([input, value]) => [
      input,
      texts.has(input) ? (value as string).slice(0, SCREENED.characters) : value,
    ]);
    const odds = parts.map(({ input, word }) => oddsWith(short, input, word, 0) ?? []);
    const usual = bound.map((_, index) => mean(odds.flatMap((own) => own[index] ?? [])));
    const promise = parts.map(({ word, repeats = 1 }, part) => {
      const gains = odds[part].map((own, index) => own - usual[index]);
      return Math.max(...(word ? gains : gains.map(Math.abs))) * Math.sqrt(repeats);
    });
    const order = [...parts.keys()].sort((first, second) => promise[second] - promise[first]);
    return order.slice(0, count).map((part) => parts[part]);
  }

  const wholes = fields.flatMap(([input, value]) => (texts.has(input) || value === undefined ? [] : { input }));
  const words = [...texts].flatMap(([input, own]) => wordParts(input, own));
  const attributions = bound.map((): Attribution[] => []);
  for (const { repeats: _, ...part } of [...likeliest(wholes), ...likeliest(words)]) {
    const rest = texts.get(part.input)?.filter((word) => word !== part.word);
    for (const [index, odds] of (oddsWith(fields, part.input, rest?.join(" ")) ?? []).entries())
      attributions[index].push({ ...part, effect: logOdds(bound[index].probabilities, answers[index]) - odds });
  }
  return attributions;
}
