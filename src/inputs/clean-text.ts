// A text without what its way of travelling added or lost: HTML and accents.
import { normalize } from "../base/names.js";

const BLOCK_TAGS = "p|div|br|hr|li|ul|ol|tr|table|h[1-6]|blockquote|section|article|header|footer|pre";
const OTHER_TAGS =
  "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|code|img|td|th|tbody|thead|center|main|html|body|meta|link|o:p|!doctype";
/** Other words between the brackets are no attributes, and stay. */
const tags = (names: string): RegExp => new RegExp(`</?(?:${names})(?:\\s[^<>=]*=[^<>]*|\\s+|\\shtml[^<>]*)?/?>`, "gi");
const [BLOCK_TAG, OTHER_TAG] = [tags(BLOCK_TAGS), tags(OTHER_TAGS)];
/** One that is never closed matches to the end, which keeps the search linear, and stays. */
const UNSEEN = /<!--.*?(-->|$)|<(style|script|head)(?:\s[^<>]*)?>.*?(<\/\2>|$)/gis;
const ENTITY =
  /&(?:#(\d{1,6})|#x([\da-f]{1,5})|([a-z]{1,2})(?:acute|grave|circ|uml|tilde|cedil|ring|slash|lig)|([a-z]{2,6}));/gi;
const NAMED: Readonly<Record<string, string>> = {
  ...{ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " ", ndash: "-", mdash: "-", hellip: "..." },
  ...{ lsquo: "'", rsquo: "'", ldquo: '"', rdquo: '"', euro: "€", pound: "£", iquest: "¿", iexcl: "¡" },
};

/** For a reader that knows accents. */
export function withoutHtml(text: string): string {
  if (!/[<&]/.test(text)) return text;
  const seen = text.replace(UNSEEN, (whole, comment, _, end) => (comment || end ? " " : whole));
  const plain = seen.replace(BLOCK_TAG, "\n").replace(OTHER_TAG, " ");
  return plain.replace(ENTITY, (whole, decimal, hex, letters, name) => {
    if (letters) return letters === "sz" ? "ss" : letters;
    if (name) return Object.hasOwn(NAMED, name) ? NAMED[name] : whole;
    return String.fromCodePoint(decimal ? Number(decimal) : Number.parseInt(hex, 16));
  });
}

const STROKED: Readonly<Record<string, string>> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", đ: "d", ł: "l", ı: "i", ħ: "h" };
const ACCENTED = /[\u00c0-\u024f\u0386-\u03ce\u0401\u0451\u1e00-\u1fff]/g;

/** Only in the scripts whose writers leave them off. In others, a mark is a vowel. */
const withoutAccents = (text: string): string =>
  normalize(text).replace(
    ACCENTED,
    (letter) => STROKED[letter.toLowerCase()] ?? normalize(letter, "NFD").replace(/\p{M}/gu, ""),
  );

const NEEDS_CLEANING = /[<&\u0080-\uffff]/;

export const cleanText = (text: string): string =>
  NEEDS_CLEANING.test(text) ? withoutAccents(withoutHtml(text)) : text;
