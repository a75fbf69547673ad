/** A seeded source of numbers in [0, 1). */
export type Random = () => number;

const GOLDEN = 0x9e3779b97f4a7c15n;
const wrap = (value: bigint): bigint => BigInt.asUintN(64, value);

/** The splitmix64 finaliser. */
function scramble(value: bigint): bigint {
  const first = wrap((value ^ (value >> 30n)) * 0xbf58476d1ce4e5b9n);
  const second = wrap((first ^ (first >> 27n)) * 0x94d049bb133111ebn);
  return second ^ (second >> 31n);
}

/**
 * xoshiro128**, whose state is two outputs of splitmix64. Only integer arithmetic is used, so every engine
 * draws the same numbers. Each entry of `path` (an episode, a purpose) branches off an unrelated stream.
 */
export function createRandom(seed: number, ...path: number[]): Random {
  let key = BigInt(seed);
  for (const branch of path) key = scramble(wrap(key + GOLDEN)) ^ BigInt(branch);
  const low = scramble(wrap(key + GOLDEN));
  const high = scramble(wrap(key + 2n * GOLDEN));
  const state = Int32Array.from([low, low >> 32n, high, high >> 32n], (word) => Number(BigInt.asIntN(32, word)));
  return () => {
    const scaled = Math.imul(state[1], 5);
    const result = Math.imul((scaled << 7) | (scaled >>> 25), 9);
    const shifted = state[1] << 9;
    state[2] ^= state[0];
    state[3] ^= state[1];
    state[1] ^= state[2];
    state[0] ^= state[3];
    state[2] ^= shifted;
    state[3] = (state[3] << 11) | (state[3] >>> 21);
    return (result >>> 0) / 2 ** 32;
  };
}

export const uniform = (random: Random, low: number, high: number): number => low + (high - low) * random();

/** Both ends are included. */
export const uniformInt = (random: Random, low: number, high: number): number =>
  low + Math.floor((high - low + 1) * random());

export const pick = <Item>(random: Random, items: readonly Item[]): Item => items[Math.floor(items.length * random())];

/** Shuffles in place. */
export function shuffle<List extends { length: number; [index: number]: unknown }>(random: Random, list: List): List {
  for (let last = list.length - 1; last > 0; last--) {
    const other = uniformInt(random, 0, last);
    const moved = list[last];
    list[last] = list[other];
    list[other] = moved;
  }
  return list;
}
