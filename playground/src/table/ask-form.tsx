// Asks a model that was trained on a table, as the visitor types.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { choice, type Engine } from "skycmd";
import { messageOf } from "../format.js";
import { Menu, Notice, Segments } from "../parts/controls.js";
import { type Draft, type Input, offeredBy, stateOf, useDraft } from "./draft.js";
import { Field } from "./field.js";
import type { TableModel } from "./model.js";
import { OfferedOptions } from "./offered-options.js";
import { firstItems, ItemFields, itemInputs, Ranking } from "./ranking.js";
import { Reply, TagsReply } from "./reply.js";

const MODES = [
  ["pair", "One pair"],
  ["rank", "Rank several"],
] as const;

/** It starts from the table's first row. `engine` is the model at the chosen target. */
export function AskForm({ model, engine }: { model: TableModel; engine: Engine }): JSX.Element {
  const { table, plan, summary } = model;
  const { questions, inputs: all } = useMemo(() => engine.info(), [engine]);
  const columnOf = ({ name }: Input): number => table.columns.indexOf(name);
  const inputs = all.toSorted((first, second) => columnOf(first) - columnOf(second));
  const [draft, setDraft] = useDraft(table);
  const edit = (changes: Partial<Draft>): void => setDraft((before) => ({ ...before, ...changes }));
  const textOf = (input: Input): string => draft.typed.get(input.name) ?? table.firstRows[0][columnOf(input)] ?? "";

  const isTags = plan.options.multi !== undefined;
  const question = questions.find(({ id }) => id === draft.question) ?? questions[0];
  const ofItem = isTags || question.open ? [] : itemInputs(inputs, summary.compared, table);
  const ranks = ofItem.length > 0 && draft.ranks;
  const shared = ranks ? inputs.filter((input) => !ofItem.includes(input)) : inputs;
  const items = ranks ? (draft.items ?? firstItems(ofItem, shared, table)) : [];

  const reply = useMemo(() => {
    const state = stateOf(shared, textOf);
    if (!state) return <p class="hint">Type something to see the answer.</p>;
    const { id, instructions, open } = question;
    try {
      if (isTags) return <TagsReply answers={engine.ask(state)} />;
      if (ranks) {
        const answered = items.flatMap((item) => {
          const own = stateOf(ofItem, ({ name }) => item.get(name) ?? "");
          return own ? { text: Object.values(own).join(" · "), answer: engine.ask({ ...state, ...own })[id] } : [];
        });
        return <Ranking {...{ question, answered }} by={draft.rankBy} onBy={(rankBy) => edit({ rankBy })} />;
      }
      const offered = open && offeredBy(draft, question);
      if (offered && Object.keys(offered).length === 0) return <p class="hint">Offer an option to see the answer.</p>;
      const answers = offered
        ? engine.explain(state, { [id]: choice(instructions, offered) }, { shortlist: true })
        : engine.explain(state, undefined, { shortlist: true });
      return <Reply question={question} answer={answers[id]} />;
    } catch (error) {
      return <Notice calm>{messageOf(error)}</Notice>;
    }
  }, [engine, draft]);
  return (
    <div class="ask">
      <div class="fields">
        {!isTags && questions.length > 1 && (
          <div class="wide">
            <Menu
              label="Question"
              value={question.id}
              options={questions.map(({ id }) => [id, id])}
              onPick={(id) => edit({ question: id })}
            />
          </div>
        )}
        {shared.map((input) => (
          <Field
            key={input.name}
            input={input}
            value={textOf(input)}
            seen={table.values[columnOf(input)] ?? []}
            onType={(value) => setDraft((now) => ({ ...now, typed: new Map(now.typed).set(input.name, value) }))}
          />
        ))}
      </div>
      <section aria-label="Answer">{reply}</section>
      {(question.open || ofItem.length > 0) && (
        <div class="stack candidates">
          {question.open && <OfferedOptions question={question} draft={draft} edit={edit} />}
          {ranks && <ItemFields inputs={ofItem} items={items} onItems={(own) => edit({ items: own })} />}
          {ofItem.length > 0 && (
            <Segments
              label="What to ask"
              value={ranks ? "rank" : "pair"}
              options={MODES}
              onPick={(mode) => edit({ ranks: mode === "rank" })}
            />
          )}
        </div>
      )}
    </div>
  );
}
