// Which rows to label next, and which labels to look at again.
import { allOf } from "../base/collections.js";
import { at, InputError, wholeNumber } from "../base/errors.js";
import { kMeans } from "../base/k-means.js";
import { createRandom, shuffle } from "../base/random.js";
import { argmax, range, tally } from "../base/statistics.js";
import type { DataFile } from "../data/open.js";
import { cellText, type Spellings } from "../data/profile.js";
import { type Cell, checkUsable, columnOf, locationOf, memoryTable, type Row, type Table } from "../data/table.js";
import { stateReader, wantedColumns } from "../datasets/table/states.js";
import { decideRows } from "../eval/decide-rows.js";
import type { Asking } from "../eval/decide-task.js";
import { PICK_COLUMN } from "../inputs/label-reader.js";
import type { Engine } from "../models/engine.js";
import { pairAsObject } from "../schema/answer.js";
import { stringifyJson } from "../schema/json.js";
import type { TrainOptions } from "../train/run.js";
import { findSeenRows, readFilters } from "../train/supervised/seen-rows.js";
import { columnFor, guessesOf } from "./guesses.js";
import { findTemplates } from "./templates.js";

export interface PickOptions extends Spellings, Pick<TrainOptions, "seed" | "threads" | "signal" | "onProgress"> {
  /** The most rows to give. The default is 50, or every suspect. */
  count?: number;
  /** On labelled rows: give those whose label looks wrong, the likeliest first. */
  suspects?: boolean;
}

export interface Picked {
  /** The names of the columns that are added, or replaced. */
  added: string[];
  rows: { row: Row; values: Cell[] }[];
  warnings: string[];
  /** The share of the rows that were looked at which the model answers without abstaining. */
  coverage?: number;
}

export const DEFAULT_COUNT = 50;
/** This many times as many rows as are wanted, those of least margin, are clustered. */
const CANDIDATES = 20;
const MAX_CANDIDATES = 20_000;
/** Each row may cost a pass through the encoder, so a larger table is sampled. */
const MAX_ENCODED = 12_000;
const SURE_MARGIN = 0.6;
/** The share that is drawn at random. Those rows teach less, but only they are a fair sample to set thresholds on. */
const RANDOM_SHARE = 0.2;

function marginOf(probabilities: Float64Array): number {
  const top = argmax(probabilities);
  let second = 0;
  for (let option = 0; option < probabilities.length; option++)
    if (option !== top && probabilities[option] > second) second = probabilities[option];
  return probabilities[top] - second;
}

