/** The value at `key`, which is made and stored if there is none yet. */
export function getOrCreate<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  create: () => Value,
): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

/** Remembers the results for texts up to a length. It is bounded, because callers choose the texts. */
export function memoize<Value>(create: (text: string) => Value, maxTexts: number, maxLength: number): typeof create {
  const cache = new Map<string, Value>();
  return (text) => {
    let value = cache.get(text);
    if (value !== undefined) return value;
    value = create(text);
    if (cache.size >= maxTexts) cache.clear();
    // A copy, because a piece of a text would keep all of it in memory.
    if (text.length <= maxLength) cache.set([...text].join(""), value);
    return value;
  };
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Sets of items that can be joined: union-find. */
export class Partition<Item> {
  readonly #parents = new Map<Item, Item>();

  /** The one item that stands for the set of `item`. */
  find(item: Item): Item {
    let root = item;
    for (let parent = this.#parents.get(root); parent !== undefined; parent = this.#parents.get(root)) root = parent;
    if (root !== item) this.#parents.set(item, root);
    return root;
  }

  join(first: Item, second: Item): void {
    const [kept, joined] = [this.find(first), this.find(second)];
    if (kept !== joined) this.#parents.set(joined, kept);
  }
}

/** The commonest first. */
export const ranked = <Item>(counts: ReadonlyMap<Item, number>): Item[] =>
  [...counts].sort((a, b) => b[1] - a[1]).map(([item]) => item);

/** Typed arrays end to end. */
export function concat<Joined extends Uint8Array | Int32Array | Float32Array>(
  Type: new (length: number) => Joined,
  parts: readonly ArrayLike<number>[],
): Joined {
  const joined = new Type(parts.reduce((total, { length }) => total + length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/** Yields the items' results as one batch. If one fails, the batch holds those before it, and the error follows. */
export function* mapUntilError<Item, Result>(
  items: readonly Item[],
  map: (item: Item, index: number) => Result,
): Generator<Result[]> {
  const results: Result[] = [];
  try {
    for (const item of items) results.push(map(item, results.length));
  } catch (error) {
    if (results.length > 0) yield results;
    throw error;
  }
  yield results;
}

/** Every item of every batch. */
export async function allOf<Item>(batches: AsyncIterable<readonly Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const batch of batches) for (const item of batch) items.push(item);
  return items;
}
