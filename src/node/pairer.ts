// V8 builds an object of many keys slowly in a loop, where one store meets every key. A function with a store for each key
// saves over a quarter of an answer of 77 options (8.0 against 11.1 µs).
import type { Pairer } from "../schema/answer.js";

/** With fewer keys there is little to gain. With more, V8 keeps an object as a hash table, which is slow to copy. */
const KEYS = { min: 8, max: 127 };

/** The code holds only indices, and gets the keys as data. Nothing where the process forbids code from strings. */
export function compilePairer(keys: readonly string[]): Pairer | undefined {
  if (keys.length < KEYS.min || keys.length > KEYS.max) return undefined;
  // Parsing gives the object room for every key, and makes `__proto__` a key like any other.
  const blank: unknown = JSON.parse(`{${keys.map((key) => `${JSON.stringify(key)}:null`)}}`);
  const stores = keys.map((_, index) => `object[keys[${index}]] = values[${index}];`).join("");
  const code = `return (values) => { const object = { ...blank }; ${stores} return object; }`;
  // A store stays quick only for the very string that V8 keeps as the key.
  const interned = keys.map((key) => Object.keys({ [key]: null })[0]);
  try {
    return new Function("blank", "keys", code)(blank, interned);
  } catch (error) {
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}
