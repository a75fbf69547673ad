export const MAX_FLOAT = 2 ** 128 - 2 ** 104;
/** Some processors take any smaller float for 0. */
export const MIN_NORMAL = 2 ** -126;

const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

/** The least float32 that is at least `value`, so that `x < value` holds for the same floats as `x < roundUp(value)`. */
export function roundUp(value: number): number {
  float[0] = Math.max(value, -MAX_FLOAT);
  if (float[0] < value) bits[0] += value > 0 ? 1 : -1;
  return float[0];
}

export const roundDown = (value: number): number => -roundUp(-value) + 0;

export const nextUp = (value: number): number =>
  value === MAX_FLOAT ? Infinity : roundUp(value + Math.max(Math.abs(value) * 2 ** -30, 2 ** -150));

/** The fewest digits that read back as this float32. */
export function shortest(value: number): number {
  const target = Math.fround(value);
  for (let digits = 1; ; digits++) {
    const near = Number(target.toPrecision(digits));
    if (Math.fround(near) === target) return near;
  }
}
