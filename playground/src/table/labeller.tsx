// The row on offer, and a key for each option.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { counted } from "../format.js";
import { Scroll } from "../parts/controls.js";
import { type Labelling, labelsIn } from "./setup.js";
import type { Rounds } from "./use-rounds.js";

const KEYS = [..."1234567890abcdefghijklmnopqrstuvwxyz"];
const MAX_CHARACTERS = 5000;

function useKeys(actions: Map<string, (() => void) | undefined>): void {
  const newest = useRef(actions);
  newest.current = actions;
  useLayoutEffect(() => {
    const listening = new AbortController();
    const onDown = (event: KeyboardEvent): void => {
      // A field keeps all of its keys, and a slider the arrows.
      const fields = "textarea, select, [type=text]";
      const owners = event.key.startsWith("Arrow") ? `${fields}, [type=range]` : fields;
      const isTyping = event.target instanceof Element && event.target.closest(owners);
      // A key that is held down would label rows that nobody has read.
      if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      // Some layouts need Shift for the digits.
      const action = newest.current.get(/^Digit(\d)$/.exec(event.code)?.[1] ?? event.key.toLowerCase());
      if (action) event.preventDefault();
      action?.();
    };
    addEventListener("keydown", onDown, listening);
    return () => listening.abort();
  }, []);
}

export function Labeller({ labelling, rounds }: { labelling: Labelling; rounds: Rounds }): JSX.Element {
  const { row, mark, undo, isDone, task } = rounds;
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
          <p class="hint">{isDone || (!task.progress && rounds.isCurrent) ? idle : "Picking the next rows…"}</p>
        )}
      </Scroll>
      <div class="keys">
        {options.map(({ name, description, key, give }) => (
          <button type="button" class="button" key={name} title={description} disabled={!row} onClick={give}>
            {key && <kbd>{key}</kbd>}
            <bdi>{name}</bdi>
          </button>
        ))}
      </div>
      <div class="row">
        <button type="button" class="button quiet" disabled={!undo} onClick={undo}>
          <kbd>←</kbd>
          Undo
        </button>
        <button type="button" class="button quiet" disabled={!row} onClick={skip}>
          <kbd>→</kbd>
          Skip
        </button>
      </div>
    </section>
  );
}
