import { groupBy, memoize } from "../base/collections.js";
import type { AddedToken, EncoderDefinition } from "./definition.js";
import { unigram } from "./unigram.js";
import { wordPiece } from "./wordpiece.js";

const CACHED = { words: 20_000, length: 32 };
/** No more of a text is looked at than this many characters for each token that is kept. */
const CHARACTERS_PER_TOKEN = 16;

const WORD_START = /^[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}]/u;
const WORD_END = /[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}]$/u;

/** Adds a text's ids to a list. */
type Step = (text: string, ids: number[]) => void;

/** Cuts out the longest token at each index from the left, and hands the text around them to `rest`. */
function cutOut(tokens: readonly AddedToken[], rest: Step): Step {
  if (tokens.length === 0) return rest;
  const longestFirst = tokens.toSorted((first, second) => second.content.length - first.content.length);
  const byStart = groupBy(longestFirst, ({ content }) => content[0]);
  return (text, ids) => {
    let done = 0;
    for (let start = 0, end = 0; start < text.length; start = end) {
      const token = byStart.get(text[start])?.find(({ content }) => text.startsWith(content, start));
      end = start + (token?.content.length ?? 1);
      if (!token) continue;
      const [before, after] = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 2)];
      if (token.single_word && (WORD_END.test(before) || WORD_START.test(after))) continue;
      rest(text.slice(done, start), ids);
      ids.push(token.id);
      done = end;
    }
    rest(text.slice(done), ids);
  };
}

/** From a text to the ids that an encoder reads. A long one keeps its beginning and its end, where a request often stands. */
export class Tokenizer {
  /** The tokens of the prompt, which follow the first. */
  readonly promptLength: number;
  readonly #addIds: Step;
  readonly #config: EncoderDefinition["config"];

  constructor({ config, vocabulary }: Pick<EncoderDefinition, "config" | "vocabulary">) {
    this.#config = config;
    const { normalize, split, encode } = (config.tokenizer.type === "wordpiece" ? wordPiece : unigram)(
      config.tokenizer,
      vocabulary,
    );
    const piecesOf = memoize(encode, CACHED.words, CACHED.length);
    const { added = [] } = config.tokenizer;
    const late = added.flatMap((token) => (token.normalized ? { ...token, content: normalize(token.content) } : []));
    const addNormalized = cutOut(late, (text, ids) => {
      for (const word of split(text)) for (const id of piecesOf(word)) ids.push(id);
    });
    const early = added.filter(({ normalized }) => !normalized);
    this.#addIds = cutOut(early, (text, ids) => addNormalized(normalize(text), ids));
    this.promptLength = this.#idsOf(config.prompt).length;
  }

  #idsOf(text: string): number[] {
    const ids: number[] = [];
    this.#addIds(text, ids);
    return ids;
  }

  /** Too long a pair loses the end of its longer text first, as in the Python library. */
  encodePair(...texts: [string, string]): number[] {
    const { max_tokens, tokenizer } = this.#config;
    const [first, second] = texts.map((text) => this.#idsOf(text.slice(0, CHARACTERS_PER_TOKEN * max_tokens)));
    const room = max_tokens - 3;
    const [short, long] = first.length > second.length ? [second, first] : [first, second];
    short.splice(Math.floor(room / 2));
    long.splice(room - short.length);
    return [tokenizer.first, ...first, tokenizer.last, ...second, tokenizer.last];
  }

  encode(text: string): number[] {
    const { prompt, max_tokens, tokenizer } = this.#config;
    const [room, half] = [max_tokens - 2, (CHARACTERS_PER_TOKEN * max_tokens) / 2];
    const ids = this.#idsOf(prompt + (text.length > 2 * half ? `${text.slice(0, half)} ${text.slice(-half)}` : text));
    if (ids.length > room) ids.splice(Math.ceil(room / 2), ids.length - room);
    ids.unshift(tokenizer.first);
    ids.push(tokenizer.last);
    return ids;
  }
}
