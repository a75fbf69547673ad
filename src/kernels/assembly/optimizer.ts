import { madd } from "./simd";

/** Updates both moments, then weights = keep · weights − rate · first / (√second + epsilon). */
export function adamStep(
  weights: usize,
  gradient: usize,
  first: usize,
  second: usize,
  n: usize,
  rate: f32,
  beta1: f32,
  beta2: f32,
  epsilon: f32,
  keep: f32,
): void {
  const beta1s = f32x4.splat(beta1);
  const beta2s = f32x4.splat(beta2);
  const rest1 = f32x4.splat(1 - beta1);
  const rest2 = f32x4.splat(1 - beta2);
  const rates = f32x4.splat(rate);
  const keeps = f32x4.splat(keep);
  const epsilons = f32x4.splat(epsilon);
  // The moments of a row that no batch touches would decay into slow denormals.
  const floor = f32x4.splat(1e-18);
  const squareFloor = f32x4.splat(1e-26);
  for (let at: usize = 0; at < n << 2; at += 16) {
    const g = f32x4.add(v128.load(gradient + at), floor);
    const mean = madd(v128.load(first + at), beta1s, f32x4.mul(g, rest1));
    const square = madd(v128.load(second + at), beta2s, f32x4.mul(madd(g, g, squareFloor), rest2));
    v128.store(first + at, mean);
    v128.store(second + at, square);
    const step = f32x4.div(f32x4.mul(mean, rates), f32x4.add(f32x4.sqrt(square), epsilons));
    v128.store(weights + at, f32x4.sub(f32x4.mul(v128.load(weights + at), keeps), step));
  }
}
