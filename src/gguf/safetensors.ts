// A u64 length, that many bytes of JSON, and then the tensors' bytes. No length is believed until it has been checked.

import { InputError, show } from "../base/errors.js";
import { product } from "../base/statistics.js";
import { entriesOf, isObject, memberOf, parseJson } from "../schema/json.js";
import { type Precision, storedBytes } from "./precision.js";
import { damaged, type StoredTensor } from "./read.js";

const LENGTH_BYTES = 8;
const MAX_HEADER_BYTES = 2 ** 24;
const DTYPES: ReadonlyMap<unknown, Precision> = new Map([
  ["F32", "f32"],
  ["F16", "f16"],
  ["BF16", "bf16"],
]);

const isCounts = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((item) => Number.isSafeInteger(item) && item >= 0);

function readHeader(bytes: Uint8Array): { header: unknown; dataStart: number } {
  if (bytes.length < LENGTH_BYTES) throw damaged(`it has only ${bytes.length} bytes`);
  const decoder = new TextDecoder();
  if (decoder.decode(bytes.subarray(0, 24)).startsWith("version https://git-lfs")) {
    throw new InputError("this is a Git LFS pointer, and not the weights. Fetch them with git lfs pull.");
  }
  const length = Number(new DataView(bytes.buffer, bytes.byteOffset).getBigUint64(0, true));
  const max = Math.min(MAX_HEADER_BYTES, bytes.length - LENGTH_BYTES);
  if (length > max) throw damaged(`its header claims ${length} bytes, and can have ${max}`);
  try {
    return {
      header: parseJson(decoder.decode(bytes.subarray(LENGTH_BYTES, LENGTH_BYTES + length))),
      dataStart: LENGTH_BYTES + length,
    };
  } catch {
    throw damaged("its header is not JSON");
  }
}

/** `isWanted` picks the tensors to read. Any other may be of any type. */
export function readSafetensors(bytes: Uint8Array, isWanted: (name: string) => boolean): Map<string, StoredTensor> {
  const { header, dataStart } = readHeader(bytes);
  if (!isObject(header)) throw damaged("its header lists no tensors");
  const tensors = new Map<string, StoredTensor>();
  for (const [name, entry] of entriesOf(header).filter(([key]) => isWanted(key))) {
    const [dtype, shape, offsets] = ["dtype", "shape", "data_offsets"].map((key) =>
      isObject(entry) ? memberOf(entry, key) : undefined,
    );
    const precision = DTYPES.get(dtype);
    if (!precision) {
      throw new InputError(`tensor ${show(name)} has the type ${show(dtype)}, and skycmd reads F32, F16 and BF16.`);
    }
    if (!isCounts(shape) || !isCounts(offsets) || offsets.length !== 2)
      throw damaged(`tensor ${show(name)} has no shape or offset`);
    const size = storedBytes(precision, product(shape));
    if (offsets[1] - offsets[0] !== size)
      throw damaged(`tensor ${show(name)} has ${offsets[1] - offsets[0]} bytes, and its shape takes ${size}`);
    if (dataStart + offsets[1] > bytes.length)
      throw damaged(`it ends after ${bytes.length} bytes, inside tensor ${show(name)}`);
    const data = new DataView(bytes.buffer, bytes.byteOffset + dataStart + offsets[0], size);
    tensors.set(name, { shape, precision, data });
  }
  const locations = [...tensors].sort(([, first], [, second]) => first.data.byteOffset - second.data.byteOffset);
  locations.slice(1).forEach(([name, { data }], before) => {
    const { byteOffset, byteLength } = locations[before][1].data;
    if (data.byteOffset < byteOffset + byteLength) throw damaged(`tensor ${show(name)} overlaps the one before it`);
  });
  return tensors;
}
