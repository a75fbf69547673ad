// A feature is 8 bytes: the index of a table row (u32), then its weight (f32).
// `starts` holds M + 1 offsets (u32): state i owns the features from starts[i] up to starts[i + 1].
import { addScaled } from "./elementwise";
import { madd } from "./simd";

/** 16 columns of the sum, and if `wide` the 16 that lie `gap` bytes further on in the table. */
function sumColumns(y: usize, table: usize, row: usize, first: usize, end: usize, wide: bool, gap: usize): void {
  let s0 = f32x4.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  let s4 = s0;
  let s5 = s0;
  let s6 = s0;
  let s7 = s0;
  for (let feature = first; feature < end; feature += 8) {
    const from = table + load<usize>(feature) * row;
    const weight = v128.load32_splat(feature, 4);
    s0 = madd(weight, v128.load(from, 0), s0);
    s1 = madd(weight, v128.load(from, 16), s1);
    s2 = madd(weight, v128.load(from, 32), s2);
    s3 = madd(weight, v128.load(from, 48), s3);
    if (!wide) continue;
    s4 = madd(weight, v128.load(from + gap, 0), s4);
    s5 = madd(weight, v128.load(from + gap, 16), s5);
    s6 = madd(weight, v128.load(from + gap, 32), s6);
    s7 = madd(weight, v128.load(from + gap, 48), s7);
  }
  v128.store(y, s0, 0);
  v128.store(y, s1, 16);
  v128.store(y, s2, 32);
  v128.store(y, s3, 48);
  if (!wide) return;
  v128.store(y, s4, 64);
  v128.store(y, s5, 80);
  v128.store(y, s6, 96);
  v128.store(y, s7, 112);
}

/** y (M, D) = for each of M states, the weighted sum of its features' table rows. */
export function bagSum(y: usize, table: usize, features: usize, starts: usize, m: usize, d: usize): void {
  const row = d << 2;
  for (; m > 0; m--) {
    const first = features + (load<usize>(starts) << 3);
    const end = features + (load<usize>(starts, 4) << 3);
    let at: usize = 0;
    for (; at + 128 <= row; at += 128) inline.always(sumColumns(y + at, table + at, row, first, end, true, 64));
    if (at < row) inline.always(sumColumns(y + at, table + at, row, first, end, false, 0));
    y += row;
    starts += 4;
  }
}

/**
 * `matmulPacked` for one row, relu(a), whose zeros it skips. It needs a bias, an addend apart from c, and 2K spare values.
 * The positive values are a bag, whose rows are those of the packed weight.
 */
export function matmulRectified(
  y: usize,
  x: usize,
  packed: usize,
  n: usize,
  k: usize,
  bias: usize,
  addend: usize,
  features: usize,
): void {
  let end = features;
  for (let index: usize = 0; index < k; index++) {
    const value = load<f32>(x + (index << 2));
    store<usize>(end, index);
    store<f32>(end, value, 4);
    // With no branch to mispredict. A NaN stays in.
    end += usize(!(value <= 0)) << 3;
  }
  let at: usize = 0;
  for (; at + 128 <= n << 2; at += 128)
    inline.always(sumColumns(y + at, packed + at * k, 64, features, end, true, k << 6));
  if (at < n << 2) inline.always(sumColumns(y + at, packed + at * k, 64, features, end, false, 0));
  addScaled(y, bias, n, 1);
  addScaled(y, addend, n, 1);
}

/** Adds scale · weight · dy[state] to each feature's table row, for the rows from `firstRow` up to `endRow`. */
export function bagScatter(
  table: usize,
  dy: usize,
  features: usize,
  starts: usize,
  m: usize,
  d: usize,
  firstRow: usize,
  endRow: usize,
  scale: f32,
): void {
  for (; m > 0; m--) {
    const end = features + (load<usize>(starts, 4) << 3);
    for (let feature = features + (load<usize>(starts) << 3); feature < end; feature += 8) {
      const index = load<usize>(feature);
      if (index < firstRow || index >= endRow) continue;
      const weight = f32x4.splat(scale * load<f32>(feature, 4));
      let to = table + index * (d << 2);
      for (let from = dy; from < dy + (d << 2); from += 64) {
        v128.store(to, madd(v128.load(from, 0), weight, v128.load(to, 0)), 0);
        v128.store(to, madd(v128.load(from, 16), weight, v128.load(to, 16)), 16);
        v128.store(to, madd(v128.load(from, 32), weight, v128.load(to, 32)), 32);
        v128.store(to, madd(v128.load(from, 48), weight, v128.load(to, 48)), 48);
        to += 64;
      }
    }
    dy += d << 2;
    starts += 4;
  }
}
