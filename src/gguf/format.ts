// The GGUF container, version 3, little-endian.

export const MAGIC = "GGUF";
export const CONTAINER_VERSION = 3;
export const DEFAULT_ALIGNMENT = 32;

export const STRING_TYPE = 8;
export const ARRAY_TYPE = 9;

/** The fixed-size value types, with their ids in the file and their names on a DataView. */
export const SCALARS = {
  u8: { id: 0, bytes: 1, access: "Uint8" },
  i8: { id: 1, bytes: 1, access: "Int8" },
  u16: { id: 2, bytes: 2, access: "Uint16" },
  i16: { id: 3, bytes: 2, access: "Int16" },
  u32: { id: 4, bytes: 4, access: "Uint32" },
  i32: { id: 5, bytes: 4, access: "Int32" },
  f32: { id: 6, bytes: 4, access: "Float32" },
  bool: { id: 7, bytes: 1, access: "Uint8" },
  u64: { id: 10, bytes: 8, access: "BigUint64" },
  i64: { id: 11, bytes: 8, access: "BigInt64" },
  f64: { id: 12, bytes: 8, access: "Float64" },
} as const;

export type ScalarType = keyof typeof SCALARS;
export type Scalar = (typeof SCALARS)[ScalarType];

export const alignUp = (offset: number, alignment = DEFAULT_ALIGNMENT): number =>
  Math.ceil(offset / alignment) * alignment;
