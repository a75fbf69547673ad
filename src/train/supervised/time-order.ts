// Whether rows depend on their time or order. If they do, a row's neighbours give its label away, and only later rows are a
// fair test.
import { getOrCreate } from "../../base/collections.js";
import { show } from "../../base/errors.js";
import { createRandom, shuffle } from "../../base/random.js";
import { sum, tally } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { wordsOfName } from "../../inputs/kinds.js";
import { type Column, GAP, labelsOf } from "./columns.js";

export interface TimeOrder {
  /** What the order is, for a person. */
  name: string;
  /** The rows that have a time, earliest first. */
  rows: number[];
  /** By row. Absent where the order is that of the file. */
  times?: Float64Array;
  /** How many rows in a row are worth one independent row. */
  span: number;
}

/** A name that is a moment or a period, and not a duration such as `days` or `response_time`. */
const TIME_NAME =
  /^((unix|epoch|event|start|fiscal) )?(t|ts|time ?(stamp|step)?|date ?(time)?|epoch|day|week|month|quarter|year|period|batch|lot|shift|sprint|created|.* (at|date|timestamp))( (s|ms|utc|id|no|number|index|of year))?$/;
const BIRTH_NAME = /birth|\b(born|dob)\b/;

/** A date of birth is a trait, and says nothing of when a row was made. */
export const tellsTime = ({ name, kind }: Column): boolean =>
  !BIRTH_NAME.test(wordsOfName(name)) && (kind === "date" || TIME_NAME.test(wordsOfName(name)));

/** Many orders, questions and fields are tried, so the bar is high. */
const MIN_Z = 4.5;
const MIN_KAPPA = 0.15;
/** Texts are often collected a source at a time, which makes neighbours' labels a little alike and leaks nothing. */
const MIN_SPAN_OF_TEXTS = 2.5;
const MIN_EXCESS_PAIRS = 10;
const MAX_QUESTIONS = 32;
const MAX_FIELDS = 32;
const MAX_CLOCKS = 4;
const MAX_SORT_KEYS = 3;
const SORT_KEY_BINS = 100;
const FIELD_BINS = 4;

/** The rows in some order that have a label for one question. */
interface Series {
  rows: number[];
  labels: Int32Array;
  groupOf(row: number): unknown;
}

interface Stratum {
  last: number;
  pairs: number;
  agreeing: number;
  counts: Map<number, number>;
}

/** A runs test within strata: how many more neighbours share a label than would in a random order. */
function excessAgreement({ rows, labels, groupOf }: Series, stratumOf: (row: number) => number) {
  const strata = new Map<number, Stratum>();
  for (const row of rows) {
    const stratum = getOrCreate(strata, stratumOf(row), () => ({
      last: row,
      pairs: 0,
      agreeing: 0,
      counts: new Map(),
    }));
    if (stratum.last !== row && (groupOf(row) === undefined || groupOf(row) !== groupOf(stratum.last))) {
      stratum.pairs++;
      stratum.agreeing += Number(labels[row] === labels[stratum.last]);
    }
    stratum.last = row;
    tally(stratum.counts, labels[row]);
  }
  let [excess, variance, room] = [0, 0, 0];
  for (const { pairs, agreeing, counts } of strata.values()) {
    if (pairs === 0) continue;
    const size = sum([...counts.values()]);
    const [squares, cubes] = [2, 3].map((power) => sum([...counts.values()].map((count) => (count / size) ** power)));
    const chance = (squares * size - 1) / (size - 1);
    excess += agreeing - pairs * chance;
    variance += pairs * (squares + squares ** 2 - 2 * cubes);
    room += pairs * (1 - chance);
  }
  return { excess, variance, room };
}

const binOf = ({ kind, values, low }: Column, row: number, bins: number): number =>
  kind === "number" || kind === "date" ? Math.floor(bins * low[row]) : Math.max(-1, values[row]);

/**
 * The kappa of neighbours' labels, or 0 if it could be chance. A rule that drifts can leave the labels' shares as they were,
 * so neighbours are also compared among the rows that are alike in each of `fields`.
 */
function dependence(series: Series, fields: readonly Column[], blockOf: (row: number) => number): number {
  const { room } = excessAgreement(series, () => 0);
  const strata = fields.map((field) => (row: number) => blockOf(row) * 2 ** 24 + binOf(field, row, FIELD_BINS));
  for (const stratumOf of [blockOf, ...strata]) {
    const { excess, variance } = excessAgreement(series, stratumOf);
    if (excess >= Math.max(MIN_EXCESS_PAIRS, MIN_Z * Math.sqrt(variance), MIN_KAPPA * room)) return excess / room;
  }
  return 0;
}

/** Whether the labels come one after another, each in up to `runsEach` runs, as they do in that many files end to end. */
function isGroupedByLabel({ rows, labels }: Series, runsEach: number): boolean {
  const runs = rows.filter((row, index) => labels[row] !== labels[rows[index - 1]]).length;
  const counts = new Map<number, number>();
  for (const row of rows) tally(counts, labels[row]);
  const notCommonest = rows.length - Math.max(...counts.values());
  if (runs <= runsEach * counts.size && runs < notCommonest) return true;
  const early = new Set(rows.slice(0, rows.length / 2).map((row) => labels[row]));
  return counts.size > 4 && rows.filter((row) => !early.has(labels[row])).length > rows.length / 4;
}

