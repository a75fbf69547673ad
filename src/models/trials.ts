// The one place that decides whether an answer abstains, and why. docs/trust.md states the rules.
import { createRandom, uniformInt } from "../base/random.js";
import { argmax, range } from "../base/statistics.js";
import { type FieldInput, type Inputs, inputNames, ownerOf } from "../inputs/inputs.js";
import type { AbstainReason } from "../schema/answer.js";
import type { BoundQuestion, TrainedQuestion } from "./definition.js";
import type { Doubt, Featurizer } from "./featurizer.js";

/** A field, with one of its known values: an index among its knots and then its categories. */
export type Substitution = readonly [field: number, value: number];

/** The question's probabilities, had the present state had these values. The next call writes over them. */
export type Retry<Bound> = (bound: Bound, substitutions: readonly Substitution[]) => Float64Array;

/** A learned question's inputs, by their index. */
export interface Needs {
  inputs: readonly number[];
  required: readonly number[];
}

export const MAX_VALUES = 32;
export const JOINT_TRIALS = 48;
const MAX_SUSPECTS = 12;

export const LOW_CONFIDENCE: AbstainReason = Object.freeze({ code: "low_confidence" });
const OUT_OF_SCOPE: AbstainReason = Object.freeze({ code: "out_of_scope" });
export const UNKNOWN_QUESTION: AbstainReason = Object.freeze({ code: "unknown_question" });

/** Categories are in the order of their counts. A word among numbers is no value to try in place of a number. */
export const valueCount = ({ knots, categories }: FieldInput): number =>
  knots.length || Math.min(MAX_VALUES, categories.length);

/**
 * For fields with these counts of known values: the value of each in each trial. One field takes every value. Several
 * take all their first, all their last, and fixed random draws.
 */
export function trialsOf(counts: readonly number[]): number[][] {
  if (counts.length === 1) return range(counts[0]).map((value) => [value]);
  const random = createRandom(0);
  return range(JOINT_TRIALS).map((trial) =>
    counts.map((count) => (trial < 2 ? trial * (count - 1) : uniformInt(random, 0, count - 1))),
  );
}

export class Abstainer<Bound extends BoundQuestion & { readonly needs: Needs }> {
  readonly #inputs: Inputs;
  readonly #names: string[];
  readonly #indices: Map<string, number>;

  /** With no `retry`, every answer is taken to hang on a doubtful value. */
  constructor(
    private readonly featurizer: Featurizer,
    private readonly retry?: Retry<Bound>,
  ) {
    this.#inputs = featurizer.inputs;
    this.#names = inputNames(this.#inputs);
    this.#indices = new Map(this.#names.map((name, index) => [name, index]));
  }

  needsOf(learned: TrainedQuestion | undefined): Needs {
    const indices = (names: readonly string[] = []): number[] => names.map((name) => this.#indices.get(name) as number);
    return { inputs: indices(learned?.inputs), required: indices(learned?.required) };
  }

  /** For the state that has just been read and answered. */
  reason(bound: Bound, learned: TrainedQuestion, strangeText = this.featurizer.strangeText): AbstainReason | undefined {
    if (bound.guessed) return UNKNOWN_QUESTION;
    const doubts = this.#doubts(bound.needs);
    const certain = doubts?.find(
      ({ code, input }) => code === "unreadable_value" || input >= this.#inputs.fields.length,
    );
    if (certain) return this.#describe(certain);
    if (strangeText >= 0) return this.#describe({ code: "unfamiliar_text", input: strangeText });
    if (!bound.applies) return doubts ? this.#describe(doubts[0]) : this.#firstMissing(bound.needs);
    const culprit = doubts && this.#culprit(bound, learned, doubts);
    if (culprit) return this.#describe(culprit);
    const top = argmax(bound.probabilities);
    const option = bound.match.options[top];
    if (option === learned.out_of_scope) return OUT_OF_SCOPE;
    if (this.#isSparse(bound.needs, learned)) return this.#firstMissing(bound.needs);
    if (bound.probabilities[top] >= learned.abstain_below[option]) return undefined;
    return LOW_CONFIDENCE;
  }

  #describe({ code, input, detail }: Doubt): AbstainReason {
    const name = ownerOf(this.#inputs, this.#names[input]);
    return { code, ...(name !== "" && { input: name }), ...(detail && { detail }) };
  }

  #firstMissing({ inputs }: Needs): AbstainReason {
    const input = inputs.find((index) => !this.featurizer.knows(index));
    return input === undefined ? { code: "missing_input" } : this.#describe({ code: "missing_input", input });
  }

  /** This runs on every frame, so it makes no list unless there is a doubt. */
  #doubts({ inputs, required }: Needs): Doubt[] | undefined {
    const { featurizer } = this;
    // In the order of the inputs, so that the trials do not depend on the order of a state's keys.
    let doubts =
      featurizer.doubts.length > 0
        ? featurizer.doubts
            .filter(({ input }) => inputs.includes(input))
            .sort((first, second) => first.input - second.input)
        : undefined;
    for (let index = 0; index < required.length; index++) {
      const input = required[index];
      // Nothing can stand in for a text, so a missing one counts only where no other is left to read.
      if (featurizer.isGiven(input) || (input >= this.#inputs.fields.length && featurizer.texts.size > 0)) continue;
      doubts ??= [];
      doubts.push({ code: "missing_input", input });
    }
    return doubts?.length ? doubts : undefined;
  }

  #isSparse({ inputs }: Needs, { least_inputs }: TrainedQuestion): boolean {
    if (!least_inputs || this.featurizer.texts.size > 0) return false;
    return inputs.filter((input) => this.featurizer.knows(input)).length < least_inputs;
  }

  #trials(doubts: readonly Doubt[]): Substitution[][] {
    const trials = trialsOf(doubts.map(({ input }) => valueCount(this.#inputs.fields[input])));
    return trials.map((values) => doubts.map(({ input }, index) => [input, values[index]] as const));
  }

  /** The doubt that the answer hangs on: with some known value in its place, the answer would be another. */
  #culprit(bound: Bound, learned: TrainedQuestion, all: readonly Doubt[]): Doubt | undefined {
    const { retry } = this;
    if (!retry) return all[0];
    const doubts = all.filter(({ input }) => valueCount(this.#inputs.fields[input]) > 0);
    if (doubts.length === 0) return undefined;
    const { probabilities } = bound;
    const trials = this.#trials(doubts);
    const mean = new Float64Array(probabilities.length);
    const answers = new Set<number>();
    for (const trial of trials) {
      const tried = retry(bound, trial);
      answers.add(argmax(tried));
      for (let option = 0; option < mean.length; option++) mean[option] += tried[option] / trials.length;
    }
    // The model never learned what this gap means, so the mean over the known values answers. Format 1 keeps the gap's.
    if (learned.required && doubts.some(({ code }) => code !== "out_of_range")) probabilities.set(mean);
    const top = argmax(probabilities);
    if (answers.add(top).size === 1 && mean[top] >= learned.abstain_below[bound.match.options[top]]) return undefined;
    if (doubts.length === 1) return doubts[0];

    const swing = (doubt: Doubt): number => {
      const shares = this.#trials([doubt]).map((trial) => retry(bound, trial)[top]);
      return Math.max(...shares) - Math.min(...shares);
    };
    return doubts[argmax(doubts.slice(0, MAX_SUSPECTS).map(swing))];
  }
}
