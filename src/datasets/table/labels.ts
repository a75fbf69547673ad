// A table's label columns as a model's questions.

import { at, InputError, listNames, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { option } from "../../base/option-names.js";
import { range } from "../../base/statistics.js";
import { type Cell, columnOf, locationOf } from "../../data/table.js";
import { labelReader, labelText } from "../../inputs/label-reader.js";
import { inferGaps, LabelCounts, type LabelOverrides, labelKey, planLabels } from "../../inputs/labels.js";
import { inferSeparators, readMask, splitTags } from "../../inputs/tags.js";
import type { LearnedQuestion } from "../../models/catalog.js";
import { entriesOf, isObject } from "../../schema/json.js";
import { NOUL_KEYS, type QuestionType } from "../../schema/question.js";
import type { Part } from "./inputs.js";

/** One value for every label column, or a value by column. */
export type PerColumn<Value> = Value | Readonly<Record<string, Value>>;

export interface LabelOptions {
  /** The column to predict, or several. Each becomes a question, with the column's name as its id. */
  label?: string | readonly string[];
  /** Columns of tags. Each tag becomes a noul. */
  multi?: string | readonly string[];
  type?: PerColumn<QuestionType>;
  /** The question's wording. With one, the model answers only that wording. */
  question?: PerColumn<string>;
  /** A score's values, lowest first. */
  levels?: PerColumn<NonNullable<LabelOverrides["levels"]>>;
  /** The value that makes a noul true. */
  trueValue?: PerColumn<NonNullable<LabelOverrides["trueValue"]>>;
  /** The texts that are gaps, besides an empty cell, in place of `NA`, `N/A`, `null` and the like. */
  na?: readonly string[];
}

export interface TableQuestion {
  learned: LearnedQuestion;
  /** Each row's option, or −1. */
  options: Int16Array;
  reason: string;
  warnings: string[];
}

export const UNKNOWN = "unknown";
const SOURCE = "table";
const MIN_TAGGED = 2;
const MAX_TAGS = 255;

function settingFor<Value>(
  setting: PerColumn<Value> | undefined,
  column: string,
  columns: readonly string[],
): Value | undefined {
  if (!isObject(setting)) return setting as Value | undefined;
  const entries = entriesOf(setting);
  const stranger = entries.find(([name]) => columnOf({ columns: [...columns] }, name) < 0);
  if (stranger) throw new InputError(`${show(stranger[0])} is not a label column. Name one of: ${listNames(columns)}.`);
  return entries.find(([name]) => nameKey(name) === nameKey(column))?.[1] as Value | undefined;
}

const ABSENT = Symbol("absent");

/** A cell for each row. Objects may leave out what they lack, but a header without the column says nothing of it. */
const cellsOf = (parts: readonly Part[], column: string): (Cell | typeof ABSENT)[] =>
  parts.flatMap(({ table, rows }) => {
    const index = columnOf(table, column);
    return rows.map(({ cells }) => (index < 0 && (table.hasHeader || table.tagAnswers) ? ABSENT : cells[index]));
  });

/** What a label column holds. */
export interface LabelSurvey {
  column: string;
  /** Without the gaps. */
  labels: LabelCounts;
  /** The keys of the texts that mean no label. */
  gaps: string[];
  warnings: string[];
  hasLabel(cell: Cell): boolean;
}

export function surveyLabels(parts: readonly Part[], column: string, { na }: LabelOptions): LabelSurvey {
  const labels = new LabelCounts();
  let hasBlanks = false;
  for (const { table, rows } of parts) {
    const index = columnOf(table, column);
    for (const { cells, number } of index < 0 ? [] : rows.filter(({ unlabelled }) => !unlabelled)) {
      const text = at(locationOf(table, number), () => labelText(cells[index], column));
      if (text === undefined) hasBlanks = true;
      else labels.add(text);
    }
  }
  const gaps = na ? [na].flat().map((text) => labelKey(String(text))) : inferGaps(column, labels, hasBlanks);
  const doubtful = na ? [] : gaps.filter((key) => key === "na" || key === "-1");
  const warnings = doubtful.map(
    (key) =>
      `in ${show(column)}, ${show(labels.spellings(key)[0])} is taken for no label. If it is one, list the gaps with ${option("na")}.`,
  );
  for (const key of gaps) labels.counts.delete(key);
  warnings.push(...describeLabels(column, labels));
  const hasLabel = (cell: Cell): boolean => labels.has(labelText(cell, column) ?? "");
  return { column, labels, gaps, warnings, hasLabel };
}

const MIN_TYPO_LENGTH = 5;
/** Every pair is compared, and among more labels many differ by a letter on purpose. */
const MAX_COMPARED = 255;

/** Whether one letter of a word was left out, changed or swapped with the next. `longer` is not the shorter. */
function isTypo(longer: string, shorter: string): boolean {
  if (longer.length - shorter.length > 1) return false;
  let start = 0;
  while (start < shorter.length && longer[start] === shorter[start]) start++;
  const word = `${/\p{L}*$/u.exec(longer.slice(0, start))}${/^\p{L}*/u.exec(longer.slice(start))}`;
  if (word.length < MIN_TYPO_LENGTH || /\d/.test(longer[start])) return false;
  const [rest, other] = [longer.slice(start), shorter.slice(start)];
  if (rest.length > other.length) return rest.slice(1) === other;
  return rest.slice(1) === other.slice(1) || rest[1] + rest[0] + rest.slice(2) === other;
}

function describeTypos(column: string, labels: LabelCounts): string[] {
  const keys = labels.keys().sort((first, second) => second.length - first.length);
  if (keys.length > MAX_COMPARED) return [];
  const pairs = keys.flatMap((key, index) =>
    keys.slice(index + 1).flatMap((other) => (isTypo(key, other) ? [[key, other]] : [])),
  );
  const describe = (key: string): string => `${show(labels.spellings(key)[0])} (${labels.counts.get(key)} rows)`;
  return pairs
    .slice(0, 8)
    .map(
      (pair) =>
        `in ${show(column)}, ${pair.map(describe).join(" and ")} differ by one letter. If one is a typo, mend it.`,
    );
}

const classNamesOf = (parts: readonly Part[], column: string): readonly string[] =>
  parts.map(({ table }) => table.classNames?.get(column)).find(Boolean) ?? [];

function describeLabels(column: string, labels: LabelCounts): string[] {
  const keys = labels.keys();
  const merged = keys.map((key) => labels.spellings(key)).filter((spellings) => spellings.length > 1);
  const lone = keys.filter((key) => labels.counts.get(key) === 1).map((key) => labels.spellings(key)[0]);
  return [
    merged.length > 0 && `in ${show(column)}, spellings such as ${listNames(merged[0])} are taken for one label.`,
    lone.length > 0 &&
      `in ${show(column)}, only one row has ${lone.length > 1 ? "each of " : ""}${listNames(lone, 8)}. Check for a typo, or add rows.`,
  ].filter((warning) => warning !== false);
}

/** The rows of `outOfScope`, which comes last, get the option `unknown` in every choice. */
export function labelQuestion(
  parts: readonly Part[],
  survey: LabelSurvey,
  columns: readonly string[],
  options: LabelOptions,
  outOfScope?: Part,
): TableQuestion {
  const { column, labels, gaps } = survey;
  const overrides = {
    type: settingFor(options.type, column, columns),
    levels: settingFor(options.levels, column, columns),
    trueValue: settingFor(options.trueValue, column, columns),
  };
  // One label is enough where the other is "none of that".
  const isChoice = outOfScope && (labels.counts.size === 1 || planLabels(column, labels, overrides).type === "choice");
  const unknowns = outOfScope?.rows.map(() => (isChoice ? UNKNOWN : undefined)) ?? [];
  for (const text of unknowns) if (text) labels.add(text);
  const { type, values, reason, aliases } = planLabels(column, labels, overrides);
  for (const [code, name] of classNamesOf(parts, column).entries()) {
    if (!labels.has(String(code))) aliases[values.indexOf(name)]?.push(String(code));
  }
  const description = { column, values, aliases, gaps };
  const read = labelReader(description, { isNoul: type === "noul" });
  const readings = [...cellsOf(parts, column), ...unknowns].map((cell) => (cell === ABSENT ? undefined : read(cell)));

  const wording = settingFor(options.question, column, columns)?.trim();
  const learnedOptions = values.map((value, option) => ({
    keys: [type === "choice" ? value : type === "score" ? String(option) : NOUL_KEYS[option]],
    descriptions: [type === "score" ? value : null],
  }));
  return {
    learned: {
      id: column,
      source: SOURCE,
      type,
      instructions: wording ? [wording] : [],
      options: learnedOptions,
      labels: description,
      ...(isChoice && { out_of_scope: read(UNKNOWN) as number }),
    },
    options: Int16Array.from(readings, (reading) => (typeof reading === "number" ? reading : -1)),
    reason,
    warnings: [...survey.warnings, ...(type === "choice" ? describeTypos(column, labels) : [])],
  };
}

/** The number of places, if every cell has a 0 or a 1 for each tag. */
function maskLength(column: string, lists: readonly (string[] | undefined)[]): number | undefined {
  const masks = lists.flatMap((list) => (list?.length ? [readMask(list)] : []));
  const lengths = new Set(masks.map((mask) => mask?.length));
  // `[0, 1]` among `[0]` and `[1]` names two tags, but no list names three with only two numbers.
  if (lengths.size <= 1 || !masks.some((mask) => mask && mask.length > 2))
    return lengths.size === 1 ? masks[0]?.length : undefined;
  throw new InputError(
    `the column ${show(column)} has a 0 or a 1 for each tag, but not as many in every row. Give each row the same places.`,
  );
}

/** A row with no tags is a row where each is false. `takenIds` keeps a tag from taking another question's id. */
export function tagQuestions(
  parts: readonly Part[],
  column: string,
  takenIds: readonly string[],
  { na = [] }: LabelOptions,
): TableQuestion[] {
  const labels = new LabelCounts();
  const cells = cellsOf(parts, column);
  const separators = inferSeparators(cells.filter((cell) => cell !== ABSENT));
  const lists = cells.map((cell) => (cell === ABSENT ? undefined : splitTags(cell, separators)));
  const places = maskLength(column, lists);
  const tagsIn = (list: string[]): string[] | undefined =>
    places ? readMask(list)?.flatMap((isSet, place) => (isSet ? String(place) : [])) : list;
  for (const place of range(places ?? 0)) labels.counts.set(labels.add(String(place)), 0);
  const rows = lists.map((list) => list && tagsIn(list)?.map((tag) => labels.add(tag)));
  for (const text of [na].flat()) labels.counts.delete(labelKey(String(text)));
  const varies = (key: string): boolean => rows.some((tags) => tags && !tags.includes(key));
  const isCommon = (key: string): boolean => (labels.counts.get(key) as number) >= MIN_TAGGED && varies(key);
  const keys = labels.keys().filter(isCommon);
  if (keys.length === 0 || keys.length > MAX_TAGS) {
    throw new InputError(
      `the column ${show(column)} has ${keys.length} tags that come up more than once and not in every row, and needs 1 to ${MAX_TAGS}. Part the tags of a cell with , ; | or #.`,
    );
  }
  const told = parts.flatMap((part) => part.rows.map(({ number }) => part.table.tagAnswers?.get(number)));
  const rare = labels.keys().filter((key) => !isCommon(key));
  const warnings = [
    ...(rare.length > 0
      ? [`in ${show(column)}, the tags that come up only once or in every row are left out: ${listNames(rare, 8)}.`]
      : []),
    ...describeTypos(column, labels),
  ];
  return keys.map((key, index) => {
    const [tag] = labels.spellings(key);
    const options = NOUL_KEYS.map((truth) => ({ keys: [truth], descriptions: [null] }));
    const id = places || takenIds.some((taken) => labelKey(taken) === key) ? `${column}.${tag}` : tag;
    return {
      learned: {
        id,
        source: SOURCE,
        type: "noul",
        instructions: [],
        options,
        labels: { column, values: [...NOUL_KEYS], tag, separators, places },
      },
      options: Int16Array.from(rows, (tags, row) => (tags ? Number(tags.includes(key)) : (told[row]?.get(id) ?? -1))),
      reason: `a tag of ${show(column)}`,
      warnings: index === 0 ? warnings : [],
    };
  });
}
