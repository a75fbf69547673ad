// Matrix products of 16-bit activations and 8-bit weights. One dot instruction does eight multiplications, twice a float's four.
// Weights are packed in panels of 8 columns: for each two steps of K, 16 bytes that hold each column's two weights.
import { madd } from "./simd";

export function quantizeRows(q: usize, scales: usize, x: usize, m: usize, k: usize): void {
  // The sum of K products must fit in 32 bits.
  const top = min<f32>(32767, f32(16777215) / f32(k));
  const row = k << 2;
  for (; m > 0; m--) {
    let largest = f32x4.splat(1e-20);
    for (let at: usize = 0; at < row; at += 16) largest = f32x4.pmax(largest, f32x4.abs(v128.load(x + at)));
    largest = f32x4.pmax(largest, v128.shuffle<f32>(largest, largest, 2, 3, 0, 1));
    const scale = max<f32>(f32x4.extract_lane(largest, 0), f32x4.extract_lane(largest, 1)) / top;
    const inverse = f32x4.splat(f32(1) / scale);
    // Adding 1.5 · 2^23 leaves the rounded integer in the low bits.
    const magic = f32x4.splat(12582912);
    for (let at: usize = 0; at < row; at += 32) {
      const low = i32x4.sub(madd(v128.load(x + at), inverse, magic), magic);
      const high = i32x4.sub(madd(v128.load(x + at, 16), inverse, magic), magic);
      v128.store(q + (at >> 1), i16x8.narrow_i32x4_s(low, high));
    }
    store<f32>(scales, scale);
    scales += 4;
    x += row;
    q += row >> 1;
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

function accumulate(sum: v128, x: v128, weights: v128): v128 {
  return i32x4.add(sum, i32x4.dot_i16x8_s(x, weights));
}

/** Four rows by 8 columns: eight sums in registers. */
function tallTile(
  c: usize,
  cRow: usize,
  a: usize,
  rowScales: usize,
  b: usize,
  k: usize,
  scales: usize,
  bias: usize,
  addend: usize,
): void {
  const zero = i32x4.splat(0);
  let s0 = zero;
  let s1 = zero;
  let t0 = zero;
  let t1 = zero;
  let u0 = zero;
  let u1 = zero;
  let v0 = zero;
  let v1 = zero;
  let second = a + 2 * k;
  let third = a + 4 * k;
  let fourth = a + 6 * k;
  const end = b + 8 * k;
  do {
    const left = v128.load8x8_s(b);
    const right = v128.load8x8_s(b, 8);
    let x = v128.load32_splat(a);
    s0 = accumulate(s0, x, left);
    s1 = accumulate(s1, x, right);
    x = v128.load32_splat(second);
    t0 = accumulate(t0, x, left);
    t1 = accumulate(t1, x, right);
    x = v128.load32_splat(third);
    u0 = accumulate(u0, x, left);
    u1 = accumulate(u1, x, right);
    x = v128.load32_splat(fourth);
    v0 = accumulate(v0, x, left);
    v1 = accumulate(v1, x, right);
    a += 4;
    second += 4;
    third += 4;
    fourth += 4;
    b += 16;
  } while (b !== end);
  inline.always(finish(c, rowScales, scales, bias, addend, s0, s1));
  inline.always(finish(c + cRow, rowScales + 4, scales, bias, addend ? addend + cRow : 0, t0, t1));
  inline.always(finish(c + 2 * cRow, rowScales + 8, scales, bias, addend ? addend + 2 * cRow : 0, u0, u1));
  inline.always(finish(c + 3 * cRow, rowScales + 12, scales, bias, addend ? addend + 3 * cRow : 0, v0, v1));
}

/** One of the rows that are left over. Odd and even steps have sums of their own. */
function flatTile(
  c: usize,
  a: usize,
  rowScale: usize,
  b: usize,
  k: usize,
  scales: usize,
  bias: usize,
  addend: usize,
): void {
  const zero = i32x4.splat(0);
  let s0 = zero;
  let s1 = zero;
  let t0 = zero;
  let t1 = zero;
  const end = b + 8 * k;
  do {
    const x = v128.load32_splat(a);
    const y = v128.load32_splat(a, 4);
    s0 = accumulate(s0, x, v128.load8x8_s(b));
    s1 = accumulate(s1, x, v128.load8x8_s(b, 8));
    t0 = accumulate(t0, y, v128.load8x8_s(b, 16));
    t1 = accumulate(t1, y, v128.load8x8_s(b, 24));
    a += 8;
    b += 32;
  } while (b !== end);
  inline.always(finish(c, rowScale, scales, bias, addend, i32x4.add(s0, t0), i32x4.add(s1, t1)));
}

export function matmulQuantized(
  c: usize,
  a: usize,
  rowScales: usize,
  packed: usize,
  scales: usize,
  m: usize,
  n: usize,
  k: usize,
  bias: usize,
  addend: usize,
): void {
  const cRow = n << 2;
  for (let column: usize = 0; column < cRow; column += 32) {
    let row: usize = 0;
    while (row < m) {
      const at = row * cRow + column;
      const from = a + 2 * row * k;
      const extra = addend ? addend + at : 0;
      if (row + 4 <= m) {
        tallTile(c + at, cRow, from, rowScales + 4 * row, packed, k, scales + column, bias + column, extra);
        row += 4;
      } else {
        flatTile(c + at, from, rowScales + 4 * row, packed, k, scales + column, bias + column, extra);
        row++;
      }
    }
    packed += 8 * k;
  }
}
