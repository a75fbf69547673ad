// Labelling in rounds. While the visitor labels the rows on offer, a worker trains on the labels so far and picks more.
import { useEffect, useRef, useState } from "preact/hooks";
import { type ResultOf, runJob, type Task, useTask } from "../work/run-job.js";
import type { Training } from "../work/table-jobs.js";
import { type TableModel, withEngine } from "./model.js";
import { type Labelling, labelsIn, type Table } from "./setup.js";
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
  row?: OfferedRow;
  /** Whether every row has been labelled or skipped. */
  isDone: boolean;
  /** Whether the latest round had all the labels. */
  isCurrent: boolean;
  /** Gives the row on offer an option, or skips it. */
  mark(option: number | null): void;
  undo?(): void;
  trainNow(): void;
}

export function useRounds({ table, labelling, training, stamp, change, onModel }: RoundsProps): Rounds {
  const task = useTask();
  // Keys may come faster than the page is drawn, so the rows on offer are not state.
  const offer = useRef({ rows: [] as OfferedRow[], done: [] as OfferedRow[] }).current;
  const [begun, setBegun] = useState<{ marks: string; count: number; isDone?: boolean }>();
  const { column, marks } = labelling;
  const marked = useRef(new Set<number>());
  marked.current = new Set(marks.map(([number]) => number));
  const onOffer = (): OfferedRow | undefined => offer.rows.find(({ number }) => !marked.current.has(number));
  const edit = (changes: (now: Labelling) => Partial<Labelling>): void =>
    change(({ labelling: now }) => (now ? { labelling: { ...now, ...changes(now) } } : {}));

  function begin(isAsked = false): void {
    const round = { marks: marks.join(" "), count: marks.length };
    const hasLabelsInFile = (table.values[table.columns.indexOf(column)] ?? []).length > 0;
    const trains = isAsked || labelsIn(labelling) >= LABELS_A_ROUND || hasLabelsInFile;
    const skip = marks.flatMap(([row, option]) => (option === null ? row : []));
    setBegun(round);
    task.run("picking the next rows", async (signal, onProgress) => {
      const job = { ...training, label: column, skip, trains };
      const { rows, coverage, trained, fault } = await runJob("labelRound", job, signal, onProgress);
      const model = trained && (await withEngine({ ...trained, table, plan: training, label: column, stamp }));
      signal.throwIfAborted();
      // The row that is being read must not change under the visitor's eyes.
      offer.rows = [onOffer() ?? [], rows].flat();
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
  const row = onOffer();
  const isCurrent = begun?.marks === marks.join(" ");
  const isDue = begun && !task.progress && !isCurrent && (!row || marks.length >= begun.count + LABELS_A_ROUND);
  useEffect(() => {
    if (isDue) begin();
  }, [isDue]);

  function mark(option: number | null): void {
    const own = onOffer();
    if (!own) return;
    marked.current.add(own.number);
    offer.done.push(own);
    edit((now) => ({ marks: [...now.marks.filter(([number]) => number !== own.number), [own.number, option]] }));
  }
  function undo(): void {
    const own = offer.done.pop();
    if (!own) return;
    marked.current.delete(own.number);
    offer.rows.unshift(own);
    edit((now) => ({ marks: now.marks.filter(([number]) => number !== own.number) }));
  }
  return {
    ...{ task, row, isCurrent, mark },
    isDone: Boolean(begun?.isDone) && !row,
    undo: offer.done.length > 0 ? undo : undefined,
    trainNow: () => begin(true),
  };
}
