// M = rows of C, N = columns of C (a multiple of 16), K = the summed dimension. Strides are in bytes.
// B is read in panels of 16 columns, so it can be row-major (panel stride 64) or packed (row stride 64).
import { madd } from "./simd";

function finish(c: usize, bias: usize, addend: usize, s0: v128, s1: v128, s2: v128, s3: v128): void {
  if (bias) {
    s0 = f32x4.add(s0, v128.load(bias));
    s1 = f32x4.add(s1, v128.load(bias, 16));
    s2 = f32x4.add(s2, v128.load(bias, 32));
    s3 = f32x4.add(s3, v128.load(bias, 48));
  }
  if (addend) {
    s0 = f32x4.add(s0, v128.load(addend));
    s1 = f32x4.add(s1, v128.load(addend, 16));
    s2 = f32x4.add(s2, v128.load(addend, 32));
    s3 = f32x4.add(s3, v128.load(addend, 48));
  }
  v128.store(c, s0);
  v128.store(c, s1, 16);
  v128.store(c, s2, 32);
  v128.store(c, s3, 48);
}

function offset(optional: usize, by: usize): usize {
  return optional ? optional + by : 0;
}

/** Two rows by 16 columns: eight sums in registers, which is what keeps two FMA units busy. */
function tallTile(
  c: usize,
  cRow: usize,
  a: usize,
  aRow: usize,
  aStep: usize,
  b: usize,
  bRow: usize,
  k: usize,
  bias: usize,
  addend: usize,
): void {
  const zero = f32x4.splat(0);
  let s0 = zero;
  let s1 = zero;
  let s2 = zero;
  let s3 = zero;
  let t0 = zero;
  let t1 = zero;
  let t2 = zero;
  let t3 = zero;
  let below = a + aRow;
  const end = b + k * bRow;
  do {
    const x = v128.load32_splat(a);
    const y = v128.load32_splat(below);
    let w = v128.load(b);
    s0 = madd(x, w, s0);
    t0 = madd(y, w, t0);
    w = v128.load(b, 16);
    s1 = madd(x, w, s1);
    t1 = madd(y, w, t1);
    w = v128.load(b, 32);
    s2 = madd(x, w, s2);
    t2 = madd(y, w, t2);
    w = v128.load(b, 48);
    s3 = madd(x, w, s3);
    t3 = madd(y, w, t3);
    a += aStep;
    below += aStep;
    b += bRow;
  } while (b !== end);
  inline.always(finish(c, bias, addend, s0, s1, s2, s3));
  inline.always(finish(c + cRow, bias, offset(addend, cRow), t0, t1, t2, t3));
}

/** A lone row, which is all of inference. Odd and even terms have sums of their own, to make eight again. */
function flatTile(c: usize, a: usize, aStep: usize, b: usize, bRow: usize, k: usize, bias: usize, addend: usize): void {
  const zero = f32x4.splat(0);
  let s0 = zero;
  let s1 = zero;
  let s2 = zero;
  let s3 = zero;
  let t0 = zero;
  let t1 = zero;
  let t2 = zero;
  let t3 = zero;
  do {
    const x = v128.load32_splat(a);
    s0 = madd(x, v128.load(b), s0);
    s1 = madd(x, v128.load(b, 16), s1);
    s2 = madd(x, v128.load(b, 32), s2);
    s3 = madd(x, v128.load(b, 48), s3);
    if (!--k) break;
    a += aStep;
    b += bRow;
    const y = v128.load32_splat(a);
    t0 = madd(y, v128.load(b), t0);
    t1 = madd(y, v128.load(b, 16), t1);
    t2 = madd(y, v128.load(b, 32), t2);
    t3 = madd(y, v128.load(b, 48), t3);
    a += aStep;
    b += bRow;
  } while (--k);
  finish(c, bias, addend, f32x4.add(s0, t0), f32x4.add(s1, t1), f32x4.add(s2, t2), f32x4.add(s3, t3));
}

