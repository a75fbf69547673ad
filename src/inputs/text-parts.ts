// A text cut into parts that could each be a message: its lines, and windows on any line that is longer than training's texts.
import { range } from "../base/statistics.js";
import { cleanText } from "./clean-text.js";
import type { TextInput } from "./inputs.js";
import { hasLetters, splitWords } from "./text-features.js";

export interface TextLine {
  text: string;
  /** Itself, unless it is long. A line of courtesy or small print has none. */
  parts: string[];
  /** Whether it is from an earlier message. */
  isQuoted: boolean;
}

/** A line of this length that runs on in lower case was broken by a mail program. */
const WRAPPED = /^(.{56,78}[^\s.!?:])[ \t\r]*\n(?=[ \t]*\p{Ll})/gmu;

/** The line with which a mail program brings in an earlier message. */
const QUOTE_HEAD =
  /(?:wrote|escribió|escreveu|a écrit|schrieb.{0,80}) ?:\s*$|^\W*(?:original|forwarded) message\W*$|^(?:from|von|de) ?: .*@/i;
const MAX_QUOTE_HEAD = 200;

const wordSet = (words: string): Set<string> => new Set(words.split(/\s+/));
/** Greetings, closings and small print have one of the first words, and little besides those and the second. */
const COURTESY = {
  marks:
    wordSet(`hi hello hey dear morning afternoon evening thanks thank regards wishes sincerely faithfully cheers best sent
    outlook hola estimado saludos gracias atentamente enviado ola obrigado obrigada atenciosamente bonjour merci cordialement
    envoye hallo geehrte danke grusse grussen gesendet confidential confidentiality privileged recipient recipients addressee
    sender disclaimer liability prohibited unauthorised unauthorized registered attachments printing`),
  others:
    wordSet(`a all and any are as be by for from have if in is it its may my no not of on or our that the this to with you
    your yours do good kind warm many very much advance again there team support sir madam iphone ipad android phone mobile
    device get e mail email message contents information intended solely only use received error please notify immediately
    delete destroy copy copying read forward disclose disclosure distribution strictly contain contains company accepts
    damage caused viruses transmitted notice consider environment before desde mi muchas do meu de mon bien sehr damen herren
    und mit viele freundlichen von meinem`),
  share: 0.8,
};
/** A line of a signature: a few words, each a name, a short capital one, an address or a number. */
const NAME = {
  word: /^[^\p{L}]*(?:\p{Lu}\p{Ll}+(?:[-']\p{L}+)?|\p{Lu}{1,3}|of|and|in)?[^\p{L}]*$|\w[@.]\w\w/u,
  words: 7,
  length: 80,
};

function isName(line: string): boolean {
  const words = line.length <= NAME.length ? line.trim().split(/\s+/) : undefined;
  return words !== undefined && words.length <= NAME.words && words.every((word) => NAME.word.test(word));
}

/** One that `goesOn` from such a line needs no mark of its own. */
function isCourtesy(line: string, goesOn: boolean): boolean {
  const words = splitWords(cleanText(line)).filter(hasLetters);
  const usual = words.filter((word) => COURTESY.marks.has(word) || COURTESY.others.has(word));
  return usual.length >= COURTESY.share * words.length && (goesOn || usual.some((word) => COURTESY.marks.has(word)));
}

/** Each overlaps half of the one before. They are cut at spaces, or between characters in a script that has none. */
function windowsOn(line: string, [usual, long]: [number, number]): string[] {
  const { length } = line.length > long ? splitWords(line) : [];
  if (length <= long) return [line];
  const spaced = line.split(/(?<=\s)(?=\S)/);
  const units = 4 * spaced.length < length ? [...line] : spaced;
  const halves = Math.ceil((2 * length) / usual);
  const end = (half: number): number => Math.round((half * units.length) / halves);
  return range(halves - 1).map((half) => units.slice(end(half), end(half + 2)).join(""));
}

/** The lines that have letters. */
export function linesOf(text: string, { lengths }: TextInput): TextLine[] {
  const lines = text.replace(WRAPPED, "$1 ").split("\n").filter(hasLetters);
  let [hasBegun, followsCourtesy, followsHead] = [false, false, false];
  return lines.map((line) => {
    // Above the message, a line of capitals is its subject.
    followsCourtesy = lines.length > 1 && (isCourtesy(line, hasBegun && followsCourtesy) || (hasBegun && isName(line)));
    hasBegun ||= !followsCourtesy;
    followsHead ||= hasBegun && line.length < MAX_QUOTE_HEAD && QUOTE_HEAD.test(line);
    const parts = followsCourtesy ? [] : lengths ? windowsOn(line, lengths) : [line];
    return { text: line, parts, isQuoted: followsHead || /^\s*>/.test(line) };
  });
}
