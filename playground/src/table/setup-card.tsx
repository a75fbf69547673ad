// The question to learn, and what to learn it from.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Inferred } from "skycmd/train";
import { CONTROLS, MENUS } from "../control-names.js";
import { count, counted, sentence } from "../format.js";
import { Menu, Notice } from "../parts/controls.js";
import { Columns } from "./columns.js";
import { Compared } from "./compared.js";
import { OpenChoice } from "./open-choice.js";
import { newLabelling, OptionsForm, withOptions } from "./options-form.js";
import { OF_CELLS, OF_LABELS, OF_TRAINING, SettingFields, useSettingNames } from "./settings.js";
import { labelColumn, labelSetup, labelsIn, readableColumns, type Settings, type Setup, type Table } from "./setup.js";
import type { Change } from "./use-table.js";

const MAX_OPTIONS_SHOWN = 8;

function describeLabel({ questions }: Inferred, isTags: boolean): string {
  const [{ type, values }] = questions;
  const names = isTags ? questions.map(({ id }) => id) : values;
  const more = names.length - MAX_OPTIONS_SHOWN;
  const listed = names.slice(0, MAX_OPTIONS_SHOWN).join(", ") + (more > 0 ? ` and ${count(more)} more` : "");
  if (type === "noul" && !isTags)
    return `${MENUS.type.noul}${/^yes$/i.test(values[1]) ? "" : `, where “${values[1]}” is yes`}.`;
  return `${MENUS.type[isTags ? "multi" : type]}: ${listed}.`;
}

export interface SetupCardProps {
  table: Table;
  setup: Setup;
  change: Change;
  inferred?: Inferred;
  warnings: string[];
  /** Messages that stand elsewhere on the page, and may name a control of this card. */
  said: string[];
  /** What keeps the table from being read as it is set up. Each new `attempt` brings it into view again. */
  fault: string;
  attempt: number;
  /** The encoder's controls, which only a table with a text needs. */
  children: JSX.Element;
}

export function SetupCard(props: SetupCardProps): JSX.Element {
  const { table, setup, change, inferred, warnings, said, fault, attempt, children } = props;
  const { label, labelling, settings } = setup;
  const { skipped = [], notes = [] } = inferred ?? {};
  const isOpen = Boolean(setup.open || setup.offered);
  const names = [...(label && !isOpen ? OF_LABELS : []), ...OF_CELLS, ...OF_TRAINING];
  const { asked, others } = useSettingNames([fault, ...warnings, ...said].join(" "), names);
  const fields = {
    settings,
    columns: table.columns.filter((own) => own !== labelColumn(setup)),
    onChange: (own: Settings) => change({ settings: own }),
  };
  // A table may have thousands of columns, and the page is drawn again for each step of a progress bar.
  const columns = useMemo(
    () => <Columns table={table} setup={setup} inferred={inferred} change={change} />,
    [table, setup, inferred],
  );
  const readable = readableColumns(table, setup);
  const unlabelled = label ? skipped.find(({ reason }) => reason === "no label") : undefined;
  const form = (
    <OptionsForm
      table={table}
      labelling={labelling}
      onDone={(named) => change((now) => ({ labelling: withOptions(now.labelling, named) }))}
    />
  );
  const ownColumn = table.columns.find((column) => column === labelling?.column);
  const choices = table.columns.map((column): [string, string] => [column, column]);
  if (!ownColumn) choices.push(["", labelling ? `${labelling.column} (your labels)` : "None yet: I will label rows"]);
  const remarks = [
    ...skipped
      .filter(({ reason }) => label || reason !== "no label")
      .map(({ reason, rows, first }) => `Skipped for ${reason}: ${counted(rows, "row")}, from ${first}.`),
    ...notes.map((note) => `${sentence(note)}.`),
  ];
  return (
    <div class="card panel">
      <section aria-label="Question">
        <Menu
          label={CONTROLS.label}
          value={label || (ownColumn ?? "")}
          options={choices}
          onPick={(picked) =>
            change({ ...labelSetup(table, picked), settings: { ...settings, type: "", trueValue: "", levels: "" } })
          }
        />
        {label && inferred && <p class="hint">{describeLabel(inferred, settings.type === "multi" && !isOpen)}</p>}
        {label && (isOpen || inferred?.questions[0].type === "choice") && (
          <OpenChoice {...{ table, setup, change }} labels={inferred?.questions[0].values ?? []} />
        )}
        {label && labelling && (
          <div class="row">
            <p class="hint">
              You have given {counted(labelsIn(labelling), "label")} for “<bdi>{labelling.column}</bdi>”, which this
              model does not use.
            </p>
            <button type="button" class="button" onClick={() => change({ label: "" })}>
              Go back to labelling
            </button>
          </div>
        )}
        {!label && !labelling && form}
        {!label && labelling && (
          <details>
            <summary>Change the options</summary>
            {form}
          </details>
        )}
        <Notice key={attempt}>{fault}</Notice>
        {warnings.map((warning) => (
          <Notice key={warning} calm>
            {warning}
          </Notice>
        ))}
        <SettingFields names={asked} {...fields} />
        {remarks.map((remark) => (
          <p class="hint" key={remark}>
            {remark}
          </p>
        ))}
        {unlabelled && !labelling && settings.type !== "multi" && (
          <button
            type="button"
            class="button"
            onClick={() => change({ label: "", labelling: newLabelling(table, label) })}
          >
            Label more rows
          </button>
        )}
      </section>
      <section aria-label="Inputs">
        <h2>
          Columns <small>the model reads the ticked ones</small>
        </h2>
        {columns}
      </section>
      {readable.length > 1 && (
        <Compared
          columns={readable}
          chosen={setup.compare}
          found={inferred?.compared}
          onPairs={(compare) => change({ compare })}
        />
      )}
      {(setup.encoder || (inferred?.inputs.some(({ kind }) => kind === "text") ?? true)) && children}
      {others.length > 0 && (
        <section>
          <details>
            <summary>More settings</summary>
            <SettingFields names={others} {...fields} />
          </details>
        </section>
      )}
    </div>
  );
}
