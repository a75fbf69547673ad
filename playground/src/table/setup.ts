// What a visitor has chosen for one table, and the options of the library that follow from it.
import { choice, type ModelInfo } from "skycmd";
import type { OpenedTable, OpenTableOptions, TrainRowsOptions } from "skycmd/train";
import { isUnder, likelyOffered } from "./row-options.js";

export type InputKind = ModelInfo["inputs"][number]["kind"];

export interface Source {
  file: File;
  encoding: string;
  sheet?: string;
  /** Set once the visitor has said whether the file has one. */
  header?: boolean;
  /** Reads a log as plain rows, as it was when someone labelled those. */
  asRows?: boolean;
  /** Set for the file of an example, with the choices that it starts from. */
  example?: { name: string; setup: Partial<Setup> };
}

export interface Table
  extends Pick<OpenedTable, "columns" | "rowCount" | "firstRows" | "values" | "sheets" | "header"> {
  source: Source;
  /** The same for the same content and sheet, whatever the file's name. */
  key: string;
  /** Whether it is a log or decision records. Its columns are then the states' fields and the answers. */
  isRequests?: boolean;
}

export interface Option {
  name: string;
  description: string;
}

export type Pair = [string, string];

/** The text of each control, by the name of its option. An empty one leaves the option to its default. */
export type Settings = Partial<
  Record<"type" | "dateOrder" | "decimal" | "trueValue" | "levels" | "na" | "split" | "time" | "unknownShare", string>
>;

/** A row that was skipped has no option. */
export type Mark = [row: number, option: number | null];

export interface Labelling {
  column: string;
  /** One with no name has been removed. It keeps its place, because marks refer to options by index. */
  options: Option[];
  /** In the order in which they were made. A row's last one counts, and undoing that brings back the one before. */
  marks: Mark[];
  /** The rows that were offered because a model was unsure of them. They are no fair sample to measure on. */
  unsure?: number[];
  /** After each round of training: the number of labels, the coverage of the other rows, and the held-out accuracy. */
  history: [labels: number, coverage: number, accuracy: number][];
}

export interface Setup {
  /** Empty where the visitor gives the labels. */
  label: string;
  /** The columns that the visitor has ticked or unticked. The others are left to training. */
  used: [column: string, isUsed: boolean][];
  kinds: [column: string, kind: InputKind][];
  settings: Settings;
  encoder: string;
  /** Whether the table was read with a header. Version 0.2 left this out, and always read one. */
  header?: boolean;
  /** The target accuracy, if it is not the default. */
  target?: number;
  labelling?: Labelling;
  /** The columns to compare, once the visitor has changed them. */
  compare?: Pair[];
  /** Whether the choice takes new options, and what the visitor has said of its own. */
  open?: boolean;
  descriptions?: [label: string, description: string][];
  /** The column in which each row lists its options, and the wording that the model then answers. */
  offered?: string;
  wording?: string;
}

const LABEL_NAME = /^(labels?|target|class|category|intent|outcome|y)$/i;
const TIME_NAME = /(^|[^a-z])(year|month|week|day|date|time|hour|created|updated)([^a-z]|$)/i;
const TIME_VALUE = /^((19|20)\d\d$|\d{1,4}[-/.]\d\d?[-/.]\d)/;
const MAX_OPTIONS = 255;
const MAX_LABEL_LENGTH = 60;

/** A label's values are short and repeat, and are no time. It has a label's name, or else stands last or first. */
export function likelyLabel({ columns, values, rowCount }: Pick<Table, "columns" | "values" | "rowCount">): string {
  const candidates = columns.filter((column, index) => {
    const own = values[index];
    const repeats = own.length > 0 && own.length <= Math.min(MAX_OPTIONS, rowCount / 2);
    const isTime = TIME_NAME.test(column) || own.every((value) => TIME_VALUE.test(value));
    return repeats && !isTime && own.join("").length <= MAX_LABEL_LENGTH * own.length && columns.length > 1;
  });
  const varied = candidates.filter((column) => values[columns.indexOf(column)].length > 1);
  const best = varied.length > 0 ? varied : candidates;
  const atAnEnd = [columns.at(-1), columns[0]].find((column) => best.includes(column as string));
  return best.find((column) => LABEL_NAME.test(column)) ?? atAnEnd ?? best.at(-1) ?? "";
}

/** What follows from choosing this column as the label. */
export const labelSetup = (table: Table, label: string): Partial<Setup> => ({
  label,
  open: false,
  offered: table.isRequests ? "" : (likelyOffered(table, label) ?? ""),
});

function freshSetup(table: Table): Setup {
  const { label = "", offered } = labelSetup(table, likelyLabel(table));
  return { label, offered, used: [], kinds: [], settings: {}, encoder: "" };
}

/** Drops what names a column that the table lacks, as it may under another encoding or header. */
export function fitSetup(table: Table, setup: Setup = freshSetup(table)): Setup {
  const exists = ([column]: [string, ...unknown[]]): boolean => table.columns.includes(column);
  const label = !setup.label || exists([setup.label]) ? setup.label : likelyLabel(table);
  return {
    ...table.source.example?.setup,
    ...setup,
    header: table.header,
    // The column that is being labelled is never read without the labels that were given.
    label: table.isRequests ? "the answers" : label === setup.labelling?.column ? "" : label,
    offered: table.columns.some((column) => isUnder(setup.offered ?? "", column)) ? setup.offered : "",
    used: setup.used.filter(exists),
    kinds: setup.kinds.filter(exists),
    settings: exists([setup.settings.time ?? ""]) ? setup.settings : { ...setup.settings, time: undefined },
  };
}

