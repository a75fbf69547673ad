// The trials of src/models/abstain.ts, for N pairs of a state and a question. T = trials, F = fields, R = table rows.
import { range } from "../../base/statistics.js";
import { JOINT_TRIALS } from "../../models/trials.js";
import type { PortableModel } from "../portable.js";
import { type Graph, TYPE } from "./graph.js";
import { rowFields } from "./reading.js";

/** Rows are looked up in this many groups of fields, so that a large batch does not hold them all at once. */
const GROUPS = 8;

/** Each (N, 1, F), of ones and zeros. The engine takes the doubtful values that were given first, and then the gaps. */
export interface Doubts {
  given: string;
  missing: string;
}

/** Each trial's value of each field (N, T, F), and its share of the mean (N, T, 1), which is 0 past the last trial. */
function chooseValues(graph: Graph, { fields, draws }: PortableModel, { given, missing }: Doubts, doubted: string) {
  const { op } = graph;
  const trials = range(Math.max(JOINT_TRIALS, ...fields.map(({ values }) => values)));
  const perTrial = (value: (trial: number) => number): string => graph.floats(trials.map(value), [trials.length, 1]);
  const isRandom = (trial: number): boolean => trial >= 2 && trial < JOINT_TRIALS;
  const counts = graph.floats(fields.map(({ values }) => values));
  const doubts = graph.total(doubted, 2);

  const rank = (flags: string): string => op("CumSum", [flags, graph.integers([2], [])], { exclusive: 1 });
  const missingRank = op("Add", [rank(missing), graph.total(given, 2)]);
  const ranks = op("Add", [op("Mul", [given, rank(given)]), op("Mul", [missing, missingRank])]);
  const earlierDraws = op("Mul", [doubts, perTrial((trial) => (isRandom(trial) ? trial - 2 : 0))]);
  const firstDraws = op("Add", [earlierDraws, perTrial((trial) => Math.min(trial, 2))]);
  const indices = op("Add", [firstDraws, op("Mul", [ranks, perTrial((trial) => Number(isRandom(trial)))])]);
  const drawn = op("Gather", [graph.floats(draws), op("Cast", [indices], { to: TYPE.int32 })]);

  const isLone = op("Less", [doubts, 1.5]);
  const numbers = perTrial((trial) => trial);
  const inTurn = op("Min", [numbers, graph.floats(fields.map(({ values }) => values - 1))]);
  const used = op("Where", [isLone, graph.total(op("Mul", [doubted, counts]), 2), JOINT_TRIALS]);
  return {
    values: op("Where", [isLone, inTurn, op("Floor", [op("Mul", [drawn, counts])])]),
    shares: op("Div", [graph.toFloat(op("Less", [numbers, used])), used]),
  };
}

/** The streams (N, T, D) of states whose rows have these weights (N, 1, R), with known values for the doubtful ones. */
export function trialStreams(
  graph: Graph,
  model: PortableModel,
  table: string,
  weights: string,
  doubts: Doubts,
): { streams: string; shares: string } {
  const { op } = graph;
  const { fields, width } = model;
  const doubted = op("Add", [doubts.given, doubts.missing]);
  const { values, shares } = chooseValues(graph, model, doubts, doubted);
  // A field that is not in doubt gets a row of zeros, which is put before the table's own.
  const withZeros = op("Concat", [graph.floats(new Float32Array(width), [1, width]), table], { axis: 0 });
  const rows = op("Mul", [doubted, op("Add", [values, graph.floats(fields.map(({ firstRow }) => firstRow + 1))])]);
  const indices = op("Cast", [rows], { to: TYPE.int32 });
  const kept = op("Gather", [op("Sub", [1, doubted]), graph.integers(rowFields(fields))], { axis: 2 });
  let streams = op("MatMul", [op("Mul", [weights, kept]), table]);
  const size = Math.ceil(fields.length / GROUPS);
  for (let first = 0; first < fields.length; first += size) {
    const group = op("Gather", [withZeros, graph.slice(indices, 2, first, first + size)]);
    streams = op("Add", [streams, graph.squeeze(size > 1 ? graph.total(group, 2) : group, 2)]);
  }
  return { streams, shares };
}
