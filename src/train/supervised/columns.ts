// A dataset column by column, which is how rows are compared with each other.
import { getOrCreate } from "../../base/collections.js";
import { foldText } from "../../base/names.js";
import { argmax } from "../../base/statistics.js";
import { timeOf } from "../../data/dates.js";
import type { LabelledRow } from "../../datasets/dataset.js";
import { cleanText } from "../../inputs/clean-text.js";
import { type Inputs, kindsOf, PLAIN_TEXT } from "../../inputs/inputs.js";
import { InputReader } from "../../inputs/reader.js";
import { asNumber, type FieldValue, type State, splitPieces } from "../../schema/state.js";

/** It sorts before every value, and equals itself. */
export const GAP = Number.NEGATIVE_INFINITY;

export interface Column {
  name: string;
  kind: "number" | "category" | "text" | "date";
  /** For each row a number, a time in milliseconds, or the code of a category or a text. */
  values: Float64Array;
  /** What each code stands for. */
  strings: string[];
  /** For each row, the share of rows with a lower value, and the share with no higher one. */
  low: Float32Array;
  high: Float32Array;
}

const RANKED_ROWS = 4096;

/** A text's letters and digits alone. */
const plain = (text: string): string => foldText(text).replace(/[^\p{L}\p{N}\p{M}]+/gu, "") || text;

/** Makes a function that calls `visit` with each value of a state, under the name of the input that reads it. */
export function valueVisitor(inputs: Inputs, visit: (name: string, value: FieldValue) => void): (state: State) => void {
  const { texts } = inputs;
  // With no rarities, no figures are worked out.
  const reader = InputReader.of({ ...inputs, rarities: undefined }, (name, value) => {
    if (value !== undefined && typeof value !== "object") visit(name, value);
  });
  return (state) => {
    if (typeof state !== "string") reader.read(state);
    else if (texts.length > 0) visit(texts.length === 1 ? texts[0].name : PLAIN_TEXT, state);
    else {
      const pieces = splitPieces(state);
      for (let at = 0; at + 1 < pieces.length; at += 2) visit(pieces[at], pieces[at + 1]);
    }
  };
}

function countBelow(sorted: Float64Array, value: number, orEqual: boolean): number {
  let [first, end] = [0, sorted.length];
  while (first < end) {
    const middle = (first + end) >> 1;
    if (sorted[middle] < value || (orEqual && sorted[middle] === value)) first = middle + 1;
    else end = middle;
  }
  return first;
}

function ranked(column: Omit<Column, "low" | "high">): Column {
  const { values } = column;
  const size = Math.min(values.length, RANKED_ROWS);
  const sample = Float64Array.from({ length: size }, (_, index) => values[Math.floor((index * values.length) / size)]);
  sample.sort();
  const [low, high] = [new Float32Array(values.length), new Float32Array(values.length)];
  for (let row = 0; row < values.length; row++) {
    low[row] = countBelow(sample, values[row], false) / size;
    high[row] = Math.max(low[row] + 1 / size, countBelow(sample, values[row], true) / size);
  }
  return { ...column, low, high };
}

/** The dates that are not read as such, as those of pairs are not: strings that all spell one. */
function withDatesFound(column: Omit<Column, "low" | "high">): typeof column {
  const { values, strings } = column;
  if (strings.length === 0 || strings.some((text) => text.length < 10 || timeOf(text) === undefined)) return column;
  const times = strings.map(timeOf);
  return { ...column, kind: "date", strings: [], values: values.map((code) => times[code] ?? GAP) };
}

/** A column for each input that some row has. */
export function readColumns({ inputs, rows }: { inputs: Inputs; rows: readonly { state: State }[] }): Column[] {
  const kinds = kindsOf({ ...inputs, lists: [] });
  const columns = new Map<string, Omit<Column, "low" | "high"> & { codes: Map<string, number> }>();
  let row = 0;
  const read = valueVisitor(inputs, (name, value) => {
    const kind = kinds.get(name);
    if (!kind || kind === "list") return;
    const { values, strings, codes } = getOrCreate(columns, name, () => ({
      name,
      kind,
      values: new Float64Array(rows.length).fill(GAP),
      strings: [],
      codes: new Map<string, number>(),
    }));
    if (kind === "number") values[row] = asNumber(value) ?? GAP;
    else if (kind === "date") values[row] = timeOf(value) ?? GAP;
    else {
      const text = kind === "text" ? cleanText(String(value)) : String(value);
      values[row] = getOrCreate(codes, kind === "text" ? plain(text) : text, () => strings.push(text) - 1);
    }
  });
  for (; row < rows.length; row++) read(rows[row].state);
  return Array.from(columns.values(), ({ codes, ...column }) => ranked(withDatesFound(column)));
}

/** Each row's likeliest option for a question, or −1. */
export function labelsOf(rows: readonly LabelledRow[], question: number): Int32Array {
  return Int32Array.from(rows, ({ labels }) => {
    const label =
      labels[question]?.question === question ? labels[question] : labels.find((one) => one.question === question);
    return label ? argmax(label.target) : -1;
  });
}
