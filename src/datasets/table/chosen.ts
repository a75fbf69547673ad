// The rows of a table that were chosen for being hard: by `pick`, or by a person who corrects a model.
import { getOrCreate, groupBy } from "../../base/collections.js";
import { InputError, listNames, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { argmax } from "../../base/statistics.js";
import type { LocatedRecord } from "../../data/log.js";
import { cellText } from "../../data/profile.js";
import { columnOf, memoryTable, missingColumn, type Row, type Table } from "../../data/table.js";
import { PLAIN_TEXT } from "../../inputs/inputs.js";
import { PICK_COLUMN } from "../../inputs/label-reader.js";
import { entriesOf, type JsonObject } from "../../schema/json.js";
import type { Dataset } from "../dataset.js";
import { recordAsQuestion } from "../records/questions.js";
import { allColumns, type Part } from "./inputs.js";

export function chosenAs(table: Table, { cells }: Row): "unsure" | undefined {
  const mark = cellText(cells[table.columns.indexOf(PICK_COLUMN)]);
  return mark !== undefined && nameKey(mark) === "unsure" ? "unsure" : undefined;
}

/** Corrections bring no inputs of their own: a note on why the model was wrong is not known when it is asked. */
export function alignCorrections({ table, rows }: Part, parts: readonly Part[], taken: readonly string[]): Part {
  const known = { columns: allColumns(parts) };
  const inputs = known.columns.filter((name) => columnOf({ columns: [...taken] }, name) < 0);
  const strangers = table.columns.filter((name) => columnOf(known, name) < 0);
  if (!inputs.some((name) => columnOf(table, name) >= 0)) {
    if (inputs.length > 1 || strangers.length !== 1)
      throw missingColumn(table, inputs[0] ?? "", `Give it the inputs: ${listNames(inputs)}.`);
    return {
      table: { ...table, columns: table.columns.map((name) => (name === strangers[0] ? inputs[0] : name)) },
      rows,
    };
  }
  const kept = [...table.columns.keys()].filter((index) => !strangers.includes(table.columns[index]));
  return {
    table: { ...table, columns: kept.map((index) => table.columns[index]) },
    rows: rows.map((row) => ({ ...row, cells: kept.map((index) => row.cells[index]) })),
  };
}

/** Lines of feedback as a table like those that `dataset` was made from, with their columns and spellings. */
export function feedbackTable(name: string, records: readonly LocatedRecord[], dataset?: Dataset): Table {
  const text = dataset?.inputs.texts.length === 1 ? dataset.inputs.texts[0].name : PLAIN_TEXT;
  const tagAnswers = new Map<number, Map<string, number>>();
  const rows = Array.from(groupBy(records, ({ location }) => location).values(), (request, index) => {
    const { state } = request[0].record;
    const row = new Map<string, unknown>(typeof state === "string" ? [[text, state]] : entriesOf(state as JsonObject));
    for (const { record, location, askedAs } of request) {
      const { type, keys, descriptions } = recordAsQuestion(record);
      const [id, right] = [askedAs ?? record.id ?? record.src, argmax(record.target)];
      const learned = dataset?.questions.find((own) => nameKey(own.id) === nameKey(id));
      const labels = learned?.labels;
      if (dataset && (!labels || (labels.tag !== undefined && type !== "noul")))
        throw new InputError(
          `${location}: ${show(id)} is no label column, and no tag asked as a noul. The ids are ${listNames(dataset.questions.map((own) => own.id))}.`,
        );
      if (learned && labels?.tag !== undefined) {
        getOrCreate(tagAnswers, index + 1, () => new Map()).set(learned.id, right);
        continue;
      }
      const level = String(descriptions[right]);
      const isNamed = type === "score" && (labels?.values.includes(level) ?? true);
      row.set(labels?.column ?? id, isNamed ? level : (type !== "choice" && labels?.values[right]) || keys[right]);
    }
    return row;
  });
  return { ...memoryTable(name, rows), tagAnswers };
}
