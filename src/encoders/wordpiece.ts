// BERT's tokenizer: words and punctuation, each cut into the longest known pieces.
import { normalize } from "../base/names.js";
import type { TokenizerConfig, Vocabulary } from "./definition.js";

const MAX_WORD_LENGTH = 100;
const CONTINUATION = "##";
const PUNCTUATION = "\\p{P}!-/:-@[-`{-~";
const WORD = new RegExp(`[${PUNCTUATION}]|[^\\p{White_Space}${PUNCTUATION}]+`, "gu");
const ASCII_WORD = /[a-zA-Z0-9]+|[!-~]/g;
const NOT_PLAIN = /[^ -~\n]/;
const UNSEEN = /(?![\t\n\r])[\p{Cc}\p{Cf}\p{Co}\p{Cs}\ufffd]/gu;
const CHINESE =
  /[\u4e00-\u9fff\u3400-\u4dbf\uf900-\ufaff\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu;

export function wordPiece(
  { unknown, lowercase, strip_accents, split_chinese }: TokenizerConfig,
  { tokens }: Vocabulary,
) {
  const ids = new Map<string, number>();
  for (let id = 0; id < tokens.length; id++) ids.set(tokens[id], id);
  return {
    normalize(text: string): string {
      if (!NOT_PLAIN.test(text)) return (lowercase ? text.toLowerCase() : text).replaceAll("\n", " ");
      let plain = text.replace(UNSEEN, "").replace(/\p{White_Space}/gu, " ");
      if (split_chinese) plain = plain.replace(CHINESE, " $& ");
      if (strip_accents) plain = normalize(plain, "NFD").replace(/\p{Mn}/gu, "");
      // Each letter is lowered alone, so a sigma at a word's end is the usual one.
      return lowercase ? plain.replaceAll("Σ", "σ").toLowerCase() : plain;
    },
    split: (text: string): string[] => text.match(NOT_PLAIN.test(text) ? WORD : ASCII_WORD) ?? [],
    encode(word: string): number[] {
      if (word.length > MAX_WORD_LENGTH && [...word].length > MAX_WORD_LENGTH) return [unknown];
      const pieces: number[] = [];
      for (let start = 0, end = word.length; start < word.length; ) {
        const id = ids.get((start > 0 ? CONTINUATION : "") + word.slice(start, end));
        if (id !== undefined) {
          pieces.push(id);
          [start, end] = [end, word.length];
        } else if (--end === start) return [unknown];
      }
      return pieces;
    },
  };
}
