// The row on offer, and a key for each option.
import type { JSX, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { counted } from "../format.js";
import { Scroll } from "../parts/controls.js";
import { singleClick } from "../parts/press.js";
import { type Labelling, labelsIn } from "./setup.js";
import type { Rounds } from "./use-rounds.js";

const KEYS = [..."1234567890abcdefghijklmnopqrstuvwxyz"];
const MAX_CHARACTERS = 5000;

/** A field keeps all of its keys. A slider and a box that scrolls keep the arrows. */
const FIELDS = "textarea, select, input:not([type=checkbox], [type=range], [type=file])";
const ARROW_OWNERS = `${FIELDS}, input, .scroll:not(.labeller *)`;

function isInView(element: Element): boolean {
  const { top, bottom } = element.getBoundingClientRect();
  const middle = (top + bottom) / 2;
  return middle > 0 && middle < innerHeight;
}

/** No key may label a row that nobody has read. */
function useKeys(card: RefObject<HTMLElement | null>, actions: Map<string, (() => void) | undefined>): void {
  const newest = useRef(actions);
  newest.current = actions;
  useLayoutEffect(() => {
    const listening = new AbortController();
    let focused: Element | undefined;
    const onDown = (event: KeyboardEvent): void => {
      // A new model may take a field away while someone types in it.
      const target = focused?.isConnected === false ? focused : event.target;
      const { key = "", code, repeat } = event;
      if (target instanceof Element && target.closest(key.startsWith("Arrow") ? ARROW_OWNERS : FIELDS)) return;
      if (repeat && key === "Enter") event.preventDefault();
      // Some layouts need Shift for the digits.
      const action = newest.current.get(/^Digit(\d)$/.exec(code)?.[1] ?? key.toLowerCase());
      if (!action || repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      const row = card.current?.querySelector(".scroll");
      if (row && isInView(row)) action();
      else card.current?.scrollIntoView({ block: "nearest" });
    };
    const onFocus = ({ target }: Event): void => {
      focused = target as Element;
    };
    addEventListener("focusin", onFocus, listening);
    addEventListener("keydown", onDown, listening);
    return () => listening.abort();
  }, []);
}

export function Labeller({ labelling, rounds }: { labelling: Labelling; rounds: Rounds }): JSX.Element {
  const { row, mark, undo, offerSkipped, isDone, isPicking } = rounds;
  const card = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    card.current?.focus({ preventScroll: true });
    card.current?.scrollIntoView({ block: "nearest" });
  }, []);
  const options = labelling.options
    .flatMap((option, index) => (option.name ? { ...option, give: () => mark(index) } : []))
    .map((option, index) => ({ ...option, key: KEYS[index] }));
  const skip = (): void => mark(null);
  useKeys(
    card,
    new Map([...options.map(({ key, give }) => [key, give] as const), ["arrowright", skip], ["arrowleft", undo]]),
  );
  const [, last] = labelling.marks.at(-1) ?? [];
  const idle = isDone ? "Every row has been labelled or skipped." : "No row is on offer. Press “Train now” for more.";
  return (
    <section class="card padded stack labeller" aria-label="Labelling" tabIndex={-1} ref={card}>
      <h2>
        Which <bdi>{labelling.column}</bdi>?{" "}
        <small role="status">
          {counted(labelsIn(labelling), "label")} given
          {typeof last === "number" && `, the last “${labelling.options[last].name}”`}
        </small>
      </h2>
      <Scroll label="The row to label" key={row?.number}>
        {row && labelling.marks.some(([number]) => number === row.number) && (
          <p class="hint">You skipped this row before.</p>
        )}
        {row ? (
          <dl data-row={row.number}>
            {row.cells.map(([column, text]) => (
              <div key={column} class={text.length > 24 || row.cells.length === 1 ? "long" : undefined}>
                <dt>{column}</dt>
                <dd dir="auto">{text.slice(0, MAX_CHARACTERS)}</dd>
              </div>
            ))}
          </dl>
        ) : (
          <p class="hint">{isDone || !isPicking ? idle : "Picking the next rows…"}</p>
        )}
      </Scroll>
      <div class="keys">
        {options.map(({ name, description, key, give }) => (
          <button
            type="button"
            class="button"
            key={name}
            title={description}
            disabled={!row}
            onClick={singleClick(give)}
          >
            {key && <kbd>{key}</kbd>}
            <bdi>{name}</bdi>
          </button>
        ))}
      </div>
      <div class="row">
        <button type="button" class="button quiet" disabled={!undo} onClick={singleClick(undo)}>
          <kbd>←</kbd>
          Undo
        </button>
        {offerSkipped && (
          <button type="button" class="button quiet" onClick={singleClick(offerSkipped)}>
            Show skipped
          </button>
        )}
        <button type="button" class="button quiet" disabled={!row} onClick={singleClick(skip)}>
          <kbd>→</kbd>
          Skip
        </button>
      </div>
    </section>
  );
}
