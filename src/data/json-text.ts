import { parseJson } from "../schema/json.js";

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const NOT_FINITE = new RegExp(`${STRING}|NaN|-?Infinity`, "g");
const NUMBER = new RegExp(String.raw`${STRING}|-?\d[\d.eE+-]*`, "g");

/** Python writes a gap in a column of numbers as a bare NaN. */
const mend = (text: string): string => text.replace(NOT_FINITE, (token) => (token[0] === '"' ? token : "null"));

const quoteLongIntegers = (text: string): string =>
  text.replace(NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );

/** Keeps the order of keys and the spelling of numbers. */
export const parseExactJson = (text: string): unknown => parseJson(/NaN|Infinity/.test(text) ? mend(text) : text);

/** An integer that a number cannot hold becomes its digits. The built-in parser is much the faster, and ours says better what is wrong. */
export function parsePlainJson(text: string): unknown {
  const safe = /[:,[]\s*-?\d{16}/.test(text) ? quoteLongIntegers(text) : text;
  try {
    return JSON.parse(safe);
  } catch {
    parseExactJson(text);
    return JSON.parse(mend(safe));
  }
}
