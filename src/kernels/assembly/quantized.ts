// Matrix products of integers: activations of 8 or 16 bits, and weights of 7 or 8. Relaxed SIMD multiplies sixteen bytes at
// once, if the weights' are from 0 to 127. Otherwise a dot takes eight pairs of 16 bits. The two give the same sums.
// Weights are packed in panels of 8 columns, where each column in turn has the weights of four steps of K, or of two.
import { madd } from "./simd";

/** Q8_0: a half float, and 32 integers. */
const BLOCK_BYTES: usize = 34;
const ZERO_POINT: i8 = 64;

let hasByteDot = false;

function usesBytes(bits: i32): bool {
  return ASC_FEATURE_RELAXED_SIMD && hasByteDot && bits === 8;
}

/** From blocks (N, K) of Q8_0. False if a row has several scales, or weights that are too wide for activations of `bits`. */
export function packQuantized(packed: usize, scales: usize, blocks: usize, n: usize, k: usize, bits: i32): bool {
  const zeroPoints = i8x16.splat(ZERO_POINT);
  let shifted = i8x16.splat(0);
  for (let row: usize = 0; row < n; row++) {
    const half = load<u16>(blocks);
    // A half's bits, in a float's places, are 2^112 too small.
    store<f32>(scales + (row << 2), reinterpret<f32>((i32(i16(half)) << 13) & 0x8fffffff) * 5.192296858534828e33);
    let to = packed + (row >> 3) * 8 * k + (row & 7) * (usesBytes(bits) ? 4 : 2);
    for (let block: usize = 0; block < k; block += 32, blocks += BLOCK_BYTES) {
      if (load<u16>(blocks) !== half) return false;
      shifted = v128.or(shifted, i8x16.add(v128.load(blocks, 2), zeroPoints));
      shifted = v128.or(shifted, i8x16.add(v128.load(blocks, 18), zeroPoints));
      if (usesBytes(bits))
        for (let at: usize = 2; at < BLOCK_BYTES; at += 4, to += 32)
          store<u32>(to, (load<u32>(blocks + at) & 0x7f7f7f7f) ^ 0x40404040);
      else for (let at: usize = 2; at < BLOCK_BYTES; at += 2, to += 16) store<u16>(to, load<u16>(blocks + at));
    }
  }
  return bits === 16 || i8x16.bitmask(shifted) === 0;
}

function smoothed(x: usize, smoothing: usize, at: usize): v128 {
  return f32x4.mul(v128.load(x + at), v128.load(smoothing + at));
}

/** Eight values, as integers of 16 bits. Adding 1.5 · 2^23 leaves the rounded integer in the low bits. */
function rounded(x: usize, smoothing: usize, at: usize, inverse: v128): v128 {
  const magic = f32x4.splat(12582912);
  const low = i32x4.sub(madd(smoothed(x, smoothing, at), inverse, magic), magic);
  const high = i32x4.sub(madd(smoothed(x, smoothing, at + 16), inverse, magic), magic);
  return i16x8.narrow_i32x4_s(low, high);
}

/**
 * q (M, K) = each row of x as integers, after `smoothing` (K) has scaled each channel. stats (M, 2) gets what
 * one step of each row is worth, and the integer that cancels the weights' zero point.
 */
export function quantizeRows(q: usize, stats: usize, x: usize, smoothing: usize, m: usize, k: usize, bits: i32): void {
  // The sum of K products must fit in 32 bits.
  const top = bits === 8 ? f32(127) : min<f32>(32767, f32(16777215) / f32(k));
  const row = k << 2;
  for (; m > 0; m--) {
    let largest = f32x4.splat(1e-20);
    let other = largest;
    for (let at: usize = 0; at < row; at += 32) {
      largest = f32x4.pmax(largest, f32x4.abs(smoothed(x, smoothing, at)));
      other = f32x4.pmax(other, f32x4.abs(smoothed(x, smoothing, at + 16)));
    }
    largest = f32x4.pmax(largest, other);
    largest = f32x4.pmax(largest, v128.shuffle<f32>(largest, largest, 2, 3, 0, 1));
    const scale = max<f32>(f32x4.extract_lane(largest, 0), f32x4.extract_lane(largest, 1)) / top;
    const inverse = f32x4.splat(f32(1) / scale);
    let total = i32x4.splat(0);
    for (let at: usize = 0; at < row; at += 64) {
      const low = inline.always(rounded(x, smoothing, at, inverse));
      const high = inline.always(rounded(x, smoothing, at + 32, inverse));
      if (usesBytes(bits)) {
        total = i32x4.add(total, i32x4.dot_i16x8_s(i16x8.add(low, high), i16x8.splat(-ZERO_POINT)));
        v128.store(q, i8x16.narrow_i16x8_s(low, high));
        q += 16;
      } else {
        v128.store(q, low);
        v128.store(q, high, 16);
        q += 32;
      }
    }
    total = i32x4.add(total, v128.shuffle<i32>(total, total, 2, 3, 0, 1));
    store<f32>(stats, scale);
    store<i32>(stats, i32x4.extract_lane(total, 0) + i32x4.extract_lane(total, 1), 4);
    stats += 8;
    x += row;
  }
}

