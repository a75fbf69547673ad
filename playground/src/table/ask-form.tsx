// Asks a model that was trained on a table, as the visitor types.
import type { JSX } from "preact";
import { useId, useMemo, useState } from "preact/hooks";
import type { AbstainReason, Answer, Engine, Explained, ModelInfo } from "skycmd";
import { messageOf } from "../format.js";
import { Notice } from "../parts/controls.js";
import { Bars } from "../parts/readings.js";

type Input = ModelInfo["inputs"][number];

const MAX_BARS = 6;
const MAX_ATTRIBUTIONS = 5;

const REASONS: Record<AbstainReason["code"], (input?: string) => string> = {
  low_confidence: () => "not sure enough",
  out_of_range: (input) => `${input} is far outside what it has seen`,
  unknown_category: (input) => `it has never seen this ${input}`,
  missing_input: (input = "an input") => `${input} is missing`,
  unreadable_value: (input = "a value") => `it cannot read ${input}`,
  unfamiliar_text: () => "this is unlike the texts that it knows",
  out_of_scope: () => "this is out of scope",
  unknown_question: () => "it never learned this question",
  upstream_failed: () => "the upstream failed",
};

const describe = ({ code, input, detail }: AbstainReason): string =>
  REASONS[code](input) + (detail ? `: ${detail}` : "");

function hintFor({ kind, unit, decimal, date_order, has_time }: Input): string {
  if (kind === "number") return `${decimal === "comma" ? "1.234,5" : "1234.5"} ${unit ?? ""}`;
  if (kind === "list") return "One item a line";
  if (kind !== "date") return kind === "text" ? "Type a message" : "";
  return { dmy: "31/01/2024", mdy: "01/31/2024", iso: "2024-01-31" }[date_order ?? "iso"] + (has_time ? " 09:30" : "");
}

interface FieldProps {
  input: Input;
  value: string;
  /** Values of this column in the table. */
  seen: readonly string[];
  onType(value: string): void;
}

/** Every field is typed as a cell would be, and the model reads it as it read the table. */
function Field({ input, value, seen, onType }: FieldProps): JSX.Element {
  const { name, kind, categories = [] } = input;
  const listId = useId();
  const isLong = kind === "text" || kind === "list";
  const shared = {
    value,
    placeholder: hintFor(input),
    onInput: (event: { currentTarget: { value: string } }) => onType(event.currentTarget.value),
  };
  const spellings = new Map([...categories, ...seen].filter(Boolean).map((text) => [text.toLowerCase(), text]));
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: both branches are controls
    <label class={isLong ? "field stacked wide" : "field stacked"}>
      <bdi>{name}</bdi>
      {isLong ? <textarea rows={3} dir="auto" {...shared} /> : <input dir="auto" list={listId} {...shared} />}
      {kind === "category" && (
        <datalist id={listId}>
          {[...spellings.values()].map((category) => (
            <option key={category} value={category} />
          ))}
        </datalist>
      )}
    </label>
  );
}

function Reply({
  question,
  answer,
}: {
  question: ModelInfo["questions"][number];
  answer: Explained<Answer>;
}): JSX.Element {
  const { keys, values = keys } = question;
  const probabilities =
    answer.type === "noul" ? [1 - answer.noul, answer.noul] : keys.map((key) => answer.probabilities[key]);
  const ranked = probabilities
    .map((p, place) => ({ key: values[place], p }))
    .sort((first, second) => second.p - first.p);
  const reasons = answer.explanation.slice(0, MAX_ATTRIBUTIONS);
  return (
    <>
      <p class="reply" role="status">
        <bdi>{ranked[0].key}</bdi>
        {answer.abstain_reason && <span class="tag">abstains: {describe(answer.abstain_reason)}</span>}
      </p>
      <Bars probs={ranked.slice(0, MAX_BARS)} />
      <p class="reasons">
        {reasons.length > 0 && "Because of"}
        {reasons.map((driver) => (
          <span class="tag" key={JSON.stringify(driver)}>
            <bdi>{driver.word ?? driver.input}</bdi> {driver.effect > 0 ? "+" : "−"}
            {Math.abs(driver.effect).toFixed(1)}
          </span>
        ))}
      </p>
    </>
  );
}

/** It starts from the table's first row. */
export function AskForm({
  engine,
  table,
}: {
  engine: Engine;
  table: { columns: string[]; firstRows: string[][] };
}): JSX.Element {
  const { questions, inputs: all } = useMemo(() => engine.info(), [engine]);
  const columnOf = ({ name }: Input): number => table.columns.indexOf(name);
  const inputs = all.toSorted((first, second) => columnOf(first) - columnOf(second));
  const cellsOf = (input: Input): string[] => table.firstRows.map((cells) => cells[columnOf(input)] ?? "");
  const [typed, setTyped] = useState(() => inputs.map((input) => cellsOf(input)[0]));
  const fields = inputs.flatMap(({ name, kind }, place) =>
    typed[place].trim() === "" ? [] : [[name, kind === "list" ? typed[place].trim().split("\n") : typed[place]]],
  );
  let reply: JSX.Element = <p class="hint">Type something to see the answer.</p>;
  try {
    if (fields.length > 0) {
      reply = <Reply question={questions[0]} answer={Object.values(engine.explain(Object.fromEntries(fields)))[0]} />;
    }
  } catch (error) {
    reply = <Notice>{messageOf(error)}</Notice>;
  }
  return (
    <div class="ask">
      <div class="fields">
        {inputs.map((input, place) => (
          <Field
            key={input.name}
            input={input}
            value={typed[place]}
            seen={cellsOf(input)}
            onType={(value) => setTyped((before) => before.with(place, value))}
          />
        ))}
      </div>
      <section aria-label="Answer">{reply}</section>
    </div>
  );
}
