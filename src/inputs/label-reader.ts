// From a cell to its option. Training and evaluation both read labels here, by the description in the model file.
import { getOrCreate } from "../base/collections.js";
import { InputError, listNames, show } from "../base/errors.js";
import { option } from "../base/option-names.js";
import { cellText } from "../data/profile.js";
import { type Cell, columnOf, type Table } from "../data/table.js";
import { isGap } from "../schema/state.js";
import { ANY_OTHER, labelKey, truthOf } from "./labels.js";
import { listItems, readMask, splitTags, USUAL_SEPARATORS } from "./tags.js";

/** Where a table holds a question's answers, and how it writes them. Format 1 has only the first three. */
export interface LabelColumn {
  column: string;
  /** What a cell says for each option. */
  values: string[];
  /** For a column of tags: the tag that makes this noul true. */
  tag?: string;
  /** For a column of tags: the characters that part them. */
  separators?: string;
  /** For a column that has a 0 or a 1 for each tag: how many. `tag` is then a place among them. */
  places?: number;
  /** For each option, what else means it, such as `1` beside `yes`, or a class's code. */
  aliases?: string[][];
  /** The texts that meant no label, as keys. */
  gaps?: string[];
}

/** The column that names the model which gave the labels of `column`. */
export const labelledBy = (column: string): string => `${column}_labelled_by`;

/** The column in which `pick` says whether it chose a row as `unsure` or at `random`. */
export const PICK_COLUMN = "skycmd_pick";

export const hasModelLabels = (table: Table, columns: readonly string[]): boolean =>
  columns.some((column) => columnOf(table, labelledBy(column)) >= 0);

/** A cell's one label. Labelling tools write it as a list of one. */
export function labelText(cell: Cell, column: string): string | undefined {
  const isList = Array.isArray(cell) || (typeof cell === "string" && /^(\[(["'].*["'])?\]|\{"choices".*)$/s.test(cell));
  if (!isList) return cellText(cell);
  const items = listItems(cell) ?? [];
  if (new Set(items.map(labelKey)).size <= 1) return items[0];
  throw new InputError(
    `the column ${show(column)} holds several labels (${listNames(items, 4)}). Keep one, or train on it with ${option("multi")}.`,
  );
}

/** An option's index, the key of a label that the model lacks, or nothing for no label. */
export type LabelReading = number | string | undefined;

export interface ReadLabelOptions {
  isNoul: boolean;
  /** More texts that mean no label. */
  na?: readonly string[];
  /** The names of the codes that the file holds, for a model that learned the codes. */
  classNames?: readonly string[];
}

function tagReader(tag: string, separators: string, classNames: readonly string[]): (cell: Cell) => number {
  const keys = [tag, classNames[Number(tag)] ?? tag].map(labelKey);
  const known = new Map<string, boolean>();
  const isTag = (text: string): boolean => getOrCreate(known, text, () => keys.includes(labelKey(text)));
  return (cell) => Number(splitTags(cell, separators).some(isTag));
}

function maskReader({ column, tag, places }: LabelColumn, separators: string): (cell: Cell) => number | undefined {
  return (cell) => {
    const tags = splitTags(cell, separators);
    const mask = readMask(tags);
    if (tags.length === 0 || mask?.length === places) return mask && Number(mask[Number(tag)]);
    throw new InputError(
      `the column ${show(column)} has ${show(cellText(cell))}. Give ${places} zeros and ones, as in training.`,
    );
  };
}

export function labelReader(labels: LabelColumn, options: ReadLabelOptions): (cell: Cell) => LabelReading {
  const { column, values, tag, separators = USUAL_SEPARATORS, aliases = [], gaps } = labels;
  const { isNoul, na = [], classNames = [] } = options;
  if (labels.places) return maskReader(labels, separators);
  if (tag !== undefined) return tagReader(tag, separators, classNames);
  const spellings = [...aliases.entries(), ...values.map((value, index) => [index, [value]] as const)];
  const byKey = new Map(spellings.flatMap(([index, texts]) => texts.map((text) => [labelKey(text), index] as const)));
  const gapKeys = new Set([...(gaps ?? []), ...na.map(labelKey)]);
  const truths = values.map((value) => truthOf(labelKey(value)));

  const readText = (text: string): LabelReading => {
    const key = labelKey(text);
    if (gapKeys.has(key)) return undefined;
    const code = classNames.includes(text) ? String(classNames.indexOf(text)) : key;
    // Format 1 cut 1,000 to 1.
    const known = byKey.get(key) ?? byKey.get(code) ?? (gaps ? undefined : byKey.get(key.replace(/[.,]000$/, "")));
    if (known !== undefined || isGap(text)) return known;
    if (!isNoul) return key;
    if (values[0] === ANY_OTHER) return 0;
    // Yes and no may be spelled another way than in training, but 1 is no yes among stars.
    const truth = truthOf(key);
    if (truth !== undefined && truths.includes(truth) && truths.includes(!truth)) return truths.indexOf(truth);
    return key === "true" || key === "false" ? Number(truth) : key;
  };
  const readings = new Map<string, LabelReading>();
  return (cell) => {
    const text = labelText(cell, column);
    return text === undefined ? undefined : getOrCreate(readings, text, () => readText(text));
  };
}
