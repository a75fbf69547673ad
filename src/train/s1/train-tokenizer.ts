// Byte-level BPE: join the commonest pair of neighbours inside words, again and again.

import TinyQueue from "tinyqueue";
import { getOrCreate } from "../../base/collections.js";
import { tally } from "../../base/statistics.js";
import { BYTE_SYMBOLS, TOKEN_TYPES, type TokenTable } from "../../models/s1/tokenizer.js";

export const SPECIAL_TOKENS: readonly string[] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"];

const MIN_COUNT = 2;
/** A longer word is a code or a blob. Only its start is learned from, which bounds the cost of a merge. */
const MAX_WORD_BYTES = 48;

/**
 * `size` tokens for words with these counts, which are whole numbers. Each phrase, which must hold a space, is a token
 * as it stands. Ids that no merge needs are marked unused.
 */
export function trainTokenizer(
  wordCounts: ReadonlyMap<string, number>,
  size: number,
  phrases: readonly string[] = [],
): TokenTable {
  const tokens = [...SPECIAL_TOKENS, ...BYTE_SYMBOLS, ...phrases];
  const ids = new Map(tokens.map((token, id) => [token, id]));
  const utf8 = new TextEncoder();
  const words = [...wordCounts].map(([word, count]) => ({
    count,
    symbols: Array.from(utf8.encode(word).subarray(0, MAX_WORD_BYTES), (byte) => SPECIAL_TOKENS.length + byte),
  }));
  type Word = (typeof words)[number];

  // A pair is left · size + right. It waits in the heap under each count that it has had.
  const pairs = size * size;
  const counts = new Map<number, number>();
  const homes = new Map<number, Set<Word>>();
  const changed = new Set<number>();
  const count = (word: Word, sign: number): void => {
    for (let index = 1; index < word.symbols.length; index++) {
      const pair = word.symbols[index - 1] * size + word.symbols[index];
      tally(counts, pair, sign * word.count);
      changed.add(pair);
      if (sign > 0) getOrCreate(homes, pair, () => new Set()).add(word);
    }
  };
  for (const word of words) count(word, 1);

  const waiting = new TinyQueue<number>();
  const merges: string[] = [];
  while (tokens.length < size) {
    for (const pair of changed) {
      if ((counts.get(pair) as number) >= MIN_COUNT) waiting.push(pair - (counts.get(pair) as number) * pairs);
    }
    changed.clear();
    if (waiting.length === 0) break;
    const entry = waiting.pop() as number;
    const times = -Math.floor(entry / pairs);
    const pair = entry + times * pairs;
    if (counts.get(pair) !== times) continue;
    const [left, right] = [Math.floor(pair / size), pair % size];
    const joined = getOrCreate(ids, tokens[left] + tokens[right], () => tokens.push(tokens[left] + tokens[right]) - 1);
    merges.push(`${tokens[left]} ${tokens[right]}`);
    for (const word of [...(homes.get(pair) as Set<Word>)]) {
      count(word, -1);
      const { symbols } = word;
      for (let index = 0; index < symbols.length; index++) {
        if (symbols[index] === left && symbols[index + 1] === right) symbols.splice(index, 2, joined);
      }
      count(word, 1);
    }
  }
  const types: number[] = tokens.map((token, id) =>
    id < SPECIAL_TOKENS.length ? TOKEN_TYPES.control : token.includes(" ") ? TOKEN_TYPES.added : TOKEN_TYPES.normal,
  );
  while (tokens.length < size) {
    types.push(TOKEN_TYPES.unused);
    tokens.push(`[unused${tokens.length}]`);
  }
  return { tokens, types, merges };
}
