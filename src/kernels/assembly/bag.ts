// A feature is 8 bytes: the index of a table row (u32), then its weight (f32).
// `starts` holds M + 1 offsets (u32): state i owns the features from starts[i] up to starts[i + 1].
import { addScaled } from "./elementwise";
import { madd } from "./simd";

export function bagSum(y: usize, table: usize, features: usize, starts: usize, m: usize, d: usize): void {
  const row = d << 2;
  for (; m > 0; m--) {
    const first = features + (load<usize>(starts) << 3);
    const end = features + (load<usize>(starts, 4) << 3);
    for (let at: usize = 0; at < row; at += 64) {
      let s0 = f32x4.splat(0);
      let s1 = s0;
      let s2 = s0;
      let s3 = s0;
      for (let feature = first; feature < end; feature += 8) {
        const from = table + load<usize>(feature) * row + at;
        const weight = v128.load32_splat(feature, 4);
        s0 = madd(weight, v128.load(from), s0);
        s1 = madd(weight, v128.load(from, 16), s1);
        s2 = madd(weight, v128.load(from, 32), s2);
        s3 = madd(weight, v128.load(from, 48), s3);
      }
      v128.store(y + at, s0);
      v128.store(y + at, s1, 16);
      v128.store(y + at, s2, 32);
      v128.store(y + at, s3, 48);
    }
    y += row;
    starts += 4;
  }
}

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
      if (index >= firstRow && index < endRow)
        addScaled(table + index * (d << 2), dy, d, scale * load<f32>(feature, 4));
    }
    dy += d << 2;
    starts += 4;
  }
}
