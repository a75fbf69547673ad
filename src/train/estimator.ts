// An estimator fits a scorer, and hides how. One that adds a scorer to another's model wraps that one.
import type { EncoderDefinition } from "../encoders/definition.js";
import type { EncoderPart } from "../models/encoded/file.js";
import type { Vectors } from "../models/encoded/vectors.js";
import type { Engine } from "../models/engine.js";
import type { State } from "../schema/state.js";
import type { ExitPlan } from "./calibrate/exits.js";
import type { InitialModel } from "./family.js";
import type { Splits } from "./supervised/splits.js";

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

export interface EncoderOptions {
  /**
   * A pretrained text encoder: `english`, `multilingual`, `relevance` for pairs, an id on the Hugging Face hub, in Node a folder, or a model that has
   * one. The model asks it where its fast part is unsure.
   */
  encoder?: string | Engine;
  /** Train the encoder's layers on the rows too. It takes minutes, and is kept only if held-out rows prefer it. */
  fineTune?: boolean;
  /** Keep only the fast part that the encoder taught. */
  distill?: boolean;
}

export interface EstimatorOptions extends EncoderOptions {
  /** Whether the columns that say nothing of the labels may be left out. */
  selectsColumns?: boolean;
  /** States for the encoder to label. */
  unlabelled?: readonly State[];
}

export interface EncoderChoice {
  encoder?: EncoderDefinition;
  /** Those that may judge a model with it. */
  splits: Splits;
}

/** The log loss of each held-out answer of the model that a choice leads to. */
export type Judge = (choice: EncoderChoice) => Promise<number[]>;
