import { InputError, listNames, show } from "../../base/errors.js";
import { nameKey } from "../../base/names.js";
import { option } from "../../base/option-names.js";
import { yieldToEventLoop } from "../../base/pool.js";
import { oneHots } from "../../base/statistics.js";
import { timeOf } from "../../data/dates.js";
import { cellText, checkSpellings } from "../../data/profile.js";
import { checkUsable, columnOf, locationOf, missingColumn, type Row, type Table } from "../../data/table.js";
import { type Comparison, comparedColumns } from "../../inputs/comparisons.js";
import { kindsOf, withOnly } from "../../inputs/inputs.js";
import { pairAsObject } from "../../schema/answer.js";
import { type Questions, type QuestionType, renderQuestions } from "../../schema/question.js";
import type { InputKind } from "../../schema/state.js";
import { withComparisons } from "../comparisons.js";
import type { CompareOptions, Dataset, DatasetContext, Label, LabelledRow } from "../dataset.js";
import { findComparisons } from "../find-pairs.js";
import { inferInputs } from "../infer-inputs.js";
import { alignCorrections, chosenAs } from "./chosen.js";
import { allColumns, chooseInputs, findColumn, type InputOptions, type Part } from "./inputs.js";
import {
  type LabelOptions,
  type LabelSurvey,
  labelQuestion,
  surveyLabels,
  type TableQuestion,
  tagQuestions,
} from "./labels.js";
import { readPart, withVectorItems } from "./read-part.js";
import { wordedQuestion } from "./worded.js";

export interface TableOptions extends InputOptions, LabelOptions, CompareOptions {
  /** A column whose rows stay on one side of every split, such as the customer. It is not an input. */
  group?: string;
  /** A request's questions. Each id is a label column, and the model answers the question as it is worded here. */
  questions?: Questions;
}

/** Tables that are read with the training rows, and as they are. */
export interface SideTables {
  outOfScope?: Table;
  validation?: Table;
  unlabelled?: Table;
  corrections?: Table;
}

/** What was made of the tables. */
export interface Inferred {
  inputs: { name: string; kind: InputKind }[];
  /** Only where some columns are compared. */
  compared?: Comparison[];
  left_out: { name: string; reason: string }[];
  questions: { id: string; type: QuestionType; values: string[]; reason: string }[];
  skipped: { reason: string; rows: number; first: string }[];
  /** What was passed over in the files, such as titles and totals. */
  notes: string[];
}

export const asList = (names: string | readonly string[] | undefined): string[] => [names ?? []].flat();

/** Rows with no label go first, so that a footnote has no say in what a column holds. */
function dropUnlabelled(part: Part, surveys: readonly LabelSurvey[], hasTags: boolean, inferred: Inferred): Part {
  const { table, rows } = part;
  const indices = surveys.map(({ column }) => columnOf(table, column));
  if (!hasTags && indices.every((index) => index < 0))
    throw missingColumn(table, surveys[0].column, "Give every file the label column.");
  const hasLabel = ({ cells, unlabelled }: Row): boolean =>
    !unlabelled && (hasTags || surveys.some((survey, label) => survey.hasLabel(cells[indices[label]])));
  const kept = rows.filter(hasLabel);
  const first = rows.find((row) => !hasLabel(row));
  if (first)
    inferred.skipped.push({
      reason: "no label",
      rows: rows.length - kept.length,
      first: locationOf(table, first.number),
    });
  return { table, rows: kept };
}

/** A file of out-of-scope texts often has just one column, under whatever name. */
function alignLoneColumn({ table, rows }: Part, parts: readonly Part[], taken: readonly string[]): Part {
  const others = allColumns(parts).filter((name) => !taken.includes(name));
  if (table.columns.some((name) => columnOf({ columns: others }, name) >= 0)) return { table, rows };
  if (table.columns.length === 1 && others.length === 1) return { table: { ...table, columns: others }, rows };
  throw missingColumn(table, others[0] ?? "", `Give it some of the inputs: ${listNames(others)}.`);
}

