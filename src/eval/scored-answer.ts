import { argmax } from "../base/statistics.js";
import { NEW } from "../models/catalog.js";
import type { BoundQuestion } from "../models/scores.js";
import { expectedLevel } from "../schema/answer.js";
import { forEachField, type State } from "../schema/state.js";

/** One answer beside its label. */
export interface ScoredAnswer {
  /** The label's learned option, or its text if the model has none. An open choice's new options are one more. */
  label: number | string;
  answer: number;
  correct: boolean;
  /** Whether the right option is new to the model, or is "none" beside one that is. */
  isNew: boolean;
  /** The probability of the answer, and that of the label. */
  probability: number;
  labelProbability: number;
  /** What the target gives the answer: 1 or 0, unless it is soft. */
  credit: number;
  /** Whether it is wrong, but a soft target gives it nearly as much as the label. */
  nearTie: boolean;
  /** The cross-entropy against the target, in nats. A label that the model lacks has none. */
  logLoss: number | undefined;
  /** The distance between the expected levels of the answer and of the label. */
  levelError: number | undefined;
  /** What its threshold is held against, or `STOPPED`. */
  certainty: number;
  abstain: boolean;
  /** Whether a fold's model had no row of the label. */
  isUntaught?: boolean;
  /** For a wrong answer, or one about an item, where to find the row. */
  origin?: () => { location: string; text: string };
}

/** The certainty of an answer that abstains at any threshold. */
export const STOPPED = -1;

/** A second choice with this share of the first one's probability, as 0.4 beside 0.6, is a near tie. */
const NEAR_TIE = 0.66;
/** Keeps one certain mistake from making the log loss infinite. */
const MIN_PROBABILITY = 1e-15;

function crossEntropy(probabilities: ArrayLike<number>, target: ArrayLike<number>): number {
  let loss = 0;
  for (let option = 0; option < target.length; option++) {
    if (target[option] > 0) loss -= target[option] * Math.log(Math.max(MIN_PROBABILITY, probabilities[option]));
  }
  return loss;
}

/** `target` is in the order of the asked options. */
export function scoreAnswer(
  { probabilities, certainty, isStopped, abstain, match, policy, hasNew }: BoundQuestion,
  target: ArrayLike<number> | string,
): ScoredAnswer {
  const answer = argmax(probabilities);
  const known = typeof target !== "string";
  // A soft target may tie, and then either option is right.
  const correct = known && target[answer] >= target[argmax(target)];
  const label = known ? (correct ? answer : argmax(target)) : target;
  const learned = (option: number): number =>
    match.options[option] === NEW ? policy.abstain_below.length - 1 : match.options[option];
  return {
    label: typeof label === "number" ? learned(label) : label,
    answer: learned(answer),
    isNew: hasNew && (label === match.none || match.options[label as number] === NEW),
    correct,
    probability: probabilities[answer],
    labelProbability: typeof label === "number" ? probabilities[label] : 0,
    credit: known ? (target[answer] ?? 0) : 0,
    nearTie: known && !correct && target[answer] >= NEAR_TIE * target[label as number],
    logLoss: known ? crossEntropy(probabilities, target) : undefined,
    levelError: known ? Math.abs(expectedLevel(probabilities) - expectedLevel(target)) : undefined,
    certainty: isStopped ? STOPPED : certainty,
    abstain: abstain !== undefined,
    origin: undefined,
  };
}

const EXCERPT_LENGTH = 300;

export function excerpt(state: State): string {
  const fields: [string, string][] = [];
  forEachField(state, (name, value) => fields.push([name, String(value)]));
  const text = fields.length === 1 ? fields[0][1] : fields.map((field) => field.join(": ")).join(", ");
  return text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH).replace(/\p{Cs}$/u, "")}…` : text;
}

/** Whether the targets are mostly a teacher's probabilities. There a near tie is no mistake, and 0.4 may be sure. */
export const areSoft = (scoredAnswers: readonly ScoredAnswer[]): boolean =>
  scoredAnswers.filter(({ credit }) => credit > 0 && credit < 1).length > scoredAnswers.length / 2;

export const mostConfidentFirst = (scoredAnswers: readonly ScoredAnswer[]): ScoredAnswer[] =>
  scoredAnswers.toSorted((first, second) => second.probability - first.probability);
