// A text without what its way of travelling added or lost: HTML, a footer, accents.
import { normalize } from "../base/names.js";
import { ITEM_BREAK } from "./lists.js";

const BLOCK_TAGS = "p|div|br|hr|li|ul|ol|tr|table|h[1-6]|blockquote|section|article|header|footer|pre";
const OTHER_TAGS =
  "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|code|img|td|th|tbody|thead|center|main|html|body|meta|link|o:p|!doctype";
const tags = (names: string): RegExp => new RegExp(`</?(?:${names})(?:\\s[^<>]*)?/?>`, "gi");
const [BLOCK_TAG, OTHER_TAG] = [tags(BLOCK_TAGS), tags(OTHER_TAGS)];
/** One that is never closed runs to the end, as in a browser, which also keeps the search linear. */
const UNSEEN = /<!--.*?(?:-->|$)|<(style|script|head)(?:\s[^<>]*)?>.*?(?:<\/\1>|$)/gis;
const ENTITY =
  /&(?:#(\d{1,6})|#x([\da-f]{1,5})|([a-z]{1,2})(?:acute|grave|circ|uml|tilde|cedil|ring|slash|lig)|([a-z]{2,6}));/gi;
const NAMED: Readonly<Record<string, string>> = {
  ...{ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " ", ndash: "-", mdash: "-", hellip: "..." },
  ...{ lsquo: "'", rsquo: "'", ldquo: '"', rdquo: '"', euro: "€", pound: "£", iquest: "¿", iexcl: "¡" },
};

function withoutHtml(text: string): string {
  const plain = text.replace(UNSEEN, " ").replace(BLOCK_TAG, "\n").replace(OTHER_TAG, " ");
  return plain.replace(ENTITY, (whole, decimal, hex, letters, name) => {
    if (letters) return letters === "sz" ? "ss" : letters;
    if (name) return Object.hasOwn(NAMED, name) ? NAMED[name] : whole;
    return String.fromCodePoint(decimal ? Number(decimal) : Number.parseInt(hex, 16));
  });
}

/** A line that begins a signature, a mail program's advertisement or a legal notice. */
const FOOTER = new RegExp(
  `\\n[ \\t]*(?:${[
    "-- ?\\r?\\n",
    "(?:sent (?:from|with|via) |get outlook for |enviado desde |envoyé de |von meinem .{0,20} gesendet)",
    "(?:(?:(?:best|kind|warm|with) )*(?:regards|wishes)|(?:yours )?(?:sincerely|faithfully)|cheers|best)[,.!]?[ \\t\\r]*\\n",
    "(?:(?:mit )?(?:freundlichen|viele|beste) grü(?:ß|ss)en?|cordialement|saludos|atentamente),?[ \\t\\r]*\\n",
    "(?:confidentiality notice|disclaimer:|this (?:e-?mail|message).{0,80}(?:confidential|privileged|intended))",
  ].join("|")})`,
  "i",
);

function withoutFooter(text: string): string {
  const trimmed = text.trimStart();
  return trimmed.slice(0, FOOTER.exec(trimmed)?.index);
}

const STROKED: Readonly<Record<string, string>> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", đ: "d", ł: "l", ı: "i", ħ: "h" };
const ACCENTED = /[\u00c0-\u024f\u0386-\u03ce\u0401\u0451\u1e00-\u1fff]/g;

/** Only in the scripts whose writers leave them off. In others, a mark is a vowel. */
const withoutAccents = (text: string): string =>
  normalize(text).replace(
    ACCENTED,
    (letter) => STROKED[letter.toLowerCase()] ?? normalize(letter, "NFD").replace(/\p{M}/gu, ""),
  );

const NEEDS_CLEANING = /[<&\n\f\u0080-\uffff]/;

/** For a reader that knows accents. */
export function withoutWrapping(text: string): string {
  if (!NEEDS_CLEANING.test(text)) return text;
  return text
    .split(ITEM_BREAK)
    .map((item) => withoutFooter(withoutHtml(item)))
    .join("\n");
}

export const cleanText = (text: string): string =>
  NEEDS_CLEANING.test(text) ? withoutAccents(withoutWrapping(text)) : text;
