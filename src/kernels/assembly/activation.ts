// Each activation is x · gate(x), where the gate climbs from 0 to 1.
import { expNegative, madd } from "./simd";

const GELU = 0;
const GELU_TANH = 1;
/** Past e^−40 a gate is as good as shut, and a product with less could be a slow denormal. */
const MIN_EXPONENT: f32 = -40;
const TANH_LINEAR: f32 = 1.5957691216;
const TANH_CUBIC: f32 = 0.0713548163;

function bell(x: v128): v128 {
  return expNegative(f32x4.pmax(f32x4.mul(f32x4.mul(x, x), f32x4.splat(-0.5)), f32x4.splat(MIN_EXPONENT)));
}

/** The normal distribution's share beyond a distance of up to 10, within 6e-7: Abramowitz and Stegun's 26.2.19. */
function normalTail(distance: v128): v128 {
  let p = madd(f32x4.splat(5.383e-6), distance, f32x4.splat(4.88906e-5));
  p = madd(p, distance, f32x4.splat(3.80036e-5));
  p = madd(p, distance, f32x4.splat(0.0032776263));
  p = madd(p, distance, f32x4.splat(0.0211410061));
  p = madd(p, distance, f32x4.splat(0.049867347));
  p = madd(p, distance, f32x4.splat(1));
  p = f32x4.mul(p, p);
  p = f32x4.mul(p, p);
  p = f32x4.mul(p, p);
  return f32x4.div(f32x4.splat(0.5), f32x4.mul(p, p));
}

function distanceOf(x: v128): v128 {
  return f32x4.pmin(f32x4.abs(x), f32x4.splat(10));
}

function gelu(x: v128): v128 {
  const distance = distanceOf(x);
  return f32x4.sub(f32x4.pmax(x, f32x4.splat(0)), f32x4.mul(distance, inline.always(normalTail(distance))));
}

function normalShare(x: v128): v128 {
  const tail = inline.always(normalTail(distanceOf(x)));
  return v128.bitselect(tail, f32x4.sub(f32x4.splat(1), tail), f32x4.lt(x, f32x4.splat(0)));
}

function sigmoid(x: v128): v128 {
  const one = f32x4.splat(1);
  const small = expNegative(f32x4.pmax(f32x4.neg(f32x4.abs(x)), f32x4.splat(MIN_EXPONENT)));
  return f32x4.div(v128.bitselect(small, one, f32x4.lt(x, f32x4.splat(0))), f32x4.add(one, small));
}

/** The tanh form is x · sigmoid(x · (linear + cubic · x²)), and SiLU is the same with 1 and 0. */
function linearPart(kind: i32): v128 {
  return f32x4.splat(kind === GELU_TANH ? TANH_LINEAR : 1);
}

function cubicPart(kind: i32): v128 {
  return f32x4.splat(kind === GELU_TANH ? TANH_CUBIC : 0);
}

/** y (M, N) = f(x), or if gated f(x[:, :N]) · x[:, N:]. `kind` is an index in `ACTIVATIONS`. */
export function activate(y: usize, x: usize, m: usize, n: usize, kind: i32, gated: bool): void {
  const row = n << 2;
  const linear = linearPart(kind);
  const cubic = cubicPart(kind);
  for (; m > 0; m--) {
    for (let at: usize = 0; at < row; at += 16) {
      const value = v128.load(x + at);
      const output =
        kind === GELU
          ? inline.always(gelu(value))
          : f32x4.mul(value, sigmoid(f32x4.mul(value, madd(f32x4.mul(value, value), cubic, linear))));
      v128.store(y + at, gated ? f32x4.mul(output, v128.load(x + row + at)) : output);
    }
    y += row;
    x += gated ? 2 * row : row;
  }
}

/** Sets dx, which has the shape of x. */
export function activateBackward(dx: usize, dy: usize, x: usize, m: usize, n: usize, kind: i32, gated: bool): void {
  const row = n << 2;
  const linear = linearPart(kind);
  const cubic = cubicPart(kind);
  for (; m > 0; m--) {
    for (let at: usize = 0; at < row; at += 16) {
      const value = v128.load(x + at);
      let gate = value;
      let gateGradient = value;
      if (kind === GELU) {
        gate = inline.always(normalShare(value));
        gateGradient = f32x4.mul(inline.always(bell(value)), f32x4.splat(0.3989422804));
      } else {
        const bend = f32x4.mul(f32x4.mul(value, value), cubic);
        gate = sigmoid(f32x4.mul(value, f32x4.add(bend, linear)));
        gateGradient = f32x4.mul(f32x4.mul(gate, f32x4.sub(f32x4.splat(1), gate)), madd(bend, f32x4.splat(3), linear));
      }
      let gradient = v128.load(dy + at);
      if (gated) {
        v128.store(dx + row + at, f32x4.mul(gradient, f32x4.mul(value, gate)));
        gradient = f32x4.mul(gradient, v128.load(x + row + at));
      }
      v128.store(dx + at, f32x4.mul(gradient, madd(value, gateGradient, gate)));
    }
    dy += row;
    x += gated ? 2 * row : row;
    dx += gated ? 2 * row : row;
  }
}