function finish(c: usize, rowScale: usize, scales: usize, bias: usize, addend: usize, left: v128, right: v128): void {
  const scale = v128.load32_splat(rowScale);
  left = madd(f32x4.convert_i32x4_s(left), f32x4.mul(scale, v128.load(scales)), v128.load(bias));
  right = madd(f32x4.convert_i32x4_s(right), f32x4.mul(scale, v128.load(scales, 16)), v128.load(bias, 16));
  if (addend) {
    left = f32x4.add(left, v128.load(addend));
    right = f32x4.add(right, v128.load(addend, 16));
  }
  v128.store(c, left);
  v128.store(c, right, 16);
}

function accumulate(bytes: bool, sum: v128, x: v128, weights: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) if (bytes) return i32x4.relaxed_dot_i8x16_i7x16_add_s(x, weights, sum);
  return i32x4.add(sum, i32x4.dot_i16x8_s(x, weights));
}

/** Up to 5 rows by 8 columns, with the sums in registers. It is inlined with each number of rows, for each kind of dot. */
function tile(
  bytes: bool,
  rows: i32,
  c: usize,
  cRow: usize,
  a0: usize,
  stats: usize,
  b: usize,
  k: usize,
  scales: usize,
  bias: usize,
  addend: usize,
): void {
  let s0 = v128.load32_splat(stats, 4);
  let t0 = v128.load32_splat(stats, 12);
  let u0 = v128.load32_splat(stats, 20);
  let v0 = v128.load32_splat(stats, 28);
  let w0 = v128.load32_splat(stats, 36);
  let s1 = s0;
  let t1 = t0;
  let u1 = u0;
  let v1 = v0;
  let w1 = w0;
  const aRow = bytes ? k : 2 * k;
  let a1 = a0 + aRow;
  let a2 = a1 + aRow;
  let a3 = a2 + aRow;
  let a4 = a3 + aRow;
  const end = b + 8 * k;
  do {
    const left = bytes ? v128.load(b) : v128.load8x8_s(b);
    const right = bytes ? v128.load(b, 16) : v128.load8x8_s(b, 8);
    let x = v128.load32_splat(a0);
    s0 = accumulate(bytes, s0, x, left);
    s1 = accumulate(bytes, s1, x, right);
    if (rows > 1) {
      x = v128.load32_splat(a1);
      t0 = accumulate(bytes, t0, x, left);
      t1 = accumulate(bytes, t1, x, right);
    }
    if (rows > 2) {
      x = v128.load32_splat(a2);
      u0 = accumulate(bytes, u0, x, left);
      u1 = accumulate(bytes, u1, x, right);
    }
    if (rows > 3) {
      x = v128.load32_splat(a3);
      v0 = accumulate(bytes, v0, x, left);
      v1 = accumulate(bytes, v1, x, right);
    }
    if (rows > 4) {
      x = v128.load32_splat(a4);
      w0 = accumulate(bytes, w0, x, left);
      w1 = accumulate(bytes, w1, x, right);
    }
    a0 += 4;
    a1 += 4;
    a2 += 4;
    a3 += 4;
    a4 += 4;
    b += bytes ? 32 : 16;
  } while (b !== end);
  inline.always(finish(c, stats, scales, bias, addend, s0, s1));
  if (rows > 1) inline.always(finish(c + cRow, stats + 8, scales, bias, addend ? addend + cRow : 0, t0, t1));
  if (rows > 2) inline.always(finish(c + 2 * cRow, stats + 16, scales, bias, addend ? addend + 2 * cRow : 0, u0, u1));
  if (rows > 3) inline.always(finish(c + 3 * cRow, stats + 24, scales, bias, addend ? addend + 3 * cRow : 0, v0, v1));
  if (rows > 4) inline.always(finish(c + 4 * cRow, stats + 32, scales, bias, addend ? addend + 4 * cRow : 0, w0, w1));
}

