import type { LearnedQuestion } from "../models/catalog.js";
import type { Inputs } from "../models/s2/inputs.js";
import type { Split } from "../schema/record.js";
import type { Example } from "./examples.js";

export interface LabelledRow extends Example {
  /** Rows of one group stay on one side of a split. */
  group?: string | number;
  /** Set only where the source has made its own split. */
  split?: Split;
}

/** Labelled rows from any source, ready to fit. */
export interface Dataset {
  questions: LearnedQuestion[];
  inputs: Inputs;
  rows: LabelledRow[];
  /** Where a row came from, for a person to find it. */
  placeOf(row: number): string;
}
