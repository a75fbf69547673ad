// Whether rows depend on their time or order. If they do, a row's neighbours give its label away, and only later rows are a
// fair test.
import { getOrCreate } from "../../base/collections.js";
import { InputError, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { option } from "../../base/option-names.js";
import { createRandom, shuffle } from "../../base/random.js";
import { sum, tally } from "../../base/statistics.js";
import type { Dataset } from "../../datasets/dataset.js";
import { wordsOfName } from "../../inputs/kinds.js";
import { type Column, GAP, labelsOf } from "./columns.js";

export interface SplitOptions {
  /** Whether to measure on rows at random, or on later rows than each fit was trained on. The default follows the rows. */
  split?: "random" | "time";
  /** The column or field, of dates or numbers, that says which rows are later. It implies a `split` by time. */
  time?: string;
}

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

const hasTimeName = ({ name }: Column): boolean => TIME_NAME.test(wordsOfName(name));
/** Seconds since 1970, from 2001 on. A date's digits, such as 20240629, are a date already. */
const MIN_EPOCH = 1e9;
const YEARS = { from: 1900, to: 2100 };

/** Whether numbers count time and measure nothing: they are an epoch's, or step evenly from the start or through years. */
function countsTime({ values }: Column): boolean {
  const given = values.filter((value) => value !== GAP).sort();
  const distinct = given.filter((value, index) => value !== given[index - 1]);
  const steps = distinct.slice(1).map((value, index) => value - distinct[index]);
  const step = steps.toSorted()[steps.length >> 1];
  const [first, last] = [given[0], given[given.length - 1]];
  const isEven = steps.filter((other) => Math.abs(other - step) < 0.01 * step).length >= 0.9 * steps.length;
  const isFromStart = first >= 0 && first <= step;
  const areYears = first >= YEARS.from && last <= YEARS.to;
  return first >= MIN_EPOCH || (isEven && (isFromStart || areYears || distinct.length === given.length));
}

/** A name alone does not make a number a time, as that of a lap shows. A date of birth says nothing of when a row was made. */
export function tellsTime(column: Column): boolean {
  if (BIRTH_NAME.test(wordsOfName(column.name))) return false;
  return column.kind === "date" || (hasTimeName(column) && (column.kind !== "number" || countsTime(column)));
}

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
/** Runs of one label are long if this many rows with another label than the commonest come to each, and few up to this many a label. */
const LONG_RUNS = { rows: 5, perLabel: 64 };
/** A measure is cut into bins of at least this many rows, within which its own effect on the labels is small. */
const MIN_ROWS_A_BIN = 12;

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

/** The runs of one label, and how many rows have another label than the commonest. */
function findRuns({ rows, labels }: Series) {
  const [runOf, counts] = [new Int32Array(labels.length), new Map<number, number>()];
  let runs = 0;
  for (const [index, row] of rows.entries()) {
    runs += Number(labels[row] !== labels[rows[index - 1]]);
    runOf[row] = runs;
    tally(counts, labels[row]);
  }
  return { runs, runOf, labelCount: counts.size, notCommonest: rows.length - Math.max(...counts.values()) };
}

/** Whether the labels come one after another, each in up to `runsEach` runs, as they do in that many files end to end. */
function isGroupedByLabel(series: Series, runsEach: number): boolean {
  const [{ rows, labels }, { runs, labelCount, notCommonest }] = [series, findRuns(series)];
  if (runs <= runsEach * labelCount && runs < notCommonest) return true;
  const early = new Set(rows.slice(0, rows.length / 2).map((row) => labels[row]));
  return labelCount > 4 && rows.filter((row) => !early.has(labels[row])).length > rows.length / 4;
}

/** A few long runs of one label are a sorting, as by source and then by label, unless the inputs drift inside them. */
function isSortedInRuns(series: Series, fields: readonly Column[]): boolean {
  const { runs, runOf, labelCount, notCommonest } = findRuns(series);
  if (runs > Math.min(notCommonest / LONG_RUNS.rows, LONG_RUNS.perLabel * labelCount)) return false;
  return !fields.some((field) => {
    if (field.kind !== "number" || trendOf(field, series.rows, runOf) !== 0) return false;
    const labels = runOf.map((_, row) => binOf(field, row, 2 * FIELD_BINS));
    return dependence({ ...series, labels }, [], (row) => runOf[row]) > 0;
  });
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

interface Clock {
  name: string;
  times: Float64Array;
  /** For a number that may be a measure: rows that are near in it. Only what it does not explain shows it to be a time. */
  blocks?: Int32Array;
}

/** The log's times, the dates, and the numbers that may count time, of those that most rows have. */
function findClocks(
  { rows, hasTimeColumn }: Dataset,
  columns: readonly Column[],
  members: readonly number[],
  asked?: string,
): Clock[] {
  const logged = { name: "the log's time", times: Float64Array.from(rows, ({ time }) => time ?? GAP) };
  const isFilled = ({ times }: Clock): boolean =>
    members.filter((row) => times[row] !== GAP).length > 0.8 * members.length;
  const dates = columns.filter((column) => column.kind === "date");
  const numbers = columns.filter((column) => column.kind === "number");
  if (asked !== undefined) {
    const field = [...dates, ...numbers].find(({ name }) => nameKey(name) === nameKey(asked));
    const clock = { name: show(asked), times: field?.values ?? logged.times };
    if ((field || hasTimeColumn) && isFilled(clock)) return [clock];
    throw new InputError(
      `too few rows have a date or a number in ${show(asked)}. Give ${option("time")} a column that has one in nearly every row.`,
    );
  }
  const bins = Math.min(SORT_KEY_BINS, members.length / MIN_ROWS_A_BIN);
  // A number that comes round again, such as the day of the week, is no clock.
  const counters = numbers.filter((column) => hasTimeName(column) && new Set(column.values).size > 53);
  const clocks = [...dates.filter(tellsTime), ...counters].map((column) => ({
    name: show(column.name),
    times: column.values,
    blocks: tellsTime(column) ? undefined : Int32Array.from(rows, (_, row) => binOf(column, row, bins)),
  }));
  return [logged, ...clocks].filter(isFilled).slice(0, MAX_CLOCKS);
}

function checkSplit({ split, time }: SplitOptions): void {
  if (split !== undefined && split !== "random" && split !== "time")
    throw new InputError(`${option("split")} must be random or time, but is ${show(split)}.`);
  if (split === "random" && time !== undefined)
    throw new InputError(
      `${option("time")} is for a split by time. Leave out either it or ${option("split", "random")}.`,
    );
}

/** The order on which the labels of `members` depend, if there is one, or the one that the options ask for. */
export function findTimeOrder(
  dataset: Dataset,
  columns: readonly Column[],
  members: readonly number[],
  copyOf: Int32Array,
  options: SplitOptions,
): TimeOrder | undefined {
  checkSplit(options);
  if (options.split === "random") return undefined;
  const { rows, questions } = dataset;
  const inFile = members.filter((row) => !rows[row].unordered);
  const labelSets = questions.slice(0, MAX_QUESTIONS).map((_, question) => labelsOf(rows, question));
  const fields = columns.filter((column) => column.kind !== "text" && !tellsTime(column)).slice(0, MAX_FIELDS);
  const spanOf = (
    ordered: number[],
    isSorted: (series: Series) => boolean,
    blocks?: Int32Array,
  ): number | undefined => {
    const series = labelSets.map((labels): Series => {
      const counted = new Set<number>();
      const isNew = (row: number): boolean => counted.size < counted.add(copyOf[row]).size;
      return {
        rows: ordered.filter((row) => labels[row] >= 0 && isNew(row)),
        labels,
        groupOf: (row) => rows[row].group,
      };
    });
    if (series.some((one) => one.rows.length > 0 && isSorted(one))) return undefined;
    const kappas = series.map((one, index) => dependence(one, index === 0 ? fields : [], (row) => blocks?.[row] ?? 0));
    const kappa = Math.min(0.99, Math.max(...kappas));
    return kappa > 0 ? (1 + kappa) / (1 - kappa) : undefined;
  };
  const byTime = (some: number[], times: Float64Array): number[] =>
    some.filter((row) => times[row] !== GAP).sort((first, second) => times[first] - times[second]);
  const orderOf = ({ name, times }: Clock, span: number): TimeOrder => {
    const isNewestFirst = times[inFile[0]] > times[inFile[inFile.length - 1]];
    return { name, rows: byTime(isNewestFirst ? inFile.toReversed() : inFile, times), times, span };
  };

  const clocks = findClocks(dataset, columns, inFile, options.time);
  for (const clock of clocks) {
    // Rows of one day may be grouped by label, which says nothing about time.
    const ordered = byTime(shuffle(createRandom(0), [...inFile]), clock.times);
    const span = spanOf(ordered, (series) => isGroupedByLabel(series, 1), clock.blocks);
    if (span || options.time !== undefined) return orderOf(clock, span ?? 1);
  }
  const isSorted = (series: Series): boolean => isGroupedByLabel(series, 3) || isSortedInRuns(series, fields);
  const span = spanOf(inFile, isSorted, sortedBlocks(columns, inFile, rows.length)) ?? 1;
  if (options.split === "time") {
    const clock = clocks.find(({ blocks }) => !blocks);
    if (clock) return orderOf(clock, span);
  } else if (span === 1 || (fields.length === 0 && span < MIN_SPAN_OF_TEXTS)) return undefined;
  const isNewestFirst = columns.some(
    (column) => tellsTime(column) && column.kind !== "category" && trendOf(column, inFile) < 0,
  );
  return { name: "the order of the rows", rows: isNewestFirst ? inFile.toReversed() : inFile, span };
}
