const MAX_MARKS = 256;
/** The two half-width sound marks become combining ones in NFKC. */
const MARKS = new RegExp(`[\\p{M}\uff9e\uff9f]{1,${MAX_MARKS}}`, "gu");

/**
 * `String.prototype.normalize`, in linear time. That sorts each run of combining marks in time by the square of its length,
 * so a run that is longer than any script needs is taken in pieces.
 */
export function normalize(text: string, form: "NFC" | "NFD" | "NFKC" = "NFC"): string {
  if (text.length <= MAX_MARKS) return text.normalize(form);
  let done = "";
  let start = 0;
  let endOfMarks = -1;
  for (const { 0: marks, index } of text.matchAll(MARKS)) {
    if (index === endOfMarks) {
      done += text.slice(start, index).normalize(form);
      start = index;
    }
    endOfMarks = index + marks.length;
  }
  return done + text.slice(start).normalize(form);
}

export const isAscii = (text: string): boolean => !/[^\t-~]/.test(text);

/** Drops letter case, and the several ways to write one character: accents, full-width forms, curly quotes, dashes. */
export function foldText(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  return normalize(text, "NFKC")
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐‑–—]/g, "-");
}

/** Most cells are such, and need no more than their case dropped. */
const PLAIN_WORDS = /^[!-~]{1,40}(?: [!-~]{1,40}){0,8}$/;

/** Names, labels and categories are the same if they differ only by that, or in spacing. */
export const nameKey = (name: string): string =>
  PLAIN_WORDS.test(name) ? name.toLowerCase() : foldText(name).trim().replace(/\s+/g, " ");
