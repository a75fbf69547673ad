// A state's fields are matched to a model's inputs as a file's columns are: whatever their letter case or spacing.
import { getOrCreate, memoize } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { checkNesting, entriesOf, isObject } from "../schema/json.js";
import { splitPieces } from "../schema/state.js";
import { comparedColumns } from "./comparisons.js";
import { comparisonOf, type Inputs, inputNames, ownerOf } from "./inputs.js";
import { wordsOfName } from "./kinds.js";

/** In a shorter name, one other letter makes another word. */
const MIN_LETTERS = 4;
const MAX_CACHED = 4096;
const MAX_NAME_LENGTH = 256;

function spellingOf(name: string) {
  const words = wordsOfName(name).split(" ");
  const letters = words.join("");
  return { name, nested: `.${nameKey(name)}`, letters, words: words.length, digits: letters.replace(/\D+/g, "") };
}

type Spelling = ReturnType<typeof spellingOf>;

function areAlike(first: Spelling, second: Spelling): boolean {
  if (first.letters.length > second.letters.length) return areAlike(second, first);
  const { letters: short } = first;
  const { letters: long } = second;
  if (short === long || second.nested.endsWith(first.nested)) return true;
  // `pay_2` is no slip for `pay_3`.
  if (long.length < MIN_LETTERS || first.digits !== second.digits) return false;
  if (short.length >= MIN_LETTERS && first.words === second.words && long.startsWith(short)) return true;
  let [start, end] = [0, 0];
  while (short[start] === long[start]) start++;
  while (start + end < short.length && short.at(-1 - end) === long.at(-1 - end)) end++;
  const isSwap = short.length === long.length && short[start] === long[start + 1] && short[start + 1] === long[start];
  return long.length - start - end <= (isSwap ? 2 : 1);
}

/** Whether two names differ only in their separators, by one slip of a key, by being cut short, or in their nesting. */
export const isNearMiss = (first: string, second: string): boolean => areAlike(spellingOf(first), spellingOf(second));

export const nearMissDetail = (given: string): string => `it is missing, and ${show(given)} may be meant for it`;

const isIndex = (key: string): boolean => /^\d+$/.test(key);
/** A dotted path without the places in lists, as all the items of one have the same fields. */
const keysOf = (path: string): string[] => path.split(".").filter((key) => !isIndex(key));

interface Name {
  key: string;
  exact: Map<string, Name>;
  folded: Map<string, Name>;
}

type Found = { own: string; name: Name | undefined };

function addName(parent: Name, key: string): Name {
  const name = getOrCreate(parent.exact, key, () => ({ key, exact: new Map(), folded: new Map() }));
  getOrCreate(parent.folded, nameKey(key), () => name);
  return name;
}

export class FieldNames {
  readonly #root: Name = { key: "", exact: new Map(), folded: new Map() };
  /** An input that reads each path. */
  readonly #inputOf = new Map<string, string>();
  readonly #spellings: Spelling[];

  /** One that `learns` takes each new field for an input, under its first spelling. */
  constructor(
    private readonly inputs: Inputs,
    private readonly learns = false,
  ) {
    const own = inputNames(inputs).filter((input) => !comparisonOf(inputs, input));
    for (const input of [...own, ...comparedColumns(inputs.comparisons)]) {
      getOrCreate(this.#inputOf, this.#pathOf(input), () => input);
      this.#pathOf(input).split(".").reduce(addName, this.#root);
    }
    this.#spellings = Array.from(this.#inputOf.keys(), spellingOf);
  }

  /** Where a state holds what this input, or this part of a date or a list, is read from. */
  #pathOf(input: string): string {
    const owner = ownerOf(this.inputs, input);
    const inside = input.slice(owner.length).replace(/^:\w+/, "");
    return keysOf(owner ? owner + inside : inside.replace(/^\./, "")).join(".");
  }

  /** The paths of the inputs that a field which no input reads may be meant for. */
  readonly resembled = memoize((field) => this.#resembled(field), MAX_CACHED, MAX_NAME_LENGTH);

  #resembled(field: string): string[] {
    const path = field.length > MAX_NAME_LENGTH ? undefined : this.#pathOf(field);
    if (path === undefined || this.#inputOf.has(path)) return [];
    const given = spellingOf(path);
    return this.#spellings.filter((own) => areAlike(own, given)).map(({ name }) => name);
  }

  /**
   * The state with its fields under the model's spellings: the same object, if they all are. `misses` has each input
   * that is absent while an unknown field resembles it, with that field's name.
   */
  match(state: unknown): { state: unknown; misses: Map<string, string> } {
    const given = new Set<string>();
    const walk = (value: unknown, parent: Name | undefined, path: string, depth: number): unknown => {
      if (!Array.isArray(value) && (!isObject(value) || value instanceof Date)) return value;
      checkNesting(depth);
      if (Array.isArray(value)) {
        const items = value.map((item) => walk(item, parent, path, depth + 1));
        return items.some((item, index) => !Object.is(item, value[index])) ? items : value;
      }
      const entries = new Map(entriesOf(value).map(([key, member]) => [String(key), member]));
      const matched = new Map<string, unknown>();
      for (const [key, member] of entries) {
        const { own, name } = this.#find(parent, key, entries);
        if (matched.has(own)) throw new InputError(`the state gives ${show(own)} twice. Keep one.`);
        const inner = [...(path ? [path] : []), ...keysOf(own)].join(".");
        if (member !== undefined) given.add(inner);
        matched.set(own, walk(member, name, inner, depth + 1));
      }
      const isSame = [...entries].every(([key, member]) => matched.has(key) && Object.is(matched.get(key), member));
      return isSame ? value : matched;
    };
    const pieces = typeof state === "string" && this.inputs.pairs ? splitPieces(state) : [];
    const pairs = new Map(pieces.flatMap((key, at) => (at % 2 === 0 ? [[key, pieces[at + 1]] as const] : [])));
    const walked = walk(pieces.length > 0 && pieces.length === 2 * pairs.size ? pairs : state, this.#root, "", 1);
    const misses = new Map<string, string>();
    for (const field of this.learns ? [] : given)
      for (const path of this.resembled(field))
        if (!given.has(path)) misses.set(this.#inputOf.get(path) as string, field);
    if (typeof state !== "string") return { state: walked, misses };
    return { state: walked instanceof Map && walked !== pairs ? [...walked].flat().join(" ") : state, misses };
  }

  /** A key's own spelling. Beside that very spelling it is another field, as `T` is beside `t`. */
  #find(parent: Name | undefined, key: string, siblings: ReadonlyMap<string, unknown>, folds = true): Found {
    let name = parent;
    const parts = key.split(".").map((part) => {
      if (isIndex(part) || !name) return part;
      const found = name.exact.get(part) ?? (folds ? name.folded.get(nameKey(part)) : undefined);
      name = found ?? (this.learns ? addName(name, part) : undefined);
      return name?.key ?? part;
    });
    const own = parts.join(".");
    return own !== key && siblings.has(own) ? this.#find(parent, key, siblings, false) : { own, name };
  }
}
