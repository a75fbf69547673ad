// A table's label columns as a model's questions.

import { InputError, listNames, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { cellText } from "../../data/profile.js";
import { type Cell, columnOf } from "../../data/table.js";
import { LabelCounts, type LabelOverrides, labelKey, planLabels, splitTags } from "../../inputs/labels.js";
import type { LearnedQuestion } from "../../models/catalog.js";
import { entriesOf, isObject } from "../../schema/json.js";
import { MAX_OPTIONS, NOUL_KEYS, type QuestionType } from "../../schema/question.js";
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

/** A part that lacks the column gives `absent` for each of its rows. */
const cellsOf = <Absent>(parts: readonly Part[], column: string, absent: (part: Part) => Absent): (Cell | Absent)[] =>
  parts.flatMap((part) => {
    const index = columnOf(part.table, column);
    return part.rows.map(({ cells }) => (index < 0 ? absent(part) : cells[index]));
  });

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
  column: string,
  columns: readonly string[],
  options: LabelOptions,
  outOfScope?: Part,
): TableQuestion {
  const labels = new LabelCounts();
  const keys = cellsOf(parts, column, () => undefined).map((cell) => {
    const text = cellText(cell);
    return text === undefined ? undefined : labels.add(text);
  });
  labels.dropGaps();
  const overrides = {
    type: settingFor(options.type, column, columns),
    levels: settingFor(options.levels, column, columns),
    trueValue: settingFor(options.trueValue, column, columns),
  };
  const warnings = describeLabels(column, labels);
  // One label is enough where the other is "none of that".
  const isChoice = outOfScope && (labels.counts.size === 1 || planLabels(column, labels, overrides).type === "choice");
  for (const _ of outOfScope?.rows ?? []) keys.push(isChoice ? labels.add(UNKNOWN) : undefined);
  const { type, values, reason, options: optionOf } = planLabels(column, labels, overrides);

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
      labels: { column, values },
    },
    options: Int16Array.from(keys, (key) => optionOf.get(key as string) ?? -1),
    reason,
    warnings,
  };
}

/** A row with no tags is a row where each is false. `takenIds` keeps a tag from taking another question's id. */
export function tagQuestions(parts: readonly Part[], column: string, takenIds: readonly string[]): TableQuestion[] {
  const labels = new LabelCounts();
  const absent = Symbol();
  const rows = cellsOf(parts, column, ({ table }) => (table.hasHeader ? absent : undefined)).map((cell) =>
    cell === absent ? undefined : splitTags(cell as Cell).map((tag) => labels.add(tag)),
  );
  const isCommon = (key: string): boolean => (labels.counts.get(key) as number) >= MIN_TAGGED;
  const keys = labels.keys().filter(isCommon);
  if (keys.length === 0 || keys.length > MAX_OPTIONS) {
    throw new InputError(
      `the column ${show(column)} has ${keys.length} tags that come up more than once, and needs 1 to ${MAX_OPTIONS}. Part the tags of a cell with , ; or |.`,
    );
  }
  const rare = labels.keys().filter((key) => !isCommon(key));
  return keys.map((key, index) => {
    const [tag] = labels.spellings(key);
    const options = NOUL_KEYS.map((truth) => ({ keys: [truth], descriptions: [null] }));
    const id = takenIds.some((taken) => labelKey(taken) === key) ? `${column}.${tag}` : tag;
    return {
      learned: {
        id,
        source: SOURCE,
        type: "noul",
        instructions: [],
        options,
        labels: { column, values: [...NOUL_KEYS], tag },
      },
      options: Int16Array.from(rows, (tags) => (tags ? Number(tags.includes(key)) : -1)),
      reason: `a tag of ${show(column)}`,
      warnings:
        index === 0 && rare.length > 0
          ? [`in ${show(column)}, the tags that come up only once are left out: ${listNames(rare, 8)}.`]
          : [],
    };
  });
}
