// How a tensor's values are stored.
import { InputError, show } from "../base/errors.js";

export type Precision = "f32" | "f16" | "bf16" | "q8_0";

interface Codec {
  /** The tensor type, and the value of `general.file_type`. */
  tensorType: number;
  fileType: number;
  /** A row is a whole number of blocks. */
  blockValues: number;
  blockBytes: number;
  encode(values: Float32Array, into: DataView): void;
  decode(from: DataView, into: Float32Array): void;
}

const scratch = new Float32Array(1);
const scratchBits = new Uint32Array(scratch.buffer);
const HALF_MAX = 65504;

/** Rounds to the nearest half float, ties to even, and keeps subnormals. Too large a value becomes infinite. */
export function toHalf(value: number): number {
  scratch[0] = value;
  const sign = (scratchBits[0] >>> 16) & 0x8000;
  const bits = scratchBits[0] & 0x7fffffff;
  if (bits >= 0x47800000) return sign | (bits > 0x7f800000 ? 0x7e00 : 0x7c00);
  if (bits >= 0x38800000) return sign | ((bits - 0x38000000 + 0xfff + ((bits >>> 13) & 1)) >>> 13);
  // Floats near 0.5 are 2^−24 apart, as subnormal halves are, so the addition does the rounding.
  scratch[0] = Math.abs(scratch[0]) + 0.5;
  return sign | (scratchBits[0] - 0x3f000000);
}

export function fromHalf(half: number): number {
  const magnitude = half & 0x7fff;
  if (magnitude < 0x400) scratch[0] = magnitude * 2 ** -24;
  else scratchBits[0] = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
  return half & 0x8000 ? -scratch[0] : scratch[0];
}

function setHalf(into: DataView, offset: number, value: number): void {
  if (Math.abs(value) > HALF_MAX)
    throw new InputError(`a weight of ${value} does not fit in 16 bits. Store it as f32.`);
  into.setUint16(offset, toHalf(value), true);
}

const Q8_VALUES = 32;
const Q8_BYTES = 34;

export const CODECS: Readonly<Record<Precision, Codec>> = {
  f32: {
    tensorType: 0,
    fileType: 0,
    blockValues: 1,
    blockBytes: 4,
    encode(values, into) {
      for (let index = 0; index < values.length; index++) into.setFloat32(4 * index, values[index], true);
    },
    decode(from, into) {
      for (let index = 0; index < into.length; index++) into[index] = from.getFloat32(4 * index, true);
    },
  },
  f16: {
    tensorType: 1,
    fileType: 1,
    blockValues: 1,
    blockBytes: 2,
    encode(values, into) {
      for (let index = 0; index < values.length; index++) setHalf(into, 2 * index, values[index]);
    },
    decode(from, into) {
      // A short process runs this loop before it is compiled, so the usual case makes no call of ours.
      const bits = new Int32Array(into.buffer, into.byteOffset, into.length);
      for (let index = 0, end = into.length; index < end; index++) {
        const half = from.getInt16(2 * index, true);
        if ((half + 0x400) & 0x7800) bits[index] = ((half << 13) & 0x8fffffff) + 0x38000000;
        else into[index] = fromHalf(half & 0xffff);
      }
    },
  },
  bf16: {
    tensorType: 30,
    fileType: 32,
    blockValues: 1,
    blockBytes: 2,
    encode(values, into) {
      for (let index = 0; index < values.length; index++) {
        scratch[0] = values[index];
        // The upper half of the bits, rounded to the nearest with ties to even.
        into.setUint16(2 * index, (scratchBits[0] + 0x7fff + ((scratchBits[0] >>> 16) & 1)) >>> 16, true);
      }
    },
    decode(from, into) {
      const bits = new Uint32Array(into.buffer, into.byteOffset, into.length);
      for (let index = 0; index < bits.length; index++) bits[index] = from.getUint16(2 * index, true) << 16;
    },
  },
  q8_0: {
    tensorType: 8,
    fileType: 7,
    blockValues: Q8_VALUES,
    blockBytes: Q8_BYTES,
    encode(values, into) {
      for (let start = 0, offset = 0; start < values.length; start += Q8_VALUES, offset += Q8_BYTES) {
        let largest = 0;
        for (let index = 0; index < Q8_VALUES; index++) {
          const size = Math.abs(values[start + index]);
          if (size > largest) largest = size;
        }
        const scale = largest / 127;
        setHalf(into, offset, scale);
        for (let index = 0; scale > 0 && index < Q8_VALUES; index++) {
          const steps = values[start + index] / scale;
          // Halves round away from 0. A branch on the sign would often be mispredicted.
          into.setInt8(offset + 2 + index, (steps + (Number(steps > 0) - 0.5)) | 0);
        }
      }
    },
    decode(from, into) {
      for (let start = 0, offset = 0; start < into.length; start += Q8_VALUES, offset += Q8_BYTES) {
        const scale = fromHalf(from.getUint16(offset, true));
        for (let index = 0; index < Q8_VALUES; index++) into[start + index] = scale * from.getInt8(offset + 2 + index);
      }
    },
  },
};

export const PRECISIONS = Object.keys(CODECS) as Precision[];

export function checkPrecision(value: unknown): Precision {
  const precision = PRECISIONS.find((name) => name === String(value).toLowerCase());
  if (!precision) throw new InputError(`the precision must be one of ${PRECISIONS.join(", ")}, but is ${show(value)}.`);
  return precision;
}

export const storedBytes = (precision: Precision, count: number): number =>
  (count / CODECS[precision].blockValues) * CODECS[precision].blockBytes;
