// Where a visitor with no labels names the question and its options.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useKept } from "../kept.js";
import { Notice } from "../parts/controls.js";
import { BLANK, OptionLines } from "./option-lines.js";
import type { Labelling, Table } from "./setup.js";

/** Training reads these as an empty cell. */
const NO_VALUE = /^(#?n\/?a|nan|null|#[a-z/0]+[!?])$/i;

const keyOf = (name: string): string => name.normalize().toLowerCase().replace(/\s+/g, " ");

/** The labels that the file already has in a column of this name. */
function labelsInFile({ columns, values }: Table, column: string): string[] {
  const own = values[columns.findIndex((name) => keyOf(name) === keyOf(column))] ?? [];
  return [...new Map(own.toReversed().map((value) => [keyOf(value), value])).values()]
    .reverse()
    .filter((value) => !NO_VALUE.test(value));
}

export function newLabelling(table: Table, column: string): Labelling {
  const options = labelsInFile(table, column).map((name) => ({ ...BLANK, name }));
  return { column, options, marks: [], history: [] };
}

/** An undo must not bring back a label whose option has been removed. */
export function withOptions(labelling: Labelling | undefined, named: Named): Labelling {
  const marks = (labelling?.marks ?? []).filter(([, option]) => option === null || named.options[option]?.name);
  return { history: [], ...labelling, ...named, marks };
}

function faultIn(table: Table, { column, options, marks }: Labelling): string {
  if (!column) return "The labels need a column. Give it a name under “New column”.";
  const names = options.flatMap(({ name }) => name || []);
  const keys = names.map(keyOf);
  const gap = names.find((name) => NO_VALUE.test(name));
  const twice = names.find((_, index) => keys.indexOf(keys[index]) < index);
  const emptied = [...new Map(marks)].find(([, option]) => option !== null && !options[option]?.name)?.[1];
  const foreign = labelsInFile(table, column).find((value) => !keys.includes(keyOf(value)));
  if (typeof emptied === "number") return `Some rows have option ${emptied + 1} as their label, so it needs a name.`;
  if (names.length < 2) return "A question needs at least two options. Name another.";
  if (gap) return `“${gap}” is read as an empty cell. Give that option another name, such as “other”.`;
  if (twice) return `Two options are named “${twice}”. Rename one.`;
  if (!foreign) return "";
  return `The file has a column “${column}” that holds “${foreign.slice(0, 60)}”. Add that as an option, or change “New column”.`;
}

type Named = Pick<Labelling, "column" | "options">;

interface OptionsFormProps {
  table: Table;
  labelling?: Labelling;
  onDone(named: Named): void;
}

export function OptionsForm({ table, labelling, onDone }: OptionsFormProps): JSX.Element {
  const emptyColumn = table.columns.findLast((_, index) => table.values[index].length === 0);
  const [draft, setDraft] = useKept<Named | undefined>(`options:${table.key}`, undefined);
  const { column, options } = draft ?? labelling ?? { column: emptyColumn ?? "label", options: [] };
  const setColumn = (own: string): void => setDraft({ column: own, options });
  const setOptions = (own: Named["options"]): void => setDraft({ column, options: own });
  const [fault, setFault] = useState("");
  const submit = (event: Event): void => {
    event.preventDefault();
    const named = {
      column: table.columns.find((name) => keyOf(name) === keyOf(column.trim())) ?? column.trim(),
      options: options.map(({ name, description }) => ({ name: name.trim(), description: description.trim() })),
    };
    const found = faultIn(table, { marks: [], history: [], ...labelling, ...named });
    setFault(found);
    if (found) return;
    setDraft(undefined);
    onDone(named);
  };
  return (
    <form class="stack" onSubmit={submit}>
      <label class="field">
        New column
        <input type="text" value={column} onInput={({ currentTarget }) => setColumn(currentTarget.value)} />
      </label>
      <p class="hint">
        Name the options, which are the answers that a row can have. Only an encoder reads the descriptions.
      </p>
      <OptionLines
        options={options}
        noun="Option"
        minLines={2}
        placeholder="Description, if you like"
        onOptions={setOptions}
      />
      <div class="row">
        <button type="submit" class="button primary">
          {labelling ? "Save the options" : "Start labelling"}
        </button>
      </div>
      <Notice>{fault}</Notice>
    </form>
  );
}
