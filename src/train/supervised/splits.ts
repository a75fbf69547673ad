// Which rows to fit on, and which to hold out.

import { getOrCreate, groupBy, Partition } from "../../base/collections.js";
import { InputError } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import { createRandom, shuffle } from "../../base/random.js";
import { argmax, range, sum } from "../../base/statistics.js";
import type { Dataset, Label } from "../../datasets/dataset.js";
import { MANY_ROWS } from "../fit/recipes.js";
import { type Column, readColumns } from "./columns.js";
import { findCopies, findEqualRows } from "./copies.js";
import { findTimeOrder, type SplitOptions, type TimeOrder } from "./time-order.js";

export interface Fold {
  rows: Int32Array;
  heldOut: Int32Array;
}

/** A fit without some labels. For each question that lacks some: the options that it has, and rows of the others. */
export interface LeftOutFit extends Fold {
  strangers: { question: number; options: number[]; strangers: number[] }[];
}

export interface Splits {
  /** Random parts of the rows, later rows than each fold is fitted on, or the rows that the source set aside. */
  kind: "random" | "later" | "given";
  folds: Fold[];
  leftOut?: LeftOutFit[];
  /** What the final model is fitted on. Absent where the source has its own validation rows: the fold's model is final. */
  everything?: Int32Array;
  test: number[];
  /** For each row, a number that its copies and near copies share. */
  copyOf: Int32Array;
  /** Whether some group had to be cut, for lack of groups. */
  groupsCut: boolean;
  /** The order that the rows depend on, if any. */
  order?: TimeOrder;
}

const MIN_VALIDATION_ROWS = 100;
const FOLD_PARTS = 24;
const HELD_OUT = { share: 0.1, least: 4000, most: 20_000 };
/** Where each block of later rows begins, as a share of the rows. The latest is first, as a slow family fits only some. */
const LATER_BLOCKS = { few: [0.86, 0.72, 0.58, 0.44], many: [0.8] };

/** The rows that must stay on one side of a split: copies, and rows of one group. */
function findGroups({ rows }: Dataset, members: readonly number[], copyOf: Int32Array): number[][] {
  const partition = new Partition<number>();
  const firsts = new Map<string | number, number>();
  for (const row of members) {
    const { group } = rows[row];
    if (group !== undefined) partition.join(copyOf[getOrCreate(firsts, group, () => row)], copyOf[row]);
  }
  return [...groupBy(members, (row) => partition.find(copyOf[row])).values()];
}

/** Deals out the groups label by label, so that every part gets its share of each, whatever the order of the rows. */
function deal({ rows }: Dataset, groups: number[][], parts: number, seed: number): number[][] {
  const labelOf = ([row]: number[]): string => `${rows[row].labels[0].question} ${argmax(rows[row].labels[0].target)}`;
  const ordered = [...groupBy(shuffle(createRandom(seed, 2), groups), labelOf).values()].flat();
  return range(parts).map((part) => ordered.filter((_, index) => index % parts === part).flat());
}

function randomFolds(dataset: Dataset, groups: number[][], rowCount: number, seed: number): Fold[] {
  const heldRows = Math.min(HELD_OUT.most, Math.max(HELD_OUT.least, HELD_OUT.share * rowCount));
  const many = rowCount >= MANY_ROWS && groups.length >= HELD_OUT.least;
  // Even numbers of folds keep two threads busy.
  const wanted = many ? Math.round(rowCount / heldRows) : rowCount < 2000 ? 6 : 4;
  const parts = deal(dataset, groups, Math.min(wanted, groups.length), seed);
  return parts.slice(0, many ? 1 : undefined).map((heldOut) => ({
    rows: Int32Array.from(parts.flatMap((other) => (other === heldOut ? [] : other))),
    heldOut: Int32Array.from(heldOut),
  }));
}

