// What a distilled model keeps of its encoder: the token table, projected to a few columns. K = options, D = width, R = columns.

import { range } from "../../base/statistics.js";
import { toUnitLength } from "../../encoders/bert.js";
import { type EncoderDefinition, TOKEN_TABLE } from "../../encoders/definition.js";
import { makeTensor, readRows, storeValues } from "../../encoders/tensors.js";
import { TokenBag } from "../../encoders/token-bag.js";
import type { StoredTensor } from "../../gguf/read.js";
import { HEADS, TENSORS } from "../../models/encoded/file.js";
import { startProjection } from "../../models/encoded/heads.js";
import { dot, headTensors } from "./features.js";
import type { Linear } from "./logistic.js";

/** Each column costs a byte for every token. */
const MAX_COLUMNS = 64;
const ROUNDS = 8;

/** A head's weight (K, D) as `up` (K, R) times `down` (R, D). */
interface Factors {
  up: Float32Array[];
  down: Float32Array[];
}

const combine = (rows: readonly Float32Array[], shares: ArrayLike<number>): Float32Array => {
  const total = new Float32Array(rows[0].length);
  for (const [row, values] of rows.entries())
    for (let channel = 0; channel < total.length; channel++) total[channel] += shares[row] * values[channel];
  return total;
};

/** The nearest product of low rank, by subspace iteration. It is exact where there are few options. */
export function factorize(weight: Float32Array, width: number): Factors {
  const rows = range(weight.length / width).map((row) => weight.subarray(row * width, (row + 1) * width));
  const identity = (row: number) => Float32Array.from(rows, (_, other) => Number(other === row));
  if (rows.length <= MAX_COLUMNS) return { up: range(rows.length).map(identity), down: rows };
  let down = rows.slice(0, MAX_COLUMNS);
  for (let round = 0; round < ROUNDS; round++) {
    const basis: Float32Array[] = [];
    for (const direction of down) {
      const next = combine(
        rows,
        rows.map((row) => dot(row, direction)),
      );
      // Twice, as one pass of Gram–Schmidt leaves rounding errors where little of a direction is new.
      for (const earlier of [...basis, ...basis]) {
        const overlap = dot(toUnitLength(next), earlier);
        for (let channel = 0; channel < width; channel++) next[channel] -= overlap * earlier[channel];
      }
      basis.push(toUnitLength(next));
    }
    down = basis;
  }
  return { down, up: rows.map((row) => Float32Array.from(down, (direction) => dot(row, direction))) };
}

export async function distilledTensors(
  { tensors }: EncoderDefinition,
  { weight, bias }: Linear,
): Promise<[string, StoredTensor][]> {
  const table = tensors.get(TOKEN_TABLE) as StoredTensor;
  const [tokens, width] = table.shape;
  const { up, down } = factorize(weight, width);
  const matrixOf = (rows: Float32Array[]) =>
    makeTensor([rows.length, rows[0].length], "f32", (row, into) => into.set(rows[row]));
  const [project, bag, row] = [
    await startProjection(matrixOf(down), undefined),
    new TokenBag(table),
    new Float32Array(width),
  ];
  const projected = makeTensor([tokens, down.length], table.precision, (id, into) =>
    into.set(project(readRows(table, id, row))),
  );
  return [
    [TENSORS.tokenTable, projected],
    [
      TENSORS.tokenSquares,
      storeValues(
        [tokens],
        Float32Array.from(range(tokens), (id) => bag.squareOf(id)),
      ),
    ],
    ...headTensors(HEADS.tokens, { weight: Float32Array.from(up.flatMap((row) => [...row])), bias }),
  ];
}