export function multiply(
  c: usize,
  cRow: usize,
  a: usize,
  aRow: usize,
  aStep: usize,
  b: usize,
  bRow: usize,
  bPanel: usize,
  m: usize,
  n: usize,
  k: usize,
  bias: usize,
  addend: usize,
): void {
  const panels = n >> 4;
  for (let panel: usize = 0; panel < panels; panel++) {
    const columns = b + panel * bPanel;
    const biases = offset(bias, panel << 6);
    for (let row: usize = 0; row < m; row += 2) {
      const start = row * cRow + (panel << 6);
      if (row + 1 < m)
        inline.always(
          tallTile(c + start, cRow, a + row * aRow, aRow, aStep, columns, bRow, k, biases, offset(addend, start)),
        );
      else flatTile(c + start, a + row * aRow, aStep, columns, bRow, k, biases, offset(addend, start));
    }
  }
}

// Each of these three has its own copy of the loops, in which constant strides free registers.
/** c (M, N) = a (M, K) · b (K, N) + addend (M, N). The addend may be c itself. */
export function matmul(c: usize, a: usize, b: usize, m: usize, n: usize, k: usize, addend: usize): void {
  inline.always(multiply(c, n << 2, a, k << 2, 4, b, n << 2, 64, m, n, k, 0, addend));
}

/** c (M, N) = a (K, M)ᵀ · b (K, N) + addend (M, N) */
export function matmulTransposed(c: usize, a: usize, b: usize, m: usize, n: usize, k: usize, addend: usize): void {
  inline.always(multiply(c, n << 2, a, 4, m << 2, b, n << 2, 64, m, n, k, 0, addend));
}

/** c (M, N) = a (M, K) · weightᵀ + bias (N) + addend (M, N), with the weight as `pack` left it. */
export function matmulPacked(
  c: usize,
  a: usize,
  packed: usize,
  m: usize,
  n: usize,
  k: usize,
  bias: usize,
  addend: usize,
): void {
  inline.always(multiply(c, n << 2, a, k << 2, 4, packed, 64, k << 6, m, n, k, bias, addend));
}

/** weight (N, K) → packed (N / 16, K, 16), which `matmulPacked` reads front to back. K is a multiple of 4. */
export function pack(packed: usize, weight: usize, n: usize, k: usize): void {
  packRows(packed, weight, k << 2, n, k);
}

/** Packs the first K values of N rows that lie `row` bytes apart. It reads rows four at a time. */
export function packRows(packed: usize, weight: usize, row: usize, n: usize, k: usize): void {
  for (let column: usize = 0; column < n; column += 4) {
    const from = weight + column * row;
    const to = packed + (column >> 4) * (k << 6) + ((column & 15) << 2);
    for (let at: usize = 0; at < k << 2; at += 16) {
      // A 4 × 4 transpose.
      const r0 = v128.load(from + at);
      const r1 = v128.load(from + at + row);
      const r2 = v128.load(from + at + 2 * row);
      const r3 = v128.load(from + at + 3 * row);
      const low01 = v128.shuffle<f32>(r0, r1, 0, 4, 1, 5);
      const low23 = v128.shuffle<f32>(r2, r3, 0, 4, 1, 5);
      const high01 = v128.shuffle<f32>(r0, r1, 2, 6, 3, 7);
      const high23 = v128.shuffle<f32>(r2, r3, 2, 6, 3, 7);
      const out = to + (at << 4);
      v128.store(out, v128.shuffle<f32>(low01, low23, 0, 1, 4, 5));
      v128.store(out, v128.shuffle<f32>(low01, low23, 2, 3, 6, 7), 64);
      v128.store(out, v128.shuffle<f32>(high01, high23, 0, 1, 4, 5), 128);
      v128.store(out, v128.shuffle<f32>(high01, high23, 2, 3, 6, 7), 192);
    }
  }
}
