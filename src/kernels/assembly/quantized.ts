// Matrix products of 16-bit activations and 8-bit weights. One dot instruction does eight multiplications, twice a float's four.
// Weights are packed in panels of 8 columns: for each two steps of K, 16 bytes that hold each column's two weights.
import { madd } from "./simd";

/** q (M, K) = each row of x as 16-bit integers, and scales (M) = what one step of each row is worth. */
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

/** Up to 4 rows by 8 columns, with the sums in registers. It is inlined with each number of rows. */
function tile(
  rows: i32,
  c: usize,
  cRow: usize,
  a0: usize,
  rowScales: usize,
  b: usize,
  k: usize,
  scales: usize,
  bias: usize,
  addend: usize,
): void {
  let x = i32x4.splat(0);
  let s0 = x;
  let s1 = x;
  let t0 = x;
  let t1 = x;
  let u0 = x;
  let u1 = x;
  let v0 = x;
  let v1 = x;
  let a1 = a0 + 2 * k;
  let a2 = a0 + 4 * k;
  let a3 = a0 + 6 * k;
  const end = b + 8 * k;
  do {
    const left = v128.load8x8_s(b);
    const right = v128.load8x8_s(b, 8);
    x = v128.load32_splat(a0);
    s0 = accumulate(s0, x, left);
    s1 = accumulate(s1, x, right);
    if (rows > 1) {
      x = v128.load32_splat(a1);
      t0 = accumulate(t0, x, left);
      t1 = accumulate(t1, x, right);
    }
    if (rows > 2) {
      x = v128.load32_splat(a2);
      u0 = accumulate(u0, x, left);
      u1 = accumulate(u1, x, right);
    }
    if (rows > 3) {
      x = v128.load32_splat(a3);
      v0 = accumulate(v0, x, left);
      v1 = accumulate(v1, x, right);
    }
    a0 += 4;
    a1 += 4;
    a2 += 4;
    a3 += 4;
    b += 16;
  } while (b !== end);
  inline.always(finish(c, rowScales, scales, bias, addend, s0, s1));
  if (rows > 1) inline.always(finish(c + cRow, rowScales + 4, scales, bias, addend ? addend + cRow : 0, t0, t1));
  if (rows > 2)
    inline.always(finish(c + 2 * cRow, rowScales + 8, scales, bias, addend ? addend + 2 * cRow : 0, u0, u1));
  if (rows > 3)
    inline.always(finish(c + 3 * cRow, rowScales + 12, scales, bias, addend ? addend + 3 * cRow : 0, v0, v1));
}

/** `matmulPacked` of those integers and of 8-bit weights, with `scales` (N) for their rows. It needs a bias. */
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
    // Tiles of nearly equal height, as a low one spends its time on loading weights.
    for (let tiles = (m + 3) / 4; tiles > 0; tiles--) {
      const rows = (m - row) / tiles;
      const at = row * cRow + column;
      const from = a + 2 * row * k;
      const ofRows = rowScales + 4 * row;
      const extra = addend ? addend + at : 0;
      if (rows === 4)
        inline.always(tile(4, c + at, cRow, from, ofRows, packed, k, scales + column, bias + column, extra));
      else if (rows === 3)
        inline.always(tile(3, c + at, cRow, from, ofRows, packed, k, scales + column, bias + column, extra));
      else if (rows === 2)
        inline.always(tile(2, c + at, cRow, from, ofRows, packed, k, scales + column, bias + column, extra));
      else inline.always(tile(1, c + at, cRow, from, ofRows, packed, k, scales + column, bias + column, extra));
      row += rows;
    }
    packed += 8 * k;
  }
}
