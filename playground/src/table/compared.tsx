// The pairs of columns that a model compares, with the means to change them.
import type { JSX } from "preact";
import type { Inferred } from "skycmd/train";
import { CONTROLS } from "../control-names.js";
import { IconButton } from "../parts/controls.js";
import type { Pair } from "./setup.js";

interface ComparedProps {
  /** Those that the model may read. */
  columns: readonly string[];
  /** The visitor's own pairs, or else those that training found. */
  chosen?: Pair[];
  found: Inferred["compared"];
  onPairs(pairs?: Pair[]): void;
}

export function Compared({ columns, chosen, found = [], onPairs }: ComparedProps): JSX.Element {
  // Training adds a comparison of the two records whole by itself.
  const single = found.flatMap(({ left, right }): Pair[] =>
    left.length + right.length === 2 ? [[left[0], right[0]]] : [],
  );
  const pairs = (chosen ?? single).filter((pair) => pair.every((column) => columns.includes(column)));
  function add(): void {
    const [first, second] = [...columns.filter((column) => !pairs.flat().includes(column)), ...columns];
    onPairs([...pairs, [first, second === first ? (columns.find((own) => own !== first) as string) : second]]);
  }
  const side = (pair: Pair, index: number, own: 0 | 1): JSX.Element => (
    <select
      aria-label={`${own === 0 ? "First" : "Second"} column of pair ${index + 1}`}
      value={pair[own]}
      onChange={({ currentTarget }) => onPairs(pairs.with(index, pair.with(own, currentTarget.value) as Pair))}
    >
      {columns.flatMap((column) =>
        column === pair[1 - own] ? (
          []
        ) : (
          <option key={column} value={column}>
            {column}
          </option>
        ),
      )}
    </select>
  );
  const button = (text: string, onClick: () => void): JSX.Element => (
    <button type="button" class="button" onClick={onClick}>
      {text}
    </button>
  );
  return (
    <section aria-label={CONTROLS.compare}>
      <h2>
        {CONTROLS.compare} <small>{pairs.length > 0 ? "the model sees how alike each pair is" : "none"}</small>
      </h2>
      {pairs.map((pair, index) => (
        <div class="compared" key={index}>
          {side(pair, index, 0)}
          <span class="hint">with</span>
          {side(pair, index, 1)}
          <IconButton
            icon="remove"
            label={`Remove pair ${index + 1}`}
            onClick={() => onPairs(pairs.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div class="row">
        {button("Add a pair", add)}
        {pairs.length > 0 && button("Compare none", () => onPairs([]))}
        {chosen && button("Work them out", () => onPairs(undefined))}
      </div>
    </section>
  );
}
