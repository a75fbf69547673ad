// Each activation is x · gate(x), where the gate climbs from 0 to 1.
import { expNegative, madd } from "./simd";

const GELU = 0;
const GELU_TANH = 1;
/** Past e^−40 a gate is as good as shut, and a product with less could be a slow denormal. */
const LEAST_EXPONENT: f32 = -40;
const TANH_LINEAR: f32 = 1.5957691216;
const TANH_CUBIC: f32 = 0.0713548163;

function bell(x: v128): v128 {
  return expNegative(f32x4.pmax(f32x4.mul(f32x4.mul(x, x), f32x4.splat(-0.5)), f32x4.splat(LEAST_EXPONENT)));
}

/** The normal distribution function, within 4e-7: Abramowitz and Stegun's 26.2.17. */
function normalShare(x: v128, bellAtX: v128): v128 {
  const one = f32x4.splat(1);
  const t = f32x4.div(one, madd(f32x4.abs(x), f32x4.splat(0.2316419), one));
  let p = madd(f32x4.splat(0.5307027145), t, f32x4.splat(-0.7265760135));
  p = madd(p, t, f32x4.splat(0.7107068705));
  p = madd(p, t, f32x4.splat(-0.142248368));
  p = madd(p, t, f32x4.splat(0.127414796));
  const tail = f32x4.mul(f32x4.mul(p, t), bellAtX);
  return v128.bitselect(tail, f32x4.sub(one, tail), f32x4.lt(x, f32x4.splat(0)));
}

function sigmoid(x: v128): v128 {
  const one = f32x4.splat(1);
  const small = expNegative(f32x4.pmax(f32x4.neg(f32x4.abs(x)), f32x4.splat(LEAST_EXPONENT)));
  return f32x4.div(v128.bitselect(small, one, f32x4.lt(x, f32x4.splat(0))), f32x4.add(one, small));
}

/** The tanh form is x · sigmoid(x · (linear + cubic · x²)), and SiLU is the same with 1 and 0. */
function linearPart(kind: i32): v128 {
  return f32x4.splat(kind === GELU_TANH ? TANH_LINEAR : 1);
}

function cubicPart(kind: i32): v128 {
  return f32x4.splat(kind === GELU_TANH ? TANH_CUBIC : 0);
}

export function activate(y: usize, x: usize, m: usize, n: usize, kind: i32, gated: bool): void {
  const row = n << 2;
  const linear = linearPart(kind);
  const cubic = cubicPart(kind);
  for (; m > 0; m--) {
    for (let at: usize = 0; at < row; at += 16) {
      const value = v128.load(x + at);
      const gate =
        kind === GELU
          ? normalShare(value, bell(value))
          : sigmoid(f32x4.mul(value, madd(f32x4.mul(value, value), cubic, linear)));
      const output = f32x4.mul(value, gate);
      v128.store(y + at, gated ? f32x4.mul(output, v128.load(x + row + at)) : output);
    }
    y += row;
    x += gated ? 2 * row : row;
  }
}

export function activateBackward(dx: usize, dy: usize, x: usize, m: usize, n: usize, kind: i32, gated: bool): void {
  const row = n << 2;
  const linear = linearPart(kind);
  const cubic = cubicPart(kind);
  for (; m > 0; m--) {
    for (let at: usize = 0; at < row; at += 16) {
      const value = v128.load(x + at);
      let gate = value;
      let gateSlope = value;
      if (kind === GELU) {
        const height = bell(value);
        gate = normalShare(value, height);
        gateSlope = f32x4.mul(height, f32x4.splat(0.3989422804));
      } else {
        const bend = f32x4.mul(f32x4.mul(value, value), cubic);
        gate = sigmoid(f32x4.mul(value, f32x4.add(bend, linear)));
        gateSlope = f32x4.mul(f32x4.mul(gate, f32x4.sub(f32x4.splat(1), gate)), madd(bend, f32x4.splat(3), linear));
      }
      let slope = v128.load(dy + at);
      if (gated) {
        v128.store(dx + row + at, f32x4.mul(slope, f32x4.mul(value, gate)));
        slope = f32x4.mul(slope, v128.load(x + row + at));
      }
      v128.store(dx + at, f32x4.mul(slope, madd(value, gateSlope, gate)));
    }
    dy += row;
    x += gated ? 2 * row : row;
    dx += gated ? 2 * row : row;
  }
}
