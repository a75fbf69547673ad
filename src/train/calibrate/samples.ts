// Labelled states, each with the scores of a model that was not fitted on it, and what `decide` makes of them.

import { getOrCreate } from "../../base/collections.js";
import { range } from "../../base/statistics.js";
import type { Label } from "../../datasets/dataset.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import { canonicalForm, type LearnedQuestion } from "../../models/catalog.js";
import { decide } from "../../models/decide.js";
import type { Policy } from "../../models/policy.js";
import { type BoundQuestion, bindQuestion, type Scores } from "../../models/scores.js";

export interface SampleLabel extends Omit<Label, "offer"> {
  /** For an open choice: the options of this request, in whose order the target is. */
  offer?: Pick<BoundQuestion, "asked" | "match">;
  /** Whether the model was fitted on no row of this label. */
  isUntaught?: boolean;
  /** The options that the model is asked among, where it has not all. The row is then of none of them. */
  options?: number[];
  /** The option that such a row is of. */
  subject?: number;
}

export interface Sample {
  scores: Scores;
  state: unknown;
  labels: readonly SampleLabel[];
  origin?: ScoredAnswer["origin"];
}

/** Binds each label's question under its policy, once for each set of options. */
export function binder(
  questions: readonly LearnedQuestion[],
  policies: readonly Policy[],
): (label: SampleLabel) => BoundQuestion {
  const bound = new Map<unknown, BoundQuestion>();
  return ({ question, options, offer }) =>
    offer
      ? bindQuestion(offer.asked, offer.match, policies[question])
      : getOrCreate(bound, options ?? question, () => {
          const match = { question, options: options ?? range(questions[question].options.length) };
          return bindQuestion(canonicalForm(questions[question]), match, policies[question]);
        });
}

/** By question: what `visit` makes of the answer to each label, in the order of the samples. */
export function decideAll<Own extends Sample, Result>(
  questions: readonly LearnedQuestion[],
  policies: readonly Policy[],
  samples: readonly Own[],
  visit: (bound: BoundQuestion, label: SampleLabel, sample: Own) => Result,
): Result[][] {
  const bind = binder(questions, policies);
  const results = questions.map((): Result[] => []);
  for (const sample of samples) {
    const bound = sample.labels.map(bind);
    decide(sample.scores, sample.state, bound);
    for (const [index, label] of sample.labels.entries())
      results[label.question].push(visit(bound[index], label, sample));
  }
  return results;
}

/** The samples with at most `max(question)` labels of each question, spread evenly over them. */
export function thinned<Own extends Sample>(samples: readonly Own[], max: (question: number) => number): Own[] {
  const [totals, seen]: number[][] = [[], []];
  for (const { labels } of samples) for (const { question } of labels) totals[question] = (totals[question] ?? 0) + 1;
  return samples.flatMap((sample) => {
    const labels = sample.labels.filter(({ question }) => {
      seen[question] = (seen[question] ?? 0) + 1;
      return (seen[question] * max(question)) % totals[question] < max(question);
    });
    return labels.length > 0 ? { ...sample, labels } : [];
  });
}
