// A model agrees with the rows that it was fitted on, so a table's labels are judged by cross-validation on that table.
import { InputError } from "../base/errors.js";
import type { Spellings } from "../data/profile.js";
import type { Cell, Row, Table } from "../data/table.js";
import { tableDataset } from "../datasets/table/dataset.js";
import type { ScoredAnswer } from "../eval/scored-answer.js";
import { stateNames } from "../inputs/inputs.js";
import type { TrainedQuestion } from "../models/definition.js";
import type { Engine } from "../models/engine.js";
import { Run, type TrainOptions } from "../train/run.js";
import { planHeldOut } from "../train/supervised/held-out.js";
import { holdOutEveryRow } from "../train/supervised/splits.js";
import { trainSupervised } from "../train/supervised/supervised.js";

/** A label is suspect where it has under this probability, and another has this many times more. */
const SUSPECT = { probability: 0.15, ratio: 5 };

type Guesser = (questions: readonly TrainedQuestion[], answers: readonly (number | undefined)[]) => Map<string, string>;

const isSuspect = ({ correct, probability, labelProbability }: ScoredAnswer): boolean =>
  !correct && labelProbability < SUSPECT.probability && probability > SUSPECT.ratio * labelProbability;

/** The model gives its inputs, its questions and its encoder. */
export function findSuspects(
  engine: Engine,
  table: Table,
  options: Spellings & TrainOptions,
  guessesOf: Guesser,
): Promise<{ warnings: string[]; added: string[]; rows: { row: Row; values: Cell[] }[] }> {
  const { definition } = engine.runtime.model;
  const columnsOf = (areTags: boolean): string[] => [
    ...new Set(
      definition.questions.flatMap(({ id, labels }) =>
        (labels?.tag !== undefined) === areTags ? (labels?.column ?? id) : [],
      ),
    ),
  ];
  const { encoder } = engine.info();
  const { seed, threads, signal, onProgress, decimal, dateOrder } = options;
  const pairs = definition.inputs.comparisons?.filter(({ left, right }) => left.length + right.length === 2);
  const compare = pairs?.map(({ left, right }) => [left[0], right[0]] as const) ?? "none";
  return Run.perform({ seed, threads, signal, onProgress, compare }, async (run) => {
    const names = stateNames(definition.inputs);
    const { dataset, sourceRows } = await tableDataset(run, [table], {
      ...{ decimal, dateOrder, label: columnsOf(false), multi: columnsOf(true) },
      // A model of one text may know it under another name than the table's.
      inputs: names.length > 1 || table.columns.includes(names[0]) ? names : undefined,
    });
    if (dataset.rows.length < 10)
      throw new InputError(`${table.name} has too few labelled rows to judge any of them by the others.`);
    const scored = dataset.questions.map(() => new Map<number, ScoredAnswer>());
    const plan = planHeldOut(run, dataset);
    plan.splits = holdOutEveryRow(dataset, plan.splits, run.seed);
    const trained = await trainSupervised(run, plan, {
      encoder: encoder?.distilled === false ? engine : undefined,
      unknownShare: 0,
      onHeldOut(answers, rows) {
        for (const [question, own] of answers.entries())
          for (const [index, answer] of own.entries()) scored[question].set(rows[question][index], answer);
      },
    });

    const { questions } = trained.engine.runtime.model.definition;
    const numbers = new Map<number, { probability: number; guesses: string[] }>();
    for (const row of dataset.rows.keys()) {
      const own = scored.map((answers) => answers.get(row));
      const suspects = own.filter((answer) => answer !== undefined && isSuspect(answer)) as ScoredAnswer[];
      if (suspects.length === 0) continue;
      const probability = Math.min(...suspects.map(({ labelProbability }) => labelProbability));
      numbers.set(sourceRows[row], {
        probability,
        guesses: [
          ...guessesOf(
            questions,
            own.map((answer) => answer?.answer),
          ).values(),
        ],
      });
    }
    const found: { row: Row; values: Cell[]; probability: number }[] = [];
    for await (const batch of table.rows()) {
      for (const row of batch) {
        const { probability, guesses } = numbers.get(row.number) ?? {};
        if (probability !== undefined && guesses)
          found.push({ row, probability, values: [...guesses, Math.round(1e6 * probability) / 1e6] });
      }
    }
    const columns = [...guessesOf(questions, []).keys()];
    return {
      warnings: [],
      added: [...columns.map((column) => `${column}_guess`), `${columns[0]}_label_probability`],
      rows: found.sort((first, second) => first.probability - second.probability),
    };
  });
}
