// No length in a file is believed until it has been checked against a cap and against the bytes that are left.

import { InputError, show } from "../base/errors.js";
import { product } from "../base/statistics.js";
import {
  ARRAY_TYPE,
  alignUp,
  CONTAINER_VERSION,
  DEFAULT_ALIGNMENT,
  MAGIC,
  SCALARS,
  type Scalar,
  STRING_TYPE,
} from "./format.js";
import { CODECS, PRECISIONS, type Precision, storedBytes } from "./precision.js";

const MAX_ENTRIES = 65536;
const MAX_ARRAY_LENGTH = 2 ** 22;
const MAX_DIMENSIONS = 4;

/** The names of the quantisations that people are likely to have, by tensor type. */
const OTHER_TYPES = ",,Q4_0,Q4_1,,,Q5_0,Q5_1,,Q8_1,Q2_K,Q3_K,Q4_K,Q5_K,Q6_K,Q8_K".split(",");

export type Metadata = ReadonlyMap<string, number | string | Float64Array | string[]>;

export interface StoredTensor {
  /** Outermost first: `[rows, columns]` for a matrix. */
  shape: number[];
  precision: Precision;
  data: DataView;
}

export interface GgufFile {
  metadata: Metadata;
  /** Apart from the metadata, so that a foreign or oversized model is named as such and not by one of its tensors. */
  readTensors(): ReadonlyMap<string, StoredTensor>;
}

export const damaged = (fault: string): InputError =>
  new InputError(`the model file is damaged: ${fault}. Copy, download or train it again.`);

const cut = (size: number, what: string): InputError =>
  new InputError(
    `the model file is cut short: it ends after ${size} bytes, inside ${what}. Copy or download it again.`,
  );

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

class Reader {
  offset = 0;
  /** What is being read, for error messages. */
  part = "the header";
  readonly #view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  need(count: number): void {
    if (count > this.bytes.length - this.offset) throw cut(this.bytes.length, this.part);
  }

  scalar({ bytes, access }: Scalar): number {
    this.need(bytes);
    this.offset += bytes;
    return Number(this.#view[`get${access}`](this.offset - bytes, true));
  }

  count(type: Scalar, what: string, max: number): number {
    const count = this.scalar(type);
    if (count > max) throw damaged(`${this.part} claims ${count} ${what}, and the limit is ${max}`);
    return count;
  }

  string(): string {
    const length = this.count(SCALARS.u64, "bytes of text", 2 ** 28);
    this.need(length);
    this.offset += length;
    return decoder.decode(this.bytes.subarray(this.offset - length, this.offset));
  }

  scalarType(id: number): Scalar {
    const type = Object.values(SCALARS).find((scalar) => scalar.id === id);
    if (!type) throw damaged(`${this.part} has the unsupported value type ${id}`);
    return type;
  }

  value(): number | string | Float64Array | string[] {
    const id = this.scalar(SCALARS.u32);
    if (id === STRING_TYPE) return this.string();
    if (id !== ARRAY_TYPE) return this.scalar(this.scalarType(id));
    const itemId = this.scalar(SCALARS.u32);
    const length = this.count(SCALARS.u64, "items", MAX_ARRAY_LENGTH);
    const type = itemId === STRING_TYPE ? undefined : this.scalarType(itemId);
    this.need(length * (type?.bytes ?? 8));
    if (!type) return Array.from({ length }, () => this.string());
    const items = new Float64Array(length);
    for (let index = 0; index < length; index++) items[index] = this.scalar(type);
    return items;
  }
}

function checkMagic(bytes: Uint8Array): void {
  if (bytes.length === 0) throw new InputError("the model file is empty. Copy or download it again.");
  const start = decoder.decode(bytes.subarray(0, 24));
  if (start.startsWith(MAGIC) || MAGIC.startsWith(start)) return;
  const found = /^\s*</.test(start) ? "an HTML or XML page" : "not a GGUF file";
  throw new InputError(`this is ${found}: it starts with ${show(start)}. Give a .gguf model, as skycmd train writes.`);
}

interface Descriptor extends Omit<StoredTensor, "data"> {
  name: string;
  offset: number;
}

function readDescriptor(reader: Reader): Descriptor {
  reader.part = "the list of tensors";
  const name = reader.string();
  const length = reader.count(SCALARS.u32, "dimensions", MAX_DIMENSIONS);
  const shape = Array.from({ length }, () => reader.scalar(SCALARS.u64)).reverse();
  const type = reader.scalar(SCALARS.u32);
  const precision = PRECISIONS.find((candidate) => CODECS[candidate].tensorType === type);
  if (!precision) {
    const known = OTHER_TYPES[type] ? ` (${OTHER_TYPES[type]})` : "";
    throw new InputError(
      `tensor ${show(name)} has the GGUF type ${type}${known}, and skycmd reads ${PRECISIONS.join(", ")}. Get the model in one of those.`,
    );
  }
  if ((shape.at(-1) ?? 1) % CODECS[precision].blockValues !== 0) {
    throw damaged(`the rows of tensor ${show(name)} are not whole ${precision} blocks`);
  }
  return { name, shape, precision, offset: reader.scalar(SCALARS.u64) };
}

export function readGguf(bytes: Uint8Array): GgufFile {
  checkMagic(bytes);
  const reader = new Reader(bytes);
  reader.scalar(SCALARS.u32);
  const version = reader.scalar(SCALARS.u32);
  if (version !== CONTAINER_VERSION) {
    throw new InputError(`this is GGUF version ${version}, and skycmd reads version ${CONTAINER_VERSION}.`);
  }
  const tensorCount = reader.count(SCALARS.u64, "tensors", MAX_ENTRIES);
  const entryCount = reader.count(SCALARS.u64, "metadata entries", MAX_ENTRIES);

  const metadata = new Map<string, ReturnType<Reader["value"]>>();
  for (let entry = 0; entry < entryCount; entry++) {
    reader.part = "the metadata";
    const key = reader.string();
    reader.part = `the metadata entry ${show(key)}`;
    metadata.set(key, reader.value());
  }
  return { metadata, readTensors: () => readTensors(reader, metadata, tensorCount) };
}

function readTensors(reader: Reader, metadata: Metadata, tensorCount: number): Map<string, StoredTensor> {
  const { bytes } = reader;
  const alignment = metadata.get("general.alignment") ?? DEFAULT_ALIGNMENT;
  if (typeof alignment !== "number" || !Number.isInteger(Math.log2(alignment)) || alignment < 1) {
    throw damaged(`its alignment is ${show(alignment)}, not a power of two`);
  }

  const descriptors = Array.from({ length: tensorCount }, () => readDescriptor(reader));
  const dataStart = alignUp(reader.offset, alignment);
  const tensors = new Map<string, StoredTensor>();
  let end = dataStart;
  for (const { name, shape, precision, offset } of descriptors) {
    const size = storedBytes(precision, product(shape));
    // Tensors that overlapped could make a small file claim any amount of memory.
    if (dataStart + offset !== end) throw damaged(`tensor ${show(name)} does not start where the one before it ends`);
    if (tensors.has(name)) throw damaged(`it has two tensors named ${show(name)}`);
    if (!(end + size <= bytes.length)) throw cut(bytes.length, `tensor ${show(name)}`);
    tensors.set(name, { shape, precision, data: new DataView(bytes.buffer, bytes.byteOffset + end, size) });
    end = alignUp(end + size, alignment);
  }
  if (bytes.length > end) throw damaged(`${bytes.length - end} bytes follow its last tensor`);
  return tensors;
}
