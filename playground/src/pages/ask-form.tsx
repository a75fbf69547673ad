// Asks a model that was trained on a table, as the visitor types.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Answer, Engine, Explained, ModelInfo } from "skycmd";
import { messageOf } from "../format.js";
import { Notice } from "../parts/controls.js";
import { Bars } from "../parts/readings.js";

type Input = ModelInfo["inputs"][number];

const MAX_BARS = 6;
const MAX_ATTRIBUTIONS = 5;

/** What a cell would be in its input's field, or nothing where the field could not show it. */
function asTyped({ kind, categories = [] }: Input, cell = ""): string {
  if (kind === "number") return /^-?\d*\.?\d+$/.test(cell) ? cell : "";
  if (kind === "date") return /^\d{4}-\d\d-\d\d/.exec(cell)?.[0] ?? "";
  if (kind === "category") return categories.find((known) => known.toLowerCase() === cell.toLowerCase()) ?? "";
  return cell;
}

function Field({ input, value, onType }: { input: Input; value: string; onType(value: string): void }): JSX.Element {
  const { name, kind, categories = [] } = input;
  const shared = { value, onInput: (event: { currentTarget: { value: string } }) => onType(event.currentTarget.value) };
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: each of the three branches is a control
    <label class={kind === "text" ? "field stacked wide" : "field stacked"}>
      <bdi>{name}</bdi>
      {kind === "text" ? (
        <textarea rows={3} dir="auto" placeholder="Type a message" {...shared} />
      ) : kind === "category" ? (
        <select {...shared}>
          <option value="">(missing)</option>
          {categories.map((category) => (
            <option key={category} value={category}>
              {category}
            </option>
          ))}
        </select>
      ) : kind === "date" ? (
        <input type="date" {...shared} />
      ) : (
        <input type="number" step="any" {...shared} />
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
        {answer.abstain && <span class="tag">abstains: not sure enough</span>}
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

/** `example` is a row of the table, by column, to start from. */
export function AskForm({ engine, example }: { engine: Engine; example: ReadonlyMap<string, string> }): JSX.Element {
  const { inputs, questions } = useMemo(() => engine.info(), [engine]);
  const [typed, setTyped] = useState(() => inputs.map((input) => asTyped(input, example.get(input.name))));
  const fields = inputs.flatMap(({ name, kind }, place) =>
    typed[place].trim() === "" ? [] : [[name, kind === "number" ? Number(typed[place]) : typed[place]]],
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
            onType={(value) => setTyped((before) => before.with(place, value))}
          />
        ))}
      </div>
      <section aria-label="Answer">{reply}</section>
    </div>
  );
}
