// Training and answering where a choice's options differ.
import { choice, type DecisionRecord, type Engine, InputError, type Questions } from "skycmd";
import type { Inferred, OpenedTable } from "skycmd/train";
import { nameAsControl } from "../control-names.js";
import type { Criteria } from "../table/draft.js";
import { isUnder, optionsIn, sameName } from "../table/row-options.js";
import type { Plan } from "../table/setup.js";

const USUAL_NAMES = ["options", "tools", "criteria"];

/** The label's question, with the descriptions that the visitor gave. */
export function described({ questions: [{ id, values }] }: Inferred, descriptions: [string, string][]): Questions {
  const given = new Map(descriptions);
  return { [id]: choice("", Object.fromEntries(values.map((value) => [value, given.get(value) || null]))) };
}

/** A record for each labelled row, with the options that the row lists. */
export async function recordsOf(
  table: OpenedTable,
  plan: Plan,
  { inputs, questions }: Inferred,
): Promise<DecisionRecord[]> {
  const { source, offered: { column, wording } = { column: "", wording: "" } } = plan;
  const { columns } = table;
  const label = String(plan.options.label);
  const read = inputs.map(({ name }) => [name, columns.indexOf(name)] as const);
  return (await table.cells()).flatMap(({ number, cells }) => {
    const right = String(cells[columns.indexOf(label)] ?? "").trim();
    const fields = read.flatMap(([name, index]) => (String(cells[index] ?? "").trim() ? [[name, cells[index]]] : []));
    if (!right || fields.length === 0) return [];
    const options = Object.entries(optionsIn(column, cells, columns));
    const keys = options.map(([key]) => key);
    const chosen = keys.includes(right) ? keys.indexOf(right) : keys.findIndex((key) => sameName(key, right));
    // A word such as NA is no label.
    if (chosen < 0 && !questions[0].values.some((value) => sameName(value, right))) return [];
    if (chosen < 0) {
      throw new InputError(
        `${source.file.name}: row ${number} has the label “${right}”, which is not among its options in “${column}”. Add it there, or change ${nameAsControl("open")}.`,
      );
    }
    // A row with one option has nothing to teach.
    if (keys.length < 2) return [];
    const opts = options.map(([key, description]) => (description ? `${key}: ${description}` : key));
    const target = keys.map((_, index) => Number(index === chosen));
    const state = Object.fromEntries(fields);
    return { src: "table", id: label, t: "choice", ins: wording, opts, keys, state, target, split: "train" };
  });
}

export interface Offer {
  /** The column in which the training rows listed theirs. */
  column?: string;
  /** For a file that lists none. */
  options: Criteria;
}

/** Gives each row of a file its options, and says where they come from. */
export function offerFor({ columns }: OpenedTable, engine: Engine, { column, options }: Offer) {
  const inputs = engine.info().inputs.map(({ name }) => name);
  const isListed = (name: string) => columns.some((own) => isUnder(name, own) && !inputs.includes(own));
  const holder = [column ?? [], USUAL_NAMES].flat().find(isListed);
  return {
    note: holder
      ? `Each row was offered its own options, from “${holder}”.`
      : "Each row was offered the options of “Try it”.",
    offer(cells: readonly unknown[], names: readonly string[]): Criteria {
      const own = holder ? optionsIn(holder, cells, names) : options;
      if (Object.keys(own).length > 0) return own;
      throw new InputError(
        holder ? `“${holder}” lists no option. Give the row some.` : "no option is on offer. Tick some under “Try it”.",
      );
    },
  };
}
