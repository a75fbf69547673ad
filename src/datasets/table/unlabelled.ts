import { InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import { createRandom, uniformInt } from "../../base/random.js";
import type { Spellings } from "../../data/profile.js";
import type { Table } from "../../data/table.js";
import { type State, Unreadable } from "../../schema/state.js";
import type { Dataset, DatasetContext } from "../dataset.js";
import { stateReader, wantedColumns } from "./states.js";

/** Each costs a pass through the encoder, and is fitted on once for each fold. */
const MAX_ROWS = 20_000;

/** A table's rows as states like the dataset's: all that can be read, or a random sample of them. */
export async function readUnlabelled(
  context: DatasetContext,
  table: Table,
  dataset: Dataset,
  spellings: Spellings,
): Promise<State[]> {
  table.expect?.(wantedColumns(dataset));
  const reader = await stateReader(table, dataset, spellings);
  const random = createRandom(context.seed, 6);
  const states: State[] = [];
  let seen = 0;
  for await (const rows of table.rows()) {
    for (const state of rows.map(reader.read)) {
      const values = Object.values(state);
      if (values.every((value) => value === undefined) || values.some((value) => value instanceof Unreadable)) continue;
      const slot = seen < MAX_ROWS ? seen : uniformInt(random, 0, seen);
      if (slot < MAX_ROWS) states[slot] = state;
      seen++;
    }
  }
  if (seen === 0) throw new InputError(`${table.name} has no row with an input. Give rows like the labelled ones.`);
  context.warnings.push(...reader.warnings);
  if (seen > MAX_ROWS)
    context.warnings.push(`${table.name} has ${count(seen)} rows, and ${count(MAX_ROWS)} of them were used.`);
  return states;
}
