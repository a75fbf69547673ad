// Byte-level BPE, as llama.cpp runs it.

import TinyQueue from "tinyqueue";
import { memoize } from "../../base/collections.js";

/** The values of `tokenizer.ggml.token_type`. */
export const TOKEN_TYPES = { normal: 1, unknown: 2, control: 3, added: 4, unused: 5 } as const;

export interface TokenTable {
  /** By id. All but the special ones are written in byte symbols. */
  tokens: readonly string[];
  types: ArrayLike<number>;
  /** `left right`, the best first. */
  merges: readonly string[];
}

// GPT-2's pattern. JavaScript's \s is another set than Unicode's White_Space.
const WORD =
  /'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\p{White_Space}\p{L}\p{N}]+|\p{White_Space}+(?!\P{White_Space})|\p{White_Space}+/gu;

export const splitWords = (text: string): string[] => text.match(WORD) ?? [];

/** The character that stands for each byte: itself if it prints, and otherwise the next one from U+0100. */
export const BYTE_SYMBOLS: readonly string[] = (() => {
  let unprintable = 0;
  return Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode((byte > 32 && byte < 127) || (byte > 160 && byte !== 173) ? byte : 256 + unprintable++),
  );
})();

const CACHED = { words: 65536, length: 64 };
/** A pair waits in the heap as rank · POSITIONS + position, so the best rank comes first and then the leftmost. */
const POSITIONS = 2 ** 30;

const utf8 = new TextEncoder();

export class Tokenizer {
  readonly #byteIds: number[];
  /** The rank of each pair of ids that merges, and the id that each rank makes. */
  readonly #ranks = new Map<number, number>();
  readonly #merged: number[] = [];
  /** The tokens that are found in a text as they are, the longest first. */
  readonly #specials: { text: string; id: number }[];
  readonly #idsOf = memoize((word) => this.#merge(word), CACHED.words, CACHED.length);

  constructor(readonly table: TokenTable) {
    const { tokens, types, merges } = table;
    const ids = new Map(tokens.map((token, id) => [token, id]));
    this.#byteIds = BYTE_SYMBOLS.map((symbol) => ids.get(symbol) ?? -1);
    merges.forEach((merge, rank) => {
      const space = merge.indexOf(" ", 1);
      const [left, right] = [merge.slice(0, space), merge.slice(space + 1)];
      const [first, second, both] = [left, right, left + right].map((token) => ids.get(token));
      this.#merged.push(both ?? -1);
      if (first === undefined || second === undefined || both === undefined) return;
      if (!this.#ranks.has(first * tokens.length + second)) this.#ranks.set(first * tokens.length + second, rank);
    });
    this.#specials = tokens
      .flatMap((text, id) =>
        text && types[id] >= TOKEN_TYPES.unknown && types[id] <= TOKEN_TYPES.added ? [{ text, id }] : [],
      )
      .sort((first, second) => utf8.encode(second.text).length - utf8.encode(first.text).length);
  }

  encode(text: string): number[] {
    const ids: number[] = [];
    this.#append(ids, text, 0);
    return ids;
  }

  /** The text holds none of the special tokens before `from`. */
  #append(ids: number[], text: string, from: number): void {
    for (let specialIndex = from; specialIndex < this.#specials.length; specialIndex++) {
      const special = this.#specials[specialIndex];
      if (!text.includes(special.text)) continue;
      text.split(special.text).forEach((piece, index) => {
        if (index > 0) ids.push(special.id);
        if (piece) this.#append(ids, piece, specialIndex + 1);
      });
      return;
    }
    for (const word of splitWords(text)) for (const id of this.#idsOf(word)) ids.push(id);
  }

  #merge(word: string): number[] {
    // A list with links, in which a symbol that has joined its left neighbour is −1.
    const symbols = Int32Array.from(utf8.encode(word), (byte) => this.#byteIds[byte]);
    const next = symbols.map((_, index) => index + 1);
    const previous = symbols.map((_, index) => index - 1);
    const rankAt = (index: number): number | undefined =>
      index < 0 || symbols[index] < 0 || !(symbols[next[index]] >= 0)
        ? undefined
        : this.#ranks.get(symbols[index] * this.table.tokens.length + symbols[next[index]]);
    const waiting = new TinyQueue<number>();
    const offer = (index: number): void => {
      const rank = rankAt(index);
      if (rank !== undefined) waiting.push(rank * POSITIONS + index);
    };
    for (const index of symbols.keys()) offer(index);
    while (waiting.length > 0) {
      const entry = waiting.pop() as number;
      const [rank, index] = [Math.floor(entry / POSITIONS), entry % POSITIONS];
      if (rankAt(index) !== rank) continue;
      symbols[index] = this.#merged[rank];
      symbols[next[index]] = -1;
      next[index] = next[next[index]];
      if (next[index] < symbols.length) previous[next[index]] = index;
      offer(previous[index]);
      offer(index);
    }
    return [...symbols.filter((id) => id >= 0)];
  }
}
