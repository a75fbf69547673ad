// How a model file holds a category: as its text, or as a hash where the text could give a person away.
import { wordsOfName } from "./kinds.js";
import { fieldSalt } from "./text-features.js";

const HIDDEN = "#:";
/** A few values that many rows share are the terms of a trade. More than these may each be one customer's. */
const MAX_READABLE = 12;
const MIN_ROWS = 5;
const PERSONAL_NAME =
  /(name|\b(customer|client|user|patient|employee|person|agent|owner|assignee|author|sender|recipient|manager|contact|rep|by|address|street|city|zip|postcode|phone|mobile|tel|e ?mail|account|iban|card|ssn|salary|password|token))s?( id| no| number)?$/;
/** Two capitalised words, an address's sign, or a number that is more than a small one. */
const PERSONAL_VALUE = /\p{Lu}[\p{Ll}.]+,? \p{Lu}|@|\d(?:\D?\d){3}|\d+ \p{Lu}|\p{L} \d+\w?,/u;

/** With 28 bits, many phone numbers share each hash. */
export const hideCategory = (key: string): string => HIDDEN + (fieldSalt(key) >>> 4).toString(36);

export const isHidden = (category: string): boolean => category.startsWith(HIDDEN);

export const isPersonalName = (input: string): boolean => PERSONAL_NAME.test(wordsOfName(input));

/** Whether a category of this input may stand in the file as it was `written`. */
export function isReadable(input: string, categories: number, written: string, rows: number): boolean {
  const isPersonal = isPersonalName(input) || PERSONAL_VALUE.test(written);
  return categories <= MAX_READABLE && rows >= MIN_ROWS && !isPersonal;
}
