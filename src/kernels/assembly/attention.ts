// M = queries, N = keys. A block of queries is scored against a span of keys, which starts and ends on whole panels.
import { multiply, packRows } from "./matmul";
import { expNegative, laneSum, madd } from "./simd";

/** The same as in ../kernels.ts. */
const QUERY_BLOCK: usize = 128;
/** A weight under e^−30 changes nothing, and would lead to slow denormals. */
const MIN_EXPONENT: f32 = -30;

/**
 * RoPE, in place on x (M, heads · size): turns channel j of each head together with channel j + size / 2.
 * `angles` (M, size) holds each row's cosines and then its sines. A `direction` of −1 turns back.
 */
export function rotate(x: usize, angles: usize, m: usize, heads: usize, size: usize, direction: f32): void {
  const half = size << 1;
  const directions = f32x4.splat(direction);
  for (; m > 0; m--) {
    for (let head: usize = 0; head < heads; head++) {
      for (let at: usize = 0; at < half; at += 16) {
        const cosines = v128.load(angles + at);
        const sines = f32x4.mul(v128.load(angles + half + at), directions);
        const first = v128.load(x + at);
        const second = v128.load(x + half + at);
        v128.store(x + at, f32x4.sub(f32x4.mul(first, cosines), f32x4.mul(second, sines)));
        v128.store(x + half + at, madd(first, sines, f32x4.mul(second, cosines)));
      }
      x += size << 2;
    }
    angles += size << 2;
  }
}

function wholePanels(count: usize): usize {
  return (count + 15) & ~15;
}

/** The first key that query `index` sees. */
function firstSeen(index: usize, reach: usize): usize {
  return index > reach ? index - reach : 0;
}

/** Turns a row of `span` scores into weights that sum to 1 from `first` up to `end`, and are 0 elsewhere. */
function weigh(row: usize, span: usize, first: usize, end: usize, scale: f32): void {
  const from = row + ((first & ~3) << 2);
  const to = row + (((end + 3) & ~3) << 2);
  const lowest = -f32.MAX_VALUE;
  for (let at = from; at < row + (first << 2); at += 4) store<f32>(at, lowest);
  for (let at = row + (end << 2); at < to; at += 4) store<f32>(at, lowest);
  let tops = f32x4.splat(lowest);
  for (let at = from; at < to; at += 16) tops = f32x4.pmax(tops, v128.load(at));
  tops = f32x4.pmax(tops, v128.shuffle<f32>(tops, tops, 2, 3, 0, 1));
  tops = f32x4.pmax(tops, v128.shuffle<f32>(tops, tops, 1, 0, 3, 2));
  const scales = f32x4.splat(scale);
  const minExponent = f32x4.splat(MIN_EXPONENT);
  let totals = f32x4.splat(0);
  for (let at = from; at < to; at += 16) {
    const exponent = f32x4.mul(f32x4.sub(v128.load(at), tops), scales);
    const weights = v128.andnot(expNegative(exponent), f32x4.lt(exponent, minExponent));
    totals = f32x4.add(totals, weights);
    v128.store(at, weights);
  }
  const share = f32x4.splat(f32(1) / laneSum(totals));
  const zero = f32x4.splat(0);
  for (let at = row; at < from; at += 16) v128.store(at, zero);
  for (let at = from; at < to; at += 16) v128.store(at, f32x4.mul(v128.load(at), share));
  for (let at = to; at < row + (span << 2); at += 16) v128.store(at, zero);
}

/** weights (rows, span) for the queries from `first`, against the packed keys from `low` up to `high`. */
function weighBlock(
  weights: usize,
  q: usize,
  row: usize,
  keys: usize,
  size: usize,
  first: usize,
  rows: usize,
  low: usize,
  high: usize,
  scale: f32,
  reach: usize,
): void {
  const span = wholePanels(high - low);
  const panels = keys + ((low * size) << 2);
  multiply(weights, span << 2, q + first * row, row, 4, panels, 64, size << 6, rows, span, size, 0, 0);
  for (let index = first; index < first + rows; index++) {
    weigh(weights, span, firstSeen(index, reach) - low, min(high, index + reach + 1) - low, scale);
    weights += span << 2;
  }
}

