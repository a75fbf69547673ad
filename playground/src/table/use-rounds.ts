// Labelling in rounds. While the visitor labels the rows on offer, a worker trains on the labels so far and picks more.
import { useEffect, useRef, useState } from "preact/hooks";
import { type ResultOf, runJob } from "../work/run-job.js";
import type { Training } from "../work/table-jobs.js";
import { type Task, useTask } from "../work/task.js";
import { type TableModel, withEngine } from "./model.js";
import { holdsUndone, type Labelling, labelsIn, type Mark, type Plan, skippedIn, type Table } from "./setup.js";
import type { Change } from "./use-table.js";

export type OfferedRow = ResultOf<"labelRound">["rows"][number];

export const LABELS_A_ROUND = 10;

export interface RoundsProps {
  table: Table;
  labelling: Labelling;
  training: Training;
  stamp: string;
  change: Change;
  onModel(model: TableModel): void;
}

export interface Rounds {
  task: Task;
  /** Reads the rows that were marked before a reload, or in another tab. */
  reading: Task;
  /** The rows that have been read, by number. */
  known: ReadonlyMap<number, OfferedRow>;
  row?: OfferedRow;
  /** Whether every row has been labelled or skipped. */
  isDone: boolean;
  /** Whether more rows are on their way. */
  isPicking: boolean;
  /** Gives the row on offer an option, or skips it. */
  mark(option: Mark[1]): void;
  relabel(mark: Mark): void;
  undo?(): void;
  offerSkipped?(): void;
  trainNow(): void;
}

export function useRounds({ table, labelling, training, stamp, change, onModel }: RoundsProps): Rounds {
  const [task, reading] = [useTask(), useTask()];
  const { column, marks } = labelling;
  // Keys may come faster than the page is drawn, so the rows on offer are not state. `again` has skipped ones.
  const offer = useRef({ numbers: [] as number[], again: new Set<number>(), marks }).current;
  offer.marks = marks;
  const known = useRef(new Map<number, OfferedRow>()).current;
  const [begun, setBegun] = useState<{ marks: string; count: number; labels: Plan["labels"]; isDone?: boolean }>();

  function onOffer(): number[] {
    const marked = new Map(offer.marks);
    return offer.numbers.filter((own) => !marked.has(own) || (marked.get(own) === null && offer.again.has(own)));
  }
  function offerFirst(numbers: number[]): void {
    offer.numbers = [...new Set([...numbers, ...offer.numbers])];
    for (const number of numbers) offer.again.add(number);
  }
  const edit = (changes: (now: Labelling) => Partial<Labelling>): void =>
    change(({ labelling: now }) => {
      if (!now) return {};
      const edited = { ...now, ...changes(now) };
      offer.marks = edited.marks;
      return { labelling: edited };
    });

  function begin(isAsked = false): void {
    const round = { marks: marks.join(" "), count: marks.length, labels: training.labels };
    const hasLabelsInFile = (table.values[table.columns.indexOf(column)] ?? []).length > 0;
    const trains = isAsked || labelsIn(labelling) >= LABELS_A_ROUND || hasLabelsInFile;
    setBegun(round);
    task.run("picking the next rows", async (signal, onProgress) => {
      const job = { ...training, label: column, skip: skippedIn(marks), trains };
      const { rows, coverage, trained, fault } = await runJob("labelRound", job, signal, onProgress);
      const model = trained && (await withEngine({ ...trained, table, plan: training, label: column, stamp }));
      signal.throwIfAborted();
      // The row that is being read must not change under the visitor's eyes.
      const staying = onOffer().filter((own, index) => index === 0 || offer.again.has(own));
      for (const row of rows) if (!staying.includes(row.number)) known.set(row.number, row);
      // Skipped rows come back, once, when the others have run out.
      const returning = rows.length > 0 ? [] : skippedIn(offer.marks, 1);
      for (const number of returning) offer.again.add(number);
      offer.numbers = [...new Set([...staying, ...rows.map(({ number }) => number), ...returning])];
      setBegun({ ...round, isDone: rows.length === 0 });
      if (model) onModel(model);
      if (model && coverage !== undefined) {
        const { trained_rows: size, questions } = model.summary;
        const [{ accuracy }] = Object.values(questions);
        edit(({ history }) => ({ history: [...history.filter(([own]) => own < size), [size, coverage, accuracy]] }));
      }
      if (fault) throw new Error(fault);
    });
  }
  useEffect(() => begin(), [stamp, training.targetAccuracy]);
  const [number] = onOffer();
  const isCurrent = begun?.marks === marks.join(" ");
  const isSpent = number === undefined || marks.length >= (begun?.count ?? 0) + LABELS_A_ROUND;
  // A label that was taken back cannot wait for the next round: the model must not hold it.
  const isDue = begun && (holdsUndone(begun.labels, labelling) || (!task.progress && !isCurrent && isSpent));
  useEffect(() => {
    if (isDue) begin();
  }, [isDue, begun]);

  const unread = [...new Set([...marks.map(([own]) => own), ...offer.numbers])].filter((own) => !known.has(own));
  useEffect(() => {
    if (unread.length === 0) return;
    reading.run("reading the rows", async (signal) => {
      const rows = await runJob("readRows", { source: training.source, numbers: unread }, signal);
      for (const own of unread) known.set(own, { number: own, cells: [] });
      for (const row of rows) known.set(row.number, { ...row, cells: row.cells.filter(([own]) => own !== column) });
    });
  }, [unread.toSorted().join()]);

  function relabel(mark: Mark): void {
    offer.again.delete(mark[0]);
    const isUnsure = known.get(mark[0])?.pick === "unsure";
    edit(({ marks: before, unsure = [] }) => ({
      marks: [...before, mark],
      unsure: isUnsure ? [...new Set([...unsure, mark[0]])] : unsure,
    }));
  }
  function mark(option: Mark[1]): void {
    const [own] = onOffer();
    if (known.has(own)) relabel([own, option]);
  }
  const undo = (): void =>
    edit((now) => {
      offerFirst(now.marks.slice(-1).map(([own]) => own));
      return { marks: now.marks.slice(0, -1) };
    });
  const waiting = skippedIn(marks).filter((own) => !offer.again.has(own));
  function offerSkipped(): void {
    offerFirst(waiting);
    edit(() => ({}));
  }
  return {
    ...{ task, reading, known, mark, relabel },
    row: known.get(number),
    isDone: Boolean(begun?.isDone) && number === undefined,
    isPicking: Boolean(task.progress || reading.progress) || !isCurrent || number !== undefined,
    undo: marks.length > 0 ? undo : undefined,
    offerSkipped: waiting.length > 0 ? offerSkipped : undefined,
    trainNow: () => begin(true),
  };
}
