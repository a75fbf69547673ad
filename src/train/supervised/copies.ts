// Which rows are one case seen again: a text under another ticket number, a forwarded message, a second measurement.
import { getOrCreate } from "../../base/collections.js";
import { range, sum, tally } from "../../base/statistics.js";
import type { LabelledRow } from "../../datasets/dataset.js";
import { type Column, GAP, labelsOf } from "./columns.js";
import { clusterRows, collisionRate, fieldSimilarity, mixHash, textSimilarity } from "./similar-rows.js";

/** What comes back this often on average is a kind of case, which new rows will repeat, and no longer one case. */
const REPEATS_OF_A_KIND = 12;
const LARGE_CLUSTER = 8;
const MIN_TEXTS = 8;
const MAX_QUESTIONS = 32;

const countOf = (copyOf: Int32Array): number => copyOf.filter((first, row) => first === row).length;

function sizesOf(copyOf: Int32Array): Int32Array {
  const sizes = new Int32Array(copyOf.length);
  for (const first of copyOf) sizes[first]++;
  return sizes;
}

/** For each row, the first that has the same values in its `columnsOf`. */
export function findEqualRows(rows: number, columnsOf: (row: number) => readonly Column[]): Int32Array {
  const firsts = new Map<number, number>();
  const value = new Float64Array(1);
  const halves = new Int32Array(value.buffer);
  return Int32Array.from(range(rows), (row) => {
    let [upper, lower] = [1, 2];
    for (const { values } of columnsOf(row)) {
      value[0] = values[row];
      upper = mixHash(mixHash(upper, halves[0]), halves[1]);
      lower = mixHash(mixHash(lower, halves[1]), halves[0]);
    }
    return getOrCreate(firsts, upper * 2 ** 21 + (lower >>> 11), () => row);
  });
}

/** Cohen's kappa between the labels of `members` and those of their clusters' first rows: 1 if the same, 0 by chance. */
function labelAgreement(rows: readonly LabelledRow[], copyOf: Int32Array, members: readonly number[]): number {
  let [excess, room] = [0, 0];
  for (let question = 0; question < MAX_QUESTIONS; question++) {
    const labels = labelsOf(rows, question);
    const counts = new Map<number, number>();
    for (const label of labels) if (label >= 0) tally(counts, label);
    if (counts.size === 0) break;
    const chance = sum([...counts.values()].map((count) => count ** 2)) / sum([...counts.values()]) ** 2;
    for (const row of members) {
      if (copyOf[row] === row || labels[row] < 0 || labels[copyOf[row]] < 0) continue;
      excess += Number(labels[row] === labels[copyOf[row]]) - chance;
      room += 1 - chance;
    }
  }
  return room === 0 ? 1 : excess / room;
}

function findTextCopies(
  rows: readonly LabelledRow[],
  columns: readonly Column[],
  texts: readonly Column[],
): Int32Array {
  const hasText = (row: number): boolean => texts.some(({ values }) => values[row] !== GAP);
  const exact = findEqualRows(rows.length, (row) => (hasText(row) ? texts : columns));
  if (countOf(exact) < MIN_TEXTS) return Int32Array.from(rows.keys());
  const near = clusterRows(exact, textSimilarity(texts, rows.length));
  if (countOf(near) < MIN_TEXTS || REPEATS_OF_A_KIND * countOf(near) <= countOf(exact)) return exact;

  // Many rows that share a text and differ in their labels share only boilerplate, such as a disclaimer.
  const sizes = sizesOf(near);
  const inLarge = (row: number): boolean => sizes[near[row]] >= LARGE_CLUSTER;
  const hasBoilerplate = labelAgreement(rows, near, range(rows.length).filter(inLarge)) < 0.7;
  const equal = hasBoilerplate ? findEqualRows(rows.length, () => columns) : near;
  // Where many texts are alike and often have labels of their own, as the products of one range do, new rows will be alike too.
  const inexact = range(rows.length).filter((row) => near[row] !== exact[row] && !(hasBoilerplate && inLarge(row)));
  const copies = inexact.length > rows.length / 5 && labelAgreement(rows, near, inexact) < 0.8 ? exact : near;
  return copies.map((first, row) => (hasBoilerplate && inLarge(row) ? equal[row] : first));
}

/** A few coarse fields make the same state again and again. Those rows are separate cases, and new ones will repeat them. */
function repeatByChance(rows: readonly LabelledRow[], columns: readonly Column[], exact: Int32Array): boolean {
  // Records repeat a state for each question.
  const asked = range(rows.length).filter((row) => rows[row].labels[0].question === rows[0].labels[0].question);
  const counts = new Map<number, number>();
  const equalPairs = sum(asked.map((row) => tally(counts, exact[row]) - 1));
  const expectedPairs = columns.reduce((pairs, column) => pairs * collisionRate(column), asked.length ** 2 / 2);
  const repeats = asked.length / counts.size;
  if (repeats < 2) return equalPairs > 0 && equalPairs <= 4 * expectedPairs;
  // Fields that go together coincide more often than independent ones would.
  const areCoarse = repeats >= REPEATS_OF_A_KIND && columns.every((column) => collisionRate(column) >= 1 / 32);
  return equalPairs <= 30 * expectedPairs || areCoarse || rows[0].group !== undefined;
}

function findFieldCopies(rows: readonly LabelledRow[], columns: readonly Column[]): Int32Array {
  const equal = findEqualRows(rows.length, () => columns);
  if (repeatByChance(rows, columns, equal)) return Int32Array.from(rows.keys());
  // Groups already say which rows belong together, and near copies would only chain them.
  if (rows.some(({ group }) => group !== undefined)) return equal;
  const fields = columns.filter(({ kind }) => kind !== "date");
  const near = clusterRows(equal, fieldSimilarity(fields, rows.length));
  // Rows that are alike and still have labels of their own are separate cases.
  const inexact = range(rows.length).filter((row) => near[row] !== equal[row]);
  return labelAgreement(rows, near, inexact) >= 0.5 ? near : equal;
}

/** For each row, the first of its copies and near copies. Texts decide, and fields where there is no text. */
export function findCopies(rows: readonly LabelledRow[], columns: readonly Column[]): Int32Array {
  // Beside other inputs, a text with few values, such as a product's description, is a category.
  const texts = columns.filter(
    ({ kind, strings }) =>
      kind === "text" && (columns.length === 1 || REPEATS_OF_A_KIND * strings.length > rows.length),
  );
  return texts.length > 0 ? findTextCopies(rows, columns, texts) : findFieldCopies(rows, columns);
}
