import type { EncoderDefinition } from "./definition.js";
import { unigram } from "./unigram.js";
import { wordPiece } from "./wordpiece.js";

const MAX_CACHED_WORDS = 20_000;
const MAX_CACHED_LENGTH = 32;
/** No more of a text is looked at than this many characters for each token that is kept. */
const CHARACTERS_PER_TOKEN = 16;

/** From a text to the ids that an encoder reads. A long one keeps its beginning and its end, where a request often stands. */
export class Tokenizer {
  /** The tokens of the prompt, which follow the first. */
  readonly promptLength: number;
  readonly #model: { split(text: string): string[]; encode(word: string): number[] };
  readonly #cache = new Map<string, number[]>();
  readonly #config: EncoderDefinition["config"];

  constructor({ config, vocabulary }: Pick<EncoderDefinition, "config" | "vocabulary">) {
    this.#config = config;
    this.#model = (config.tokenizer.type === "wordpiece" ? wordPiece : unigram)(config.tokenizer, vocabulary);
    this.promptLength = this.#idsOf(config.prompt).length;
  }

  #idsOf(text: string): number[] {
    const ids: number[] = [];
    for (const word of this.#model.split(text)) {
      let pieces = this.#cache.get(word);
      if (!pieces) {
        pieces = this.#model.encode(word);
        if (this.#cache.size >= MAX_CACHED_WORDS) this.#cache.clear();
        // A copy, because a piece of a text would keep all of it in memory.
        if (word.length <= MAX_CACHED_LENGTH) this.#cache.set([...word].join(""), pieces);
      }
      for (let index = 0; index < pieces.length; index++) ids.push(pieces[index]);
    }
    return ids;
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
