// What was made of each column, with the means to change that.
import type { JSX } from "preact";
import type { Inferred } from "skycmd/train";
import { Scroll } from "../parts/controls.js";
import { isUnder } from "./row-options.js";
import { type InputKind, labelColumn, type Setup, type Table } from "./setup.js";
import type { Change } from "./use-table.js";

const KINDS: Record<InputKind, string> = {
  text: "Text",
  category: "Category",
  number: "Number",
  date: "Date",
  list: "List",
};
/** The reason of a column that the visitor has unticked. */
const AS_ASKED = "as asked";
const SAMPLE = { values: 6, characters: 160 };

/** Sets a column's entry, or takes it away. */
const withEntry = <Value,>(entries: [string, Value][], column: string, value?: Value): [string, Value][] => [
  ...entries.filter(([own]) => own !== column),
  ...(value === undefined ? [] : [[column, value] as [string, Value]]),
];

interface ColumnsProps {
  table: Table;
  setup: Setup;
  /** Missing until there are labels to judge the columns by. */
  inferred?: Inferred;
  change: Change;
}

export function Columns({ table, setup, inferred, change }: ColumnsProps): JSX.Element {
  const [used, kinds] = [new Map(setup.used), new Map(setup.kinds)];
  const found = new Map(inferred?.inputs.map(({ name, kind }) => [name, kind]));
  const reasons = new Map(inferred?.left_out.map(({ name, reason }) => [name, reason]));
  const offered = setup.label && setup.offered;
  /** Training then chooses no columns, so the others that it left out are unticked, or they would come back too. */
  const ticked = (column: string): Setup["used"] => {
    const leftOut = table.columns.filter((own) => !used.has(own) && (reasons.get(own) ?? AS_ASKED) !== AS_ASKED);
    return withEntry([...setup.used, ...leftOut.map((own): [string, boolean] => [own, false])], column, true);
  };
  const item = (column: string, index: number): JSX.Element => {
    const reason = used.has(column) ? undefined : reasons.get(column);
    const isUsed = used.get(column) ?? (reason === undefined || reason === AS_ASKED);
    const tick = (): void => change({ used: isUsed ? withEntry(setup.used, column, false) : ticked(column) });
    const kind = kinds.get(column) ?? (isUsed ? found.get(column) : undefined) ?? "";
    return (
      <li key={column} data-used={isUsed}>
        <label>
          <input type="checkbox" checked={isUsed} onChange={tick} />
          <bdi>{column}</bdi>
        </label>
        <select
          aria-label={`Kind of ${column}`}
          value={kind}
          disabled={used.get(column) === false || Boolean(offered)}
          onChange={({ currentTarget: { value } }) =>
            change({ kinds: withEntry(setup.kinds, column, (value as InputKind) || undefined) })
          }
        >
          <option value="">{isUsed || kind ? "Work it out" : "Left out"}</option>
          {Object.entries(KINDS).map(([own, name]) => (
            <option key={own} value={own}>
              {name}
            </option>
          ))}
        </select>
        <small class="sample" dir="auto">
          {table.values[index].slice(0, SAMPLE.values).join(" · ").slice(0, SAMPLE.characters) || "empty"}
        </small>
        {!isUsed && reason && <small class="why">Left out because {reason}.</small>}
      </li>
    );
  };
  return (
    <Scroll label="Columns">
      <ul class="columns">
        {table.columns.flatMap((column, index) =>
          column === labelColumn(setup) || (offered && isUnder(offered, column)) ? [] : item(column, index),
        )}
      </ul>
    </Scroll>
  );
}
