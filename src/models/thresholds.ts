import { fraction, InputError, listNames, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { option } from "../base/option-names.js";
import { entriesOf, isObject, memberOf } from "../schema/json.js";
import { optionNames } from "./catalog.js";
import type { TrainedQuestion } from "./definition.js";
import type { Policy } from "./policy.js";

/** One probability for everything, or one by question id, or one by question id and option. */
export type AbstainBelow = number | Readonly<Record<string, number | Readonly<Record<string, number>>>>;

/** Takes the thresholds of the lowest target on the question's curve that is at least `target`. */
export function chooseTarget(question: Policy, target: number): void {
  if (!question.target_curve) throw noTargets();
  const point = question.target_curve.find(({ target_accuracy }) => target_accuracy >= target);
  if (!point) {
    throw new InputError(
      `${option("targetAccuracy")} is ${target}, and this model has thresholds up to ${question.target_curve.at(-1)?.target_accuracy}. Ask for less, or train it with that target.`,
    );
  }
  question.target_accuracy = point.target_accuracy;
  question.abstain_below = [...point.abstain_below];
  question.shortlist_from = point.shortlist_from;
}

export const noTargets = (): InputError =>
  new InputError(
    `this model keeps no thresholds for other targets, so ${option("targetAccuracy")} cannot be chosen at load. Train it on labelled rows with this version of skycmd, or set ${option("abstainBelow")}.`,
  );

/** Replaces the thresholds that a model's file gave its questions. */
export function overrideThresholds(questions: readonly TrainedQuestion[], given: AbstainBelow): void {
  const byQuestion = isObject(given) ? entriesOf(given) : questions.map(({ id }) => [id, given] as const);
  for (const [id, setting] of byQuestion) {
    const named = questions.filter((question) => nameKey(question.id) === nameKey(id));
    if (named.length === 0) {
      throw new InputError(
        `there is no question ${show(id)} to set a threshold for. Name one of: ${listNames(questions.map((question) => question.id))}.`,
      );
    }
    for (const question of named) {
      if (!isObject(setting)) question.abstain_below.fill(fraction("the abstention threshold", setting));
      for (const [key, threshold] of isObject(setting) ? entriesOf(setting) : []) {
        const keys = question.options.map(({ keys }) => keys[0]);
        const index = [keys, optionNames(question)].map((names) => names.indexOf(key)).find((found) => found >= 0);
        if (index === undefined)
          throw new InputError(
            `${id} has no option ${show(key)} to set a threshold for. Name one of: ${listNames(keys)}.`,
          );
        question.abstain_below[index] = fraction("the abstention threshold", threshold);
      }
    }
  }
}

/** The threshold that a setting gives one option, for a model with no list of questions to check it against. */
export function thresholdFor(given: AbstainBelow, id: string, key: string): number {
  const forQuestion = isObject(given) ? memberOf(given, id) : given;
  return fraction("the abstention threshold", (isObject(forQuestion) ? memberOf(forQuestion, key) : forQuestion) ?? 0);
}
