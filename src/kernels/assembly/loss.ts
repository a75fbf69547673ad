import { expNegative, laneSum } from "./simd";

/** All ones in the lanes that still lie inside a run of `left` values. */
function inside(left: usize): v128 {
  return i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(i32(left)));
}

/** Returns weight · the cross-entropy of softmax(logits) against a target, and sets its gradient. Any n, and in place too. */
export function softmaxLoss(dLogits: usize, logits: usize, target: usize, n: usize, weight: f32): f32 {
  let top = load<f32>(logits);
  for (let index: usize = 1; index < n; index++) {
    const logit = load<f32>(logits + (index << 2));
    if (logit > top) top = logit;
  }
  const tops = f32x4.splat(top);
  let totals = f32x4.splat(0);
  let masses = f32x4.splat(0);
  let matched = f32x4.splat(0);
  // The run may end inside a vector, so the lanes past its end are masked out and written back unchanged.
  for (let index: usize = 0; index < n; index += 4) {
    const at = index << 2;
    const mask = inside(n - index);
    const shifted = v128.and(f32x4.sub(v128.load(logits + at), tops), mask);
    const weights = v128.and(expNegative(shifted), mask);
    totals = f32x4.add(totals, weights);
    const targets = v128.and(v128.load(target + at), mask);
    masses = f32x4.add(masses, targets);
    matched = f32x4.add(matched, f32x4.mul(shifted, targets));
    v128.store(dLogits + at, v128.bitselect(weights, v128.load(dLogits + at), mask));
  }
  const total = laneSum(totals);
  const mass = laneSum(masses);
  const share = f32x4.splat(mass / total);
  for (let index: usize = 0; index < n; index += 4) {
    const at = index << 2;
    const held = v128.load(dLogits + at);
    const gradient = f32x4.mul(f32x4.sub(f32x4.mul(held, share), v128.load(target + at)), f32x4.splat(weight));
    // A gradient too small to matter would turn into slow denormals further back.
    const kept = v128.and(gradient, f32x4.gt(f32x4.abs(gradient), f32x4.splat(1e-12)));
    v128.store(dLogits + at, v128.bitselect(kept, held, inside(n - index)));
  }
  return weight * (mass * logarithm(total) - laneSum(matched));
}

/** ln x for x ≥ 1, by the series of artanh. The standard library's version needs a table in the memory that we own. */
function logarithm(x: f32): f32 {
  const exponent = (reinterpret<i32>(x) - 0x3f3504f3) >> 23;
  const mantissa = reinterpret<f32>(reinterpret<i32>(x) - (exponent << 23));
  const s = (mantissa - 1) / (mantissa + 1);
  const s2 = s * s;
  return f32(exponent) * Mathf.LN2 + 2 * s * (1 + s2 * (f32(1.0 / 3) + s2 * (f32(0.2) + s2 * f32(1.0 / 7))));
}
