// The figures of each label, and their totals over a column of tags.
import { groupBy } from "../base/collections.js";
import { mean } from "../base/statistics.js";
import type { ScoredAnswer } from "./scored-answer.js";

export interface LabelScores {
  label: string;
  rows: number;
  /** These three judge the likeliest option of every row, abstained on or not. */
  precision: number;
  recall: number;
  f1: number;
  /** The share of its rows that were answered with it or abstained on: what `minRecall` assures. */
  caught: number;
  /** The rows that were answered with it, and not abstained on. */
  answered: number;
  /** The share of those that were right, or null if there were none. */
  answered_precision: number | null;
  /** The share of its rows that were answered with it. */
  answered_recall: number;
}

/** The figures of "true", with the rows of all of a column's tags pooled (a micro average). */
export interface TagTotals extends Omit<LabelScores, "label"> {
  tags: number;
  /** The mean of the tags' F1. */
  macro_f1: number;
  /** The share of all pairs of a row and a tag that were not abstained on. */
  coverage: number;
}

export const shareOf = (rows: readonly ScoredAnswer[], holds: (row: ScoredAnswer) => boolean): number =>
  mean(rows.map((row) => Number(holds(row))));

/** From the rows that have a label, and the rows whose likeliest option it is. */
function figuresOf(rows: readonly ScoredAnswer[], picked: readonly ScoredAnswer[]): Omit<LabelScores, "label"> {
  const [precision, recall] = [picked, rows].map((part) => shareOf(part, ({ correct }) => correct));
  const answered = picked.filter(({ abstain }) => !abstain);
  return {
    rows: rows.length,
    precision,
    recall,
    f1: precision + recall === 0 ? 0 : (2 * precision * recall) / (precision + recall),
    caught: shareOf(rows, ({ correct, abstain }) => correct || abstain),
    answered: answered.length,
    answered_precision: answered.length > 0 ? shareOf(answered, ({ correct }) => correct) : null,
    answered_recall: shareOf(rows, ({ correct, abstain }) => correct && !abstain),
  };
}

export function labelScores(
  scoredAnswers: readonly ScoredAnswer[],
  nameOf: (label: number | string) => string,
): LabelScores[] {
  const byLabel = groupBy(scoredAnswers, ({ label }) => label);
  const byAnswer = groupBy(scoredAnswers, ({ answer }): number | string => answer);
  const order = (label: number | string): number => (typeof label === "number" ? label : Number.MAX_SAFE_INTEGER);
  return [...new Set([...byLabel.keys(), ...byAnswer.keys()])]
    .sort((first, second) => order(first) - order(second))
    .map((label) => ({ label: nameOf(label), ...figuresOf(byLabel.get(label) ?? [], byAnswer.get(label) ?? []) }));
}

export function tagTotals(byTag: readonly (readonly ScoredAnswer[])[]): TagTotals {
  const ofTrue = (rows: readonly ScoredAnswer[]) =>
    figuresOf(
      rows.filter(({ label }) => label === 1),
      rows.filter(({ answer }) => answer === 1),
    );
  const pooled = byTag.flat();
  return {
    tags: byTag.length,
    ...ofTrue(pooled),
    macro_f1: mean(byTag.map((rows) => ofTrue(rows).f1)),
    coverage: shareOf(pooled, ({ abstain }) => !abstain),
  };
}

/** The labels that have under half of an even share of the rows. */
export function rareLabels({ labels, rows }: { labels: readonly LabelScores[]; rows: number }): LabelScores[] {
  return labels.filter((label) => label.rows > 0 && label.rows < rows / labels.length / 2);
}