export async function tableDataset(
  context: DatasetContext,
  tables: readonly Table[],
  given: TableOptions,
  { outOfScope: outOfScopeTable, validation, corrections }: SideTables = {},
): Promise<{ dataset: Dataset; inferred: Inferred; sourceRows: number[] }> {
  const asked = given.questions === undefined ? [] : renderQuestions(given.questions);
  const options = { ...given, label: [...asList(given.label), ...asked.map(({ id }) => id)] };
  checkSpellings(options);
  const inferred: Inferred = { inputs: [], left_out: [], questions: [], skipped: [], notes: [] };
  const whole = [options.label, options.multi, options.group, options.ignore].flatMap(asList);
  const read = (table: Table): Promise<Part> => readPart(table, whole, context.signal);
  let parts: Part[] = [];
  for (const table of validation ? [...tables, validation] : tables) parts.push(await read(table));
  const corrected = corrections && alignCorrections(await read(corrections), parts, whole);
  if (corrected) parts.push(corrected);
  const named = (names: LabelOptions["label"], optionName: string): string[] => [
    ...new Set(asList(names).map((name) => findColumn(parts, name, optionName))),
  ];
  const [labelColumns, tagColumns, groupColumns] = [
    named(options.label, option("label")),
    named(options.multi, option("multi")),
    named(options.group, option("group")),
  ];
  if (labelColumns.length + tagColumns.length === 0) {
    throw new InputError(
      `say which column to predict, with ${option("label")}. ${tables[0].name} has ${listNames(allColumns(parts))}.`,
    );
  }
  const taken = [...labelColumns, ...tagColumns, ...groupColumns];
  const twice = taken.find((name, index) => taken.indexOf(name) < index);
  if (twice !== undefined)
    throw new InputError(
      `the column ${show(twice)} is named by two of ${option("label")}, ${option("multi")} and ${option("group")}. Keep one.`,
    );
  for (const { table } of parts) checkUsable(table, [...taken, ...asList(options.inputs)]);
  const surveys = labelColumns.map((column) => surveyLabels(parts, column, options));
  parts = parts.map((part) => dropUnlabelled(part, surveys, tagColumns.length > 0, inferred));
  const outOfScope = outOfScopeTable && alignLoneColumn(await read(outOfScopeTable), parts, taken);

  const questions: TableQuestion[] = surveys.map((survey) => {
    const wording = asked.find(({ id }) => nameKey(id) === nameKey(survey.column));
    const withTypes = (own: LabelOptions) =>
      labelQuestion(parts, survey, labelColumns, { ...options, ...own }, outOfScope);
    return wording ? wordedQuestion(wording, survey, withTypes) : withTypes({});
  });
  if (outOfScope) {
    if (!questions.some(({ learned }) => learned.type === "choice"))
      throw new InputError("out-of-scope rows become an option of a choice, and no label column is one.");
    parts.push(outOfScope);
  }
  for (const column of tagColumns)
    questions.push(
      ...tagQuestions(
        parts,
        column,
        questions.map(({ learned }) => learned.id),
        options,
      ),
    );
  const labelled = questions.map(({ learned, options }, index) => ({
    name: learned.id,
    options,
    isTag: index >= labelColumns.length,
  }));
  const known = kindsOf(context.knownInputs);
  const { columns, ids, leftOut, warnings, times } = chooseInputs(
    parts,
    taken,
    labelled,
    { ...options, inputs: options.inputs && withVectorItems(parts, options.inputs) },
    known,
  );
  await yieldToEventLoop(context.signal);
  const isLearned = parts.flatMap(({ table, rows }) => rows.map(() => table !== validation));
  const labelOf = (row: number) => (isLearned[row] ? questions.map(({ options }) => options[row]).join() : undefined);
  const comparisons = findComparisons(context, [...columns, ...ids], labelOf);
  const codes = ids.filter(({ name }) => comparedColumns(comparisons).includes(name));
  const isCode = (name: string): boolean => codes.some((code) => code.name === name);
  columns.push(...codes);

  if (context.isOpen && !questions.some(({ learned }) => learned.type === "choice"))
    throw new InputError(
      `${option("open")} is for a choice, and no label column is one. Pass ${option("type", "choice")}.`,
    );

  // Rows share their one-hot labels, which keeps a million of them small.
  const labels = questions.map(({ learned }, question) =>
    oneHots(learned.options.length).map((target): Label => ({ question, weight: 1, target })),
  );
  const names = columns.map(({ name }) => name);
  for (const { table } of parts) checkUsable(table, names);
  const rows: LabelledRow[] = [];
  const origins: { table: Table; number: number }[] = [];
  const skip = (reason: string, table: Table, row: Row): void => {
    const entry = inferred.skipped.find((skipped) => skipped.reason === reason);
    if (entry) entry.rows++;
    else inferred.skipped.push({ reason, rows: 1, first: locationOf(table, row.number) });
  };
  let index = 0;
  for (const { table, rows: partRows } of parts) {
    const groupIndex = groupColumns.length > 0 ? columnOf(table, groupColumns[0]) : -1;
    for (const row of partRows) {
      const values = columns.map((column) => column.values[index]);
      const own = questions.flatMap((question, questionIndex) => labels[questionIndex][question.options[index]] ?? []);
      const group = cellText(row.cells[groupIndex]);
      index++;
      if (own.length === 0) skip("no label", table, row);
      else if (values.every((value) => value === undefined)) skip("no inputs", table, row);
      else {
        const split = table === validation ? "val" : undefined;
        const unordered = table === outOfScope?.table;
        rows.push({
          state: pairAsObject(
            names,
            columns.map(({ cells }) => cells[index - 1]),
          ),
          labels: own,
          group: group && nameKey(group),
          split,
          unordered,
          chosen: table === corrected?.table ? "corrected" : chosenAs(table, row),
          time: times && timeOf(times[index - 1]),
        });
        origins.push({ table, number: row.number });
      }
    }
  }
  if (rows.every(({ split }) => split === "val"))
    throw new InputError("no row has both a label and an input, so there is nothing to learn from.");
  const inputs = inferInputs([rows.filter(({ split }) => split !== "val").map(({ state }) => state)], {
    known: context.knownInputs,
    revealed: named(context.revealed, option("reveal")),
    formats: columns.map(({ format }) => format),
  });

  inferred.inputs = columns.map(({ name, kind }) => ({ name, kind }));
  inferred.left_out = leftOut.filter(({ name }) => !isCode(name));
  if (comparisons.length > 0) inferred.compared = comparisons;
  inferred.questions = questions.map(({ learned: { id, type, labels }, reason }) => ({
    id,
    type,
    values: labels?.values ?? [],
    reason,
  }));
  inferred.notes = parts.flatMap(({ table }) => [...table.notes]);
  context.warnings.push(...questions.flatMap((question) => question.warnings), ...warnings);
  const dataset = {
    questions: questions.map(({ learned }) =>
      context.isOpen && learned.type === "choice" ? { ...learned, open: { untaught: [] } } : learned,
    ),
    inputs: codes.length > 0 ? withOnly({ ...inputs, comparisons }, (name) => !isCode(name)) : inputs,
    rows,
    hasValidationRows: validation !== undefined,
    hasTimeColumn: times !== undefined,
    locationOf: locationFinder(origins),
  };
  const sourceRows = origins.map(({ number }) => number);
  return { dataset: withComparisons(dataset, comparisons, context.knownInputs), inferred, sourceRows };
}

/** Made apart from the function above, so that it does not keep that function's tables alive. */
const locationFinder =
  (origins: readonly { table: Table; number: number }[]) =>
  (row: number): string =>
    locationOf(origins[row].table, origins[row].number);
