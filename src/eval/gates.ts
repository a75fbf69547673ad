// Checks that can fail a build: bounds on a model's figures, and a comparison with the model that it would replace.

import { InputError, listNames, show } from "../base/errors.js";
import { nameKey } from "../base/names.js";
import { option } from "../base/option-names.js";
import { mean } from "../base/statistics.js";
import { uniqueIds } from "../models/catalog.js";
import { isObject } from "../schema/json.js";
import type { Evaluator } from "./evaluator.js";
import type { Evaluation } from "./metrics.js";

export interface Check {
  question: string;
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

const FIGURES = [
  "accuracy",
  "macro_f1",
  "ece",
  "coverage",
  "answered_accuracy",
  "mean_error",
  "unseen_labels",
] as const;

/** `name` is a figure, for every question that has it, or `question.figure`. */
function checkBound({ questions }: Evaluation, side: "min" | "max", name: string, limit: number): Check[] {
  const dot = name.lastIndexOf(".");
  const figure = FIGURES.find((candidate) => candidate === nameKey(name.slice(dot + 1)).replaceAll("-", "_"));
  if (!figure) throw new InputError(`${option(side)} cannot check ${show(name)}. Use one of: ${FIGURES.join(", ")}.`);
  if (!Number.isFinite(limit)) throw new InputError(`${option(side)} ${name} must be a number, but is ${show(limit)}.`);
  if (limit > 1 && figure !== "mean_error" && figure !== "unseen_labels") {
    throw new InputError(
      `${option(side)} ${name} is a share from 0 to 1, but is given as ${limit}. For ${limit}%, write ${limit / 100}.`,
    );
  }
  const checks = Object.entries(questions).flatMap(([question, scores]): Check[] => {
    const value = scores[figure];
    if (value === undefined || (dot >= 0 && nameKey(question) !== nameKey(name.slice(0, dot)))) return [];
    return [
      {
        question,
        check: `${figure} ${side === "min" ? "≥" : "≤"}`,
        value,
        limit,
        passed: value !== null && (side === "min" ? value >= limit : value <= limit),
      },
    ];
  });
  if (checks.length === 0)
    throw new InputError(
      `no question has the figure ${show(name)}. The questions are ${listNames(Object.keys(questions))}.`,
    );
  return checks;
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
  /** The rows that only the new model gets right, and those that only the baseline does. */
  gained: number;
  lost: number;
}

/** Two trainings differ by luck, so the new model fails only if it loses more rows than luck explains: a sign test. */
export function compareWithBaseline(current: Evaluator, baseline: Evaluator): Comparison[] {
  const [ids, baselineIds] = [current, baseline].map(({ runtime }) => uniqueIds(runtime.model.definition.questions));
  return baselineIds.flatMap((question, old): Comparison[] => {
    if (baseline.scoredAnswers[old].length === 0) return [];
    const matching = ids.findIndex((id) => nameKey(id) === nameKey(question));
    const now = new Map(
      current.scoredAnswers[matching]?.map(({ correct }, index) => [current.rowNumbers[matching][index], correct]),
    );
    const pairs = baseline.scoredAnswers[old].map(({ correct }, index) => [
      Number(correct),
      Number(now.get(baseline.rowNumbers[old][index]) ?? false),
    ]);
    const gained = pairs.filter(([before, after]) => after > before).length;
    const lost = pairs.filter(([before, after]) => after < before).length;
    const value = matching < 0 ? null : mean(pairs.map(([, after]) => after));
    const passed = matching >= 0 && binomialTail(gained, gained + lost) >= LUCK;
    return [
      {
        question,
        check: "accuracy against the baseline's",
        value,
        limit: mean(pairs.map(([before]) => before)),
        passed,
        gained,
        lost,
      },
    ];
  });
}
