import { InputError, listNames, show } from "../base/errors.js";
import { pick, type Random, shuffle } from "../base/random.js";
import { range } from "../base/statistics.js";
import { memberOf } from "../schema/json.js";
import { type RenderedQuestion, renderOption } from "../schema/question.js";
import type { Game, Phrases, Wordings } from "./game.js";

const HOME_LANGUAGE = "en";
const FOREIGN_SHARE = 0.3;
const SYNONYM_SHARE = 0.5;
const BARE_KEY_SHARE = 0.15;
const NOUL_DEFAULT_SHARE = 0.5;

const synonymsOf = (wordings: Wordings, key: string): readonly string[] =>
  (memberOf(wordings.synonyms ?? {}, key) as string[] | undefined) ?? [];

const descriptionsOf = (wordings: Wordings, key: string): Phrases =>
  (memberOf(wordings.descriptions ?? {}, key) as Phrases | undefined) ?? {};

export const wordingsOf = (game: Game, { id }: RenderedQuestion): Wordings | undefined =>
  memberOf(game.wordings ?? {}, id) as Wordings | undefined;

export function checkWordings(
  all: Readonly<Record<string, Wordings | undefined>>,
  questions: RenderedQuestion[],
): void {
  for (const [id, wordings = {}] of Object.entries(all)) {
    const question = questions.find((candidate) => candidate.id === id);
    if (!question) throw new InputError(`"wordings" names ${show(id)}, which is none of the questions.`);
    const { keys, type } = question;
    const stranger = Object.keys({ ...wordings.synonyms, ...wordings.descriptions }).find((key) => !keys.includes(key));
    if (stranger !== undefined) {
      throw new InputError(`wordings.${id} names the option ${show(stranger)}. Use one of: ${listNames(keys)}.`);
    }
    const lists = [wordings.instructions ?? {}, wordings.synonyms ?? {}, ...Object.values(wordings.descriptions ?? {})];
    const isTexts = (list: unknown): boolean => Array.isArray(list) && list.every((text) => typeof text === "string");
    const example = '{ instructions: { en: ["Which way?"] } }';
    if (!lists.flatMap(Object.values).every(isTexts))
      throw new InputError(`wordings.${id} must hold lists of texts, such as ${example}.`);
    const names = keys.flatMap((key) => [key, ...synonymsOf(wordings, key)]);
    if (new Set(names).size < names.length || (type !== "choice" && names.length > keys.length)) {
      throw new InputError(`wordings.${id}: only a choice has synonyms, and each may stand once.`);
    }
  }
}

export interface AllWordings {
  instructions: string[];
  options: { keys: string[]; descriptions: (string | null)[] }[];
}

/** Every text that `paraphrase` can draw, with the canonical ones first. */
export function allWordings(question: RenderedQuestion, wordings: Wordings | undefined): AllWordings {
  const bare = wordings && question.type !== "score" ? [null] : [];
  const spread = (phrases: Phrases = {}): string[] => Object.values(phrases).flat();
  return {
    instructions: [...new Set([question.instructions, ...spread(wordings?.instructions)])],
    options: question.keys.map((key, option) => ({
      keys: [key, ...synonymsOf(wordings ?? {}, key)],
      descriptions: [
        ...new Set([question.descriptions[option], ...spread(descriptionsOf(wordings ?? {}, key)), ...bare]),
      ],
    })),
  };
}

export interface Paraphrase {
  instructions: string;
  options: string[];
  /** The canonical index of each option. */
  order: number[];
}

/** One wording at random. A choice is shuffled and renamed, so that no model can lean on a position or a name. */
export function paraphrase(question: RenderedQuestion, wordings: Wordings | undefined, random: Random): Paraphrase {
  const { type, keys } = question;
  const order = type === "choice" ? shuffle(random, range(keys.length)) : range(keys.length);
  if (!wordings)
    return { instructions: question.instructions, options: order.map((at) => question.options[at]), order };

  const foreign = Object.keys(wordings.instructions ?? {}).filter((language) => language !== HOME_LANGUAGE);
  const language = foreign.length > 0 && random() < FOREIGN_SHARE ? pick(random, foreign) : HOME_LANGUAGE;
  const choices = <Text>(canonical: Text, phrases: Phrases = {}): (Text | string)[] => {
    const others = phrases[language] ?? [];
    return language === HOME_LANGUAGE || others.length === 0 ? [canonical, ...others] : [...others];
  };
  // The levels of a score, and the two sides of a noul, only read well in one voice.
  const voice = random();
  const useDefaults = type === "noul" && random() < NOUL_DEFAULT_SHARE;
  const options = order.map((option) => {
    const synonyms = synonymsOf(wordings, keys[option]);
    const key = synonyms.length > 0 && random() < SYNONYM_SHARE ? pick(random, synonyms) : keys[option];
    const descriptions = choices(question.descriptions[option], descriptionsOf(wordings, keys[option]));
    if (type !== "choice") return renderOption(type, key, useDefaults ? null : pick(() => voice, descriptions));
    return renderOption(type, key, random() < BARE_KEY_SHARE ? null : pick(random, descriptions));
  });
  return { instructions: pick(random, choices(question.instructions, wordings.instructions)), options, order };
}