/** The least sure rows would be much alike, so they are clustered, and each cluster gives one. `among` has the numbers of the rows to look at. */
export async function pickUnsure(
  engine: Engine,
  table: Table,
  count: number,
  options: PickOptions,
  among?: ReadonlySet<number>,
): Promise<Picked> {
  const { runtime } = engine;
  const { model } = runtime;
  const { questions } = model.definition;
  const learned = runtime.learned().map(({ bound }) => bound);
  const used = wantedColumns(model.definition);
  table.expect?.(used);
  const states = await stateReader(table, model.definition, options);
  const columns = [...new Set(questions.map(columnFor))];
  const rows: Row[] = [];
  for await (const batch of table.rows()) for (const row of batch) if (among?.has(row.number) ?? true) rows.push(row);
  checkUsable(table, used);
  const isLabelled = ({ cells }: Row): boolean =>
    columns.every((column) => cellText(cells[columnOf(table, column)]) !== undefined);
  const open = rows.filter((row) => !isLabelled(row));
  // Each round has a model of more rows, and so draws others, even from the same file.
  const random = createRandom(options.seed ?? 1, 7, Number(model.definition.training.rows ?? 0));
  let pool = [
    ...new Map(
      (open.length > 0 ? open : rows).toReversed().map((row) => [stringifyJson(states.read(row)), row]),
    ).values(),
  ].reverse();
  const most = Math.max(MAX_ENCODED, CANDIDATES * count);
  if (model.isSlow && pool.length > most) pool = shuffle(random, pool).slice(0, most);

  const ask = (row: Row) => ({ state: states.read(row), questions: learned });
  const judge = (row: Row, answered: () => ReturnType<typeof ask>) => {
    const { state } = at(locationOf(table, row.number), answered);
    if (!learned.some((bound) => bound.applies)) return undefined;
    const margin = Math.min(...learned.map(({ probabilities }) => marginOf(probabilities)));
    const answers = learned.map(({ probabilities }) => argmax(probabilities));
    return { row, state, margin, answers, abstains: learned.some((bound) => bound.abstain !== undefined) };
  };
  const asked: NonNullable<ReturnType<typeof judge>>[] = [];
  let done = 0;
  for await (const run of decideRows(runtime, [pool], ask, judge, options)) {
    for (const own of run) if (own) asked.push(own);
    done += run.length;
    options.onProgress?.({ stage: "asking the model", fraction: (0.9 * done) / pool.length });
  }
  const added = [PICK_COLUMN, ...columns.map((column) => `${column}_guess`), ...columns];
  if (asked.length === 0) return { warnings: states.warnings, added, rows: [] };

  asked.sort((first, second) => first.margin - second.margin);
  const read = { inputs: model.definition.inputs, rows: asked };
  const templates = findTemplates(read);
  const seen = new Map<number, number>();
  /** One row of each template, then a second of each, and so on. */
  const inTurns = (indices: number[]): { index: number; turn: number }[] =>
    indices
      .map((index) => ({ index, turn: tally(seen, templates[index]) }))
      .sort((one, other) => one.turn - other.turn);
  // A row that the model was fitted on has its label already. The filter's false matches are random, so the draw stays fair.
  const isOld = findSeenRows(read, readFilters(model.definition) ?? [], Int32Array.from(asked.keys()));
  const fresh = range(asked.length).filter((index) => !isOld[index]);
  const eligible = fresh.length >= count ? fresh : range(asked.length);
  const order = shuffle(random, [...eligible]).sort((one, other) => Number(isOld[one]) - Number(isOld[other]));
  const draws = inTurns(order).slice(0, Math.floor(RANDOM_SHARE * count));
  const drawn = new Set(draws.map(({ index }) => index));
  seen.clear();
  for (const index of drawn) tally(seen, templates[index]);

  const wanted = count - drawn.size;
  const others = inTurns(eligible.filter((index) => !drawn.has(index)));
  const unsure = others.filter(({ index }) => asked[index].margin < SURE_MARGIN);
  const distinct = Math.min(CANDIDATES * count, MAX_CANDIDATES, unsure.filter(({ turn }) => turn === 1).length);
  const candidates = others.slice(0, Math.max(wanted, distinct, Math.min(2 * wanted, unsure.length)));
  const vectors = await allOf(
    decideRows(
      runtime,
      [candidates],
      ({ index }): Asking => ({ state: asked[index].state, questions: [] }),
      ({ index }, answered) => answered().embedding ?? Float32Array.from(asked[index].answers),
      options,
    ),
  );
  const chosen = (await kMeans(vectors, wanted, random, options.signal)).map((slot) => candidates[slot].index);
  return {
    warnings: states.warnings,
    added,
    coverage: asked.filter(({ abstains }) => !abstains).length / asked.length,
    // Shuffled, so that whoever labels only the first rows has both kinds, and a fair sample.
    rows: shuffle(random, [...chosen, ...drawn]).map((index) => {
      const { row, answers } = asked[index];
      const mark = drawn.has(index) ? "random" : "unsure";
      return { row, values: [mark, ...guessesOf(questions, answers).values(), ...columns.map(() => null)] };
    }),
  };
}

export async function pickFromTable(engine: Engine, file: DataFile, options: PickOptions): Promise<Picked> {
  const { table } = file;
  engine.runtime.checkListed();
  const count = options.count === undefined ? undefined : wholeNumber("the count", options.count, 1);
  if (options.suspects) {
    const found = await (await import("./suspects.js")).findSuspects(engine, file, options);
    return { ...found, rows: found.rows.slice(0, count) };
  }
  const picked = await pickUnsure(engine, table, count ?? DEFAULT_COUNT, options);
  if (picked.rows.length > 0) return picked;
  throw new InputError(`${table.name} has no row with an input. Give rows like those that the model is asked about.`);
}

/** Copies of the rows that are most worth labelling, with `<id>_guess`, a null `<id>` and `skycmd_pick`. Or the suspects. */
export async function pickRows<Input extends object>(
  engine: Engine,
  rows: Iterable<Input>,
  options: PickOptions = {},
): Promise<(Input & Record<string, unknown>)[]> {
  const held = typeof rows === "object" && rows?.[Symbol.iterator] ? [...rows] : (rows as Input[]);
  const picked = await pickFromTable(engine, { table: memoryTable("the rows", held) }, options);
  return picked.rows.map(({ row, values }) => ({ ...held[row.number - 1], ...pairAsObject(picked.added, values) }));
}