/** 1 if a column only rises along `rows`, −1 if it only falls, and else 0. Rows are compared within a block. */
export function trendOf({ kind, values, strings }: Column, rows: readonly number[], blocks?: Int32Array): number {
  // Categories are coded as they first come, so those that come in one run each also rise.
  const keys = kind === "text" ? strings.map((text) => text.toLowerCase()) : undefined;
  const steps = { up: 0, down: 0 };
  for (let index = 1; index < rows.length; index++) {
    const [before, after] = [values[rows[index - 1]], values[rows[index]]];
    if (before === after || before === GAP || after === GAP) continue;
    if (blocks && blocks[rows[index - 1]] !== blocks[rows[index]]) continue;
    steps[(keys ? keys[before] < keys[after] : before < after) ? "up" : "down"]++;
  }
  // Programs differ in how they sort texts.
  const slack = keys ? 0.1 * (steps.up + steps.down) : 0;
  return Math.min(steps.up, steps.down) > slack ? 0 : Math.sign(steps.up - steps.down);
}

/** In a file that is sorted by some inputs, neighbours are alike for that reason. Rows that those inputs tie make a block. */
function sortedBlocks(columns: readonly Column[], rows: readonly number[], rowCount: number): Int32Array {
  const blocks = new Int32Array(rowCount);
  const unused = columns.filter((column) => !tellsTime(column));
  for (let keys = 0; keys < MAX_SORT_KEYS; keys++) {
    const found = unused.findIndex((column) => trendOf(column, rows, blocks) !== 0);
    if (found < 0) break;
    const [key] = unused.splice(found, 1);
    const ids = new Map<number, number>();
    for (const row of rows)
      blocks[row] = getOrCreate(ids, blocks[row] * 2 ** 24 + binOf(key, row, SORT_KEY_BINS), () => ids.size);
  }
  return blocks;
}

/** The log's times, the dates, and the numbers that count time, of those that most rows have. */
function findClocks({ rows }: Dataset, columns: readonly Column[], members: readonly number[]) {
  const counters = columns.filter(
    // A number that comes round again, such as the day of the week, is no clock.
    (column) => column.kind === "number" && tellsTime(column) && new Set(column.values).size > 53,
  );
  const dates = columns.filter((column) => column.kind === "date" && tellsTime(column));
  return [
    { name: "the log's time", times: Float64Array.from(rows, ({ time }) => time ?? GAP) },
    ...[...dates, ...counters].map(({ name, values }) => ({ name: show(name), times: values })),
  ]
    .filter(({ times }) => members.filter((row) => times[row] !== GAP).length > 0.8 * members.length)
    .slice(0, MAX_CLOCKS);
}

/** The order on which the labels of `members` depend, if there is one. */
export function findTimeOrder(
  dataset: Dataset,
  columns: readonly Column[],
  members: readonly number[],
  copyOf: Int32Array,
): TimeOrder | undefined {
  const { rows, questions } = dataset;
  const inFile = members.filter((row) => !rows[row].unordered);
  const labelSets = questions.slice(0, MAX_QUESTIONS).map((_, question) => labelsOf(rows, question));
  const fields = columns.filter((column) => column.kind !== "text" && !tellsTime(column)).slice(0, MAX_FIELDS);
  const spanOf = (ordered: number[], runsEach: number, blocks?: Int32Array): number | undefined => {
    const series = labelSets.map((labels): Series => {
      const counted = new Set<number>();
      const isNew = (row: number): boolean => counted.size < counted.add(copyOf[row]).size;
      return {
        rows: ordered.filter((row) => labels[row] >= 0 && isNew(row)),
        labels,
        groupOf: (row) => rows[row].group,
      };
    });
    if (series.some((one) => one.rows.length > 0 && isGroupedByLabel(one, runsEach))) return undefined;
    const kappas = series.map((one, index) => dependence(one, index === 0 ? fields : [], (row) => blocks?.[row] ?? 0));
    const kappa = Math.min(0.99, Math.max(...kappas));
    return kappa > 0 ? (1 + kappa) / (1 - kappa) : undefined;
  };

  const clocks = findClocks(dataset, columns, inFile);
  for (const { name, times } of clocks) {
    const byTime = (some: number[]): number[] =>
      some.filter((row) => times[row] !== GAP).sort((first, second) => times[first] - times[second]);
    // Rows of one day may be grouped by label, which says nothing about time.
    const span = spanOf(byTime(shuffle(createRandom(0), [...inFile])), 1);
    const isNewestFirst = times[inFile[0]] > times[inFile[inFile.length - 1]];
    if (span) return { name, rows: byTime(isNewestFirst ? inFile.toReversed() : inFile), times, span };
  }
  const span = spanOf(inFile, 3, sortedBlocks(columns, inFile, rows.length));
  if (!span || (fields.length === 0 && span < MIN_SPAN_OF_TEXTS)) return undefined;
  const isNewestFirst = columns.some(
    (column) => tellsTime(column) && column.kind !== "category" && trendOf(column, inFile) < 0,
  );
  return { name: "the order of the rows", rows: isNewestFirst ? inFile.toReversed() : inFile, span };
}
