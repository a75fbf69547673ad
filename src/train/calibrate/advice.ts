// The one message for a model that answers little: what other targets would cover, and how many rows would help.
import { listNames, show } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { option } from "../../base/option-names.js";
import { mean, range } from "../../base/statistics.js";
import type { ScoredAnswer } from "../../eval/scored-answer.js";
import { optionNames, uniqueIds } from "../../models/catalog.js";
import type { TrainedQuestion } from "../../models/definition.js";
import { ROWS_PER_LABEL, rowsNeeded } from "./accuracy.js";
import { type Goal, type Target, ThresholdFinder } from "./thresholds.js";

/** A question that answers less than this share of rows gets advice. */
const LITTLE_COVERAGE = 0.5;

const TARGETS_SHOWN = [0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5];
const MAX_TARGETS_SHOWN = 3;
/** A gain in coverage that is worth labelling rows for. */
const WORTHWHILE_GAIN = 0.1;
/** With more rows than this, it is the model's mistakes that set a threshold, and not a lack of evidence. */
const PLENTY_OF_EVIDENCE = 2000;

interface LittleAnswered extends Target {
  id: string;
  labels: readonly string[];
  goal: Goal;
  heldOut: readonly ScoredAnswer[];
}

const roughly = (share: number): string => `${Math.max(1, Math.round(100 * share))}%`;

const coverageAt = ({ curve }: LittleAnswered, target: number): number =>
  curve.find((point) => point.target_accuracy === target)?.coverage ?? 0;

function otherTargets(questions: readonly LittleAnswered[], coverage: number): string | undefined {
  const own = Math.max(...questions.map(({ goal }) => goal.accuracy));
  const better: string[] = [];
  let best = coverage;
  for (const target of TARGETS_SHOWN.filter((shown) => shown < own)) {
    const covered = mean(questions.map((question) => coverageAt(question, target)));
    if (covered < best + 0.01 || better.length === MAX_TARGETS_SHOWN) continue;
    better.push(`${roughly(covered)} at ${target}`);
    best = covered;
  }
  if (better.length === 0) return undefined;
  return `With a lower ${option("targetAccuracy")}, which needs no new training, it would answer ${better.join(", ")}.`;
}

/** The rows at which the same model would answer clearly more, as there would be more evidence for it. */
function rowsForEvidence(question: LittleAnswered): number | undefined {
  const { heldOut, goal, labels } = question;
  if (heldOut.length >= PLENTY_OF_EVIDENCE) return undefined;
  const wanted = coverageAt(question, goal.accuracy) + question.unknown_share_cost + WORTHWHILE_GAIN;
  const enough = [2, 3, 5, 10].find((times) => {
    const repeated = range(times).flatMap(() => heldOut);
    return new ThresholdFinder(repeated, labels.length, undefined, goal.weight).find(goal).coverage >= wanted;
  });
  return enough && enough * heldOut.length;
}

function helpfulRows(question: LittleAnswered): number {
  const { heldOut, labels } = question;
  const toLearn = ROWS_PER_LABEL * labels.length;
  const forLearning = heldOut.length < toLearn ? Math.max(toLearn, 2 * heldOut.length) : 0;
  return Math.max(rowsForEvidence(question) ?? 0, forLearning);
}

function unassurableRecalls({ goal, heldOut, labels }: LittleAnswered): string[] {
  return [...goal.recalls].flatMap(([label, recall]) => {
    const rows = heldOut.filter((row) => row.label === label).length;
    if (rows >= rowsNeeded(recall)) return [];
    return `A recall of ${recall} for ${show(labels[label])} takes at least ${rowsNeeded(recall)} different rows of it, and there are ${rows}.`;
  });
}

function moreRows(questions: readonly LittleAnswered[]): string {
  const recalls = questions.flatMap(unassurableRecalls);
  if (recalls.length > 0) return recalls.slice(0, 3).join(" ");
  const rows = Math.max(...questions.map(({ heldOut }) => heldOut.length));
  const wanted = Math.max(...questions.map(helpfulRows));
  return wanted > 0
    ? `It has ${count(rows)} different rows, and about ${count(Number(wanted.toPrecision(2)))} would let it answer more.`
    : `Its mistakes hold it back more than a lack of rows does: check the labels, or add inputs that tell them apart.`;
}

function describe(questions: readonly LittleAnswered[]): string {
  const ids = questions.map(({ id }) => id);
  const coverage = mean(questions.map((question) => coverageAt(question, question.goal.accuracy)));
  const answers = coverage === 0 ? "abstains on every row" : `answers only about ${roughly(coverage)} of rows`;
  const cost = mean(questions.map((question) => question.unknown_share_cost));
  const sentences = [
    `${listNames(ids, 8)}: the model ${answers}${coverage > 0 && ids.length > 1 ? ", on average" : ""}.`,
    cost >= WORTHWHILE_GAIN &&
      `If no message will be on a subject that these rows lack, train with ${option("unknownShare", 0)}: it would answer about ${roughly(coverage + cost)}.`,
    otherTargets(questions, coverage),
    coverage + cost < LITTLE_COVERAGE && moreRows(questions),
  ];
  return sentences.filter(Boolean).join(" ");
}

/** The ids of the questions that answer little, and at most one message about them all. */
export function coverageAdvice(
  questions: readonly TrainedQuestion[],
  heldOut: readonly (readonly ScoredAnswer[])[],
  goals: readonly Goal[],
  targets: readonly Target[],
): { advised: string[]; advice: string[] } {
  const little = uniqueIds(questions)
    .map(
      (id, index): LittleAnswered => ({
        id,
        labels: optionNames(questions[index]),
        goal: goals[index],
        heldOut: heldOut[index],
        ...targets[index],
      }),
    )
    .filter((question) => coverageAt(question, question.goal.accuracy) < LITTLE_COVERAGE);
  return { advised: little.map(({ id }) => id), advice: little.length > 0 ? [describe(little)] : [] };
}