function anyTile(
  bytes: bool,
  rows: usize,
  c: usize,
  cRow: usize,
  a: usize,
  stats: usize,
  b: usize,
  k: usize,
  scales: usize,
  bias: usize,
  addend: usize,
): void {
  if (rows === 5) inline.always(tile(bytes, 5, c, cRow, a, stats, b, k, scales, bias, addend));
  else if (rows === 4) inline.always(tile(bytes, 4, c, cRow, a, stats, b, k, scales, bias, addend));
  else if (rows === 3) inline.always(tile(bytes, 3, c, cRow, a, stats, b, k, scales, bias, addend));
  else if (rows === 2) inline.always(tile(bytes, 2, c, cRow, a, stats, b, k, scales, bias, addend));
  else inline.always(tile(bytes, 1, c, cRow, a, stats, b, k, scales, bias, addend));
}

/** `matmulPacked` of those integers and of packed weights, with `scales` (N) for their rows. It needs a bias. */
export function matmulQuantized(
  c: usize,
  a: usize,
  stats: usize,
  packed: usize,
  scales: usize,
  m: usize,
  n: usize,
  k: usize,
  bias: usize,
  addend: usize,
  bits: i32,
): void {
  const cRow = n << 2;
  for (let column: usize = 0; column < cRow; column += 32) {
    let row: usize = 0;
    // Tiles of nearly equal height, as a low one spends its time on loading weights.
    for (let tiles = (m + 4) / 5; tiles > 0; tiles--) {
      const rows = (m - row) / tiles;
      const at = row * cRow + column;
      const from = a + row * (usesBytes(bits) ? k : 2 * k);
      const ofRows = stats + 8 * row;
      const extra = addend ? addend + at : 0;
      if (usesBytes(bits))
        inline.always(
          anyTile(true, rows, c + at, cRow, from, ofRows, packed, k, scales + column, bias + column, extra),
        );
      else
        inline.always(
          anyTile(false, rows, c + at, cRow, from, ofRows, packed, k, scales + column, bias + column, extra),
        );
      row += rows;
    }
    packed += 8 * k;
  }
}

/**
 * Turns the dot of bytes on where it is one instruction, and gives the right sums. Otherwise it is no faster, and Node 20's
 * first tier miscompiles it. It must come before any packing. `spare` has room for 256 values.
 */
export function probeByteDot(spare: usize): bool {
  if (ASC_FEATURE_RELAXED_SIMD) {
    const weights = spare + 256;
    const stats = spare + 512;
    const ones = spare + 576;
    const c = spare + 640;
    memory.fill(spare, 127, 256);
    memory.fill(weights, 255, 256);
    // An x86 with no VNNI goes by way of 16 bits, where weights this large saturate.
    const probed = accumulate(true, i32x4.splat(0), v128.load(spare), v128.load(weights));
    hasByteDot = i32x4.extract_lane(probed, 0) !== 2 * 32767;
    memory.fill(weights, 3, 256);
    for (let at: usize = 0; at < 32; at += 4) store<f32>(ones + at, 1);
    for (let rows: usize = 1; rows <= 5 && hasByteDot; rows++) {
      store<f32>(stats + 8 * (rows - 1), 1);
      store<i32>(stats + 8 * (rows - 1), i32(rows), 4);
      matmulQuantized(c, spare, stats, weights, ones, rows, 8, 32, ones, 0, 8);
      for (let at: usize = 0; at < 8 * rows; at++)
        if (load<f32>(c + 4 * at) !== f32(i32(32 * 127 * 3 + (at >> 3) + 2))) hasByteDot = false;
    }
  }
  return hasByteDot;
}
