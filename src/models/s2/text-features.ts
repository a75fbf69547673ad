// A text as 32-bit hashes of its words, word pairs and character n-grams. Model files hold these hashes, so any
// change to this file needs a new format version.

/** A run of letters and digits, or any other visible character. Chinese and Japanese go a character at a time. */
const WORD = /(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])[\p{L}\p{N}\p{M}])+|\S/gu;
const ASCII_WORD = /[a-z0-9]+|\S/g;
const NOT_ASCII = /[^\t-~]/;
const SHORTEST_GRAM = 3;
const LONGEST_GRAM = 5;
const SPACE = 32;

const FNV_START = 0x811c9dc5;
const mix = (hash: number, unit: number): number => Math.imul(hash ^ unit, 0x01000193);

/** Spreads FNV's weak low bits. The lowest bit is then free to mark words and pairs. */
function finish(hash: number): number {
  const folded = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return (folded ^ (folded >>> 13)) & -2;
}

export const isWordFeature = (hash: number): boolean => (hash & 1) === 1;

function hashText(start: number, text: string): number {
  let hash = start;
  for (let index = 0; index < text.length; index++) hash = mix(hash, text.charCodeAt(index));
  return hash;
}

/** The start of every hash in one field, so that a word in the subject differs from that word in the body. */
export const fieldSalt = (name: string): number => mix(hashText(FNV_START, name), 0);

/** Letter case, and the several ways to write one character, are dropped. */
export function splitWords(text: string): string[] {
  const words = NOT_ASCII.test(text)
    ? text.normalize("NFKC").toLowerCase().match(WORD)
    : text.toLowerCase().match(ASCII_WORD);
  return words ?? [];
}

/** Calls `visit` once for each occurrence of a feature, with the index of the word that it ends in. */
export function forEachFeature(words: readonly string[], salt: number, visit: (hash: number, word: number) => void) {
  let previous = 0;
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    const hash = hashText(mix(salt, 1), word);
    visit(finish(hash) | 1, index);
    if (index > 0) visit(finish(hashText(mix(previous, SPACE), word)) | 1, index);
    previous = hash;
    // The n-grams are those of the word with a space on each side.
    for (let start = -1; start + SHORTEST_GRAM <= word.length + 1; start++) {
      let gram = salt;
      for (let at = start; at < start + LONGEST_GRAM && at <= word.length; at++) {
        gram = mix(gram, at < 0 || at === word.length ? SPACE : word.charCodeAt(at));
        if (at - start + 1 >= SHORTEST_GRAM) visit(finish(gram), index);
      }
    }
  }
}
