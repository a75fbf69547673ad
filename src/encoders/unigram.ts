// SentencePiece's Unigram tokenizer: each word is cut into its likeliest pieces, by Viterbi's algorithm.
import type { TokenizerConfig, Vocabulary } from "./definition.js";

const WORD_START = "▁";
const UNKNOWN_PENALTY = 10;
export const MAX_PIECE_LENGTH = 32;
/** A longer grapheme is normalised a character at a time. */
const MAX_GRAPHEME_BYTES = 5;

/** The table is a u32 length, a double-array trie of that many bytes, and the replacements, each ended by a zero. */
function normalizer(charsmap: Uint8Array): (text: string) => string {
  if (charsmap.length < 8) return (text) => text;
  const view = new DataView(charsmap.buffer, charsmap.byteOffset, charsmap.length);
  const end = Math.min(charsmap.length, 4 + view.getUint32(0, true));
  const unitAt = (index: number): number =>
    index >= 0 && 8 + 4 * index <= end ? view.getUint32(4 + 4 * index, true) : 0;
  const offsetOf = (unit: number): number => (unit >>> 10) << ((unit & 512) >>> 6);
  const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];
  /** That of the shortest prefix that has one. */
  const replacement = (bytes: Uint8Array): string | undefined => {
    let node = offsetOf(unitAt(0));
    for (const byte of bytes) {
      node ^= byte;
      const unit = unitAt(node);
      if (byte === 0 || (unit & 0x800000ff) !== byte) return undefined;
      node ^= offsetOf(unit);
      const start = end + (unitAt(node) & 0x7fffffff);
      if (unit & 256) return decoder.decode(charsmap.subarray(start, charsmap.indexOf(0, start)));
    }
    return undefined;
  };
  const graphemes = new Intl.Segmenter();
  const normalizeRun = (run: string): string => {
    let done = "";
    for (const { segment } of graphemes.segment(run)) {
      const bytes = encoder.encode(segment);
      const whole = bytes.length <= MAX_GRAPHEME_BYTES ? replacement(bytes) : undefined;
      done += whole ?? Array.from(segment, (character) => replacement(encoder.encode(character)) ?? character).join("");
    }
    return done;
  };
  // Printable ASCII stays as it is, unless a mark follows it.
  return (text) => text.replace(/[ -~]?[^ -~]{1,256}/gu, normalizeRun);
}

export function unigram(
  { unknown, first, last, lowercase }: TokenizerConfig,
  { tokens, scores, charsmap }: Vocabulary,
) {
  const ids = new Map<string, number>();
  let [longest, lowest] = [1, 0];
  for (let id = 0; id < tokens.length; id++) {
    // A user who types the token that ends a text has only typed its characters.
    if (id !== first && id !== last && id !== unknown) ids.set(tokens[id], id);
    longest = Math.min(MAX_PIECE_LENGTH, Math.max(longest, tokens[id].length));
    lowest = Math.min(lowest, scores[id]);
  }
  const normalize = normalizer(charsmap);
  return {
    normalize: (text: string): string => normalize(lowercase ? text.toLowerCase() : text),
    split: (text: string): string[] => text.match(/[^\p{White_Space}▁]+/gu) ?? [],
    encode(bare: string): number[] {
      const word = WORD_START + bare;
      const best = [{ score: 0, start: 0, id: -1 }];
      const offer = (start: number, end: number, id: number, gain: number): void => {
        const score = best[start].score + gain;
        if (!best[end] || score > best[end].score) best[end] = { score, start, id };
      };
      for (let start = 0; start < word.length; ) {
        const next = start + ((word.codePointAt(start) as number) > 0xffff ? 2 : 1);
        for (let end = next; end <= Math.min(word.length, start + longest); end++) {
          const id = ids.get(word.slice(start, end));
          if (id !== undefined) offer(start, end, id, scores[id]);
          else if (end === next) offer(start, end, unknown, lowest - UNKNOWN_PENALTY);
        }
        if (!best[next]) offer(start, next, unknown, lowest - UNKNOWN_PENALTY);
        start = next;
      }
      const pieces: number[] = [];
      for (let end = word.length; end > 0; end = best[end].start) {
        if (best[end].id !== unknown || pieces.at(-1) !== unknown) pieces.push(best[end].id);
      }
      return pieces.reverse();
    },
  };
}
