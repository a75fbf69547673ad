// Checks that can fail a build: bounds on a model's figures, and a comparison with the model that it would replace.

import { InputError, listNames, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { option } from "../base/option-names.js";
import { mean } from "../base/statistics.js";
import { uniqueIds } from "../models/catalog.js";
import { isObject } from "../schema/json.js";
import type { Evaluator } from "./evaluator.js";
import type { Evaluation } from "./metrics.js";
import type { ScoredAnswer } from "./scored-answer.js";

export interface Check {
  /** A question's id, or a column of tags. */
  question: string;
  /** For a figure of one label. */
  label?: string;
  check: string;
  value: number | null;
  limit: number;
  passed: boolean;
}

export interface Bounds {
  /** The lowest that figures may be, such as `{ accuracy: 0.9, "team.coverage": 0.5 }`. */
  min?: Readonly<Record<string, number>>;
  /** The highest that figures may be, such as `{ ece: 0.1 }`. */
  max?: Readonly<Record<string, number>>;
}

const QUESTION_FIGURES = [
  "accuracy",
  "macro_f1",
  "ece",
  "log_loss",
  "auc",
  "coverage",
  "answered_accuracy",
  "mean_error",
  "unseen_labels",
];
const LABEL_FIGURES = ["precision", "recall", "f1", "caught", "answered_precision", "answered_recall"];
const FIGURES = [...QUESTION_FIGURES, ...LABEL_FIGURES];
const NOT_SHARES = ["log_loss", "mean_error", "unseen_labels"];

/** Something that has figures: a question, one of its labels, or a column of tags. */
interface Subject {
  question: string;
  label?: string;
  /** What may stand before the figure to pick it. "" picks it when nothing does. */
  names: string[];
  figures: object;
}

function subjectsOf({ questions, tags = {} }: Evaluation): Subject[] {
  const ofQuestions = Object.entries(questions).flatMap(([question, scores]): Subject[] => {
    const labels = scores.labels.map((figures) => {
      const { label, rows } = figures;
      // A noul stands for its true, and any other question for each label that these rows have.
      const byDefault = rows > 0 && label === (scores.true_label ?? label);
      const names = [label, `${question}.${label}`, ...(byDefault ? ["", question] : [])];
      return { question, label, names, figures };
    });
    return [{ question, names: ["", question], figures: scores }, ...labels];
  });
  const ofTags = Object.entries(tags).map(([question, figures]) => ({ question, names: [question], figures }));
  return [...ofQuestions, ...ofTags];
}

/** `name` is a figure, alone or after a question, a label, both, or a column of tags: `team.billing.recall`. */
function checkBound(evaluation: Evaluation, side: "min" | "max", name: string, limit: number): Check[] {
  const dot = name.lastIndexOf(".");
  const figure = nameKey(name.slice(dot + 1)).replaceAll("-", "_");
  if (!FIGURES.includes(figure))
    throw new InputError(`${option(side)} cannot check ${show(name)}. Use one of: ${FIGURES.join(", ")}.`);
  if (!Number.isFinite(limit)) throw new InputError(`${option(side)} ${name} must be a number, but is ${show(limit)}.`);
  if (limit > 1 && !NOT_SHARES.includes(figure)) {
    throw new InputError(
      `${option(side)} ${name} is a share from 0 to 1, but is given as ${limit}. For ${limit}%, write ${limit / 100}.`,
    );
  }
  const wanted = nameKey(name.slice(0, Math.max(0, dot)));
  const checks = subjectsOf(evaluation).flatMap(({ question, label, names, figures }): Check[] => {
    const value = (figures as Record<string, number | null | undefined>)[figure];
    if (value === undefined || !names.some((own) => nameKey(own) === wanted)) return [];
    const check = `${figure} ${side === "min" ? "≥" : "≤"}`;
    const passed = value !== null && (side === "min" ? value >= limit : value <= limit);
    return [{ question, ...(label !== undefined && { label }), check, value, limit, passed }];
  });
  if (checks.length === 0) throw noSuchFigure(evaluation, name, figure);
  return checks;
}

function noSuchFigure({ questions }: Evaluation, name: string, figure: string): InputError {
  const labels = new Set(Object.values(questions).flatMap((scores) => scores.labels.map(({ label }) => label)));
  const hints = [
    `The questions are ${listNames(Object.keys(questions))}.`,
    LABEL_FIGURES.includes(figure) && `The labels of these rows are ${listNames(labels)}.`,
    figure === "auc" && "Only a question with two options has an AUC.",
  ];
  return new InputError(`no question has the figure ${show(name)}. ${hints.filter(Boolean).join(" ")}`);
}

export function checkBounds(evaluation: Evaluation, bounds: Bounds): Check[] {
  return (["min", "max"] as const).flatMap((side) => {
    const limits = bounds[side] ?? {};
    if (!isObject(limits)) {
      throw new InputError(`${option(side)} must name its figures, as in { accuracy: 0.9 }, but is ${show(limits)}.`);
    }
    return Object.entries(limits).flatMap(([name, limit]) => checkBound(evaluation, side, name, limit));
  });
}

/** The chance that a fair coin, tossed `tosses` times, gives at most `heads` heads. */
export function binomialTail(heads: number, tosses: number): number {
  let logTerm = -tosses * Math.LN2;
  let total = 0;
  for (let count = 0; count <= heads; count++) {
    total += Math.exp(logTerm);
    logTerm += Math.log((tosses - count) / (count + 1));
  }
  return Math.min(1, total);
}

const LUCK = 0.05;

export interface Comparison extends Check {
  /** The rows that only the new model gets right, or answers, and those that only the baseline does. */
  gained: number;
  lost: number;
}

interface Compared {
  figure: string;
  counts(answer: ScoredAnswer): boolean;
  /** How far it may fall from the baseline's, however sure the fall is. */
  tolerance(before: number): number;
}

const COMPARED: Compared[] = [
  { figure: "accuracy", counts: ({ correct }) => correct, tolerance: () => 0 },
  // A threshold moves a little with the seed, and then all the rows that it passes change the same way.
  { figure: "coverage", counts: ({ abstain }) => !abstain, tolerance: (before) => Math.min(0.05, before / 2) },
];

/** Two trainings differ by luck, so the new model fails only if it loses more rows than luck explains: a sign test. */
export function compareWithBaseline(current: Evaluator, baseline: Evaluator): Comparison[] {
  const [ids, baselineIds] = [current, baseline].map(({ runtime }) => uniqueIds(runtime.model.definition.questions));
  return baselineIds.flatMap((question, old): Comparison[] => {
    if (baseline.scoredAnswers[old].length === 0) return [];
    const matching = ids.findIndex((id) => nameKey(id) === nameKey(question));
    const byRow = new Map(
      current.scoredAnswers[matching]?.map((answer, index) => [current.rowNumbers[matching][index], answer]),
    );
    const paired = baseline.rowNumbers[old].map((row) => byRow.get(row));
    return COMPARED.map(({ figure, counts, tolerance }) => {
      const before = baseline.scoredAnswers[old].map((answer) => Number(counts(answer)));
      const after = paired.map((answer) => Number(answer !== undefined && counts(answer)));
      const gained = after.filter((now, index) => now > before[index]).length;
      const lost = after.filter((now, index) => now < before[index]).length;
      const [value, limit] = [mean(after), mean(before)];
      const holds = limit - value <= tolerance(limit) || binomialTail(gained, gained + lost) >= LUCK;
      const check = `${figure} against the baseline's`;
      return {
        question,
        check,
        value: matching < 0 ? null : value,
        limit,
        passed: matching >= 0 && holds,
        gained,
        lost,
      };
    });
  });
}
