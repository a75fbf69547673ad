// From a batch of states to what src/models/featurizer.ts makes of them. B = states, F = fields, R = table rows.
import { type ExportedField, UNKNOWN_WORD } from "../fields.js";
import { MAX_FLOAT } from "../float32.js";
import { type Graph, TYPE } from "./graph.js";

/** Each but `weights` is (B, F), of ones and zeros. */
export interface Reading {
  weights: string; // (B, R)
  known: string;
  gap: string;
  far: string;
  /** A category that training never had, where that is a surprise. */
  novel: string;
  unreadable: string;
}

export const rowFields = (fields: readonly ExportedField[]): number[] =>
  fields.flatMap(({ knots, categories }, field) => [...knots, ...categories].map(() => field));

export function readStates(graph: Graph, state: string, fields: readonly ExportedField[]): Reading {
  const { op } = graph;
  const perField = (value: (field: ExportedField) => number | boolean): string =>
    graph.floats(fields.map((field) => Number(value(field))));
  const columns = (matrix: string, indices: readonly number[]): string =>
    op("Gather", [matrix, graph.integers(indices)], { axis: 1 });

  const codes = fields.flatMap(({ categories, gaps }, field) => [
    ...categories.map(({ code }) => ({ field, code, isGap: false })),
    ...gaps.map((code) => ({ field, code, isGap: true })),
  ]);
  const given =
    codes.length > 0 &&
    columns(
      state,
      codes.map(({ field }) => field),
    );
  const matches = given && graph.toFloat(op("Equal", [given, graph.floats(codes.map(({ code }) => code))])); // (B, codes)
  /** Adds 1 to each field that holds the code of a gap, or else of a category. */
  const plusCoded = (flags: string, isGap: boolean): string => {
    if (!matches || !codes.some((code) => code.isGap === isGap)) return flags;
    const owners = codes.flatMap((code) =>
      fields.map((_, field) => Number(code.field === field && code.isGap === isGap)),
    );
    return op("Add", [flags, op("MatMul", [matches, graph.floats(owners, [codes.length, fields.length])])]);
  };

  const gap = plusCoded(graph.toFloat(op("IsNaN", [state])), true);
  const infinite = graph.toFloat(op("IsInf", [state]));
  const uncoded = op("Sub", [1, plusCoded(op("Add", [gap, infinite]), false)]);
  const canBeNumber = op("Sub", [1, graph.toFloat(op("Equal", [state, UNKNOWN_WORD]))]);
  const number = op("Mul", [op("Mul", [uncoded, canBeNumber]), perField(({ knots }) => knots.length > 0)]);
  const word = op("Sub", [uncoded, number]);
  const isUnder = op("Less", [state, perField(({ least }) => least)]);
  const isOver = op("Greater", [state, perField(({ most }) => most)]);

  // A knot's weight rises from the knot before, and falls to the next. The engine works this out in doubles, and a
  // sharp model magnifies any other rounding. Unity takes doubles for floats.
  const rows = fields.flatMap(({ knots, categories }, field) => {
    const firstCode = codes.findIndex((code) => code.field === field);
    return [
      ...knots.map((knot, index) => ({ knot, next: knots[index + 1], source: index === 0 ? field : undefined })),
      ...categories.map((_, index) => ({ knot: 0, next: undefined, source: fields.length + firstCode + index })),
    ];
  });
  const widen = (floats: string): string => op("Cast", [floats], { to: TYPE.double });
  const perRow = (value: (row: (typeof rows)[number]) => number): string => graph.doubles(rows.map(value));
  const numbers = columns(widen(op("Where", [op("Greater", [number, 0]), state, -MAX_FLOAT])), rowFields(fields));
  const widths = perRow(({ knot, next }) => (next === undefined ? 1 : next - knot));
  const shares = op("Div", [op("Sub", [numbers, perRow(({ knot }) => knot)]), widths]);
  const ramps = op("Min", [
    op("Max", [shares, graph.doubles([0], [])]),
    perRow(({ next }) => Number(next !== undefined)),
  ]);
  const sources = op("Concat", [ramps, widen(number), ...(matches ? [widen(matches)] : [])], { axis: 1 });
  const rises = columns(
    sources,
    rows.map(({ source }, row) => (source === undefined ? row - 1 : rows.length + source)),
  );

  return {
    weights: graph.toFloat(op("Sub", [rises, ramps])),
    known: plusCoded(number, false),
    gap,
    far: op("Mul", [number, graph.toFloat(op("Or", [isUnder, isOver]))]),
    novel: op("Mul", [word, perField(({ categories, isOpen }) => categories.length > 0 && !isOpen)]),
    unreadable: op("Add", [infinite, op("Mul", [word, perField(({ categories }) => categories.length === 0)])]),
  };
}
