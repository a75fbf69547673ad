import { laneSum, madd } from "./simd";

/**
 * y (M, D) = each row of x at mean 0 and variance 1, times gain (D), plus bias (D). Channels from `used` on are
 * zeros that do not count. stats (M, 2) gets each mean and scale.
 */
export function layerNorm(
  y: usize,
  stats: usize,
  x: usize,
  gain: usize,
  bias: usize,
  m: usize,
  d: usize,
  used: usize,
  epsilon: f32,
): void {
  const row = d << 2;
  for (; m > 0; m--) {
    let total = f32x4.splat(0);
    for (let at: usize = 0; at < row; at += 16) total = f32x4.add(total, v128.load(x + at));
    const mean = laneSum(total) / f32(used);
    const means = f32x4.splat(mean);
    let squares = f32x4.splat(0);
    for (let at: usize = 0; at < row; at += 16) {
      const centred = f32x4.sub(v128.load(x + at), means);
      squares = madd(centred, centred, squares);
    }
    // Each zero of the padding has added the square of the mean.
    const variance = max<f32>(0, laneSum(squares) - f32(d - used) * mean * mean) / f32(used);
    const scale = f32(1) / sqrt<f32>(variance + epsilon);
    const scales = f32x4.splat(scale);
    for (let at: usize = 0; at < row; at += 16) {
      const normed = f32x4.mul(f32x4.sub(v128.load(x + at), means), scales);
      const scaled = f32x4.mul(normed, v128.load(gain + at));
      v128.store(y + at, bias ? f32x4.add(scaled, v128.load(bias + at)) : scaled);
    }
    store<f32>(stats, mean);
    store<f32>(stats, scale, 4);
    x += row;
    y += row;
    stats += 8;
  }
}

/** Adds to dx (M, D) and to dGain (D). Every channel counts. */
export function layerNormBackward(
  dx: usize,
  dGain: usize,
  dy: usize,
  stats: usize,
  x: usize,
  gain: usize,
  m: usize,
  d: usize,
): void {
  const row = d << 2;
  for (; m > 0; m--) {
    const means = v128.load32_splat(stats);
    const scales = v128.load32_splat(stats, 4);
    let total = f32x4.splat(0);
    let along = f32x4.splat(0);
    for (let at: usize = 0; at < row; at += 16) {
      const normed = f32x4.mul(f32x4.sub(v128.load(x + at), means), scales);
      const gradient = v128.load(dy + at);
      v128.store(dGain + at, madd(gradient, normed, v128.load(dGain + at)));
      const dNormed = f32x4.mul(gradient, v128.load(gain + at));
      total = f32x4.add(total, dNormed);
      along = madd(dNormed, normed, along);
    }
    const meanTotal = f32x4.splat(laneSum(total) / f32(d));
    const meanAlong = f32x4.splat(laneSum(along) / f32(d));
    for (let at: usize = 0; at < row; at += 16) {
      const normed = f32x4.mul(f32x4.sub(v128.load(x + at), means), scales);
      const dNormed = f32x4.mul(v128.load(dy + at), v128.load(gain + at));
      const projected = f32x4.sub(dNormed, madd(normed, meanAlong, meanTotal));
      v128.store(dx + at, madd(projected, scales, v128.load(dx + at)));
    }
    x += row;
    dx += row;
    dy += row;
    stats += 8;
  }
}
