// Asks a model that was trained on a table, as the visitor types.
import type { JSX } from "preact";
import { useId, useMemo } from "preact/hooks";
import type { Answer, Engine, Explained, ModelInfo } from "skycmd";
import { whyAbstained } from "../abstention.js";
import { messageOf } from "../format.js";
import { useKept } from "../kept.js";
import { Notice } from "../parts/controls.js";
import { Bars } from "../parts/readings.js";
import type { Table } from "./setup.js";

type Input = ModelInfo["inputs"][number];

const MAX_SHORTLIST = 12;
const MAX_BARS = 6;
const MAX_ATTRIBUTIONS = 5;

function hintFor({ kind, unit, decimal, date_order, has_time }: Input): string {
  if (kind === "number") return `${decimal === "comma" ? "1.234,5" : "1234.5"} ${unit ?? ""}`;
  if (kind === "list") return "Items, with commas between";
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
    .map((p, index) => ({ key: values[index], p }))
    .sort((first, second) => second.p - first.p);
  const { shortlist = [] } = answer.type === "choice" ? answer : {};
  const reasons = answer.explanation.slice(0, MAX_ATTRIBUTIONS);
  return (
    <>
      <p class="reply" role="status">
        {answer.abstain_reason ? "No answer" : <bdi>{ranked[0].key}</bdi>}
      </p>
      {answer.abstain_reason && (
        <p class="abstains">The model abstains because {whyAbstained(answer.abstain_reason)}.</p>
      )}
      <Bars probs={ranked.slice(0, MAX_BARS)} />
      {shortlist.length > 1 && (
        <p class="reasons">
          The right one is very likely among
          {shortlist.slice(0, MAX_SHORTLIST).map((key) => (
            <bdi class="tag" key={key}>
              {values[keys.indexOf(key)]}
            </bdi>
          ))}
          {shortlist.length > MAX_SHORTLIST && ` and ${shortlist.length - MAX_SHORTLIST} more`}
        </p>
      )}
      <p class="reasons">
        {reasons.length > 0 && "It leans on"}
        {reasons.map((driver) => (
          <span class="tag" key={JSON.stringify(driver)}>
            <bdi>{driver.word ?? driver.input}</bdi> {driver.effect > 0 ? "+" : "−"}
            {Math.abs(driver.effect).toFixed(1)}
            {driver.agreed?.length ? <bdi> · agreed: {driver.agreed.join(" ")}</bdi> : ""}
            {driver.differed?.length ? <bdi> · differed: {driver.differed.join(" ")}</bdi> : ""}
          </span>
        ))}
      </p>
    </>
  );
}

/** A column of tags has a yes-or-no question for each tag. */
function TagsReply({ answers }: { answers: Record<string, Answer> }): JSX.Element {
  const tags = Object.entries(answers)
    .map(([key, answer]) => ({ key, p: answer.type === "noul" ? answer.noul : 0, reason: answer.abstain_reason }))
    .sort((first, second) => second.p - first.p);
  const given = tags.filter(({ p, reason }) => p > 0.5 && !reason).map(({ key }) => key);
  const reasons = new Set(tags.flatMap(({ reason }) => (reason ? whyAbstained(reason) : [])));
  const tagsWith = (why: string): string =>
    tags.flatMap(({ key, reason }) => (reason && whyAbstained(reason) === why ? key : [])).join(", ");
  return (
    <>
      <p class="reply" role="status">
        <bdi>{given.join(", ") || (reasons.size > 0 ? "No answer" : "No tag")}</bdi>
      </p>
      {[...reasons].map((why) => (
        <p class="abstains" key={why}>
          The model abstains on {tagsWith(why)} because {why}.
        </p>
      ))}
      <Bars probs={tags.slice(0, MAX_BARS)} />
    </>
  );
}

interface AskFormProps {
  engine: Engine;
  table: Table;
  isTags: boolean;
}

/** It starts from the table's first row. */
export function AskForm({ engine, table, isTags }: AskFormProps): JSX.Element {
  const { questions, inputs: all } = useMemo(() => engine.info(), [engine]);
  const columnOf = ({ name }: Input): number => table.columns.indexOf(name);
  const inputs = all.toSorted((first, second) => columnOf(first) - columnOf(second));
  const [typed, setTyped] = useKept(`typed:${table.key}`, new Map<string, string>());
  const textOf = (input: Input): string => typed.get(input.name) ?? table.firstRows[0][columnOf(input)] ?? "";
  const reply = useMemo(() => {
    const fields = inputs.flatMap((input) => {
      const text = textOf(input).trim();
      return text === "" ? [] : [[input.name, input.kind === "list" ? text.split(/\n|, /) : text]];
    });
    if (fields.length === 0) return <p class="hint">Type something to see the answer.</p>;
    try {
      const state = Object.fromEntries(fields);
      if (isTags) return <TagsReply answers={engine.ask(state)} />;
      return (
        <Reply
          question={questions[0]}
          answer={Object.values(engine.explain(state, undefined, { shortlist: true }))[0]}
        />
      );
    } catch (error) {
      return <Notice calm>{messageOf(error)}</Notice>;
    }
  }, [engine, typed]);
  return (
    <div class="ask">
      <div class="fields">
        {inputs.map((input) => (
          <Field
            key={input.name}
            input={input}
            value={textOf(input)}
            seen={table.values[columnOf(input)] ?? []}
            onType={(value) => setTyped((before) => new Map(before).set(input.name, value))}
          />
        ))}
      </div>
      <section aria-label="Answer">{reply}</section>
    </div>
  );
}
