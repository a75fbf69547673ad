import { concat } from "../base/collections.js";
import { ARRAY_TYPE, alignUp, CONTAINER_VERSION, MAGIC, SCALARS, type ScalarType, STRING_TYPE } from "./format.js";
import { CODECS, type Precision, storedBytes } from "./precision.js";

type NumberType = Exclude<ScalarType, "u64" | "i64">;

export type MetadataValue = string | readonly string[] | { type: NumberType; value: number | ArrayLike<number> };

export interface TensorToWrite {
  name: string;
  /** Outermost first: `[rows, columns]` for a matrix. */
  shape: readonly number[];
  precision: Precision;
  /** The values, or the bytes that already hold them at this precision. */
  values: Float32Array | DataView;
}

/** More for a file to hold, such as an encoder. */
export interface Attachment {
  metadata: Record<string, MetadataValue>;
  tensors: TensorToWrite[];
}

function numbers(type: NumberType, values: ArrayLike<number>): Uint8Array {
  const { bytes, access } = SCALARS[type];
  const view = new DataView(new ArrayBuffer(bytes * values.length));
  for (let index = 0; index < values.length; index++) view[`set${access}`](bytes * index, values[index], true);
  return bytesOf(view);
}

const u32 = (...values: number[]): Uint8Array => numbers("u32", values);
const u64 = (value: number): Uint8Array => u32(value % 2 ** 32, Math.floor(value / 2 ** 32));
const utf8 = new TextEncoder();

function text(value: string): Uint8Array[] {
  const bytes = utf8.encode(value);
  return [u64(bytes.length), bytes];
}

function entry(given: MetadataValue): Uint8Array[] {
  if (typeof given === "string") return [u32(STRING_TYPE), ...text(given)];
  if (!("type" in given)) return [u32(ARRAY_TYPE, STRING_TYPE), u64(given.length), ...given.flatMap(text)];
  const { type, value } = given;
  if (typeof value === "number") return [u32(SCALARS[type].id), numbers(type, [value])];
  return [u32(ARRAY_TYPE, SCALARS[type].id), u64(value.length), numbers(type, value)];
}

const bytesOf = (view: DataView): Uint8Array => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

const sizeOf = ({ precision, values }: TensorToWrite): number =>
  values instanceof DataView ? values.byteLength : storedBytes(precision, values.length);

/** The specification asks for it in any file with a quantized tensor. */
const QUANTIZED = { "general.quantization_version": { type: "u32", value: 2 } } as const;

export function writeGguf(given: Record<string, MetadataValue>, tensors: readonly TensorToWrite[]): Uint8Array {
  const metadata = tensors.some(({ precision }) => precision === "q8_0") ? { ...given, ...QUANTIZED } : given;
  const offsets = [0];
  for (const [index, tensor] of tensors.entries()) offsets.push(offsets[index] + alignUp(sizeOf(tensor)));
  const header = concat(Uint8Array, [
    ...[utf8.encode(MAGIC), u32(CONTAINER_VERSION), u64(tensors.length), u64(Object.keys(metadata).length)],
    ...Object.entries(metadata).flatMap(([key, value]) => [...text(key), ...entry(value)]),
    ...tensors.flatMap(({ name, shape, precision }, index) => [
      ...[...text(name), u32(shape.length), ...shape.toReversed().map(u64)],
      ...[u32(CODECS[precision].tensorType), u64(offsets[index])],
    ]),
  ]);
  // The tensors are encoded straight into the file, which is allocated once.
  const file = new Uint8Array(alignUp(header.length) + offsets[tensors.length]);
  file.set(header);
  for (const [index, tensor] of tensors.entries()) {
    const view = new DataView(file.buffer, alignUp(header.length) + offsets[index], sizeOf(tensor));
    if (tensor.values instanceof DataView) bytesOf(view).set(bytesOf(tensor.values));
    else CODECS[tensor.precision].encode(tensor.values, view);
  }
  return file;
}
