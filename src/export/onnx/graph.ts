// Builds an ONNX graph, and writes it in Protocol Buffers' wire format. The field numbers are those of onnx.proto.
import { concat } from "../../base/collections.js";
import { range } from "../../base/statistics.js";
import { version } from "../../base/version.js";
import { EXPORT_MARK } from "../mark.js";

/** Operator set 13 and its file format, of 2020, which Unity and every maintained runtime read. */
const OPSET = 13;
const IR_VERSION = 7;

export const TYPE = { float: 1, int32: 6, int64: 7, bool: 9 } as const;

/** A number is a varint. Anything else has a length: a text, bytes, or a message. */
type Message = readonly (readonly [field: number, value: number | string | Uint8Array | Message])[];

function varint(value: number): Uint8Array {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Uint8Array.of(...bytes, Number(rest));
}

function encode(message: Message): Uint8Array {
  const pieces = message.flatMap(([field, value]) => {
    if (typeof value === "number") return [varint(8 * field), varint(value)];
    const bytes =
      typeof value === "string" ? new TextEncoder().encode(value) : value instanceof Uint8Array ? value : encode(value);
    return [varint(8 * field + 2), varint(bytes.length), bytes];
  });
  return concat(Uint8Array, pieces);
}

const repeated = <Value>(field: number, values: readonly Value[]) => values.map((value) => [field, value] as const);

/** A message of the fields 1 and 2. */
const pair = (...values: [Message[0][1], Message[0][1]]): Message => values.map((value, index) => [index + 1, value]);

/** A text is a dimension of any size. */
function valueInfo(name: string, type: number, shape: readonly (number | string)[]): Message {
  const dimensions = shape.map((size): Message => [[typeof size === "string" ? 2 : 1, size]]);
  return pair(name, [[1, pair(type, repeated(1, dimensions))]]);
}

const INT_ATTRIBUTE = 2;
const INTS_ATTRIBUTE = 7;

type Attributes = Readonly<Record<string, number | readonly number[]>>;

const attribute = ([name, value]: [string, Attributes[string]]): Message => [
  [1, name],
  ...(typeof value === "number" ? repeated(3, [value]) : repeated(8, value)),
  [20, typeof value === "number" ? INT_ATTRIBUTE : INTS_ATTRIBUTE],
];

export const padded = (values: ArrayLike<number>, size: number, padding: number): number[] =>
  range(size).map((index) => values[index] ?? padding);

/** Values go by their names. A number among a node's inputs is a float constant. */
export class Graph {
  readonly #nodes: Message[] = [];
  readonly #constants: Message[] = [];
  readonly #inputs: Message[] = [];
  readonly #outputs: Message[] = [];

  input(name: string, type: number, shape: readonly (number | string)[]): string {
    this.#inputs.push(valueInfo(name, type, shape));
    return name;
  }

  /** A node must give a value of this name. */
  output(name: string, type: number, shape: readonly (number | string)[]): void {
    this.#outputs.push(valueInfo(name, type, shape));
  }

  readonly op = (
    type: string,
    inputs: readonly (string | number)[],
    attributes: Attributes = {},
    outputs: readonly string[] = [`${type}${this.#nodes.length}`],
  ): string => {
    const names = inputs.map((input) => (typeof input === "number" ? this.floats([input], []) : input));
    const attributeFields = repeated(5, Object.entries(attributes).map(attribute));
    const name = `${type}${this.#nodes.length}`;
    this.#nodes.push([...repeated(1, names), ...repeated(2, outputs), [3, name], [4, type], ...attributeFields]);
    return outputs[0];
  };

  /** To this shape for each state of the batch. */
  reshape(values: string, ...shape: number[]): string {
    return this.op("Reshape", [values, this.integers([-1, ...shape])]);
  }

  split(values: string, axis: number, sizes: readonly number[], names: readonly string[] = []): string[] {
    const parts = sizes.map((_, part) => names[part] ?? `Split${this.#nodes.length}_${part}`);
    this.op("Split", [values, this.integers(sizes)], { axis }, parts);
    return parts;
  }

  matrix(rows: readonly number[][]): string {
    return this.floats(rows.flat(), [rows.length, rows[0].length]);
  }

  floats(values: ArrayLike<number>, shape: readonly number[] = [values.length]): string {
    return this.#constant(TYPE.float, Float32Array.from(values), shape);
  }

  integers(values: readonly number[], shape: readonly number[] = [values.length]): string {
    return this.#constant(TYPE.int64, BigInt64Array.from(values, BigInt), shape);
  }

  indices(values: readonly number[], shape: readonly number[] = [values.length]): string {
    return this.#constant(TYPE.int32, Int32Array.from(values), shape);
  }

  /** Raw data is little-endian, as the kernels too take the machine to be. */
  #constant(type: number, values: ArrayBufferView, shape: readonly number[]): string {
    const name = `constant${this.#constants.length}`;
    this.#constants.push([...repeated(1, shape), [2, type], [8, name], [9, new Uint8Array(values.buffer)]]);
    return name;
  }

  toModel(name: string, metadata: Readonly<Record<string, string>>): Uint8Array {
    const graph: Message = [
      ...repeated(1, this.#nodes),
      [2, name],
      ...repeated(5, this.#constants),
      ...repeated(11, this.#inputs),
      ...repeated(12, this.#outputs),
    ];
    const properties = Object.entries(metadata).map(([key, value]) => pair(key, value));
    return encode([
      [1, IR_VERSION],
      [2, "skycmd"],
      [3, version],
      [6, `${EXPORT_MARK}.`],
      [7, graph],
      [8, [[2, OPSET]]],
      ...repeated(14, properties),
    ]);
  }
}
