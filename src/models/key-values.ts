// The text `key value key value`, as a game's state is written.
import type { FieldValue } from "../schema/state.js";

const SPACE = 32;
const MINUS = 45;
const ZERO = 48;

/** Packs a key of up to four ASCII characters into a small integer. Any other key ends up as −1. */
const extendCode = (code: number, unit: number): number =>
  code < 0 || code >> 21 || unit > 127 ? -1 : (code << 7) | unit;

const codeOf = (name: string): number => [...name].reduce((code, unit) => extendCode(code, unit.charCodeAt(0)), 0);

/** One walk over the characters, with no string made for a short key or a whole number: this runs on every frame. */
export class KeyValueParser<Input> {
  readonly #byCode: Map<number, Input>;

  constructor(
    private readonly byName: ReadonlyMap<string, Input>,
    private readonly onValue: (input: Input, value: FieldValue) => void,
    private readonly onUnknownKey: (key: string) => void,
  ) {
    this.#byCode = new Map(Array.from(byName, ([name, input]) => [codeOf(name), input]));
  }

  /** Returns the last key if it has no value. */
  parse(text: string): string | undefined {
    let input: Input | undefined;
    let keyStart = -1;
    for (let at = 0; at < text.length; at++) {
      let unit = text.charCodeAt(at);
      if (unit <= SPACE) continue;
      const start = at;
      if (keyStart < 0) {
        let code = 0;
        for (; unit > SPACE; unit = ++at < text.length ? text.charCodeAt(at) : 0) code = extendCode(code, unit);
        input = code < 0 ? this.byName.get(text.slice(start, at)) : this.#byCode.get(code);
        if (!input) this.onUnknownKey(text.slice(start, at));
        keyStart = start;
        continue;
      }
      const sign = unit === MINUS ? -1 : 1;
      let whole = 0;
      for (; unit > SPACE; unit = ++at < text.length ? text.charCodeAt(at) : 0) {
        if (unit >= ZERO && unit <= ZERO + 9) whole = 10 * whole + unit - ZERO;
        else if (at > start || sign > 0) whole = Number.NaN;
      }
      const isWhole = whole < 1e15 && (sign > 0 || at - start > 1);
      if (input) this.onValue(input, isWhole ? sign * whole : text.slice(start, at));
      keyStart = -1;
    }
    return keyStart < 0 ? undefined : text.slice(keyStart).trim();
  }
}
