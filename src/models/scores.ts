// What passes between the scorers, which judge nothing, and `decide`, which computes nothing of its own.
import type { TextLine } from "../inputs/text-parts.js";
import type { AbstainReason } from "../schema/answer.js";
import type { LegalMask } from "../schema/legal.js";
import type { RenderedQuestion } from "../schema/question.js";
import { type Match, NEW } from "./catalog.js";
import { type Exit, noSignals, type Policy, type Signals } from "./policy.js";

/** A question made ready for one model, and its latest answer, which the next writes over. */
export interface BoundQuestion {
  /** With the options that the caller left out of a closed choice last. */
  readonly asked: RenderedQuestion;
  /** Its question is −1 where the model lists none that it is. */
  readonly match: Match;
  readonly guessed: boolean;
  /** Whether an open choice is offered an option that it has no rows of. */
  readonly hasNew: boolean;
  readonly policy: Policy;
  /** The options that the next answer may take. */
  legal: LegalMask | undefined;

  /** In the order of the asked options. */
  readonly probabilities: Float64Array;
  readonly signals: Signals;
  /** The chance of being right, which the option's threshold is held against, and whether it abstains at any threshold. */
  certainty: number;
  isStopped: boolean;
  abstain: AbstainReason | undefined;
  /** Whether the state is of the kind that the question was trained on. */
  applies: boolean;
  /** The exit that answered. */
  exit: number;
  /** The tokens that were cut from the end of the state. */
  cutTokens: number;
}

export const bindQuestion = (
  asked: RenderedQuestion,
  match: Match,
  policy: Policy,
  guessed = false,
): BoundQuestion => ({
  asked,
  match,
  guessed,
  policy,
  hasNew: match.options.some((own, option) => own === NEW && option !== match.none),
  legal: match.offered,
  probabilities: new Float64Array(match.options.length),
  signals: noSignals(),
  certainty: 0,
  isStopped: false,
  abstain: undefined,
  applies: false,
  exit: 0,
  cutTokens: 0,
});

/** The same question with an answer of its own, as a bound one is shared by every caller who asks it. */
export const copyOf = ({ asked, match, policy, guessed }: BoundQuestion, changes?: Partial<Policy>): BoundQuestion =>
  bindQuestion(asked, match, changes ? { ...policy, ...changes } : policy, guessed);

/** Limits the next answers to these of the asked options. */
export function setLegal(bound: BoundQuestion, legal: LegalMask | undefined): void {
  const { offered } = bound.match;
  bound.legal = legal && offered ? offered.map((own, option) => legal[option] ?? own) : (legal ?? offered);
}

/** Whether an option is what a text that says nothing gets. */
export const isDefault = ({ match, policy }: BoundQuestion, option: number): boolean =>
  option === match.none || match.options[option] === policy.default_option;

/** A field whose value is unlike those of training, or is missing. The answer may or may not hang on it. */
export interface DoubtfulField {
  field: number;
  /** How many known values can be tried in its place. */
  values: number;
  reason: AbstainReason;
}

/** A field, with one of its known values: an index among its knots and then its categories. */
export type Substitution = readonly [field: number, value: number];

/** What the scorers doubt about a state, as far as one question reads it. */
export interface Findings {
  applies: boolean;
  /** Why no score of this state can be trusted. */
  fault: AbstainReason | undefined;
  /** Why there is nothing to score. */
  blank: AbstainReason | undefined;
  /** Why the state says too little, though it can be scored. */
  sparse: AbstainReason | undefined;
  doubts: readonly DoubtfulField[];
  /** The name of one of its texts, if it has any, and whether they are all gibberish to a bag of n-grams. */
  text: string | undefined;
  isGibberish: boolean;
}

/** A state's text, where it has several lines or parts. */
export interface Parts {
  /** The text's name. */
  input: string;
  lines: TextLine[];
  /** The state with this in place of that text. With `isAlone`, it has no other text. */
  stateWith(text: string, isAlone: boolean): unknown;
}

/** What scorers make of one state at a time. */
export interface Scores {
  read(state: unknown): void;
  /** The next call may write over them. */
  inspect(bound: BoundQuestion): Findings;
  /** Adds `weight` times a head's logits, in the order of the asked options. */
  addLogits(into: Float64Array, bound: BoundQuestion, head: string, weight: number): void;
  /** Sets the question's `signals`, for an answer at this exit that picks this one of the asked options. */
  measure(bound: BoundQuestion, exit: Exit, option: number): void;
  /** Where one of the state's texts has several. */
  parts(): Parts | undefined;
  /** Does `work` as if the state had these values. */
  substitute(substitutions: readonly Substitution[], work: () => void): void;
}
