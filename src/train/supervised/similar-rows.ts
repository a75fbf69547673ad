// Finds the rows that share more than chance would explain, in linear time: a few keys of each row propose earlier rows,
// and a comparison decides.
import { getOrCreate } from "../../base/collections.js";
import { createRandom, shuffle } from "../../base/random.js";
import { mean, range, sum } from "../../base/statistics.js";
import { splitWords } from "../../inputs/text-features.js";
import type { Column } from "./columns.js";

export interface Similarity {
  /** Up to `KEYS` integers, some of which near copies are likely to share. */
  keysOf(row: number): ArrayLike<number>;
  areNear(first: number, second: number): boolean;
}

const KEYS = 8;
/** How many earlier rows are looked at for each key. */
const MAX_CANDIDATES = 4;

export function mixHash(hash: number, value: number): number {
  const mixed = Math.imul(hash ^ value, 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) ^ (mixed >>> 13);
}

/**
 * For each row, the first row of its cluster, given the first of its exact copies. A row joins a cluster only if it is near
 * that first row, so a chain of small steps never links unlike rows.
 */
export function clusterRows(exactCopyOf: Int32Array, { keysOf, areNear }: Similarity): Int32Array {
  const leaders = Int32Array.from(exactCopyOf);
  // A chained hash table. Entry `row × KEYS + k` is that row's key k.
  const heads = new Int32Array(2 ** Math.ceil(Math.log2(leaders.length * KEYS))).fill(-1);
  const [next, stored] = [new Int32Array(leaders.length * KEYS), new Int32Array(leaders.length * KEYS)];
  const lastComparedWith = new Int32Array(leaders.length).fill(-1);
  const findLeader = (row: number, keys: ArrayLike<number>): number => {
    for (let k = 0; k < keys.length; k++) {
      let entry = heads[keys[k] & (heads.length - 1)];
      for (let tried = 0; entry >= 0 && tried < MAX_CANDIDATES; tried++, entry = next[entry]) {
        const leader = leaders[Math.floor(entry / KEYS)];
        if (stored[entry] !== keys[k] || lastComparedWith[leader] === row) continue;
        lastComparedWith[leader] = row;
        if (areNear(leader, row)) return leader;
      }
    }
    return row;
  };
  for (let row = 0; row < leaders.length; row++) {
    if (exactCopyOf[row] !== row) {
      leaders[row] = leaders[exactCopyOf[row]];
      continue;
    }
    const keys = keysOf(row);
    leaders[row] = findLeader(row, keys);
    for (let k = 0; k < keys.length; k++) {
      const [entry, bucket] = [row * KEYS + k, keys[k] & (heads.length - 1)];
      stored[entry] = keys[k];
      next[entry] = heads[bucket];
      heads[bucket] = entry;
    }
  }
  return leaders;
}

/** A text's words, less those with a digit: ticket numbers, dates and amounts are what varies between copies. */
export const wordsWithoutNumbers = (text: string): string[] =>
  splitWords(text).filter((word) => /^[\p{L}\p{M}]+$/u.test(word));

/** The share of the shorter text that the longer must hold, with rare words counting more. */
const MIN_CONTAINED = 0.7;

/** A weighted MinHash: each row's `KEYS` word pairs of least rank. Rare pairs tend to rank low, and unique ones match nothing. */
function pairKeys(words: readonly number[][]): Similarity["keysOf"] {
  const pairs = words.map((own) =>
    own.map((word, index) => mixHash(mixHash(1, index > 0 ? own[index - 1] : -1), word)),
  );
  const total = sum(pairs.map(({ length }) => length));
  const counts = new Int32Array(2 ** Math.min(24, Math.ceil(Math.log2(4 * total + 1))));
  const slotOf = (pair: number): number => pair & (counts.length - 1);
  for (const own of pairs) for (const pair of own) counts[slotOf(pair)]++;
  const rankOf = (pair: number): number =>
    -Math.log(((mixHash(2, pair) >>> 0) + 1) / 2 ** 32) / Math.log(1 + words.length / counts[slotOf(pair)]) ** 2;
  return (row) => {
    const shared = pairs[row].filter((pair) => counts[slotOf(pair)] > 1);
    if (shared.length <= KEYS) return shared;
    const ranks = shared.map(rankOf);
    const highest = Float64Array.from(ranks).sort()[KEYS - 1];
    return shared.filter((_, index) => ranks[index] <= highest).slice(0, KEYS);
  };
}

