import { madd } from "./simd";

export function relu(x: usize, n: usize): void {
  const zero = f32x4.splat(0);
  for (const end = x + (n << 2); x < end; x += 16) v128.store(x, f32x4.pmax(v128.load(x), zero));
}

export function reluBackward(dy: usize, y: usize, n: usize): void {
  const zero = f32x4.splat(0);
  for (let at: usize = 0; at < n << 2; at += 16) {
    v128.store(dy + at, v128.and(v128.load(dy + at), f32x4.gt(v128.load(y + at), zero)));
  }
}

export function addScaled(y: usize, x: usize, n: usize, scale: f32): void {
  const scales = f32x4.splat(scale);
  for (let at: usize = 0; at < n << 2; at += 16) v128.store(y + at, madd(v128.load(x + at), scales, v128.load(y + at)));
}

export function sumRows(y: usize, x: usize, m: usize, n: usize): void {
  memory.fill(y, 0, n << 2);
  for (let row: usize = 0; row < m; row++) addScaled(y, x + ((row * n) << 2), n, 1);
}
