// The rules of src/models/featurizer.ts as a table: a field's floats are cut into segments that each read one way.
import { type ExportedField, UNKNOWN_WORD } from "./fields.js";
import { MAX_FLOAT, nextUp, roundUp } from "./float32.js";

export interface Segment {
  /** Its lowest float. It ends where the next begins. */
  start: number;
  /** The table row of a value that the model knows. */
  row?: number;
  /** A number between these two knots is a mix of `row` and the next. */
  between?: [number, number];
  isGap?: boolean;
  /** Out of range, unreadable, or a category that training never had where that is a surprise. */
  isDoubtful?: boolean;
}

/** In ascending order, after the one for NaN. */
export function segmentsOf({ firstRow, knots, categories, gaps, min, max, isOpen }: ExportedField): Segment[] {
  const rows = new Map(categories.map(({ code }, index) => [code, firstRow + knots.length + index]));
  const read = (start: number): Segment => {
    if (!Number.isFinite(start)) return { start, isDoubtful: true };
    if (rows.has(start)) return { start, row: rows.get(start) };
    if (gaps.includes(start)) return { start, isGap: true };
    if (knots.length === 0 || start === UNKNOWN_WORD)
      return { start, isDoubtful: categories.length > 0 ? !isOpen : knots.length > 0 };
    const below = knots.findLastIndex((knot) => knot <= start);
    return {
      start,
      row: firstRow + Math.max(0, below),
      between: below >= 0 && below + 1 < knots.length ? [knots[below], knots[below + 1]] : undefined,
      isDoubtful: start < min || start > max,
    };
  };
  const points = [...rows.keys(), ...gaps, UNKNOWN_WORD].flatMap((code) => [code, nextUp(code)]);
  const starts = new Set([-Infinity, -MAX_FLOAT, min, ...knots.map(roundUp), ...points, nextUp(max), Infinity]);
  return [{ start: Number.NaN, isGap: true }, ...Array.from(Float32Array.from(starts).sort(), read)];
}
