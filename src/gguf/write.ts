import {
  ARRAY_TYPE,
  alignUp,
  CONTAINER_VERSION,
  DEFAULT_ALIGNMENT,
  MAGIC,
  SCALARS,
  type ScalarType,
  STRING_TYPE,
} from "./format.js";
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

/** Collects pieces, so that the file is allocated once at its final size. */
class Writer {
  size = 0;
  readonly #pieces: { offset: number; bytes: number; fill: (view: DataView) => void }[] = [];

  add(bytes: number, fill: (view: DataView) => void): void {
    this.#pieces.push({ offset: this.size, bytes, fill });
    this.size += bytes;
  }

  numbers(type: NumberType, values: ArrayLike<number>): void {
    const { bytes, access } = SCALARS[type];
    this.add(bytes * values.length, (view) => {
      const set = view[`set${access}`].bind(view);
      for (let index = 0; index < values.length; index++) set(bytes * index, values[index], true);
    });
  }

  u32 = (value: number): void => this.numbers("u32", [value]);
  u64 = (value: number): void => this.add(8, (view) => view.setBigUint64(0, BigInt(value), true));

  string(text: string): void {
    const bytes = new TextEncoder().encode(text);
    this.u64(bytes.length);
    this.numbers("u8", bytes);
  }

  value(entry: MetadataValue): void {
    if (typeof entry === "string") {
      this.u32(STRING_TYPE);
      this.string(entry);
    } else if (!("type" in entry)) {
      this.u32(ARRAY_TYPE);
      this.u32(STRING_TYPE);
      this.u64(entry.length);
      for (const text of entry) this.string(text);
    } else if (typeof entry.value === "number") {
      this.u32(SCALARS[entry.type].id);
      this.numbers(entry.type, [entry.value]);
    } else {
      this.u32(ARRAY_TYPE);
      this.u32(SCALARS[entry.type].id);
      this.u64(entry.value.length);
      this.numbers(entry.type, entry.value);
    }
  }

  pad(): void {
    this.size = alignUp(this.size, DEFAULT_ALIGNMENT);
  }

  finish(): Uint8Array {
    const file = new Uint8Array(this.size);
    for (const { offset, bytes, fill } of this.#pieces) fill(new DataView(file.buffer, offset, bytes));
    return file;
  }
}

const bytesOf = (view: DataView): Uint8Array => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

const sizeOf = (precision: Precision, values: TensorToWrite["values"]): number =>
  values instanceof DataView ? values.byteLength : storedBytes(precision, values.length);

/** The specification asks for it in any file with a quantized tensor. */
const QUANTIZED = { "general.quantization_version": { type: "u32", value: 2 } } as const;

export function writeGguf(given: Record<string, MetadataValue>, tensors: readonly TensorToWrite[]): Uint8Array {
  const metadata = tensors.some(({ precision }) => precision === "q8_0") ? { ...given, ...QUANTIZED } : given;
  const writer = new Writer();
  writer.numbers("u8", new TextEncoder().encode(MAGIC));
  writer.u32(CONTAINER_VERSION);
  writer.u64(tensors.length);
  writer.u64(Object.keys(metadata).length);
  for (const [key, value] of Object.entries(metadata)) {
    writer.string(key);
    writer.value(value);
  }
  let offset = 0;
  for (const { name, shape, precision, values } of tensors) {
    writer.string(name);
    writer.u32(shape.length);
    for (const size of shape.toReversed()) writer.u64(size);
    writer.u32(CODECS[precision].tensorType);
    writer.u64(offset);
    offset += alignUp(sizeOf(precision, values), DEFAULT_ALIGNMENT);
  }
  writer.pad();
  for (const { precision, values } of tensors) {
    writer.add(sizeOf(precision, values), (view) =>
      values instanceof DataView ? bytesOf(view).set(bytesOf(values)) : CODECS[precision].encode(values, view),
    );
    writer.pad();
  }
  return writer.finish();
}
