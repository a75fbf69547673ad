// Tensors stay as the file holds them, and are read a row at a time: a table of tokens would be four times as large as floats.
import { CODECS, fromHalf, type Precision, storedBytes, toHalf } from "../gguf/precision.js";
import type { StoredTensor } from "../gguf/read.js";

export const BLOCK = { values: 32, bytes: 34 };

const columnsOf = ({ shape }: StoredTensor): number => shape[shape.length - 1];

export function readRows(tensor: StoredTensor, first: number, into: Float32Array): Float32Array {
  const { precision, data } = tensor;
  const offset = data.byteOffset + storedBytes(precision, first * columnsOf(tensor));
  CODECS[precision].decode(new DataView(data.buffer, offset, storedBytes(precision, into.length)), into);
  return into;
}

export const valuesOf = (tensor: StoredTensor): Float32Array =>
  readRows(tensor, 0, new Float32Array(tensor.shape.reduce((count, size) => count * size)));

/** Q8_0 with one scale for a whole row, so that the row's products can be summed as integers. */
function encodeRow(values: Float32Array, into: DataView, top: number): void {
  let largest = 0;
  for (let index = 0; index < values.length; index++) largest = Math.max(largest, Math.abs(values[index]));
  const half = toHalf(largest / top);
  const inverse = half === 0 ? 0 : 1 / fromHalf(half);
  for (let start = 0, offset = 0; start < values.length; start += BLOCK.values, offset += BLOCK.bytes) {
    into.setUint16(offset, half, true);
    for (let index = 0; index < BLOCK.values; index++) {
      // Several times as fast as Math.round.
      const rounded = ((inverse * values[start + index] + 1024.5) | 0) - 1024;
      into.setInt8(offset + 2 + index, Math.max(-top, Math.min(top, rounded)));
    }
  }
}

/** A tensor from its rows, which `fill` writes one at a time. `top` is the largest integer of Q8_0. */
export function makeTensor(
  shape: number[],
  precision: Precision,
  fill: (row: number, into: Float32Array) => void,
  top = 127,
): StoredTensor {
  const [rows, columns] = shape.length === 1 ? [1, shape[0]] : shape;
  const rowBytes = storedBytes(precision, columns);
  const [buffer, values] = [new ArrayBuffer(rows * rowBytes), new Float32Array(columns)];
  const encode = precision === "q8_0" ? encodeRow : CODECS[precision].encode;
  for (let row = 0; row < rows; row++) {
    fill(row, values);
    encode(values, new DataView(buffer, row * rowBytes, rowBytes), top);
  }
  return { shape, precision, data: new DataView(buffer) };
}

export const storeValues = (shape: number[], values: Float32Array): StoredTensor =>
  makeTensor(shape, "f32", (row, into) => into.set(values.subarray(row * into.length, (row + 1) * into.length)));

/** Its first rows, up to `shape`. Vectors are always F32. */
export const convertTensor = (tensor: StoredTensor, precision: Precision, shape = tensor.shape): StoredTensor =>
  makeTensor(shape, shape.length === 1 ? "f32" : precision, (row, into) => readRows(tensor, row, into));
