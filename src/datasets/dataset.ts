import type { Inputs } from "../inputs/inputs.js";
import type { LearnedQuestion } from "../models/catalog.js";
import type { LegalMask } from "../schema/legal.js";
import type { RenderedQuestion } from "../schema/question.js";
import type { Split } from "../schema/record.js";
import type { State } from "../schema/state.js";

/** The options of one request to an open choice. */
export interface Offer {
  asked: RenderedQuestion;
  /** As in a `Match`. */
  options: number[];
  /** In the order asked. */
  target: ArrayLike<number>;
}

export interface Label {
  /** The question's index in the model. */
  question: number;
  /** In the model's option order. */
  target: ArrayLike<number>;
  weight: number;
  /** Where it is set, the model learns to choose among these options alone. */
  legal?: LegalMask;
  offer?: Offer;
}

/** A state with its answers: what the trainer fits, whatever the source. */
export interface Example {
  state: State;
  labels: readonly Label[];
}

export interface LabelledRow extends Example {
  /** Rows of one group stay on one side of a split. */
  group?: string | number;
  /** Set only where the source has made its own split. */
  split?: Split;
  /** When it was logged, in milliseconds since 1970. */
  time?: number;
  /** Its place among the rows says nothing of its time, as it comes from a file of another kind. */
  unordered?: boolean;
  /** It is fitted on, but is no fair sample of what the model will be asked, so no threshold or figure rests on it. */
  fitOnly?: boolean;
  /** It is in no fold, and only the final model is fitted on it. */
  finalOnly?: boolean;
  /** Why it was chosen: a person corrected the answer to it, or `pick` found the model unsure of it. */
  chosen?: "corrected" | "unsure";
}

/** Labelled rows from any source, ready to fit. */
export interface Dataset {
  questions: LearnedQuestion[];
  inputs: Inputs;
  rows: LabelledRow[];
  /** Whether the user gave the rows of the `val` split by hand. Then they are held out, however few. */
  hasValidationRows?: boolean;
  /** Whether each row's `time` is from a table's column that the user named. */
  hasTimeColumn?: boolean;
  /** Where rows compare two things: a column of each side whose sharing makes rows one group. */
  sharedSides?: string[];
  /** Where a row came from, for a person to find it. */
  locationOf(row: number): string;
}

export interface CompareOptions {
  /** The columns to compare, two by two, in place of those that seem worth it. A name may be that of a nested record. */
  compare?: readonly (readonly [string, string])[] | "none";
}

/** What the making of a dataset takes from the run that it is for. */
export interface DatasetContext extends CompareOptions {
  seed: number;
  signal?: AbortSignal;
  /** Gets what the user should hear of. */
  warnings: string[];
  /** Those of the model that training goes on from. */
  knownInputs?: Inputs;
  /** The inputs whose values the model file may hold as they are. */
  revealed?: readonly string[];
  /** Whether each choice is to take options that it never saw. */
  isOpen?: boolean;
  /** Whether the model reads every field of a state, so that none can be left out of its training. */
  readsEveryField: boolean;
}