/** Forward chaining: each block of rows is held out from a fit on the rows before it. */
function laterFolds({ rows }: Dataset, groups: number[][], order: TimeOrder, seed: number): Fold[] {
  const groupOf = new Int32Array(rows.length);
  const positionOf = new Float64Array(rows.length);
  const random = createRandom(seed, 2);
  const members = groups.flat();
  for (const [index, group] of groups.entries()) for (const row of group) groupOf[row] = index;
  // Rows with no time, such as those that are out of scope, are spread over all of it.
  for (const row of members) positionOf[row] = random();
  for (const [index, row] of order.rows.entries()) positionOf[row] = index / order.rows.length;
  const between = (from: number, to: number): number[] =>
    members.filter((row) => positionOf[row] >= from && positionOf[row] < to);
  // The rows just before a block share its luck, so they are left out of that fit.
  const gap = Math.min(0.1, order.span / order.rows.length);

  const starts = members.length >= MANY_ROWS ? LATER_BLOCKS.many : LATER_BLOCKS.few;
  const folds = starts.map((start, index) => {
    const [earlier, block] = [between(0, start - gap), between(start, starts[index - 1] ?? 1)];
    const fitted = new Set(earlier.map((row) => groupOf[row]));
    const unseen = block.filter((row) => !fitted.has(groupOf[row]));
    if (unseen.length >= block.length / 4) return { rows: earlier, heldOut: unseen };
    // The groups last through time, as customers do, so some of them are held out altogether.
    const isHeld = (row: number): boolean => groupOf[row] % 4 === index;
    return { rows: earlier.filter((row) => !isHeld(row)), heldOut: block.filter(isHeld) };
  });
  return folds
    .filter((fold) => fold.rows.length > 0 && fold.heldOut.length > 0)
    .map((fold) => ({ rows: Int32Array.from(fold.rows), heldOut: Int32Array.from(fold.heldOut) }));
}

export function makeSplits(
  dataset: Dataset,
  seed: number,
  columns: readonly Column[] = readColumns(dataset),
  options: SplitOptions = {},
): Splits {
  const { rows, inputs, hasValidationRows } = dataset;
  // Pairs that share a side look alike, and are separate cases.
  const copyOf = inputs.comparisons ? findEqualRows(rows.length, () => columns) : findCopies(rows, columns);
  const ofSplit = (wanted: string): number[] =>
    range(rows.length).filter((row) => (rows[row].split ?? "train") === wanted);
  const unseenIn = (seen: number[], candidates: number[]): number[] => {
    // A game's own split is by episode, and new episodes do come to states that old ones had.
    const copies = new Set(
      inputs.texts.length > 0 || inputs.comparisons || hasValidationRows ? seen.map((row) => copyOf[row]) : [],
    );
    return candidates.filter((row) => !copies.has(copyOf[row]));
  };
  const train = ofSplit("train");
  const members = range(rows.length).filter((row) => rows[row].split !== "test");
  const validation = unseenIn(train, ofSplit("val"));
  const common = { test: unseenIn(members, ofSplit("test")), copyOf, groupsCut: false };
  if (hasValidationRows && validation.length === 0) {
    throw new InputError(
      `no validation row has a label, an input and no copy among the training rows. Give other rows to ${option("validation")}.`,
    );
  }
  const isAsked = (options.split ?? options.time) !== undefined;
  if (hasValidationRows || (validation.length >= MIN_VALIDATION_ROWS && !isAsked)) {
    const folds = [{ rows: Int32Array.from(train), heldOut: Int32Array.from(validation) }];
    const order = hasValidationRows ? findTimeOrder(dataset, columns, train, copyOf, options) : undefined;
    return { ...common, kind: "given", folds, order };
  }

  const folded = members.filter((row) => !rows[row].finalOnly);
  const found = findGroups(dataset, folded, copyOf);
  const groupsCut = found.length < 2;
  const groups = groupsCut ? folded.map((row) => [row]) : found;
  const order = findTimeOrder(dataset, columns, members, copyOf, options);
  const later = order ? laterFolds(dataset, groups, order, seed) : [];
  const folds = later.length > 0 ? later : randomFolds(dataset, groups, folded.length, seed);
  const kind = later.length > 0 ? "later" : "random";
  return { ...common, kind, folds, everything: Int32Array.from(members), groupsCut, order };
}

