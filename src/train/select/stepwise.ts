// Forward selection: the columns that are associated with the labels alone, given the others, or in pairs.

import { createRandom } from "../../base/random.js";
import { argmax } from "../../base/statistics.js";
import { additiveModel, type Targets } from "./additive-model.js";
import type { Binning, Residuals } from "./association.js";
import type { BinnedColumn } from "./columns.js";

/** The false discovery rate. Beside a text, a column of noise does more harm. */
const FALSE_DISCOVERIES = { fields: 0.05, withText: 0.01 };
/** The chance that any pair of noise columns passes. */
const FALSE_PAIRS = 0.01;
const MAX_ROUNDS = 8;
/** Pairs are tested on as many rows as this many sums allow. Where that is too few, they are not tested. */
const PAIR_BUDGET = { sums: 2e7, enoughRows: 250, minRows: 25 };
/** With fewer rows, a text that matters may well not show it. */
const MIN_ROWS_TO_JUDGE_TEXT = 100;

/** The least p-value of a column's tests, corrected for their number. */
function pValue({ binnings, trends, bags }: BinnedColumn, residuals: Residuals, seed: number): number {
  const tests = [
    ...binnings.map((binning) => residuals.testGroups(binning)),
    ...trends.map((numbers) => residuals.testTrend(numbers)),
    ...(bags ? [residuals.testWords(bags, createRandom(seed, 5))] : []),
  ];
  return Math.min(1, Math.min(...tests) * tests.length);
}

/** Benjamini and Hochberg's procedure: the indices of the p-values that pass. */
export function discoveries(pValues: readonly number[], rate: number): number[] {
  const ranked = [...pValues.keys()].sort((first, second) => pValues[first] - pValues[second]);
  const last = ranked.findLastIndex((index, rank) => pValues[index] <= (rate * (rank + 1)) / pValues.length);
  return ranked.slice(0, last + 1);
}

interface Part {
  column: BinnedColumn;
  binning: Binning;
}

const partsOf = (columns: readonly BinnedColumn[]): Part[] =>
  columns.flatMap((column) => column.coarse.map((binning) => ({ column, binning })));

/** The columns of every pair that interacts: one of `left` with one of `others`, or with no `others` two of `left`. */
function interacting(residuals: Residuals, left: readonly Part[], others?: readonly Part[]): BinnedColumn[] {
  const pairs = others ? left.length * others.length : (left.length * (left.length - 1)) / 2;
  const affordable = Math.floor(PAIR_BUDGET.sums / (pairs * residuals.targets));
  if (pairs === 0 || affordable < PAIR_BUDGET.minRows) return [];
  const parts = [...left, ...(others ?? [])];
  const test = residuals
    .head(Math.max(PAIR_BUDGET.enoughRows, affordable))
    .interactionTest(parts.map(({ binning }) => binning));
  const found = new Set<BinnedColumn>();
  for (let first = 0; first < left.length; first++) {
    for (let second = others ? left.length : first + 1; second < parts.length; second++) {
      if (test(first, second) < FALSE_PAIRS / pairs) found.add(parts[first].column).add(parts[second].column);
    }
  }
  return [...found];
}

/** The columns that these rows of the sample speak for, and always at least one. */
export function selectColumns(
  columns: readonly BinnedColumn[],
  targets: Targets,
  rows: Int32Array,
  seed: number,
): Set<BinnedColumn> {
  const model = additiveModel(rows, targets);
  const chosen = new Set<BinnedColumn>();
  const choose = (found: readonly BinnedColumn[]): boolean => {
    const fresh = found.filter((column) => !chosen.has(column));
    for (const column of fresh) {
      chosen.add(column);
      for (const numbers of column.trends) model.addTrend(numbers);
      for (const binning of column.terms) model.addGroups(binning);
    }
    return fresh.length > 0;
  };
  const unchosen = (): BinnedColumn[] => columns.filter((column) => !chosen.has(column));
  const rate = FALSE_DISCOVERIES[columns.some(({ bags }) => bags) ? "withText" : "fields"];
  choose(columns.filter(({ isRequired, bags }) => isRequired || (bags && rows.length < MIN_ROWS_TO_JUDGE_TEXT)));

  for (let round = 0; round < MAX_ROUNDS && chosen.size < columns.length; round++) {
    const residuals = model.fit();
    const left = unchosen();
    const pValues = left.map((column) => pValue(column, residuals, seed));
    if (choose(discoveries(pValues, rate).map((index) => left[index]))) continue;
    if (choose(interacting(residuals, partsOf(left), partsOf([...chosen])))) continue;
    choose(interacting(residuals, partsOf(left)));
    if (chosen.size === 0) choose([left[argmax(pValues.map((value) => -value))]]);
    break;
  }
  return chosen;
}
