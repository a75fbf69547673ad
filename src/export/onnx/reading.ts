// From a batch of states to the first stream. B = states, F = fields, D = width.
import type { PortableModel } from "../portable.js";
import { type Segment, segmentsOf } from "../segments.js";
import { type Graph, padded, TYPE } from "./graph.js";

export interface Reading {
  stream: string; // (B, D)
  flags: string; // (B, F × 3): 1 where a field is known, is a gap, is doubtful
}

/** The weights of a segment's two rows are (x − start) / width + offset, or just the offsets where that is NaN. */
function mixOf({ start, row, between }: Segment): number[] {
  if (!between) return [Number.NaN, 1, 1, Number(row !== undefined), 0];
  const width = between[1] - between[0];
  const share = (start - between[0]) / width;
  return [start, -width, width, 1 - share, share];
}

export function readStates(graph: Graph, state: string, { fields, table, width }: PortableModel): Reading {
  const { op } = graph;
  const byField = fields.map(segmentsOf);
  const segments = byField.flat();
  const size = Math.max(...byField.map(({ length }) => length));

  // A value's segment is the count of starts that it has reached. NaN reaches none, and none reaches NaN.
  const values = graph.reshape(state, fields.length, 1);
  const starts = byField.map((own) => own.map(({ start }) => start)).map((own) => padded(own, size, Number.NaN));
  const reached = op("Cast", [op("GreaterOrEqual", [values, graph.matrix(starts)])], { to: TYPE.int32 });
  const firsts = byField.map(([first]) => segments.indexOf(first));
  const counts = op("ReduceSum", [reached, graph.integers([2])], { keepdims: 0 });
  const indices = op("Add", [counts, graph.indices(firsts)]); // (B, F)

  const facts = segments.map((own) => [
    ...mixOf(own),
    ...[own.row !== undefined, own.isGap, own.isDoubtful].map((is) => (is ? 1 : 0)),
  ]);
  const [start, widths, offsets, flags] = graph.split(op("Gather", [graph.matrix(facts), indices]), 2, [1, 2, 2, 3]);
  const shares = op("Div", [op("Sub", [values, start]), widths]);
  const weights = op("Where", [op("IsNaN", [shares]), offsets, op("Add", [shares, offsets])]); // (B, F, 2)
  const rows = segments.flatMap(({ row = 0, between }) => [row, between ? row + 1 : row]);
  const vectors = op("Gather", [
    graph.floats(table, [table.length / width, width]),
    op("Gather", [graph.indices(rows, [segments.length, 2]), indices]),
  ]);
  const stream = op("MatMul", [
    graph.reshape(weights, 1, 2 * fields.length),
    graph.reshape(vectors, 2 * fields.length, width),
  ]);

  return { stream: graph.reshape(stream, width), flags: graph.reshape(flags, 3 * fields.length) };
}
