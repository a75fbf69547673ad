// Sets the state that a featurizer has just read beside what a question's training states had.
import { sum } from "../base/statistics.js";
import { withoutHtml } from "../inputs/clean-text.js";
import { comparisonOf, inputNames, sourcesOf } from "../inputs/inputs.js";
import { linesOf, type TextLine } from "../inputs/text-parts.js";
import type { AbstainReason } from "../schema/answer.js";
import type { TrainedQuestion } from "./definition.js";
import { type Doubt, type Featurizer, Reworded } from "./featurizer.js";
import type { DoubtfulField, Findings, Parts } from "./scores.js";
import { valueCount } from "./trials.js";

/** A question's inputs, by their index. */
interface Needs {
  inputs: readonly number[];
  required: readonly number[];
  minInputs: number;
}

const NO_NEEDS: Needs = { inputs: [], required: [], minInputs: 0 };
const NO_DOUBTS: readonly DoubtfulField[] = [];

export class Inspector {
  /** The names under which a state gives each input. */
  readonly #sources: string[][];
  readonly #needs: Needs[];
  readonly #found: Findings = {
    applies: false,
    fault: undefined,
    blank: undefined,
    sparse: undefined,
    doubts: NO_DOUBTS,
    text: undefined,
    isGibberish: false,
  };

  constructor(
    private readonly featurizer: Featurizer,
    questions: readonly TrainedQuestion[],
  ) {
    const names = inputNames(featurizer.inputs);
    const byName = new Map(names.map((name, index) => [name, index]));
    const indices = (own: readonly string[] = []): number[] => own.map((name) => byName.get(name) as number);
    this.#sources = names.map((name) => sourcesOf(featurizer.inputs, name));
    this.#needs = questions.map(({ inputs, required, least_inputs = 0 }) => ({
      inputs: indices(inputs),
      required: indices(required),
      minInputs: least_inputs,
    }));
  }

  /** The next call writes over them. */
  inspect(question: number): Findings {
    const { featurizer } = this;
    const needs = this.#needs[question] ?? NO_NEEDS;
    const found = this.#found;
    const hasText = featurizer.texts.length > 0;
    const enough = Math.max(1, hasText ? 0 : needs.minInputs);
    let known = 0;
    for (let index = 0; index < needs.inputs.length && known < enough; index++)
      if (featurizer.knows(needs.inputs[index])) known++;
    const doubts = this.#doubts(needs);
    found.applies = known > 0;
    found.sparse = known > 0 && known < enough ? this.#firstMissing(needs) : undefined;
    found.blank = known > 0 ? undefined : doubts ? this.#describe(doubts[0]) : this.#firstMissing(needs);
    found.text = hasText ? this.#sources[featurizer.texts[featurizer.texts.length - 1].input][0] : undefined;
    found.isGibberish = featurizer.isGibberish;
    found.fault = doubts && this.#faultAmong(doubts);
    found.doubts = doubts && !found.fault ? this.#doubtfulFields(doubts) : NO_DOUBTS;
    return found;
  }

  /** Of the text that has the most. */
  parts(given: unknown): Parts | undefined {
    const { texts, inputs } = this.featurizer;
    let longest: { index: number; lines: TextLine[]; size: number } | undefined;
    for (const { input: index, given: text, words } of texts) {
      const input = inputs.texts[index - inputs.fields.length];
      if (words.length <= (input.lengths?.[1] ?? Infinity) && !text.includes("\n") && !text.includes("<")) continue;
      const lines = linesOf(withoutHtml(text), input);
      const size = sum(lines.map(({ parts }) => parts.length || 1));
      if (size > (longest?.size ?? 1)) longest = { index, lines, size };
    }
    if (!longest) return undefined;
    const { index, lines } = longest;
    const state = given instanceof Reworded ? given.state : given;
    const stateWith = (text: string, isAlone: boolean): Reworded =>
      new Reworded(state, (input, own) => (input === index ? text : isAlone ? "" : own));
    return { input: this.#sources[index][0], lines, stateWith };
  }

  /** No known value can stand in for a text, for a side of the chief pair, or for what could not be read. */
  #faultAmong(doubts: readonly Doubt[]): AbstainReason | undefined {
    const { inputs } = this.featurizer;
    const isChief = (input: number): boolean =>
      inputs.comparisons !== undefined && comparisonOf(inputs, inputs.fields[input].name) === inputs.comparisons[0];
    const fault = doubts.find(
      ({ code, input }) => code === "unreadable_value" || input >= inputs.fields.length || isChief(input),
    );
    return fault && this.#describe(fault);
  }

  #doubtfulFields(doubts: readonly Doubt[]): DoubtfulField[] {
    return doubts.flatMap((doubt) => {
      const values = valueCount(this.featurizer.inputs.fields[doubt.input]);
      return values > 0 ? { field: doubt.input, values, reason: this.#describe(doubt) } : [];
    });
  }

  #describe({ code, input, detail }: Doubt): AbstainReason {
    // Of a pair, the side that it lacks.
    const sources = this.#sources[input];
    const name = sources.find((source) => (this.featurizer.comparisons?.values.get(source) ?? "") === "") ?? sources[0];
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
      // A missing text counts only where no other is left to read.
      if (featurizer.isGiven(input) || (input >= featurizer.inputs.fields.length && featurizer.texts.length > 0))
        continue;
      doubts ??= [];
      doubts.push({ code: "missing_input", input });
    }
    return doubts?.length ? doubts : undefined;
  }
}
