// What the one trainer has to know about a family of models.

import type { Dataset, Example } from "../datasets/dataset.js";
import type { Precision } from "../gguf/precision.js";
import type { Inputs } from "../inputs/inputs.js";
import type { LearnedQuestion } from "../models/catalog.js";
import type { ModelDefinition, Sizes } from "../models/definition.js";
import type { EncoderPart } from "../models/encoded/file.js";
import type { ModelFile } from "../models/open.js";
import { exitOf } from "../models/policy.js";
import type { Weights } from "../models/tensors.js";
import type { ExampleStore } from "./fit/examples.js";
import type { Learner, LearnerPlan, Recipe } from "./fit/learner.js";
import type { Candidate, GameRecipe } from "./fit/recipes.js";

/** What a run starts from. */
export interface Initialization {
  name: string | undefined;
  arch: string | undefined;
  /** A file of this family. */
  from: ModelFile | undefined;
  seed: number;
  inputs: Inputs;
  questions: LearnedQuestion[];
  /** Some or all of those that it will be trained on. */
  examples: readonly Example[];
  /** For s2 with no `arch`. */
  suggested?: Sizes;
  /** For s2: the deviation of the fields' initial weights. */
  fieldSpread?: number;
}

export interface InitialModel {
  definition: ModelDefinition;
  weights: Weights;
  warnings: string[];
}

/** Its methods take only the definitions and plans that it made. */
export interface Family {
  name: LearnerPlan["family"];
  architectures: readonly string[];
  /** With fewer examples than this in a step, a thread spends more time waiting than it saves. */
  minThreadBatch: number;
  /** About a second's work. Between such runs the calling thread reports progress and can be stopped. */
  examplesPerRun: number;
  /** Whether a fit is long enough to be saved as it goes, and to be worth all threads. */
  isSlow: boolean;
  isArch(file: ModelFile, arch: string): boolean;
  begin(initialization: Initialization): InitialModel;
  createStore(definition: ModelDefinition, shared: boolean): ExampleStore;
  plan(definition: ModelDefinition, recipe: Recipe, threads: number): LearnerPlan;
  createLearner(plan: LearnerPlan): Learner;
  /** Questions that give the same name here share their temperatures. */
  temperatureGroup(question: LearnedQuestion, index: number): string;
  write(
    definition: ModelDefinition,
    weights: Weights,
    precision: Precision | undefined,
    encoder?: EncoderPart,
  ): Uint8Array;
  /** What reading that file would give, at full precision. */
  open(definition: ModelDefinition, weights: Weights, encoder?: EncoderPart): ModelFile;
  /** `rows` counts the training rows, and `distinct` those that are not copies. */
  candidates(dataset: Dataset, rows: number, distinct: number, from: ModelFile | undefined): Candidate[];
  gameRecipe(from: ModelFile | undefined): GameRecipe;
}

export const uncalibrated = <Question extends LearnedQuestion>(question: Question, heads: readonly string[]) => ({
  ...question,
  inputs: [] as string[],
  exits: heads.map((head) => exitOf(head)),
  exit_threshold: 1,
  abstain_below: new Array<number>(question.options.length + Number(question.open !== undefined)).fill(0),
});
