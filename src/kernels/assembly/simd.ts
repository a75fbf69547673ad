// Small vector helpers. The optimiser inlines them all.

/** a · b + c */
export function madd(a: v128, b: v128, c: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return f32x4.relaxed_madd(a, b, c);
  return f32x4.add(f32x4.mul(a, b), c);
}

export function laneSum(x: v128): f32 {
  const pairs = f32x4.add(x, v128.shuffle<f32>(x, x, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

/**
 * e^x for x ≤ 0, within 3e-7 of it relatively; below −80 it gives e^−80, which keeps denormals out.
 * With x = n·ln 2 + r, it is 2^n times a degree-6 Taylor polynomial of r. ln 2 comes in two parts, so r is exact.
 */
export function expNegative(x: v128): v128 {
  const bounded = f32x4.pmax(x, f32x4.splat(-80));
  const n = f32x4.nearest(f32x4.mul(bounded, f32x4.splat(Mathf.LOG2E)));
  const r = madd(n, f32x4.splat(2.1219444e-4), madd(n, f32x4.splat(-0.693359375), bounded));
  let p = madd(f32x4.splat(1.0 / 720), r, f32x4.splat(1.0 / 120));
  p = madd(p, r, f32x4.splat(1.0 / 24));
  p = madd(p, r, f32x4.splat(1.0 / 6));
  p = madd(p, r, f32x4.splat(0.5));
  p = madd(p, r, f32x4.splat(1));
  p = madd(p, r, f32x4.splat(1));
  // Adding 2^23 leaves the biased exponent as an integer in the low bits.
  return f32x4.mul(p, i32x4.shl(f32x4.add(n, f32x4.splat(8388608 + 127)), 23));
}
