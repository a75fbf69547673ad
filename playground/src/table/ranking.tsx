// Several items for one query, where a model compares two things. Each is judged alone, and then they are sorted.
import type { JSX } from "preact";
import type { Answer } from "skycmd";
import type { RecordsSummary } from "skycmd/train";
import { whyAbstained } from "../abstention.js";
import { percent } from "../format.js";
import { Menu } from "../parts/controls.js";
import { Meter } from "../parts/readings.js";
import type { Cells, Input, Question } from "./draft.js";
import { optionName } from "./reply.js";
import type { Table } from "./setup.js";

const ITEMS = { first: 4, max: 20 };

/** The inputs of the compared side that changes more from row to row. The other side is the query. */
export function itemInputs(inputs: Input[], compared: RecordsSummary["compared"], table: Table): Input[] {
  if (!compared?.length) return [];
  const [left, right] = (["left", "right"] as const).map((side) => compared.flatMap((pair) => pair[side]));
  const variety = ([name]: string[]): number =>
    new Set(table.firstRows.map((row) => row[table.columns.indexOf(name)])).size;
  // A log that asks about each item of a list calls it so.
  const isItem = ([name]: string[]): boolean => /^(the_)?item(\.|$)/.test(name) && Boolean(table.isRequests);
  const isLeft = isItem(left) || (!isItem(right) && variety(left) > 1.5 * variety(right));
  const [own, others] = isLeft ? [left, right] : [right, left];
  return inputs.filter(({ name }) => own.includes(name) && !others.includes(name));
}

/** Those of the first row's query, and then those of the next rows. */
export function firstItems(ofItem: Input[], ofQuery: Input[], { columns, firstRows }: Table): Cells[] {
  const cell = (row: string[], { name }: Input): string => row[columns.indexOf(name)] ?? "";
  const isOther = (row: string[]) => Number(ofQuery.some((input) => cell(row, input) !== cell(firstRows[0], input)));
  return firstRows
    .toSorted((first, second) => isOther(first) - isOther(second))
    .slice(0, ITEMS.first)
    .map((row) => new Map(ofItem.map((input) => [input.name, cell(row, input)])));
}

interface ItemFieldsProps {
  inputs: Input[];
  items: Cells[];
  onItems(items: Cells[]): void;
}

export function ItemFields({ inputs, items, onItems }: ItemFieldsProps): JSX.Element {
  // There is always an empty line to type the next item in.
  const hasRoom = items.length >= ITEMS.max || [...(items.at(-1)?.values() ?? ["none"])].every((text) => !text);
  const shown = hasRoom ? items : [...items, new Map<string, string>()];
  return (
    <fieldset class="lines">
      <legend>Items to rank</legend>
      {shown.map((item, index) => (
        <div class="item" key={index}>
          {inputs.map(({ name, kind }) => (
            <input
              key={name}
              type="text"
              dir="auto"
              data-kind={kind}
              aria-label={`${name} ${index + 1}`}
              placeholder={name}
              value={item.get(name) ?? ""}
              onInput={({ currentTarget }) => onItems(shown.with(index, new Map(item).set(name, currentTarget.value)))}
            />
          ))}
        </div>
      ))}
    </fieldset>
  );
}

interface RankingProps {
  question: Question;
  answered: { text: string; answer: Answer }[];
  /** A choice has no order, so one of its options stands for a good item. */
  by?: string;
  onBy(key: string): void;
}

export function Ranking({ question, answered, by, onBy }: RankingProps): JSX.Element {
  if (answered.length === 0) return <p class="hint">Type some items to see their order.</p>;
  const { type, keys } = question;
  const wanted = keys.find((key) => key === by) ?? keys.find((key) => !/^(no|ir|un|dis|dif|mis)/i.test(key)) ?? keys[0];
  const fitOf = (answer: Answer): number => {
    if (answer.type === "noul") return answer.noul;
    return answer.type === "score" ? answer.score / (keys.length - 1) : answer.probabilities[wanted];
  };
  const ranked = answered
    .map(({ text, answer }) => ({ text, fit: fitOf(answer), reason: answer.abstain_reason }))
    .sort((first, second) => second.fit - first.fit);
  const best = ranked.find(({ fit, reason }) => fit > 0.5 && !reason);
  const measure = type === "score" ? "Each share is how far up the levels it is" : "Each share is the chance of";
  return (
    <>
      <p class="reply" role="status">
        {best ? <bdi>{best.text}</bdi> : ranked.some(({ reason }) => reason) ? "No sure match" : "Nothing fits"}
      </p>
      <ol class="ranking">
        {ranked.map(({ text, fit, reason }, place) => (
          <li key={place}>
            <span>
              <bdi>{text}</bdi> {reason && <small>No answer: {whyAbstained(reason)}.</small>}
            </span>
            <Meter share={fit} tone={fit > 0.5 && !reason ? undefined : "quiet"} />
            <span>{percent(fit)}</span>
          </li>
        ))}
      </ol>
      <div class="reasons">
        {type === "choice" ? (
          <Menu
            label={measure}
            value={wanted}
            options={keys.map((key) => [key, optionName(question, key)])}
            onPick={onBy}
          />
        ) : (
          `${measure}${type === "noul" ? ` “${optionName(question, "true")}”` : ""}.`
        )}
      </div>
    </>
  );
}
