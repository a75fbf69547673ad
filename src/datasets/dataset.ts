import type { Inputs } from "../inputs/inputs.js";
import type { LearnedQuestion } from "../models/catalog.js";
import type { Split } from "../schema/record.js";
import type { Example } from "../train/fit/examples.js";

export interface LabelledRow extends Example {
  /** Rows of one group stay on one side of a split. */
  group?: string | number;
  /** Set only where the source has made its own split. */
  split?: Split;
  /** It is fitted on, but is no fair sample of what the model will be asked, so no threshold or figure rests on it. */
  fitOnly?: boolean;
}

/** Labelled rows from any source, ready to fit. */
export interface Dataset {
  questions: LearnedQuestion[];
  inputs: Inputs;
  rows: LabelledRow[];
  /** Where a row came from, for a person to find it. */
  locationOf(row: number): string;
}
