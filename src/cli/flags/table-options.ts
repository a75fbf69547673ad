// The flags of `train` that are about files, as options of the library.
import type { DataFile } from "../../data/open.js";
import { columnOf } from "../../data/table.js";
import type { SupervisedOptions, TrainRowsOptions } from "../../train/train-rows.js";
import type { ReportFlag } from "../print/report.js";
import type { DataFlags } from "./data-options.js";
import { commaList } from "./parsers.js";

/** Each list holds the values of a flag that may be repeated. */
export interface FileFlags extends SupervisedOptions, DataFlags, ReportFlag, Pick<TrainRowsOptions, "group"> {
  out: string;
  label?: string[];
  multi?: string[];
  inputs?: string[];
  ignore?: string[];
  type?: string[];
  question?: string[];
  levels?: string[];
  true?: string[];
  kind?: TrainRowsOptions["kinds"];
  outOfScope?: string;
  validation?: string;
  corrections?: string;
  unlabelled?: string;
  questions?: string;
}

export const TABLE_FLAGS = [
  "multi",
  "inputs",
  "ignore",
  "type",
  "question",
  "levels",
  "true",
  "kind",
  "group",
  "outOfScope",
  "unlabelled",
  "questions",
] as const;

/** `VALUE` for every label column, or `COLUMN=VALUE` for one. */
function perColumn<Value>(
  texts: string[] | undefined,
  columns: string[],
  parse: (text: string) => Value,
): Record<string, Value> | undefined {
  if (!texts) return undefined;
  const settings = texts.map((text) => {
    const column = columns[columnOf({ columns }, text.slice(0, Math.max(0, text.indexOf("="))))];
    return column === undefined
      ? { named: false, to: columns, text }
      : { named: true, to: [column], text: text.slice(text.indexOf("=") + 1) };
  });
  settings.sort((first, second) => Number(first.named) - Number(second.named));
  return Object.fromEntries(settings.flatMap(({ to, text }) => to.map((column) => [column, parse(text)])));
}

export function tableOptions(
  flags: FileFlags,
  files: readonly DataFile[],
  questions: TrainRowsOptions["questions"],
): Omit<TrainRowsOptions, "outOfScope" | "validation" | "unlabelled" | "corrections"> {
  // A comma parts names, unless a column has it in its own.
  const names = (texts?: string[]): string[] | undefined =>
    texts?.flatMap((text) => (files.some(({ table }) => columnOf(table, text) >= 0) ? [text] : commaList(text)));
  const label = names(flags.label) ?? [];
  return {
    ...flags,
    questions,
    label,
    multi: names(flags.multi),
    inputs: names(flags.inputs),
    ignore: names(flags.ignore),
    reveal: names(flags.reveal && [...flags.reveal]),
    kinds: flags.kind,
    type: perColumn(flags.type, label, (text) => text as "choice"),
    question: perColumn(flags.question, label, String),
    levels: perColumn(flags.levels, label, commaList),
    trueValue: perColumn(flags.true, label, String),
  };
}
