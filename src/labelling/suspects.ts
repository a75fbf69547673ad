// A model agrees with the rows that it was fitted on, so a table's labels are judged by cross-validation on that table.
import { groupBy } from "../base/collections.js";
import { InputError, listNames } from "../base/errors.js";
import { LogReader } from "../data/log.js";
import type { DataFile } from "../data/open.js";
import type { Spellings } from "../data/profile.js";
import type { Cell, Row } from "../data/table.js";
import { recordDataset } from "../datasets/records/dataset.js";
import { readRecords } from "../datasets/records/table-records.js";
import { tableDataset } from "../datasets/table/dataset.js";
import type { ScoredAnswer } from "../eval/scored-answer.js";
import { stateNames } from "../inputs/inputs.js";
import { optionNames } from "../models/catalog.js";
import type { Engine } from "../models/engine.js";
import { Run, type TrainOptions } from "../train/run.js";
import { planHeldOut } from "../train/supervised/held-out.js";
import { holdOutEveryRow } from "../train/supervised/splits.js";
import { trainSupervised } from "../train/supervised/supervised.js";
import { guessesOf } from "./guesses.js";

/** A label is suspect where it has under this probability, and another has this many times more. */
const SUSPECT = { probability: 0.15, ratio: 5 };
/** A label is judged if it has this many rows, or else if this many and half of them are recognised. */
const JUDGED = { rows: 20, right: 3 };

const isSuspect = ({ correct, probability, labelProbability }: ScoredAnswer): boolean =>
  !correct && labelProbability < SUSPECT.probability && probability > SUSPECT.ratio * labelProbability;

/** The labels whose rows a model learns too little from, so that it would doubt right ones too. */
export function rareLabels(answers: readonly ScoredAnswer[]): (number | string)[] {
  return [...groupBy(answers, ({ label }) => label)].flatMap(([label, rows]) => {
    const right = rows.filter(({ correct }) => correct).length;
    return rows.length >= JUDGED.rows || right >= Math.max(JUDGED.right, rows.length / 2) ? [] : label;
  });
}

/** The file's labelled rows, and the number of each. */
async function readLabelled(run: Run, engine: Engine, { table, records }: DataFile, { decimal, dateOrder }: Spellings) {
  if (records) {
    const logs = new LogReader();
    const located = await readRecords({ table, records }, logs);
    logs.finish(located.length);
    const dataset = recordDataset(run, located);
    for (const row of dataset.rows) row.fitOnly = false;
    return { dataset, sourceRows: dataset.rows.map((_, row) => Number(/\d+$/.exec(dataset.locationOf(row)))) };
  }
  const { definition } = engine.runtime.model;
  const columnsOf = (areTags: boolean): string[] => [
    ...new Set(
      definition.questions.flatMap(({ id, labels }) =>
        (labels?.tag !== undefined) === areTags ? (labels?.column ?? id) : [],
      ),
    ),
  ];
  const names = stateNames(definition.inputs);
  return tableDataset(run, [table], {
    ...{ decimal, dateOrder, label: columnsOf(false), multi: columnsOf(true) },
    // A model of one text may know it under another name than the table's.
    inputs: names.length > 1 || table.columns.includes(names[0]) ? names : undefined,
  });
}

/** The model gives its encoder, and for a table its inputs and its questions. */
export function findSuspects(
  engine: Engine,
  file: DataFile,
  options: Spellings & TrainOptions,
): Promise<{ warnings: string[]; added: string[]; rows: { row: Row; values: Cell[] }[] }> {
  const { table } = file;
  const { encoder } = engine.info();
  const { seed, threads, signal, onProgress } = options;
  return Run.perform({ seed, threads, signal, onProgress }, async (run) => {
    const { dataset, sourceRows } = await readLabelled(run, engine, file, options);
    if (dataset.rows.length < 10)
      throw new InputError(`${table.name} has too few labelled rows to judge any of them by the others.`);
    const scored = dataset.questions.map(() => new Map<number, ScoredAnswer>());
    const plan = planHeldOut(run, dataset);
    plan.splits = holdOutEveryRow(dataset, plan.splits, run.seed);
    const trained = await trainSupervised(run, plan, {
      // A tuned encoder has learned the wrong labels too.
      encoder: encoder && !encoder.distilled && !encoder.tuned ? engine : undefined,
      unknownShare: 0,
      onHeldOut(answers, rows) {
        for (const [question, own] of answers.entries())
          for (const [index, answer] of own.entries()) scored[question].set(rows[question][index], answer);
      },
    });

    const { questions } = trained.engine.runtime.model.definition;
    const rare = scored.map((answers) => rareLabels([...answers.values()]));
    const passedOver = rare.flatMap((labels, index) =>
      labels.map((label) => optionNames(questions[index])[Number(label)]),
    );
    const numbers = new Map<number, { probability: number; guesses: string[] }>();
    for (const row of dataset.rows.keys()) {
      const own = scored.map((answers) => answers.get(row));
      const suspects = own.filter(
        (answer, index) => answer && isSuspect(answer) && !rare[index].includes(answer.label),
      ) as ScoredAnswer[];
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
      warnings:
        passedOver.length > 0
          ? [`the rows of ${listNames(passedOver, 8)} are too few to judge. Look at them yourself.`]
          : [],
      added: [...columns.map((column) => `${column}_guess`), `${columns[0]}_label_probability`],
      rows: found.sort((first, second) => first.probability - second.probability),
    };
  });
}