/**
 * y (M, heads · size) = softmax(scale · q kᵀ) v for each head, with k and v of N rows, which need room for a
 * multiple of 4. Row i sees the rows within `reach` of i. `scratch` has `attentionScratch` values.
 */
export function attend(
  y: usize,
  q: usize,
  k: usize,
  v: usize,
  scratch: usize,
  m: usize,
  n: usize,
  heads: usize,
  size: usize,
  scale: f32,
  reach: usize,
): void {
  const row = (heads * size) << 2;
  const weights = scratch + ((wholePanels(n) * size) << 2);
  for (let head: usize = 0; head < row; head += size << 2) {
    packRows(scratch, k + head, row, n, size);
    for (let first: usize = 0; first < m; first += QUERY_BLOCK) {
      const rows = min(QUERY_BLOCK, m - first);
      const low = firstSeen(first, reach) & ~15;
      const high = min(n, first + rows + reach);
      const spanBytes = wholePanels(high - low) << 2;
      weighBlock(weights, q + head, row, scratch, size, first, rows, low, high, scale, reach);
      const values = v + head + low * row;
      multiply(y + head + first * row, row, weights, spanBytes, 4, values, row, 64, rows, size, high - low, 0, 0);
    }
  }
}

/** Turns the gradients at a row's weights into those at its scores. Where a weight is 0, the gradient may be anything. */
function weighBackward(gradients: usize, weights: usize, spanBytes: usize, scale: f32): void {
  const zero = f32x4.splat(0);
  let along = zero;
  for (let at: usize = 0; at < spanBytes; at += 16) {
    const weight = v128.load(weights + at);
    const gradient = v128.and(v128.load(gradients + at), f32x4.gt(weight, zero));
    v128.store(gradients + at, gradient);
    along = madd(weight, gradient, along);
  }
  const means = f32x4.splat(laneSum(along));
  const scales = f32x4.splat(scale);
  for (let at: usize = 0; at < spanBytes; at += 16) {
    const centred = f32x4.sub(v128.load(gradients + at), means);
    v128.store(gradients + at, f32x4.mul(f32x4.mul(v128.load(weights + at), scales), centred));
  }
}

/**
 * Sets dq, dk and dv.
 * The weights are found again, which costs little and saves N² values a layer.
 */
export function attendBackward(
  dq: usize,
  dk: usize,
  dv: usize,
  dy: usize,
  q: usize,
  k: usize,
  v: usize,
  scratch: usize,
  m: usize,
  n: usize,
  heads: usize,
  size: usize,
  scale: f32,
  reach: usize,
): void {
  const row = (heads * size) << 2;
  const values = scratch + ((wholePanels(n) * size) << 2);
  const weights = values + ((wholePanels(n) * size) << 2);
  const gradients = weights + ((wholePanels(n) * QUERY_BLOCK) << 2);
  memory.fill(dk, 0, n * row);
  memory.fill(dv, 0, n * row);
  for (let head: usize = 0; head < row; head += size << 2) {
    packRows(scratch, k + head, row, n, size);
    packRows(values, v + head, row, n, size);
    for (let first: usize = 0; first < m; first += QUERY_BLOCK) {
      const rows = min(QUERY_BLOCK, m - first);
      const low = firstSeen(first, reach) & ~15;
      const seen = min(n, first + rows + reach) - low;
      const span = wholePanels(seen);
      const spanBytes = span << 2;
      const queries = head + first * row;
      const keys = head + low * row;
      weighBlock(weights, q + head, row, scratch, size, first, rows, low, low + seen, scale, reach);
      const panels = values + ((low * size) << 2);
      multiply(gradients, spanBytes, dy + queries, row, 4, panels, 64, size << 6, rows, span, size, 0, 0);
      for (let at: usize = 0; at < rows * spanBytes; at += spanBytes)
        weighBackward(gradients + at, weights + at, spanBytes, scale);
      multiply(dq + queries, row, gradients, spanBytes, 4, k + keys, row, 64, rows, size, seen, 0, 0);
      multiply(dk + keys, row, gradients, 4, spanBytes, q + queries, row, 64, seen, size, rows, 0, dk + keys);
      multiply(dv + keys, row, weights, 4, spanBytes, dy + queries, row, 64, seen, size, rows, 0, dv + keys);
    }
  }
}