/** The label of each row that has one now. */
export const labelsByRow = ({ marks, options }: Labelling): Record<number, string> =>
  Object.fromEntries(
    [...new Map(marks)].flatMap(([row, option]) => (option === null ? [] : [[row, options[option].name]])),
  );

export const labelsIn = (labelling: Labelling): number => Object.keys(labelsByRow(labelling)).length;

/** The rows that stand skipped, and have been so at most `times` times. */
export function skippedIn(marks: readonly Mark[], times = Number.POSITIVE_INFINITY): number[] {
  const skips = new Map<number, number>();
  for (const [row, option] of marks) if (option === null) skips.set(row, (skips.get(row) ?? 0) + 1);
  return [...new Map(marks)].flatMap(([row, option]) => (option === null && (skips.get(row) ?? 0) <= times ? row : []));
}

/** Whether any of these labels has since been undone, changed or deleted. */
export function holdsUndone(labels: Plan["labels"], labelling?: Labelling): boolean {
  const now = labels && labelling ? labelsByRow(labelling) : {};
  return Object.entries(labels?.byRow ?? {}).some(([row, label]) => now[Number(row)] !== label);
}

export const labelColumn = ({ label, labelling }: Setup): string => label || (labelling?.column ?? "");

/** All that a worker needs to read a table as the visitor has set it up. */
export interface Plan {
  source: Source;
  labels?: OpenTableOptions["labels"];
  options: Pick<
    TrainRowsOptions,
    keyof Settings | "label" | "multi" | "questions" | "ignore" | "kinds" | "compare" | "open"
  >;
  /** Columns to read even if training would leave them out. */
  forced: string[];
  descriptions?: Setup["descriptions"];
  offered?: { column: string; wording: string };
}

const commaList = (text: string | undefined): string[] | undefined =>
  text ? text.split(",").flatMap((item) => item.trim() || []) : undefined;

export const givenIn = (settings: Settings): Settings =>
  Object.fromEntries(Object.entries(settings).filter(([, text]) => text));

export const wordingFor = ({ wording, label }: Setup): string => wording || `Which ${label}?`;

/** Those that are not the label, unticked, or the rows' options. */
export function readableColumns({ columns }: Table, setup: Setup): string[] {
  const { label, offered } = setup;
  const used = new Map(setup.used);
  return columns.filter(
    (column) =>
      column !== labelColumn(setup) && used.get(column) !== false && !(label && offered && isUnder(offered, column)),
  );
}

function picksOf({ unsure = [] }: Labelling, byRow: Record<number, string>): Record<number, string> | undefined {
  const labelled = unsure.filter((row) => byRow[row] !== undefined);
  return labelled.length > 0 ? Object.fromEntries(labelled.map((row) => [row, "unsure"])) : undefined;
}

export function planOf(table: Table, setup: Setup): Plan {
  const { source, columns, isRequests } = table;
  const { label, labelling, settings, open, offered } = setup;
  const readable = new Set(readableColumns(table, setup));
  const pairs = setup.compare?.filter((pair) => isRequests || pair.every((column) => readable.has(column)));
  const isInput = ([column]: [string, unknown]): boolean => column !== labelColumn(setup);
  const ignore = columns.filter((column) => column !== labelColumn(setup) && !readable.has(column));
  const { type, trueValue, dateOrder, decimal, split, time, unknownShare } = givenIn(settings);
  // The library checks the values.
  const options = {
    ...{ dateOrder, decimal, split, time, na: commaList(settings.na) },
    ...(unknownShare && { unknownShare: Number(unknownShare) }),
    ...(pairs && { compare: pairs.length > 0 ? pairs : "none" }),
    ...(!isRequests && { ignore, kinds: Object.fromEntries(setup.kinds.filter(isInput)) }),
  } as Plan["options"];
  const plan = { source, options, forced: setup.used.flatMap(([column]) => (readable.has(column) ? column : [])) };
  if (isRequests) return plan;
  if (label && offered) {
    const own = { column: offered, wording: wordingFor(setup) };
    return { ...plan, offered: own, options: { ...options, label, type: "choice", open: true } };
  }
  if (label && open) {
    const descriptions = setup.descriptions?.filter(([, text]) => text);
    return { ...plan, descriptions, options: { ...options, label, type: "choice", open } };
  }
  if (label || !labelling) {
    const asked = type === "multi" ? { multi: label } : { label, type, trueValue, levels: commaList(settings.levels) };
    return { ...plan, options: { ...options, ...asked } as Plan["options"] };
  }
  const named = labelling.options.filter(({ name }) => name);
  const question = choice("", Object.fromEntries(named.map(({ name, description }) => [name, description || null])));
  const byRow = labelsByRow(labelling);
  return {
    ...plan,
    labels: { column: labelling.column, byRow, picks: picksOf(labelling, byRow) },
    options: { ...options, questions: { [labelling.column]: question } },
  };
}

/** Equal for two plans that read the same table in the same way, whatever labels have been given so far. */
export const stampOf = (
  { key, header }: Table,
  { source, options, forced, descriptions, offered }: Plan,
  encoder = "",
): string => JSON.stringify([key, source.encoding, header, options, forced, descriptions, offered, encoder]);
