// A text as 32-bit hashes of its words, word pairs and character n-grams. Model files hold these hashes, so any
// change to this file needs a new format version.
import { foldText, isAscii, nameKey } from "../base/names.js";

/** A run of letters and digits, or any other visible character. Chinese and Japanese go a character at a time. */
const WORD = /(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])[\p{L}\p{N}\p{M}])+|[^\s\p{Cc}]/gu;
const WORD_BOOST = 2.5;
const SHORTEST_GRAM = 2;
const LONGEST_GRAM = 5;
const SPACE = 32;
const DIGIT = /\d/;
const DIGITS = /\d/g;

const FNV_START = 0x811c9dc5 | 0;
const mix = (hash: number, unit: number): number => Math.imul(hash ^ unit, 0x01000193);

/** Spreads FNV's weak low bits. The lowest bit is then free to mark words and pairs. */
function finish(hash: number): number {
  const folded = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return (folded ^ (folded >>> 13)) & -2;
}

/** Words and pairs count more, as a text has few of them beside its n-grams. */
export const boostOf = (hash: number): number => (hash & 1 ? WORD_BOOST : 1);

export const hasLetters = (text: string): boolean => /\p{L}/u.test(text);

function hashText(start: number, text: string): number {
  let hash = start;
  for (let index = 0; index < text.length; index++) hash = mix(hash, text.charCodeAt(index));
  return hash;
}

/** The start of every hash in one field, so that a word in the subject differs from that word in the body. */
export const fieldSalt = (name: string): number => mix(hashText(FNV_START, nameKey(name)), 0);

/** A word's hash, whatever its field, and the hash of that together with a number. */
export const hashWord = (word: string): number => finish(hashText(FNV_START, word));
export const pairHash = (word: number, key: number): number => finish(mix(word, key));

/** What `WORD` matches in lower-case ASCII, in a third of its time. */
function splitAscii(text: string): string[] {
  const words: string[] = [];
  for (let start = 0, at = 0; at <= text.length; at++) {
    const unit = at < text.length ? text.charCodeAt(at) : SPACE;
    if ((unit >= 97 && unit <= 122) || (unit >= 48 && unit <= 57)) continue;
    if (at > start) words.push(text.slice(start, at));
    if (unit > SPACE && unit < 127) words.push(text[at]);
    start = at + 1;
  }
  return words;
}

export const splitWords = (text: string): string[] =>
  isAscii(text) ? splitAscii(text.toLowerCase()) : (foldText(text).match(WORD) ?? []);

type Visit = (hash: number, first: number, last: number) => void;

/** The features that lie within one word, which are most of a text's. */
export function forEachPiece(word: string, index: number, salt: number, visit: Visit): void {
  // Few numbers come up twice, but their shapes do: a price, a year, a phone number.
  if (DIGIT.test(word)) visit(finish(hashText(mix(salt, 2), word.replace(DIGITS, "0"))) | 1, index, index);
  // The n-grams are those of the word with a space on each side.
  for (let start = -1; start + SHORTEST_GRAM <= word.length + 1; start++) {
    let gram = salt;
    for (let at = start; at < start + LONGEST_GRAM && at <= word.length; at++) {
      gram = mix(gram, at < 0 || at === word.length ? SPACE : word.charCodeAt(at));
      if (at - start + 1 >= SHORTEST_GRAM) visit(finish(gram), index, index);
    }
  }
}

/**
 * Calls `visit` once for each occurrence of a feature, with the indices of its first and last word. With `onWord`, that
 * gets each word with its own hash and its `hashWord`, in place of its pieces, which a caller may have kept. With `skipsWords`, `visit` does not get that hash too.
 */
export function forEachFeature(
  words: readonly string[],
  salt: number,
  visit: Visit,
  onWord?: (word: string, hash: number, salt: number, plain: number) => void,
  skipsWords = false,
): void {
  const start = mix(salt, 1);
  let previous = 0;
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    // Three chains of products in one loop take the time of one.
    let hash = start;
    let plain = FNV_START;
    let pair = mix(previous, SPACE);
    for (let at = 0; at < word.length; at++) {
      const unit = word.charCodeAt(at);
      hash = mix(hash, unit);
      plain = mix(plain, unit);
      pair = mix(pair, unit);
    }
    if (!skipsWords) visit(finish(hash) | 1, index, index);
    if (index > 0) visit(finish(pair) | 1, index - 1, index);
    previous = hash;
    // The start and the end of the text pair with a word too.
    if (index === 0) visit(finish(hashText(mix(salt, 3), word)) | 1, index, index);
    if (index === words.length - 1) visit(finish(hashText(mix(salt, 4), word)) | 1, index, index);
    if (onWord) onWord(word, finish(hash) | 1, salt, finish(plain));
    else forEachPiece(word, index, salt, visit);
  }
}
