// A table's rows as answers to the questions of a log, so that the two are trained together.
import { groupBy } from "../../base/collections.js";
import { at, InputError, listNames, show } from "../../base/errors.js";
import { option } from "../../base/option-names.js";
import type { LocatedRecord, LogReader } from "../../data/log.js";
import { Omissions } from "../../data/omissions.js";
import type { DataFile } from "../../data/open.js";
import type { Spellings } from "../../data/profile.js";
import { type Cell, checkUsable, columnOf, locationOf, missingColumn, type Table } from "../../data/table.js";
import { labelReader } from "../../inputs/label-reader.js";
import type { DecisionRecord } from "../../schema/record.js";
import { isGap } from "../../schema/state.js";
import { inferInputs } from "../infer-inputs.js";
import type { Renamer } from "../rename.js";
import { chosenAs } from "../table/chosen.js";
import { isModelOutput } from "../table/leaks.js";
import { readPart } from "../table/read-part.js";
import { stateReader } from "../table/states.js";
import { levelsIn } from "../table/worded.js";
import { recordAsQuestion } from "./questions.js";

export interface TableRecordsOptions extends Spellings {
  /** The label column of a table beside a log of one question, if it is not named after the question's id. */
  label?: string | readonly string[];
  na?: readonly string[];
}

export async function readRecords({ records }: DataFile, logs: LogReader, corrects = false): Promise<LocatedRecord[]> {
  const batches: LocatedRecord[][] = [];
  for await (const batch of records?.(logs, corrects) ?? []) batches.push(batch);
  return batches.flat();
}

/** Enough states to show which fields there are, and of what kind. */
const SAMPLE = 2000;

/** Where a question has changed, its column holds labels for the latest wording. */
function latestQuestions(known: readonly LocatedRecord[]): Map<string, DecisionRecord> {
  const byId = groupBy(known, ({ askedAs, record: { id, src } }) => askedAs ?? id ?? src);
  return new Map(Array.from(byId, ([id, own]) => [id, own[own.length - 1].record]));
}

function optionReader(record: DecisionRecord, column: string, cells: Cell[], na?: readonly string[]) {
  const question = recordAsQuestion(record);
  const isNoul = question.type === "noul";
  const texts = cells.map((cell) => String(cell ?? "")).filter((text) => !isGap(text));
  const values = [...((question.type === "score" && levelsIn(question, texts)) || question.keys)];
  const read = labelReader({ column, values, gaps: [] }, { isNoul, na });
  return (cell: Cell): number | undefined => {
    const reading = read(cell);
    if (typeof reading !== "string") return reading;
    throw new InputError(
      `${show(String(cell))} in the column ${show(column)} is no option of its question. Use one of: ${listNames(values, 12)}.`,
    );
  };
}

/** `known` holds the records whose questions and fields the table has. */
export async function tableRecords(
  table: Table,
  known: readonly LocatedRecord[],
  options: TableRecordsOptions,
  corrects: boolean,
  renamer: Renamer,
): Promise<LocatedRecord[]> {
  const latest = latestQuestions(known);
  const named = [options.label ?? []].flat();
  const asked = latest.size === 1 && named.length === 1 ? new Map([[named[0], [...latest.values()][0]]]) : latest;
  const { rows } = await readPart(renamer.table(table, [...asked.keys()]), [...asked.keys()]);
  const readers = [...asked].flatMap(([column, record]) => {
    const index = columnOf(table, column);
    const cells = rows.map((row) => row.cells[index]);
    return index < 0 ? [] : { index, record, read: optionReader(record, column, cells, options.na) };
  });
  const columns = [...asked.keys()];
  const fix = `Name each label column after its question's id${latest.size === 1 ? `, or pass ${option("label")}` : ""}.`;
  if (readers.length === 0) throw missingColumn(table, columns[0], fix);
  checkUsable(table, columns);

  const states = known.filter((_, at) => at % Math.ceil(known.length / SAMPLE) === 0).map(({ record }) => record.state);
  const inputs = inferInputs([states]);
  const isText = !inputs.pairs && states.every((state) => typeof state === "string");
  const notInputs = [...columns, ...table.columns.filter((name) => isModelOutput(name, table.columns, columns))];
  const reader = await stateReader(table, { inputs, questions: [], training: { rows: 0 } }, options, notInputs);
  const omissions = known[0].logged?.omissions ?? new Omissions();
  return rows.flatMap((row) => {
    const location = locationOf(table, row.number);
    const fields = reader.read(row);
    const state = isText ? String(Object.values(fields)[0] ?? "") : fields;
    const logged = { reason: corrects ? "corrected" : (chosenAs(table, row) ?? "table"), isNarrowed: false, omissions };
    return readers.flatMap(({ index, record, read }) => {
      const right = row.unlabelled || state === "" ? undefined : at(location, () => read(row.cells[index]));
      const target = record.opts.map((_, option) => Number(option === right));
      const own: DecisionRecord = { ...record, state, target, weight: 1, split: "train", group: undefined };
      return right === undefined ? [] : { location, logged, record: own };
    });
  });
}
