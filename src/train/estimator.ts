// An estimator fits a scorer, and hides how. One that adds a scorer to another's model wraps that one.
import type { EncoderPart } from "../models/encoded/file.js";
import type { Vectors } from "../models/encoded/vectors.js";
import type { ExitPlan } from "./calibrate/exits.js";
import type { InitialModel } from "./family.js";

/** A model whose scorers are fitted, and whose policy is not. */
export interface Uncalibrated extends Pick<InitialModel, "definition" | "weights"> {
  exits: ExitPlan[];
  /** The passes that its network made over its rows. */
  epochs: number;
  encoder?: EncoderPart;
  /** Those of the rows' texts, so that scoring them runs no encoder. */
  vectors?: Vectors;
}

/** Fits on the rows of one of `allFits(splits)`, by its index. Fits may run side by side. */
export type Estimator = (fit: number) => Promise<Uncalibrated>;