/** Splits that hold out every row once and count each copy, to judge the rows rather than the model. */
export function holdOutEveryRow(dataset: Dataset, splits: Splits, seed: number): Splits {
  const members = range(dataset.rows.length);
  const groups = splits.groupsCut ? members.map((row) => [row]) : findGroups(dataset, members, splits.copyOf);
  const folds = randomFolds(dataset, groups, Math.min(members.length, MANY_ROWS - 1), seed);
  const everything = Int32Array.from(members);
  return { kind: "random", folds, everything, test: [], copyOf: everything, groupsCut: splits.groupsCut };
}

/** The first fold, with about `wanted` rows held out if it has more that were drawn at random. */
export function shrinkFold(
  dataset: Dataset,
  { folds: [fold], kind, copyOf }: Splits,
  wanted: number,
  seed: number,
): Fold {
  if (kind !== "random") return fold;
  const parts = deal(dataset, findGroups(dataset, Array.from(fold.heldOut), copyOf), FOLD_PARTS, seed);
  const returned = parts.splice(Math.ceil((FOLD_PARTS * wanted) / fold.heldOut.length)).flat();
  return { rows: Int32Array.from([...fold.rows, ...returned]), heldOut: Int32Array.from(parts.flat()) };
}

export const heldOutCount = (folds: readonly Fold[]): number => sum(folds.map(({ heldOut }) => heldOut.length));

/** Every fit of a run: the folds, those without some labels, and the one on all rows. */
export const allFits = ({ folds, leftOut = [], everything }: Splits): Fold[] => [
  ...folds,
  ...leftOut,
  ...(everything ? [{ rows: everything, heldOut: new Int32Array(0) }] : []),
];

/** The index among those of the one that the model's file holds. */
export const finalFit = (splits: Splits): number => (splits.everything ? allFits(splits).length - 1 : 0);

/** A held-out row, with its index among its fold's. */
export interface HeldOutLabels {
  row: number;
  fold: number;
  slot: number;
  labels: Label[];
}

/** The held-out rows, shuffled. Copies are one piece of evidence, so the label of one of them stands for all. */
export function distinctHeldOut(
  { rows, questions }: Dataset,
  { folds, copyOf }: Splits,
  seed: number,
): HeldOutLabels[] {
  const held = folds.flatMap(({ heldOut }, fold) => Array.from(heldOut, (row, slot) => ({ row, fold, slot })));
  const seen = questions.map(() => new Set<number>());
  return shuffle(createRandom(seed, 3), held).flatMap(({ row, fold, slot }) => {
    const isNew = ({ question }: Label): boolean => seen[question].size < seen[question].add(copyOf[row]).size;
    const labels = rows[row].fitOnly ? [] : rows[row].labels.filter(isNew);
    return labels.length > 0 ? { row, fold, slot, labels } : [];
  });
}

/** The rows that the final model is fitted on. */
export const trainingRows = ({ everything, folds }: Splits): Int32Array => everything ?? folds[0].rows;

/** `items` in the order of their `rows` in time. Rows with no place in it, such as those given for validation, keep their own. */
export function inOrder<Item>(items: readonly Item[], rows: readonly number[], { order }: Splits): Item[] {
  const places = new Map(order?.rows.map((row, place) => [row, place]));
  const placeOf = (index: number): number => places.get(rows[index]) ?? places.size + rows[index];
  return range(items.length)
    .sort((first, second) => placeOf(first) - placeOf(second))
    .map((index) => items[index]);
}
