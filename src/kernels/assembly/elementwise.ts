import { laneSum, madd } from "./simd";

/** In place. */
export function relu(x: usize, n: usize): void {
  const zero = f32x4.splat(0);
  for (const end = x + (n << 2); x < end; x += 16) v128.store(x, f32x4.pmax(v128.load(x), zero));
}

/** Zeroes dy where the output y is not positive. */
export function reluBackward(dy: usize, y: usize, n: usize): void {
  const zero = f32x4.splat(0);
  for (let at: usize = 0; at < n << 2; at += 16) {
    v128.store(dy + at, v128.and(v128.load(dy + at), f32x4.gt(v128.load(y + at), zero)));
  }
}

/** y += scale · x */
export function addScaled(y: usize, x: usize, n: usize, scale: f32): void {
  const scales = f32x4.splat(scale);
  for (let at: usize = 0; at < n << 2; at += 16) v128.store(y + at, madd(v128.load(x + at), scales, v128.load(y + at)));
}

/** y (N) += the sum of the rows of x (M, N) */
export function addRows(y: usize, x: usize, m: usize, n: usize): void {
  for (let row: usize = 0; row < m; row++) addScaled(y, x + ((row * n) << 2), n, 1);
}

export function clear(y: usize, n: usize): void {
  memory.fill(y, 0, n << 2);
}

/** y = scale · x. They may be the same. */
export function setScaled(y: usize, x: usize, n: usize, scale: f32): void {
  const scales = f32x4.splat(scale);
  for (let at: usize = 0; at < n << 2; at += 16) v128.store(y + at, f32x4.mul(v128.load(x + at), scales));
}

export function dot(x: usize, y: usize, n: usize): f32 {
  let total = f32x4.splat(0);
  for (let at: usize = 0; at < n << 2; at += 16) total = madd(v128.load(x + at), v128.load(y + at), total);
  return laneSum(total);
}

/** y (M, D) = the rows of x that `rows` (M, i32) lists. */
export function gatherRows(y: usize, x: usize, rows: usize, m: usize, d: usize): void {
  for (let row: usize = 0; row < m; row++) {
    setScaled(y + ((row * d) << 2), x + ((load<usize>(rows + (row << 2)) * d) << 2), d, 1);
  }
}

/** Adds each row of dy (M, D) to the row of dx that `rows` lists for it. */
export function scatterRows(dx: usize, dy: usize, rows: usize, m: usize, d: usize): void {
  for (let row: usize = 0; row < m; row++) {
    addScaled(dx + ((load<usize>(rows + (row << 2)) * d) << 2), dy + ((row * d) << 2), d, 1);
  }
}
