// An output that a person has edited is theirs. We change only a label that is as we left it, and add only new rows.

import { allOf } from "../base/collections.js";
import { InputError, show } from "../base/errors.js";
import { tally } from "../base/statistics.js";
import type { Cells, Edits } from "../data/edit-rows.js";
import { columnOf, locationOf, type Row } from "../data/table.js";
import { labelledBy } from "../inputs/label-reader.js";
import { cellKey, type History, type LabelCell } from "./history.js";
import { type Label, type Labeller, labelIn, NO_LABEL, type Subject } from "./labeller.js";
import { type HeldTable, looseText, matchRows } from "./match-rows.js";

/** Fewer cells than this may have been put back by hand. */
const MIN_OVERWRITTEN = 20;

interface OutputRow {
  /** It has none if it is still to be added. */
  row: Row | undefined;
  subject: Subject;
  /** For each question. */
  held: Label[];
}

export async function readEdited(labeller: Labeller, history: History, output: HeldTable) {
  /** The writes that the file shows. */
  let writes = history.writes.length;
  /** How often each row will have been put into it. */
  const copies = new Map(history.rows);
  /** The rows that a person deleted, and the labels that they cleared. */
  const removed = { rows: 0, labels: 0 };
  const all: OutputRow[] = [];
  const columns = await findRows();
  dropLostWrites();

  /** Fills `all`, and returns the output's index of each of the input's columns. */
  async function findRows(): Promise<Map<number, number>> {
    const inputs = await allOf(labeller.subjects());
    const counts = new Map<string, number>();
    const wasGiven = inputs.map(({ key }) => tally(counts, key) <= (history.rows.get(key) ?? 0));
    for (const [key, count] of counts) copies.set(key, Math.max(count, history.rows.get(key) ?? 0));
    const original = { table: labeller.table, rows: inputs.map(({ row }) => row) };
    const { columns, rows } = matchRows(original, output, labeller.added, (row) => wasGiven[row] || !history.layout);
    checkColumns(columns.size > 0);
    for (const [index, row] of output.rows.entries()) {
      const input = inputs[rows[index] ?? -1];
      const cells = [...(input?.row.cells ?? [])];
      for (const [own, other] of columns)
        if (looseText(cells[own]) !== looseText(row.cells[other])) cells[own] = row.cells[other];
      const subject = await labeller.subjectOf({ ...row, cells });
      // A row keeps its answers through any edit, but an answer about its new cells is no other row's.
      const hashes =
        input && [input.hashes[0], ""].includes(subject.hashes[0]) ? input.hashes : input?.hashes.toReversed();
      const location = locationOf(output.table, row.number);
      const held = labeller.ids.map((id) => labelIn(output.table, row, id));
      all.push({ row, subject: { ...subject, ...(input && { key: input.key, hashes }), location }, held });
    }
    const found = new Set(rows);
    // With no history, rows are taken to be new if they come after all that are known.
    const lastKnown = history.layout
      ? -1
      : inputs.findLastIndex((subject, index) => found.has(index) || !labeller.labelsOf(subject).includes(undefined));
    for (const [index, subject] of inputs.entries()) {
      if (found.has(index)) continue;
      if (wasGiven[index] || index <= lastKnown) removed.rows++;
      else all.push({ row: undefined, subject, held: labeller.ids.map(() => NO_LABEL) });
    }
    return columns;
  }

  function checkColumns(hasAny: boolean): void {
    const { table } = output;
    if (!hasAny)
      throw new InputError(`${table.name} has none of the columns of ${labeller.table.name}. Name another output.`);
    for (const id of labeller.ids) {
      const missing = [id, labelledBy(id)].filter((name) => columnOf(table, name) < 0);
      if (missing.length === 1 || (missing.length === 2 && history.layout?.ids.includes(id)))
        throw new InputError(
          `${table.name} has lost its column ${show(missing[0])}. Put it back, or move the file away to get a new one from the saved answers.`,
        );
    }
  }

  function isSame(index: number, held: Label, { label, by }: Label): boolean {
    const isOtherOption = labeller.isOption(index, held.label) && labeller.isOption(index, label);
    return (
      looseText(held.by) === looseText(by) &&
      (isOtherOption ? held.label === label : looseText(held.label) === looseText(label))
    );
  }

  /** A write is lost to a kill, or to a spreadsheet that had the file open and saved it later. No person undid it. */
  function dropLostWrites(): void {
    let [undone, kept] = [0, 0];
    for (let write = history.writes.length - 1; write >= 0; write--) {
      const { cells, isDone } = history.writes[write];
      for (const { row, subject, held } of all) {
        for (const [index, id] of labeller.ids.entries()) {
          const key = cellKey(subject.key, id);
          if (!row || !cells.has(key)) continue;
          if (isSame(index, held[index], history.labelAt(key, write) ?? NO_LABEL)) undone++;
          else if (isSame(index, held[index], cells.get(key) as Label)) kept++;
        }
      }
      if (10 * kept > undone) return;
      if (isDone && undone < MIN_OVERWRITTEN) continue;
      writes = write;
      [undone, kept] = [0, 0];
    }
  }

  /** A correction is a person's label that still has a model's name beside it. */
  function ownerOf({ row, subject, held: labels }: OutputRow, index: number): "us" | "person" | "correction" {
    const [held, id] = [labels[index], labeller.ids[index]];
    const written = history.labelAt(cellKey(subject.key, id), writes);
    const old = [subject.key, ...subject.hashes].flatMap((state) => history.oldAnswers.get(cellKey(state, id)) ?? []);
    const ours = written ? [written] : [NO_LABEL, ...old];
    if (!row || ours.some((label) => isSame(index, held, label))) return "us";
    return held.label !== null && ours.some(({ by }) => by !== null && by === held.by) ? "correction" : "person";
  }

  /** What to change in the file, and the labels in it that are ours then. */
  function edits(): Edits & { cells: LabelCell[] } {
    const [changed, added, cells] = [new Map<number, Cells>(), [] as Cells[], [] as LabelCell[]];
    for (const one of all) {
      const { row, subject, held } = one;
      const values: Cells = new Map();
      if (!row) for (const [own, other] of columns) values.set(output.table.columns[other], subject.row.cells[own]);
      const labels = labeller.labelsOf(subject).map((given, index) => {
        const [id, owner] = [labeller.ids[index], ownerOf(one, index)];
        if (owner === "correction") values.set(labelledBy(id), null);
        if (owner !== "us" && held[index].label === null) removed.labels++;
        if (owner !== "us") return held[index].label === null ? undefined : held[index];
        const { label, by } = given?.label == null ? NO_LABEL : given;
        cells.push({ row: subject.key, id, label, by });
        if (!row || columnOf(output.table, id) < 0 || !isSame(index, held[index], { label, by }))
          values.set(id, label).set(labelledBy(id), by);
        return given;
      });
      labeller.count(labels);
      if (!row) added.push(values);
      else if (values.size > 0) changed.set(row.number, values);
    }
    return { changed, added, cells, columns: labeller.added };
  }

  /** The rows, of which those cells count as labelled that are a person's. */
  const subjects = all.map((one): Subject => {
    const own = one.held.map((held, index) => (ownerOf(one, index) === "us" ? one.subject.own[index] : held));
    return { ...one.subject, own };
  });
  return { subjects, writes, copies, removed, edits };
}
