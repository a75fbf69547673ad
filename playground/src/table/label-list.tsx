// The labels that were given, any of which can be changed.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format.js";
import { Notice, Scroll } from "../parts/controls.js";
import type { Labelling, Mark } from "./setup.js";
import type { OfferedRow, Rounds } from "./use-rounds.js";

/** Each row has a menu of every option, so a long list is drawn in parts. */
const ROWS_A_PART = 30;
const MAX_CHARACTERS = 1000;
const SKIPPED = "skipped";

/** The longest cell comes first, as it says more than an id or a date. */
const textOf = (row?: OfferedRow): string =>
  row?.cells
    .map(([, text]) => text)
    .sort((first, second) => second.length - first.length)
    .join(" · ") ?? "…";

export function LabelList({ labelling, rounds }: { labelling: Labelling; rounds: Rounds }): JSX.Element {
  const [search, setSearch] = useState("");
  const [only, setOnly] = useState("");
  const [limit, setLimit] = useState(ROWS_A_PART);
  const { known, relabel, reading } = rounds;
  // A row keeps its place when its label changes.
  const all = [...new Map(labelling.marks)].reverse();
  const wanted = search.trim().toLowerCase();
  const found = all.filter(
    ([number, option]) =>
      (!only || only === String(option ?? SKIPPED)) &&
      (!wanted || `${number} ${textOf(known.get(number))}`.toLowerCase().includes(wanted)),
  );
  const options = (): JSX.Element[] =>
    [...labelling.options.map(({ name }, index) => [index, name]), [SKIPPED, "Skipped"]]
      .filter(([, name]) => name)
      .map(([value, name]) => (
        <option key={value} value={value}>
          {name}
        </option>
      ));
  const item = ([number, option]: Mark): JSX.Element => (
    <li key={number}>
      <small>{number}</small>
      <details>
        <summary dir="auto">{textOf(known.get(number)).slice(0, MAX_CHARACTERS)}</summary>
      </details>
      <select
        aria-label={`Label of row ${number}`}
        value={option ?? SKIPPED}
        onChange={({ currentTarget: { value } }) => relabel([number, value === SKIPPED ? null : Number(value)])}
      >
        {options()}
      </select>
    </li>
  );
  return (
    <section class="card padded stack given" aria-label="Your labels">
      <h2>
        Your labels <small>newest first; change any</small>
      </h2>
      {all.length > 0 && (
        <div class="filters">
          <input
            type="search"
            aria-label="Find a row"
            placeholder="Find a row"
            value={search}
            onInput={({ currentTarget }) => setSearch(currentTarget.value)}
          />
          <select aria-label="Show only" value={only} onChange={({ currentTarget }) => setOnly(currentTarget.value)}>
            <option value="">All labels</option>
            {options()}
          </select>
        </div>
      )}
      {found.length === 0 ? (
        <p class="hint">{all.length > 0 ? "No row matches." : "Each row that you label or skip is listed here."}</p>
      ) : (
        <Scroll label="Labelled rows">
          <ul>{found.slice(0, limit).map(item)}</ul>
          {found.length > limit && (
            <button type="button" class="button quiet" onClick={() => setLimit(2 * limit)}>
              Show more of the {count(found.length)}
            </button>
          )}
        </Scroll>
      )}
      <Notice>{reading.fault}</Notice>
    </section>
  );
}