export function textSimilarity(texts: readonly Column[], rows: number): Similarity {
  const ids = new Map<string, number>();
  const words = range(rows).map((row) => {
    const text = texts.map(({ strings, values }) => strings[values[row]] ?? "").join("\n");
    return wordsWithoutNumbers(text).map((word) => getOrCreate(ids, word, () => ids.size));
  });
  const wordSets = words.map((own) => new Int32Array(own).sort().filter((word, index, all) => word !== all[index - 1]));
  const counts = new Float64Array(ids.size);
  for (const set of wordSets) for (const word of set) counts[word]++;
  const information = counts.map((count) => Math.log((rows + 1) / count));
  const totals = wordSets.map((set) => set.reduce((total, word) => total + information[word], 0));
  // In nats. Among rows² pairs, some share 2 log(rows) by chance, and more as words come in phrases. Two people who ask
  // the same short question in almost the same words are two cases.
  const beyondChance = 3 * Math.log(rows) + 2;

  return {
    keysOf: pairKeys(words),
    areNear(first, second) {
      const [left, right] = [wordSets[first], wordSets[second]];
      let [shared, sharedWords] = [0, 0];
      for (let l = 0, r = 0; l < left.length && r < right.length; ) {
        if (left[l] < right[r]) l++;
        else if (left[l] > right[r++]) continue;
        else {
          shared += information[left[l++]];
          sharedWords++;
        }
      }
      if (sharedWords === left.length && sharedWords === right.length) return true;
      return shared >= beyondChance && shared >= MIN_CONTAINED * Math.min(totals[first], totals[second]);
    },
  };
}

/** The share of the rows that may lie between two numbers that are close: in any field, and on average. */
const MAX_RANK_DISTANCE = { each: 0.04, mean: 0.01 };
const CELLS = 6;

/** The chance that two rows have the same value. */
export const collisionRate = ({ low, high }: Column): number => mean(high) - mean(low);

/** The keys are cells of randomly shifted grids, each over as many fields as it takes to tell the rows apart. */
export function fieldSimilarity(fields: readonly Column[], rows: number): Similarity {
  const random = createRandom(0);
  const described = fields.map((field) => {
    const isNumber = field.kind === "number";
    return { ...field, isNumber, information: -Math.log(Math.max(collisionRate(field), isNumber ? 1 / CELLS : 0)) };
  });
  const grids = range(KEYS).map(() => {
    let information = 0;
    return shuffle(random, [...described])
      .filter((field) => {
        information += field.information;
        return information - field.information < Math.log(rows);
      })
      .map((field) => ({ ...field, shift: random() }));
  });
  // A few fields may differ altogether, such as the number of a visit.
  const maxDifferent = Math.floor((fields.length + 6) / 10);
  // The nearest of unrelated rows shares about log(rows) nats, and one more for each number.
  const beyondChance = Math.log(rows) + described.filter(({ isNumber }) => isNumber).length + 3;

  return {
    keysOf: (row) =>
      grids.map((grid, index) =>
        grid.reduce(
          (key, { isNumber, values, low, shift }) => mixHash(key, isNumber ? low[row] * CELLS + shift : values[row]),
          mixHash(1, index),
        ),
      ),
    areNear(first, second) {
      let [shared, different, slack] = [0, 0, 0];
      for (const { isNumber, values, low, high } of described) {
        const between = Math.max(high[first], high[second]) - Math.min(low[first], low[second]);
        if (values[first] === values[second]) shared -= Math.log(between);
        else if (isNumber && between <= MAX_RANK_DISTANCE.each + 2 / rows) {
          shared -= Math.log(between);
          slack += MAX_RANK_DISTANCE.mean + 4 / rows - between;
        } else if (++different > maxDifferent) return false;
      }
      return shared >= beyondChance && slack >= 0;
    },
  };
}
